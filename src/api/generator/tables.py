"""Emits the tables of types and functions that src/api/api.h declares."""

from .datatypes import Member, Type
from .description import Description
from .functions import Field, Function

BANNER = "/* Generated from src/api/description. */"


def initializer(**members: object) -> str:
    return "{" + ", ".join(f".{name} = {value}" for name, value in members.items() if value is not None) + "}"


def reference(target: Type | None) -> str | None:
    return f"&api_types[{target.symbol}]" if target else None


def fields_of(function: Function, description: Description) -> list[Field]:
    """The parameters, then what else is recorded with a call."""
    fields = function.params + ([function.returned] if function.returned else [])
    if "facts" in function.attributes:
        fields.append(Field("facts", description.types["bytes"], "FACTS"))
    if function.event >= 0:
        fields.append(Field("times", description.types["ulong"], "TIMES"))
    return fields


def groups_of(function: Function) -> str:
    groups = {
        function.group: True,
        "transfer": "moves" in function.attributes or function.group == "transfer",
        "enqueue": function.name.startswith("clEnqueue"),
        "info": function.index("param_value_size_ret") >= 0,
        "create": bool(function.returned and function.returned.creates) or function.name.startswith("clCreate"),
        "retain": "retains" in function.attributes,
        "release": "releases" in function.attributes,
        "extension": function.origin == "extension",
    }
    return " ".join(name for name, belongs in groups.items() if belongs)


def emit_field(function: Function, field: Field) -> str:
    fixed = field.count.isdigit()
    return initializer(
        name=f'"{field.name}"',
        type=reference(field.type),
        passing=f"API_{field.passing}",
        unit=field.unit,
        limit=field.count if fixed else field.limit or "API_COUNT_LIMIT",
        count=-1 if fixed else function.index(field.count),
        written=function.index(field.attributes.get("written", ""), field.attributes.get("lengths", "")),
        selector=function.index(field.attributes.get("by", "")),
        creates=int(field.creates),
    )


def emit_fields(function: Function, description: Description, name: str) -> str:
    rows = [f"    {emit_field(function, field)},\n" for field in fields_of(function, description)]
    return f"static const struct api_field {name}[] = {{\n{''.join(rows) or '{0}'}}};"


def emit_revision(function: Function) -> str | None:
    revision = function.attributes.get("since") or function.attributes.get("before")
    if not revision:
        return None
    extension, version = revision.split(":")
    return initializer(
        extension=f'"{extension}"',
        version=f"CL_MAKE_VERSION({version.replace('.', ', ')})",
        before=int("before" in function.attributes),
    )


def emit_function(function: Function, description: Description, fields_name: str) -> str:
    fields, attributes = fields_of(function, description), function.attributes
    earlier = description.functions[: description.functions.index(function)]

    def first(found: list[bool]) -> int:
        return found.index(True) if True in found else -1

    has_status = function.c_result == "cl_int" or any(field.passing == "OUT_STATUS" for field in fields)
    slot = attributes.get("slot", f"API_SLOT({function.name})" if function.origin == "core" else "-1")
    flags = [name for name in ("retains", "releases", "waits", "collects", "repeats", "shares") if name in attributes]
    flags += ["has_status"] * has_status + ["is_callback"] * (function.origin == "callback")
    flags += ["needs_event"] * any("required" in field.attributes for field in fields)
    return initializer(
        name=f'"{function.name}"',
        groups=f'"{groups_of(function)}"',
        id=f"API_{function.symbol}",
        fields=fields_name,
        param_count=len(function.params),
        field_count=len(fields),
        first_field=sum(len(fields_of(each, description)) for each in earlier),
        slot=slot,
        revision=emit_revision(function),
        moves=f"API_MOVES_{attributes.get('moves', 'nothing').upper()}",
        queue=function.index("command_queue"),
        event=function.event,
        kernel=function.index("kernel"),
        arg_index=function.index("arg_index"),
        blocking=first([field.name.startswith("blocking") for field in fields]),
        extent=function.index("size", "region"),
        image=first([field.type.name == "image" for field in fields]),
        freed=first(["freed" in field.attributes for field in fields]),
        host=function.index("host_ptr", "ptr" if attributes.get("moves") in ("read", "write") else ""),
        host_origin=function.index("host_origin"),
        host_pitch=function.index("host_row_pitch", "input_row_pitch", "row_pitch", "image_row_pitch"),
        returned=first([field.passing == "RETURNED" for field in fields]),
        facts=first([field.passing == "FACTS" for field in fields]),
        times=first([field.passing == "TIMES" for field in fields]),
        **{flag: 1 for flag in flags},
    )


