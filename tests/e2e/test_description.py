"""The generator takes what docs/description.md tells a maintainer to write, and names the place of a mistake."""

import re
import sys

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "src/api"))
from generator import description, statements  # noqa: E402


@pytest.fixture
def read_with(tmp_path, monkeypatch):
    def read(text):
        (tmp_path / "more.api").write_text(text)
        monkeypatch.setattr(description, "FILES", description.FILES + [tmp_path / "more.api"])
        return description.read_description().functions

    return read


def test_the_manuals_example_adds_functions_that_the_headers_may_lack(read_with):
    example = re.search(r"```\n(extension .*?)```", (ROOT / "docs/description.md").read_text(), re.S)[1]
    fill, alias = read_with(example)[-2:]
    assert (fill.name, fill.attributes) == ("clEnqueueZeroACME", {"moves": "fill", "newer": ""})
    assert (alias.name, alias.c_params) == ("clSVMFreeACME", "cl_context a0, void * a1")
    assert "newer" in alias.attributes


def test_a_function_is_described_once(read_with):
    with pytest.raises(statements.DescriptionError, match="more.api:2: clFinish is described twice"):
        read_with("\nextension clFinish(QUEUE)\n")
