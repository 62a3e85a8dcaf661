"""Emits the thunks of tracer/thunks.h and the invokers of api/api.h, which move arguments to and from an array."""

from .description import Description
from .functions import Function
from .tables import BANNER, emit_callback_types, emit_fields, emit_function, initializer

# Keep equal to THUNK_BINDINGS; the generated code asserts it.
BINDINGS = 8


def hook_of(function: Function) -> str:
    return f"hook_{function.attributes['hook']}" if "hook" in function.attributes else "NULL"


def emit_invoker(function: Function) -> str:
    args = ", ".join(f"({param.c})a[{i}]" for i, param in enumerate(function.params))
    call = f"(({function.c_result} (*)({function.c_params}))target)({args})"
    body = f"{call}; return 0;" if function.c_result == "void" else f"return (uint64_t){call};"
    return f"static inline uint64_t invoke_{function.symbol}(void *target, const uint64_t *a) {{ (void)a; {body} }}"


def emit_entry(function: Function, name: str, run: str) -> str:
    args = ", ".join(f"(uint64_t)a{i}" for i in range(len(function.params))) or "0"
    result = "" if function.c_result == "void" else f"return ({function.c_result})"
    return f"static {function.c_result} {name}({function.c_params}) {{ uint64_t a[] = {{{args}}}; {result}{run}; }}"


def emit_hot_runner(function: Function, description: Description) -> str:
    """A copy of the function's row that the compiler can see through."""
    name = function.symbol
    head = "__attribute__((noinline)) static uint64_t {}(const struct binding *binding, const uint64_t *a)"
    constants = f"&{name}_row, invoke_{name}, {hook_of(function)}"
    return (
        f"{emit_fields(function, description, f'{name}_fields')}\n"
        f"static const struct api_function {name}_row = {emit_function(function, description, f'{name}_fields')};\n"
        f"{head.format(f'hear_{name}')} {{ return call_run_heard({constants}, binding, a); }}\n"
        f"{head.format(f'run_{name}')} {{ return call_run_inline({constants}, hear_{name}, binding, a); }}"
    )


def entry_names(function: Function) -> list[str]:
    count = {"callback": 1, "note": 0}.get(function.origin, BINDINGS)
    return [f"enter_{function.symbol}_{n}" for n in range(count)]


def emit_thunks(description: Description) -> str:
    lines = [
        BANNER,
        "#define CALL_ROWS_ARE_CONSTANT",
        '#include "tracer/call_inline.h"',
        '#include "tracer/hooks/hooks.h"',
        "#include <CL/cl_va_api_media_sharing_intel.h>",
        f'_Static_assert(THUNK_BINDINGS == {BINDINGS}, "the generator disagrees");',
    ]
    lines += emit_callback_types(description)
    for function in description.functions:
        symbol = f"API_{function.symbol}"
        if "hot" in function.attributes:
            lines += [emit_invoker(function), emit_hot_runner(function, description)]
        for n, name in enumerate(entry_names(function)):
            binding = f"&thunk_bindings[{symbol}][{n}]"
            if function.origin == "callback":
                run = f"callback_run({symbol}, a)"
            elif "hot" in function.attributes:
                run = f"run_{function.symbol}({binding}, a)"
            else:
                run = f"call_run({symbol}, {binding}, a)"
            lines.append(emit_entry(function, name, run))
    lines.append("const struct thunk thunks[API_FUNCTION_COUNT] = {")
    for function in description.functions:
        entries = "{" + (", ".join(f"(void *){name}" for name in entry_names(function)) or "NULL") + "}"
        lines.append(f"    {initializer(hook=hook_of(function), entries=entries)},")
    return "\n".join(lines + ["};"]) + "\n"


def emit_invokers(description: Description) -> str:
    lines = [BANNER, '#include "api/api.h"', "#include <CL/cl_va_api_media_sharing_intel.h>"]
    lines += emit_callback_types(description) + [emit_invoker(function) for function in description.functions]
    lines.append("const api_invoker api_invokers[API_FUNCTION_COUNT] = {")
    lines += [f"    invoke_{function.symbol}," for function in description.functions]
    return "\n".join(lines + ["};"]) + "\n"