def emit_member(owner: Type, member: Member) -> str:
    if owner.kind == "struct":
        value, size = f"offsetof({owner.c}, {member.name})", f"sizeof((({owner.c} *)0)->{member.name})"
    else:
        value, size = "0" if owner.kind == "record" else f"(uint64_t)({owner.c}){member.name}", None
    return initializer(
        name=f'"{member.name}"',
        value=value,
        size=size,
        type=reference(member.type),
        is_list=1 if member.list_end else None,
        list_end=member.list_end,
    )


def emit_missing_constant(member: Member) -> str:
    return (
        f"#ifdef {member.name}\n"
        f'_Static_assert({member.name} == {member.value}, "{member.name} differs from the headers");\n'
        f"#else\n#define {member.name} {member.value}\n#endif"
    )


def emit_header(description: Description) -> str:
    lines = [BANNER, "#pragma once", "", "enum api_type_id {"]
    lines += [f"    {each.symbol}," for each in description.types.values()]
    lines += ["    API_TYPE_COUNT", "};", "", "enum api_function_id {"]
    lines += [f"    API_{function.symbol}," for function in description.functions]
    counts = [len(fields_of(function, description)) for function in description.functions]
    lines += [
        "    API_FUNCTION_COUNT",
        "};",
        "",
        f"enum {{ API_FIELD_TOTAL = {sum(counts)}, API_MAX_FIELDS = {max(counts)} }};",
    ]
    return "\n".join(lines) + "\n"


def emit_callback_types(description: Description) -> list[str]:
    return [
        f"typedef void (*{function.name}_fn)({function.c_params});"
        for function in description.functions
        if function.origin == "callback"
    ]


def emit_tables(description: Description) -> str:
    types = description.types.values()
    lines = [BANNER, '#include "api/api.h"', "#include <CL/cl_va_api_media_sharing_intel.h>"]
    lines += emit_callback_types(description)
    lines += [emit_missing_constant(member) for each in types for member in each.members if member.value]
    for each in types:
        if each.members:
            lines.append(f"static const struct api_member {each.name}_members[] = {{")
            lines += [f"    {emit_member(each, member)}," for member in each.members] + ["};"]
    lines.append("const struct api_type api_types[API_TYPE_COUNT] = {")
    for each in types:
        lines.append(
            "    "
            + initializer(
                name=f'"{each.name}"',
                kind=f"API_KIND_{each.kind.upper()}",
                size=each.size,
                holds_handles=int(each.holds_handles),
                element=reference(each.element),
                family=reference(description.types["mem"] if each.c == "cl_mem" else each),
                callback=f"API_{each.name}" if each.kind == "callback" else None,
                members=f"{each.name}_members" if each.members else None,
                member_count=len(each.members),
            )
            + ","
        )
    lines.append("};")
    lines += [emit_fields(function, description, f"{function.symbol}_fields") for function in description.functions]
    lines.append("const struct api_function api_functions[API_FUNCTION_COUNT] = {")
    lines += [
        f"    {emit_function(function, description, f'{function.symbol}_fields')},"
        for function in description.functions
    ]
    return "\n".join(lines + ["};"]) + "\n"
