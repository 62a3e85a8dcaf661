"""Splits description files into statements and words."""

import re
from dataclasses import dataclass
from pathlib import Path


class DescriptionError(Exception):
    """A mistake in the description, with its place."""


@dataclass
class Statement:
    """A line that starts in the first column, joined with the indented lines after it."""

    place: str
    keyword: str
    text: str

    def error(self, reason: str) -> DescriptionError:
        return DescriptionError(f"{self.place}: {reason}")


def read_statements(path: Path) -> list[Statement]:
    statements: list[Statement] = []
    for number, raw in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        line = raw.partition("#")[0].rstrip()
        if line[:1].isspace():
            statements[-1].text += " " + line.strip()
        elif line:
            keyword, _, text = line.partition(" ")
            statements.append(Statement(f"{path}:{number}", keyword, text))
    return statements


def expand_braces(word: str) -> list[str]:
    """Expands A{B,C} to AB and AC, as a shell does."""
    match = re.search(r"\{([^}]*)\}", word)
    if not match:
        return [word]
    head, tail = word[: match.start()], word[match.end() :]
    return [done for choice in match[1].split(",") for done in expand_braces(head + choice + tail)]
