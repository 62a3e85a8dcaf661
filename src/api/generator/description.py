"""Reads the whole description."""

from dataclasses import dataclass
from pathlib import Path

from .datatypes import Type, Types
from .functions import Function, Functions
from .statements import read_statements

FOLDER = Path(__file__).parent.parent / "description"
FILES = [FOLDER / f"{name}.api" for name in ("types", "queries", "core", "extensions")]


@dataclass
class Description:
    types: dict[str, Type]
    functions: list[Function]


def read_description() -> Description:
    types = Types()
    functions = Functions(types)
    for path in FILES:
        for statement in read_statements(path):
            if statement.keyword == "group":
                functions.group = statement.text
            elif statement.keyword == "define":
                functions.define(statement)
            elif statement.keyword in ("core", "extension", "callback", "note"):
                functions.add(statement)
            else:
                types.add(statement)
    return Description(types.by_name, functions.all)
