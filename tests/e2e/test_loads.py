"""Recording under load. The program is tests/programs/loads.c. For a longer trial: KILLS=1000 CALLS=100000000."""

import os
import random
import re
import signal
import struct

import pytest

KILLS, CALLS = int(os.environ.get("KILLS", 10)), int(os.environ.get("CALLS", 64000))
MOCK = ("mock", "--kernels", "skip")
STAGES = {
    "plain": (),
    "data": ("--data", "--stacks"),
    "hashes": ("--hashes",),
    "faults": ("--fail", "clEnqueue*:delay=1us:rate=0.5", "--fail", "budget=1G"),
}


def load(box, scenario, *command, status=0, **numbers):
    return box.cltap(*command, "-o", box.trace, "--", box.program("loads"), scenario, env=numbers, status=status)


def count_of(box, function):
    return next(each["count"] for each in box.summary()["functions"] if each["name"] == function)


def test_a_kill_at_any_moment_loses_no_call_that_returned(box):
    chance, threads, total = random.Random(1), 3, 0
    for kill in range(KILLS + 100):
        if kill >= KILLS and total > 0:  # on a busy machine, the first may all come before any call
            break
        (box.folder / "progress").write_bytes(bytes(4096))
        flags = chance.choice([(), ("--data",)])
        numbers = {"THREADS": threads, "ROUNDS": 10**9, "LIFE": chance.randrange(1, 4000)}
        load(box, "killed", *MOCK, "--force", *flags, status=-signal.SIGKILL, **numbers)
        dump = box.cltap("dump", box.trace, "--only", "clSetKernelArg").stdout
        for thread, returned in enumerate(struct.unpack_from(f"{threads}i", (box.folder / "progress").read_bytes())):
            values = list(map(int, re.findall(rf"kernel#{2 + thread}<add>, .*=(\d+)\) = CL_SUCCESS", dump)))
            assert values == list(range(len(values))) and len(values) - returned in (0, 1)
            total += returned
        if flags:
            box.cltap("replay", box.trace, "--driver", "mock", env={"CLTAP_KERNELS": "skip"})
    assert total > 0


@pytest.mark.threaded
def test_64_threads(box):
    load(box, "counting", "record", THREADS=64, ROUNDS=CALLS // 64)
    assert count_of(box, "clSetKernelArg") == CALLS + 2
    assert box.summary()["unfinished"] == 0


@pytest.mark.threaded
@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("command", [("record",), MOCK], ids=["pocl", "mock"])
def test_threads_at_all_kinds_of_work(box, command, stage):
    load(box, "mixed", *command, *STAGES[stage], THREADS=4, ROUNDS=20)
    assert count_of(box, "event_callback") == count_of(box, "clEnqueueMapBuffer") == 80


@pytest.mark.threaded
@pytest.mark.parametrize("limit", ["80K", "300K"])
def test_threads_run_on_when_their_data_stops_the_recording(box, limit):
    done = load(box, "mixed", *MOCK, "--data", "--size-limit", limit, THREADS=4, ROUNDS=20)
    assert done.stderr.count("\n") == 1 and "stopped recording" in done.stderr
    assert "size limit" in box.summary()["processes"][0]["stopped"]


@pytest.mark.threaded
def test_threads_on_a_hostile_driver(box):
    done = load(box, "mixed", *MOCK, "--strict", THREADS=4, ROUNDS=20, status=1)
    assert {line.split()[2] for line in done.stderr.splitlines() if " error: " in line} == {"leak:"}


@pytest.mark.parametrize("stage", STAGES)
def test_forks_while_threads_are_in_calls(box, stage):
    if box.build.name == "sanitize":
        pytest.skip("a child may inherit a lock of ASan's allocator from another thread")
    load(box, "forking", *MOCK, *STAGES[stage], THREADS=3, ROUNDS=0, FORKS=20)
    summary = box.summary()
    assert (len(summary["processes"]), summary["unfinished"]) == (21, 0)


@pytest.mark.parametrize("command", [("record",), MOCK], ids=["pocl", "mock"])
def test_descriptors_that_are_closed_again_and_again(box, command):
    assert load(box, "closing", *command, "--data", ROUNDS=4).stderr == ""
    assert "compared 320000 bytes: no difference" in box.cltap("replay", box.trace).stdout


def test_kernels_fail_with_the_cause_once_the_mocks_memory_is_closed(box):
    assert "has closed the descriptor of the mock's memory" in load(box, "closing", "mock", status=1).stderr
