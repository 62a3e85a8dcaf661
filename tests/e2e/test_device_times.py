"""Every command gets device times, and the program cannot tell. The program is tests/programs/timing.c."""

import pytest

from harness import named

SLACK_NS = 100_000  # the offset between the clocks is inferred


def test_the_program_cannot_tell(box):
    assert box.record("timing", "queries").stdout == box.run(box.program("timing"), "queries").stdout
    assert ["device" in call for call in named(box.calls(), "clEnqueueNDRangeKernel")] == [True] * 7


def test_times_are_those_that_the_program_gets(box):
    own = [int(line) for line in box.record("timing", "own_times").stdout.split()]
    assert [
        call["device"]["end"] - call["device"]["start"] for call in named(box.calls(), "clEnqueueNDRangeKernel")
    ] == own


def test_commands_without_events_are_timed_on_the_hosts_clock(box):
    box.record("timing", "many")
    *commands, finish = box.scenario_calls()
    assert len(commands) == 5002
    for call in commands:
        times = call["device"]
        assert call["start_ns"] <= times["queued"] <= call["start_ns"] + call["duration_ns"]
        assert (
            times["queued"]
            <= times["submit"]
            <= times["start"]
            <= times["end"]
            <= finish["start_ns"] + finish["duration_ns"] + SLACK_NS
        )


def test_no_device_times(box):
    box.record("timing", "many", "--no-device-times")
    calls = box.calls()
    assert len(calls) > 5000 and not any("device" in call for call in calls)


@pytest.mark.parametrize("scenario", ["overtaken", "polled"])
def test_a_command_seen_complete_has_its_times_before_exit(box, scenario):
    box.record("timing", scenario)
    calls = box.calls()
    assert "device" in named(calls, "clEnqueueNDRangeKernel")[0]
    assert not any("device" in call for call in named(calls, "clEnqueueFillBuffer"))


def test_a_command_that_fails_later_is_marked(box):
    assert box.record("timing", "failed").stdout == box.run(box.program("timing"), "failed").stdout
    launch = named(box.calls("--failed"), "clEnqueueNDRangeKernel")[0]
    assert launch["result"] == "CL_SUCCESS" and "device_error" in launch and "device" not in launch


def test_our_events_do_not_keep_a_context_alive(box):
    box.record("timing", "abandoned")
    calls = box.calls()
    assert "device" in named(calls, "clEnqueueFillBuffer")[0]
    assert named(calls, "context_destructor")[0]["args"]["context"] == "context#2"
