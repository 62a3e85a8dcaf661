"""Each way that data flows replays, and a replay survives a trace that is damaged or made up."""

import random
import re
import struct
from pathlib import Path

import pytest

from harness import ROOT
from notes import read_calls

# The scenarios whose results come from the rig's kernel, which is program#1.
ADDING = """flows:blocking flows:non-blocking flows:rectangles flows:host-pointers flows:sub-buffers flows:maps
    flows:unmap-before-map-ends flows:pinned-staging flows:read-then-write flows:chain flows:changed-behind-gate
    flows:gate-on-other-thread flows:callbacks flows:polling flows:out-of-order flows:fills flows:many-pending
    flows:overtaken-gate flows:failed-waits
    flows_svm:coarse flows_svm:fine flows_svm:halves flows_svm:buffer-over-fine flows_programs:command-buffer""".split()
OTHERS = """flows:bulk flows:abandoned-read flows_images:pitches flows_images:over-buffer flows_images:maps
    flows_svm:linked-list
    flows_programs:binaries flows_programs:compile-and-link""".split()
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
WRONG = "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount + 1; }"


def compared(output):
    return int(re.search(r"compared (\d+) bytes: no difference", output)[1])


@pytest.mark.parametrize("scenario", ADDING + OTHERS)
def test_flow(box, scenario):
    box.record(*scenario.split(":"), "--data")
    assert compared(box.cltap("replay", box.trace).stdout) > 0
    if scenario in ADDING:
        (box.folder / "wrong.cl").write_text(WRONG)
        assert "differs" in box.cltap("replay", box.trace, "--replace-program", "1=wrong.cl", status=1).stdout


@pytest.mark.parametrize("scenario", ["flows_images:maps", "flows_svm:linked-list", "flows:gate-on-other-thread"])
def test_flow_on_another_driver(box, scenario):
    box.record(*scenario.split(":"), "--data")
    assert compared(box.cltap("replay", box.trace, "--driver", "mock").stdout) > 0
    box.cltap("replay", box.trace, "--against", "mock")


@pytest.mark.skipif(not OCLGRIND.exists(), reason="needs Oclgrind")
def test_a_driver_whose_flush_waits(box):
    box.record("flows", "gate-on-other-thread", "--data")
    assert compared(box.cltap("replay", box.trace, "--driver", OCLGRIND).stdout) > 0


@pytest.mark.parametrize("client", ["ffmpeg", "pyopencl"])
def test_real_program(box, client):
    box.run(ROOT / f"tests/clients/{client}.sh", box.command, "record", "--data", "-o", box.trace, "--")
    assert compared(box.cltap("replay", box.trace).stdout) > 10000


def chunks(data):
    """The offset, size, stream and used bytes of each."""
    offset = 4096
    while offset < len(data):
        size, stream = struct.unpack_from("<II", data, offset + 4)
        yield offset, size, stream, struct.unpack_from("<I", data, offset + 28)[0]
        offset += size


def test_damaged_data_is_refused_and_not_taken_for_a_difference(box):
    box.record("flows", "blocking", "--data")
    [path] = box.files()
    data = bytearray(path.read_bytes())
    for offset, size, stream, _ in chunks(data):
        if stream == 2**32 - 1:
            data[offset + 40 : offset + size] = bytes(size - 40)
    path.write_bytes(data)
    assert "is damaged" in box.cltap("replay", box.trace, status=2).stderr


def test_a_recording_that_ran_out_of_room_replays_as_far_as_it_goes(box):
    box.record("flows", "bulk", "--data")
    whole = len(read_calls(box.files()[0]))
    assert "stopped recording" in box.record("flows", "bulk", "--data", "--force", "--size-limit", "600K").stderr
    assert len(read_calls(box.files()[0])) < whole
    done = box.cltap("replay", box.trace)
    assert "the recording stopped" in done.stderr and "no difference" in done.stdout


@pytest.mark.parametrize("scenario", ["flows:rectangles", "flows_images:maps", "flows_svm:coarse"])
def test_made_up_numbers_do_not_reach_a_driver(box, scenario):
    box.record(*scenario.split(":"), "--data")
    [path] = box.files()
    data = bytearray(path.read_bytes())
    numbers = []
    for offset, _, stream, used in chunks(data):
        if 0 < stream < 2**32 - 1:
            data[offset + 32 : offset + 40] = bytes(8)  # unchecked, as a killed process leaves it
            start = offset + 40 + (used * 2 // 3 if used > 2000 else 0)
            numbers += [
                i for i in range(start, offset + 40 + used) if not data[i - 1 : i + 2].replace(b"_", b"a").isalpha()
            ]
    refusals = 0
    for seed in range(25):
        chance, changed = random.Random(seed), bytearray(data)
        for place in chance.sample(numbers, 3):
            changed[place] = changed[place] & 128 | chance.randrange(128)
        path.write_bytes(changed)
        done = box.cltap(
            "replay", box.trace, "--driver", "mock", status=None, env={"CLTAP_KERNELS": "skip"}, errors="replace"
        )
        assert done.returncode in (0, 1, 2) and "the driver or a kernel" not in done.stdout, (seed, done.stderr)
        refusals += done.returncode == 2
    assert refusals > 0


def test_a_blocking_call_that_failed_behind_a_user_event_does_not_hang(box):
    """A find of tests/fuzz: the read of call 21 has an error that the driver does not give."""
    done = box.cltap("replay", ROOT / "tests/recordings/late_error", "--driver", "mock", status=1)
    assert done.stdout.startswith("call 21, clEnqueueReadBuffer")
