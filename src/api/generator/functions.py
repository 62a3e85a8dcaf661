"""The functions and callbacks of the description."""

import re
from dataclasses import dataclass, field, replace

from .datatypes import Type, Types
from .statements import Statement

FUNCTION_ATTRIBUTES = (
    "hook facts hot retains releases waits collects repeats shares moves slot newer since before".split()
)
FIELD_ATTRIBUTES = "written by lengths c since mutable untyped in_bytes required optional freed hooked".split()
# C types that no rule gives: the two forms of clUpdateMutableCommandsKHR.
SPECIAL_C = {"linked_configs": "const struct _cl_mutable_base_config_khr *", "config_array": "const void **"}
FIELD = re.compile(
    r"(?:(?P<name>\w+): )?(?P<prefixes>(?:(?:out|new|always|late|hooked) )*)(?P<type>\w+)"
    r"(?P<shape>[*!]|\[(?P<count>\w*)(?:<=(?P<limit>\d+))?\])?(?P<attributes>(?: \S+)*)"
)


@dataclass
class Field:
    """A parameter, or something else that is recorded with a call."""

    name: str
    type: Type
    passing: str
    c: str = ""
    unit: str = "0"  # a C expression: bytes for each of `count`
    count: str = ""  # a parameter's name or a number
    limit: int = 0
    creates: bool = False
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass
class Function:
    name: str
    origin: str  # core, extension, callback or note
    group: str
    params: list[Field]
    returned: Field | None  # None for a status or for nothing
    c_result: str
    attributes: dict[str, str]

    @property
    def symbol(self) -> str:
        """Unique, though two revisions of a function share a name."""
        return self.name + ("_early" if "before" in self.attributes else "")

    def index(self, *names: str) -> int:
        """The position of the first parameter with one of the names, or -1."""
        return next((i for i, param in enumerate(self.params) if param.name in names), -1)

    @property
    def event(self) -> int:
        return next((i for i, param in enumerate(self.params) if param.passing == "OUT_EVENT"), -1)

    @property
    def c_params(self) -> str:
        return ", ".join(f"{param.c} a{i}" for i, param in enumerate(self.params)) or "void"


def parse_attributes(text: str, allowed: list[str], statement: Statement) -> dict[str, str]:
    attributes = {name: value for name, _, value in (word.partition("=") for word in text.split())}
    for name in attributes.keys() - allowed:
        raise statement.error(f"no attribute is named {name}")
    return attributes


def pointer_passing(prefixes: list[str], kind: str, is_array: bool) -> str:
    for prefix, passing in (("hooked", "HOOKED"), ("late", "LATE"), ("always", "OUT_ALWAYS"), ("out", "OUT")):
        if prefix in prefixes:
            return passing
    if kind == "string":
        return "IN_STRINGS" if is_array else "IN_STRING"
    return "IN_PROPERTIES" if kind == "properties" else "IN_MEMORY"


