"""Help, suggestions, the man page and completion, for every command that there is."""

import re
import shlex

import pytest

from harness import ROOT

COMMANDS = re.findall(r"(?m)^### cltap (\w+)", (ROOT / "docs/reference.md").read_text())


def flags_in_help(box, command):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", box.cltap(command, "--help").stdout))


def test_the_overview_has_every_command(box):
    text = box.cltap("--help").stdout
    assert re.findall(r"(?m)^  (\w+)  +[A-Z]", text) == COMMANDS and "replay" in COMMANDS and "example:" in text


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_parses(box, command):
    text = box.cltap(command, "--help").stdout
    assert text == box.cltap("help", command).stdout and max(map(len, text.splitlines())) <= 100
    (example,) = re.findall(rf"cltap ({command}\b.*?)(?: -- .*| &&.*)?$", text.split("example:\n")[1], re.M)
    assert box.cltap(*shlex.split(example), "--help").stdout == text
    assert (ROOT / text.split("manual: ")[1].strip()).is_file()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_mistyped_command_or_option_gets_a_suggestion(box, command):
    assert f"did you mean {command}?" in box.cltap(command[:-1], status=2).stderr
    flag = max(flags_in_help(box, command) | {"--help"}, key=len)
    assert f"did you mean {flag}?" in box.cltap(command, flag + "x", status=2).stderr


@pytest.mark.parametrize(
    "argv, complaint",
    [
        ("--verison", "did you mean --version?"),
        ("help replya", "did you mean replay?"),
        ("dump t -json", "-json is not an option; did you mean --json?"),
        ("mock -strict true", "did you mean --strict?"),
        ("dump t -x", "-x is not an option"),
        ("dump --help=1", "--help takes no value"),
        ("profile shwo", "did you mean show?"),
    ],
)
def test_other_slips(box, argv, complaint):
    assert complaint in box.cltap(*argv.split(), status=2).stderr


def test_a_mistyped_variable_gets_a_suggestion(box):
    done = box.cltap("mock", "--", "true", env={"CLTAP_PROFLE": "nvidia-h100", "CLTAP_HOME": "/"})
    assert done.stderr == "cltap: CLTAP_PROFLE is set, and means nothing to cltap; did you mean CLTAP_PROFILE?\n"


def test_the_version_is_the_changelogs_newest(box):
    newest = re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1]
    assert box.cltap("--version").stdout == f"cltap {newest}\n"


def test_the_man_page_has_every_option(box):
    done = box.run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", box.build / "share/man/man1/cltap.1")
    assert done.stderr == "" and "`" not in done.stdout and "'clEnqueue*,%memory'" in done.stdout
    for command in COMMANDS:
        section = re.search(rf"(?ms)^   cltap {command}\n(.*?)^ ? ? ?\S", done.stdout)[1]
        assert flags_in_help(box, command) <= set(re.findall(r"--[\w-]+", section))


# Each prints what its shell is given for the words in "$@": candidates, then FILES or PROGRAM:NAME.
BASH = """. "$0/bash-completion/completions/cltap"
compopt() { echo FILES; }
_command_offset() { echo "PROGRAM:${COMP_WORDS[$1]}"; }
COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
read -ra COMP_WORDS <<<"$(sed 's/[=:]/ & /g' <<<"$*")"
[ -n "${!#}" ] || COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cltap; printf '%s\\n' "${COMPREPLY[@]}" """
ZSH = """fpath=("$0/zsh/site-functions"); autoload _cltap
_describe() { print -l -- ${${(P)2}%%:*}; }
_files() { echo FILES; }; _normal() { echo PROGRAM:$words[1]; }; compset() { }
words=("$@") CURRENT=$# PREFIX=${@[-1]}
_cltap; true"""


@pytest.mark.parametrize("shell, script", [("bash", BASH), ("zsh", ZSH)], ids=["bash", "zsh"])
def test_completion(box, shell, script):
    for line, expected in {
        "re": "record replay report",
        "help ex": "export extract",
        "mock --st": "--stacks --strict --stubs",
        "mock --profile nv": "FILES nvidia-h100",
        "mock --kernels=s": "FILES skip",
        "export t --format ": "chrome csv",
        "dump t --only clFinish,%mem": "clFinish,%memory",
        "dump ": "FILES",
        "profile c": "capture",
        "profile show poc": "FILES pocl-cpu",
        "replay t --driver poc": "FILES pocl.icd",
        "record --fail clFinish:when=3 -o t ls --": "PROGRAM:ls",
        "check --json -- ls ": "PROGRAM:ls",
    }.items():
        done = box.run(shell, "-c", script, box.build / "share", box.command, *line.split(" "))
        assert (sorted(done.stdout.split()), done.stderr) == (expected.split(), ""), line


def test_an_option_of_the_mock_is_never_ignored(box):
    profile, saxpy = ["--profile", "nvidia-h100"], box.build / "examples/saxpy"
    assert "H100" in box.cltap("record", "-o", "list", *profile, "--", "clinfo", "--list").stdout
    box.cltap("mock", "--data", "-o", box.trace, "--", saxpy)
    assert "on NVIDIA H100" in box.cltap("replay", box.trace, *profile).stdout
    for argv in (["record", "--driver=pocl", "--strict", "true"], ["replay", box.trace, "--driver=pocl", *profile]):
        assert "is an option of the mock" in box.cltap(*argv, status=2).stderr


@pytest.mark.parametrize("command", ["mock", "record"])
def test_a_result_that_was_not_recorded_fails_the_run(box, command):
    program = ["sh", "-c", '"$0" 2; true', box.build / "examples/warp_sums"]
    done = box.cltap(command, "-o", box.trace, "--kernels", ROOT / "tests/recordings/warp_sums", *program, status=1)
    assert "needed results that were not recorded" in done.stderr
