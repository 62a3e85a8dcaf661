"""Includes between folders run one way."""

import re

import pytest

from harness import ROOT

FOUNDATION = "include base api trace"
# Each folder, and those that it may include. All of them are above it here, so there is no cycle.
MAY_INCLUDE = {
    "include": "",
    "base": "include",
    "api": "base",
    "trace": "base api",
    "tracer": FOUNDATION,
    "icd": f"{FOUNDATION} tracer",
    "mock": f"{FOUNDATION} icd",
    "analysis": FOUNDATION,
    "report": f"{FOUNDATION} analysis",
    "sweep": f"{FOUNDATION} tracer icd analysis",
    "replay": f"{FOUNDATION} icd mock analysis",
    "index": f"{FOUNDATION} mock replay",
    "testkit": f"{FOUNDATION} tracer icd mock analysis",
    "cli": f"{FOUNDATION} tracer icd mock analysis report sweep replay",
}
FOLDERS = [ROOT / name for name in ("include", "tracer", "icd", "mock")]
FOLDERS += sorted(folder for folder in (ROOT / "src").iterdir() if any(folder.rglob("*.[ch]")))


def test_the_table_has_no_cycle():
    order = list(MAY_INCLUDE)
    for place, allowed in enumerate(MAY_INCLUDE.values()):
        assert set(allowed.split()) <= set(order[:place])


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_folder_includes_only_those_below_it(folder):
    allowed = {folder.name, *MAY_INCLUDE[folder.name].split()}
    crooked = [
        f"{source.relative_to(ROOT)} includes {top}/{rest}"
        for source in folder.rglob("*.[ch]")
        for top, rest in re.findall(r'#include "([^/"]+)/(.*)"', source.read_text())
        if top not in allowed
    ]
    assert not crooked