class Functions:
    def __init__(self, types: Types) -> None:
        self.types = types
        self.all: list[Function] = []
        self.group = ""
        self.macros: dict[str, str] = {}

    def define(self, statement: Statement) -> None:
        name, text = statement.text.split(" ", 1)
        self.macros[name] = self._expand(text)

    def add(self, statement: Statement) -> None:
        if alias := re.fullmatch(r"(\w+) like (\w+)(.*)", statement.text):
            self._append([self._alias(alias[1], alias[2], alias[3], statement)], statement)
            return
        match = re.fullmatch(r"(\w+)\((.*)\)(?: -> (new )?(\w+))?(.*)", statement.text)
        if not match:
            raise statement.error("expected NAME(PARAMETERS) [-> RESULT] [ATTRIBUTES]")
        name, params, creates, result, attributes = match.groups()
        returned, c_result = None, "void" if result or statement.keyword in ("callback", "note") else "cl_int"
        if result not in (None, "void"):
            returned = Field("returned", self.types.find(result, statement), "RETURNED", creates=bool(creates))
            c_result = returned.type.c
        fields = [self._param(text.strip(), statement) for text in self._expand(params).split(",") if text]
        function = Function(
            name,
            statement.keyword,
            "" if statement.keyword == "note" else self.group,
            fields,
            returned,
            c_result,
            parse_attributes(attributes, FUNCTION_ATTRIBUTES, statement),
        )
        self._check_references(function, statement)
        self._append(self._revisions(function), statement)
        if statement.keyword == "callback":
            self.types.by_name[name] = Type(name, "callback", f"{name}_fn")

    def _append(self, functions: list[Function], statement: Statement) -> None:
        for function in functions:
            if any(each.symbol == function.symbol for each in self.all):
                raise statement.error(f"{function.name} is described twice")
            self.all.append(function)

    def _expand(self, text: str) -> str:
        return re.sub(r"\b[A-Z_]{2,}\b", lambda word: self.macros.get(word[0], word[0]), text)

    def _alias(self, name: str, original_name: str, added: str, statement: Statement) -> Function:
        original = next((each for each in self.all if each.name == original_name), None)
        if not original:
            raise statement.error(f"no function is named {original_name}")
        attributes = {k: v for k, v in original.attributes.items() if k not in ("hot", "slot", "newer")}
        attributes |= parse_attributes(added, FUNCTION_ATTRIBUTES, statement)
        return replace(original, name=name, origin=statement.keyword, group=self.group, attributes=attributes)

    def _param(self, text: str, statement: Statement) -> Field:
        match = FIELD.fullmatch(text)
        if not match:
            raise statement.error(f"cannot read the parameter '{text}'")
        base = self.types.find(match["type"], statement)
        prefixes = match["prefixes"].split()
        attributes = parse_attributes(match["attributes"], FIELD_ATTRIBUTES, statement)
        param = Field(
            match["name"] or base.name,
            base,
            "IN_WORD",
            base.c,
            base.size,
            match["count"] or "1",
            int(match["limit"] or 0),
            "new" in prefixes,
            attributes,
        )
        if not match["shape"]:
            if base.kind == "callback" and "hooked" not in attributes:
                param.passing = "IN_CALLBACK"
        elif match["shape"] == "!":
            param.passing, param.c, param.creates = f"OUT_{base.name.upper()}", f"{base.c} *", base.kind == "handle"
        else:
            self._make_pointer(param, prefixes, match["shape"] != "*", statement)
        return param

    def _make_pointer(self, param: Field, prefixes: list[str], is_array: bool, statement: Statement) -> None:
        base, attributes = param.type, param.attributes
        param.passing = pointer_passing(prefixes, base.kind, is_array)
        pointee = "void" if "untyped" in attributes else "const char *" if param.passing == "IN_STRINGS" else base.c
        writable = "out" in prefixes or "mutable" in attributes
        param.c = SPECIAL_C[attributes["c"]] if "c" in attributes else f"{pointee} {'' if writable else 'const '}*"
        if is_array and base.kind not in ("bytes", "answer", "argument"):
            param.type = self.types.find(base.name + "[]", statement)
        if "in_bytes" in attributes:
            param.unit = "1"

    @staticmethod
    def _check_references(function: Function, statement: Statement) -> None:
        for param in function.params:
            for name in [param.count] + [param.attributes.get(key, "") for key in ("written", "by", "lengths")]:
                if name and not name.isdigit() and function.index(name) < 0:
                    raise statement.error(f"{param.name} refers to {name}, which is no parameter")

    @staticmethod
    def _revisions(function: Function) -> list[Function]:
        """A parameter that came with a later revision of an extension makes two functions."""
        added = next((param for param in function.params if "since" in param.attributes), None)
        if not added:
            return [function]
        revision = added.attributes["since"]
        return [
            replace(
                function,
                params=[param for param in function.params if param is not added],
                attributes=function.attributes | {"before": revision},
            ),
            replace(function, attributes=function.attributes | {"since": revision}),
        ]
