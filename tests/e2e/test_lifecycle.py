"""Crashes, threads, forks and callbacks. The program is tests/programs/lifecycle.c."""

import fcntl
import signal
import time
from collections import defaultdict

import pytest

from harness import counted, named, names, system_loader

CALLS = 30000


@pytest.mark.parametrize("scenario, status", [("killed", -signal.SIGKILL), ("quick_exit", 3), ("closed", 0)])
def test_no_call_is_lost(box, scenario, status):
    assert box.record("lifecycle", scenario, status=status).stderr == ""
    assert counted(box.scenario_calls()) == list(range(CALLS))


def test_the_call_that_crashed_is_marked(box):
    box.record("lifecycle", "crashed", status=-signal.SIGSEGV)
    *before, last = box.scenario_calls()
    assert counted(before) == list(range(CALLS))
    assert (last["unfinished"], last["result"], last["duration_ns"], last["args"]["global_work_size"]) == (
        True,
        None,
        None,
        [77],
    )
    assert box.lines()[-1].endswith("event=?) = ? <unfinished>")
    assert box.summary()["unfinished"] == 1


def test_a_blocked_call_is_marked_after_sigkill_of_the_command(box):
    with box.start(box.command, "record", "-o", box.trace, "--", box.program("lifecycle"), "blocked") as process:
        deadline = time.monotonic() + 60
        while not (box.trace.exists() and "clWaitForEvents" in names(box.calls(status=None))):
            assert time.monotonic() < deadline
        assert "still being recorded" in box.cltap("summary", box.trace).stderr
        process.kill()
        assert process.stdout.read() == ""  # the end of the pipe: the program has died with it
    assert box.calls()[-1]["unfinished"]


def test_a_longjmp_out_of_a_call_leaves_later_calls_traced(box):
    box.record("lifecycle", "jumped")
    assert [(call["call"], call["result"]) for call in box.scenario_calls()] == [
        ("clEnqueueNDRangeKernel", None),
        ("clEnqueueNDRangeKernel", "CL_SUCCESS"),
        ("clFinish", "CL_SUCCESS"),
    ]


def by_key(calls, key):
    groups = defaultdict(list)
    for call in calls:
        groups[call[key]].append(call)
    return list(groups.values())


@pytest.mark.threaded
def test_threads_keep_their_own_calls(box):
    box.record("lifecycle", "threads")
    calls = box.scenario_calls()
    assert [call["start_ns"] for call in calls] == sorted(call["start_ns"] for call in calls)
    threads = by_key(calls, "tid")
    assert len(threads) == 8
    for clone, *rest in threads:
        assert counted(rest) == list(range(CALLS))
        assert {call["args"]["kernel"] for call in rest} == {clone["returned"]}


@pytest.mark.threaded
def test_short_threads_share_their_room(box):
    box.record("lifecycle", "short_threads")
    calls = box.scenario_calls()
    assert len(calls) == 2000 and len({call["tid"] for call in calls}) > 1000
    assert box.files()[0].stat().st_size < 200_000


def test_the_order_across_threads_follows_cause_and_effect(box):
    box.record("lifecycle", "turns")
    assert counted(box.scenario_calls()) == list(range(2000))


@pytest.mark.threaded
def test_names_follow_objects_through_reused_addresses(box):
    box.record("lifecycle", "churn")
    made = set()
    for calls in by_key(box.scenario_calls(), "tid"):
        for create, query, release in zip(calls[::3], calls[1::3], calls[2::3]):
            assert create["returned"] == query["args"]["memobj"] == release["args"]["memobj"]
            made.add(create["returned"])
    assert len(made) == 16000


def test_a_forked_child_gets_its_own_file(box):
    box.record("lifecycle", "forked")
    assert len(box.files()) == 2
    assert sorted(map(counted, by_key(box.scenario_calls(), "pid")), key=len) == [list(range(7)), list(range(CALLS))]


def test_a_fork_inside_a_callback(box):
    box.record("lifecycle", "forked_inside")
    calls = box.scenario_calls()
    assert list(map(counted, by_key(calls, "pid"))) == [[0, 1], [0, 1]]
    assert not any("unfinished" in call for call in calls)


def test_exec_keeps_both_programs_calls(box):
    box.record("lifecycle", "replaced")
    first, second = sorted((box.calls(trace=path) for path in box.files()), key=len)
    assert first[0]["pid"] == second[0]["pid"]
    assert (counted(first)[2:], counted(second)[2:]) == (list(range(5)), list(range(CALLS)))


def test_calls_from_exit_handlers_and_destructors(box):
    box.record("lifecycle", "exit_handlers")
    assert counted(box.scenario_calls()) == [0, 1, 2, 0, 1]


@pytest.mark.threaded
def test_callbacks_and_their_calls(box):
    assert box.record("lifecycle", "callbacks").stdout == "gone\nfirst = 42\n"
    calls = box.scenario_calls()
    assert [(call["call"], call.get("depth", 0)) for call in calls[1:8]] == [
        ("clBuildProgram", 0),
        ("build_callback", 1),
        ("clCreateKernel", 2),
        ("clCreateBuffer", 0),
        ("clSetMemObjectDestructorCallback", 0),
        ("clReleaseMemObject", 0),
        ("mem_destructor", 1),
    ]
    assert "careful" in calls[2]["build_logs"][0]["log"] and calls[7]["args"]["memobj"] == "buffer#2"
    callback, retain = named(calls, "event_callback")[0], named(calls, "clRetainEvent")[0]
    assert callback["args"]["user_data"] == named(calls, "clSetEventCallback")[0]["args"]["user_data"]
    assert callback["args"]["event"] == retain["args"]["event"] == "event#2" and callback["tid"] == retain["tid"]
    assert named(calls, "native_kernel")[0]["callback"]


def test_a_filter_keeps_the_calls_inside_a_callback_that_it_drops(box):
    box.record("lifecycle", "nested_release", "--only", "clReleaseMemObject")
    assert [call["args"]["memobj"] for call in box.calls()] == ["buffer#2", "buffer#1"]


@pytest.mark.threaded
def test_a_command_that_only_a_callback_saw_end_has_its_times(box):
    box.record("lifecycle", "called_back")
    assert "device" in named(box.calls(), "clEnqueueNDRangeKernel")[0]


def test_exit_from_a_signal_handler(box):
    for _ in range(15):
        box.record("lifecycle", "exit_in_handler", "--force", status=signal.SIGALRM)
        assert box.summary()["calls"] > 10


def test_a_lock_that_outlasts_its_process_is_not_taken_for_it(box):
    box.cltap("record", "-o", box.trace, "--", box.program("opener"), system_loader())
    with open(box.files()[0], "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert box.cltap("summary", box.trace).stderr == ""
        fcntl.lockf(file, fcntl.LOCK_EX, 1)  # as a process in another container
        assert "still being recorded" in box.cltap("summary", box.trace).stderr
