"""Emits the mock's entry points. Each casts its handles, calls mock_NAME(), and hands back the status."""

from dataclasses import dataclass

from .description import Description
from .functions import Field, Function
from .tables import BANNER, emit_callback_types

# Parameters that travel together: the first one's name, and the structure that takes the three.
BUNDLES = {"num_events_in_wait_list": "struct order", "param_value_size": "struct info_query"}


@dataclass
class Passed:
    """A parameter of the mock's function."""

    c: str
    argument: str
    check: str = ""


def is_implemented(function: Function) -> bool:
    is_optional = function.group == "sharing" or function.name.endswith(("EXT", "KHR"))
    return function.origin == "core" and not is_optional


def pass_handle(param: Field, i: int) -> Passed:
    struct = "mem" if param.type.c == "cl_mem" else param.type.name
    cast = f'(o{i} = object_cast(a{i}, {param.type.symbol}, "{param.name}", &status))'
    check = f"(!a{i} || {cast})" if "optional" in param.attributes else cast
    return Passed(f"struct {struct} *", f"o{i}", check)


def passed_of(function: Function) -> list[Passed]:
    passed, i = [], 0
    while i < len(function.params):
        param = function.params[i]
        bundle = BUNDLES.get(param.name) if i + 3 <= len(function.params) else None
        if bundle:
            passed.append(Passed(bundle, f"({bundle}){{a{i}, a{i + 1}, a{i + 2}}}"))
        elif param.passing == "IN_WORD" and param.type.kind == "handle":
            passed.append(pass_handle(param, i))
        elif param.passing != "OUT_STATUS":
            passed.append(Passed(param.c, f"a{i}"))
        i += 3 if bundle else 1
    return passed + ([Passed(f"{function.c_result} *", "&result")] if function.returned else [])


def emit_mock_header(description: Description) -> str:
    lines = [BANNER, "#pragma once"] + emit_callback_types(description)
    for function in filter(is_implemented, description.functions):
        types = ", ".join(each.c for each in passed_of(function))
        lines.append(f"cl_int mock_{function.name}({types or 'void'});")
    return "\n".join(lines) + "\n"


def emit_entry(function: Function) -> str:
    passed = passed_of(function) if is_implemented(function) else []
    body = ["cl_int status = CL_SUCCESS;"]
    body += [f"void *{each.argument} = NULL;" for each in passed if each.check]
    if function.returned:
        body.append(f"{function.c_result} result = NULL;")
    body.append(f"mock_enter(API_{function.symbol});")
    if is_implemented(function):
        checks = " && ".join(each.check for each in passed if each.check) or "1"
        body.append(f"if ({checks}) status = mock_{function.name}({', '.join(each.argument for each in passed)});")
    else:
        body += [f"(void)a{i};" for i in range(len(function.params))] + ["status = mock_unsupported();"]
    body.append("mock_leave();")
    body += [f"if (a{i}) *a{i} = status;" for i, param in enumerate(function.params) if param.passing == "OUT_STATUS"]
    body.append(
        "(void)status; return result;"
        if function.returned
        else "(void)status;"
        if function.c_result == "void"
        else "return status;"
    )
    return f"static {function.c_result} enter_{function.name}({function.c_params})\n{{ {' '.join(body)} }}"


def emit_mock_entries(description: Description) -> str:
    functions = [function for function in description.functions if function.origin == "core"]
    lines = [BANNER, '#include "mock/platform.h"'] + [emit_entry(function) for function in functions]
    lines.append("const union api_dispatch mock_table = {.slots = {")
    for function in functions:
        lines.append(f"    [{function.attributes.get('slot', f'API_SLOT({function.name})')}] = enter_{function.name},")
    return "\n".join(lines + ["}};"]) + "\n"
