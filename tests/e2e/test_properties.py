"""What holds for any sequence of calls, valid or not. The program is tests/programs/sequences.c.
For more seeds: SEEDS="1000 300", the first and how many."""

import json
import os
import re

import pytest

SEEDS = os.environ.get("SEEDS", "1 6")
# Where pocl 3.1 does not give the error that the specification asks for. The mock is tried with these too.
POCL_ACCEPTS = """part:wrapping-offset image:short-row image:empty-region fill-image:empty-region map:two-accesses
    copy:wrapping-offset launch:null-event launch:no-count""".split()
POCL_CRASHES = "launch:no-object launch:no-list pixels:part".split()
ON_POCL = {"SEEDS": SEEDS, "AVOID": f" {' '.join(POCL_ACCEPTS + POCL_CRASHES)} "}
ON_MOCK = {"SEEDS": SEEDS}
MOCK = ("mock", "--profile", "pocl-cpu")


def lines(box, env, *command, **options):
    wrapper = (box.command, *command, "--") if command else ()
    return box.run(*wrapper, box.program("sequences"), "random", env=env, **options).stdout.splitlines()


def assert_replays(box, *flags):
    assert int(re.search(r"compared (\d+) bytes: no difference", box.cltap("replay", box.trace, *flags).stdout)[1]) > 0


def test_tracing_and_replay_on_pocl(box):
    untraced = lines(box, ON_POCL)
    for flags in ((), ("--hashes",), ("--data",)):
        assert lines(box, ON_POCL, "record", "--force", "-o", box.trace, *flags) == untraced
    failed = [line for line in untraced if re.fullmatch(r"\d+ \S+:\S+ -\d+|\d+ times -\d+", line)]
    assert len(box.calls("--failed")) == len(failed) > 50
    assert_replays(box)
    assert_replays(box, "--driver", "mock", "--profile", "pocl-cpu")
    assert lines(box, ON_POCL, "mock", "--kernels", box.trace) == untraced


def test_the_mock_agrees_with_pocl(box):
    assert lines(box, ON_POCL, *MOCK) == lines(box, ON_POCL)


def test_tracing_and_replay_on_the_mock(box):
    untraced = lines(box, ON_MOCK, *MOCK)
    calls = [re.fullmatch(r"\d+ \S+:(\S+) (-?\d+)", line) for line in untraced]
    assert {(call[1] == "valid", call[2] == "0") for call in calls if call} == {(True, True), (False, False)}
    assert lines(box, ON_MOCK, *MOCK, "--data", "-o", box.trace) == untraced
    assert_replays(box, "--driver", "mock", "--profile", "pocl-cpu")
    found = map(json.loads, box.cltap("check", "--json", "--no-notes", box.trace, status=1).stdout.splitlines())
    # The rig's objects, and the flaw null-event.
    assert {finding["rule"] for finding in found} == {"leak", "unset-event"}


@pytest.mark.parametrize("flags", [["--data"], ["--data", "--stacks", "--strict"], ["--hashes"], []], ids="".join)
def test_the_recording_may_stop_in_any_call(box, flags):
    mock, stops = (*MOCK, "--kernels", "skip"), 3 if "SEEDS" not in os.environ else 40
    untraced = lines(box, ON_MOCK, *mock)
    for kibibytes in range(64, 64 + 20 * stops, 20):
        record = (*flags, "--force", "-o", box.trace, "--size-limit", f"{kibibytes}K")
        assert lines(box, ON_MOCK, *mock, *record, status=int("--strict" in flags)) == untraced
        assert box.summary()["processes"][0]["stopped"] or kibibytes > 64
        if "--data" in flags:
            box.cltap("replay", box.trace, "--driver", "mock", "--profile", "pocl-cpu", env={"CLTAP_KERNELS": "skip"})


@pytest.mark.parametrize("order", [1, 2])
def test_a_hostile_driver_gives_the_same(box, order):
    assert lines(box, ON_MOCK, *MOCK, "--strict", "--seed", order, status=1) == lines(box, ON_MOCK, *MOCK)
