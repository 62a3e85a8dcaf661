"""Emits a C file that compiles only if the description agrees with the installed headers."""

from .description import Description
from .functions import Function
from .tables import BANNER, emit_callback_types

PRELUDE = """
#include "api/opencl.h"
#include <CL/cl_va_api_media_sharing_intel.h>
#define MATCHES(name, type) __builtin_types_compatible_p(__typeof__(name), type)
"""


def emit_signatures(description: Description) -> str:
    revisions: dict[str, list[Function]] = {}
    for function in description.functions:
        if function.origin in ("core", "extension"):
            revisions.setdefault(function.name, []).append(function)
    lines = [BANNER, PRELUDE] + emit_callback_types(description)
    for name, functions in revisions.items():
        last = functions[-1]
        if "newer" in last.attributes:
            # Headers that lack the function accept this; those that have it compare the two declarations.
            lines.append(f"extern {last.c_result} {name}({last.c_params});")
        else:
            matches = " || ".join(f"MATCHES({name}, {each.c_result}({each.c_params}))" for each in functions)
            lines.append(f'_Static_assert({matches}, "{name} differs from the headers");')
    return "\n".join(lines) + "\n"
