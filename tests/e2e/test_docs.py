"""The README and the manual say what cltap does.

The `console` blocks of a page are run in order, in one shell and a folder with `build`, `examples` and `tests`.
What a command prints must have the lines that are shown, in order; `...` stands for anything, and times, process IDs
and pocl's device may differ. A command that is shown without output must succeed. A `c` block that starts with
/* NAME.c */ is saved under that name first. Other blocks are not run.
"""

import re
import shutil

import pytest

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CONSOLE = re.compile(r"(?ms)^```console\n(.*?)^```")
VARYING = re.compile(r"\d+\.\d{6} \d+|[\d.]+ ?(?:[num]?s|[KMG]i?B/s)\b|[\d.]+[%x]|process \d+|pthread-\S+(?: [^(]\S*)*")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def steady(text):
    return [VARYING.sub("~", " ".join(line.split())) for line in text.splitlines() if line.strip()]


def examples(page):
    """Pairs of a command and what it is shown to print."""
    text = "".join(CONSOLE.findall(page.read_text()))
    return re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run_as_shown(box, page):
    if box.build.name != "build":
        pytest.skip("one build is enough")
    for name in ("build", "tests"):
        (box.folder / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "examples", box.folder / "examples")
    for source, name in re.findall(r"(?ms)^```c\n(/\* (\w+\.c) \*/\n.*?)^```", page.read_text()):
        (box.folder / name).write_text(source)
    script = "".join(f"{{ {command}\n}} 2>&1; printf '\\0%s\\0' $?\n" for command, _ in examples(page))
    parts = box.run("bash", "-c", script, env={"PATH": f"{box.build}/bin:{box.environment['PATH']}"}).stdout.split("\0")
    assert len(parts) == 2 * len(examples(page)) + 1
    for (command, shown), printed, status in zip(examples(page), parts[::2], parts[1::2]):
        assert shown or status == "0", f"{command}\n{printed}"
        lines = iter(steady(printed))
        for wanted in steady(shown):
            pattern = ".*".join(re.escape(piece.strip()) for piece in wanted.split("..."))
            assert wanted == "..." or any(re.fullmatch(pattern, line) for line in lines), f"{command}\n{printed}"


def test_the_reference_is_current(box):
    made = box.cltap("manual", "markdown").stdout
    assert (ROOT / "docs/reference.md").read_text() == made, "run: build/bin/cltap manual markdown > docs/reference.md"


@each_page
def test_commands_options_and_variables_exist(box, page):
    """Also in the examples that cannot run here."""
    text, reference = page.read_text(), (ROOT / "docs/reference.md").read_text()
    headers = "".join(path.read_text() for path in [*ROOT.glob("include/cltap/*.h"), ROOT / "icd/vendors.h"])
    assert not [name for name in re.findall(r"\bCLTAP_[A-Z_]+", text) if name not in reference + headers]
    code = re.findall(r"(?ms)^```\w*\n(.*?)^```", text) + re.findall(r"(?<!`)`([^`\n]+)`", text)
    used = {}
    for command, rest in re.findall(r"(?m)(?:^|\$ |&& |bin/|do |run: |sudo )cltap ([a-z]+)\b(.*)", "\n".join(code)):
        used.setdefault(command, set()).update(re.findall(r"--[a-z-]+", re.split(r" (?:--|&&|\|) ", rest)[0]))
    for command, flags in used.items():
        if command not in ("help", "manual"):
            assert flags - {"--help"} <= set(re.findall(r"--[a-z-]+", box.cltap(command, "--help").stdout)), command


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path
