"""Emits the tables that src/api/spelling.h declares."""

from .description import Description
from .functions import Function
from .tables import BANNER


def spell_params(function: Function) -> str:
    """Without names, since `extract` would take one such as `status` for a use of its own definition."""
    return ", ".join(param.c for param in function.params) or "void"


def emit_spellings(description: Description) -> str:
    lines = [BANNER, '#include "api/spelling.h"', "const char *const api_type_spellings[API_TYPE_COUNT] = {"]
    lines += [f'    "{each.c}",' for each in description.types.values()]
    lines += ["};", "const struct api_signature api_signatures[API_FUNCTION_COUNT] = {"]
    lines += [f'    {{"{function.c_result}", "{spell_params(function)}"}},' for function in description.functions]
    return "\n".join(lines + ["};"]) + "\n"
