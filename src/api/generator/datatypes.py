"""The types of the description."""

import re
from dataclasses import dataclass, field

from .statements import Statement, expand_braces

PLAIN_KINDS = "unsigned signed float hex version address svm string bytes answer argument color handle".split()
LISTING_KINDS = "enum flags properties struct record".split()
# Kinds that are a run of bytes of any length.
UNSIZED_KINDS = "string bytes answer argument color record array".split()


@dataclass
class Member:
    """A constant of an enum, a key of a property list or a field of a structure."""

    name: str
    type: "Type | None"
    value: str | None  # for a constant that some supported headers lack
    list_end: str | None  # for a key that is followed by a list with its own terminator


@dataclass(eq=False)
class Type:
    name: str
    kind: str
    c: str
    members: list[Member] = field(default_factory=list)
    element: "Type | None" = None

    @property
    def symbol(self) -> str:
        return "API_TYPE_" + self.name.upper().replace("[]", "_ARRAY")

    @property
    def size(self) -> str:
        """A C expression for the bytes in one value; 1 for the unsized kinds."""
        return "1" if self.kind in UNSIZED_KINDS else f"sizeof({self.c})"

    @property
    def holds_handles(self) -> bool:
        inner = [member.type for member in self.members] + [self.element]
        return self.kind in ("handle", "answer") or any(each.holds_handles for each in inner if each)


class Types:
    def __init__(self) -> None:
        self.by_name: dict[str, Type] = {}

    def find(self, name: str, statement: Statement) -> Type:
        if name.endswith("[]") and name not in self.by_name:
            self.by_name[name] = Type(name, "array", "void", element=self.find(name[:-2], statement))
        if name not in self.by_name:
            raise statement.error(f"no type is named {name}")
        return self.by_name[name]

    def add(self, statement: Statement) -> None:
        name, rest = statement.text.split(" ", 1)
        if name in self.by_name:
            raise statement.error(f"type {name} is described twice")
        if statement.keyword in PLAIN_KINDS:
            self.by_name[name] = Type(name, statement.keyword, rest)
        elif statement.keyword in LISTING_KINDS:
            c, *words = rest.split()
            self.by_name[name] = Type(name, statement.keyword, c, self._members(words, statement))
        else:
            raise statement.error(f"no statement starts with {statement.keyword}")

    def _members(self, words: list[str], statement: Statement) -> list[Member]:
        members: list[Member] = []
        current, list_end = None, None
        for word in words:
            if label := re.fullmatch(r"(\w+(?:\[\])?)(?:\[\.\.(-?\d)\])?:", word):
                current, list_end = self.find(label[1], statement), label[2]
            elif word.startswith("+"):
                members += self.find(word[1:], statement).members
            else:
                pattern, _, value = word.partition("=")
                members += [Member(name, current, value or None, list_end) for name in expand_braces(pattern)]
        return members
