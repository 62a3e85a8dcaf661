"""cltap sweep."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import ROOT, TIMEOUT

SOURCE = (ROOT / "tests/programs/swept.c").read_text().splitlines()
SKIP = "--kernels=skip"


def line_of(comment):
    (number,) = [i + 1 for i, line in enumerate(SOURCE) if line.endswith(f"/* {comment} */")]
    return number


def sweep(box, scenario, *flags, status=1, program=None):
    done = box.cltap("sweep", "--json", *flags, "--", program or box.program("swept"), scenario, status=status)
    return [json.loads(line) for line in done.stdout.splitlines()]


def outcomes(found):
    return [(each["call"], each["outcome"]) for each in found]


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


def test_each_site_gets_its_outcome_its_line_and_its_command(box):
    program = shutil.copy(box.program("swept"), box.folder / "it's $(here)")
    found = sweep(box, "bugs", SKIP, "--timeout=1s", program=program)
    by_line = {frame["line"]: each for each in found for frame in each["stack"] if frame["function"] == "bugs"}
    for outcome in ("handled", "leaked", "ignored", "crashed", "hung"):
        assert by_line[line_of(outcome)]["outcome"] == outcome
    leaked, ignored, crashed = (by_line[line_of(each)] for each in ("leaked", "ignored", "crashed"))
    assert (leaked["line"], leaked["error"]) == (line_of("wrapper"), "CL_MEM_OBJECT_ALLOCATION_FAILURE")
    assert leaked["detail"] == "exit status 4; did not release 1 buffer"
    assert ignored["detail"] == 'exit status 0, but printed "value -1" for "value 0"'
    assert crashed["signal"] == signal.SIGSEGV and crashed["file"].endswith("swept.c")
    # What a release that was made to fail leaves behind is no fault of the program.
    assert {each["outcome"] for each in found if each["call"].startswith("clRelease")} == {"handled"}
    box.run("sh", "-c", leaked["command"], status=4)
    assert box.run("sh", "-c", ignored["command"]).stdout == "value -1\n"


def test_the_report_on_the_usual_driver(box):
    done = box.cltap("sweep", "--only=clEnqueueRead*,clFlush", "--", box.program("swept"), "bugs", status=1)
    assert done.stdout.splitlines()[:2] == [
        'ignored: clEnqueueReadBuffer = CL_OUT_OF_RESOURCES: exit status 0, but printed "value -1" for "value 0"',
        f"    at bugs (tests/programs/swept.c:{line_of('ignored')})",
    ]
    assert "cltap record --fail 'clEnqueueReadBuffer:error=CL_OUT_OF_RESOURCES:when=1' -- " in done.stdout
    assert done.stdout.endswith("Tried 2 calls: 1 handled, 0 crashed, 0 hung, 0 leaked, 1 ignored, 0 misused.\n")


def test_misuse_on_an_error_path_is_found_though_the_output_is_right(box):
    found = sweep(box, "misused", SKIP, "--only=clEnqueueFill*,clFinish")
    assert outcomes(found) == [("clEnqueueFillBuffer", "misused"), ("clFinish", "handled")]
    assert found[0]["detail"].startswith("exit status 0; uninitialized-read: ")


def test_a_run_that_outruns_the_trace_is_marked(box):
    source = "kernel void k(global int *out, global int *in, int n) { *out = *in; }"
    box.environment |= {"SOURCE": source, "STEPS": "a=1 k(b,a,1) b?"}
    box.cltap("mock", SKIP, "--data", "-o", box.trace, "--", box.program("recorded"), "steps")
    flags = ("--kernels", box.trace, "--only=clEnqueueWrite*", "--strict")
    (found,) = sweep(box, "steps", *flags, program=box.program("recorded"))
    assert found["outcome"] == "ignored" and found["detail"].startswith("exit status 0 after work that was not rec")


def test_a_double_release_that_the_mock_survives_is_found(box):
    (found,) = sweep(box, "releases_twice", SKIP, "--only=clFinish")
    assert found["outcome"] == "crashed" and "double-release: " in found["detail"] and "buffer#2" in found["detail"]


def test_strict_refuses_misuse_without_a_fault(box):
    done = box.cltap("sweep", SKIP, "--strict", "--", box.program("endings"), "misused", status=2)
    assert "(it misuses OpenCL)" in done.stderr


def test_without_a_driver_the_mock_stands_in(box):
    box.environment["OCL_ICD_VENDORS"] = box.environment["OPENCL_VENDOR_PATH"] = str(box.vendors("none"))
    (found,) = sweep(box, "bugs", "--only=clFlush", status=0)
    assert "cltap mock --fail " in found["command"]


def test_output_that_always_differs_is_no_finding(box):
    found = sweep(box, "noisy", SKIP, "--only=clFinish,clEnqueueReadBuffer,clRelease*")
    assert outcomes(found) == [
        ("clReleaseProgram", "handled"),
        ("clEnqueueReadBuffer", "ignored"),
        ("clFinish", "handled"),
    ]


def test_threads_are_told_apart_by_their_stacks(box):
    found = {each["outcome"]: each for each in sweep(box, "threads", SKIP, "--only=clFinish")}
    assert set(found) == {"handled", "crashed"} and found["crashed"]["line"] == line_of("thread")
    for outcome, status in (("handled", 1), ("crashed", 128 + signal.SIGABRT)):
        box.run("sh", "-c", found[outcome]["command"] + "; exit $?", status=status)


def test_more_calls_of_a_site_can_be_tried(box):
    for flags, count in (([], 1), (["--per-site=3"], 3)):
        found = sweep(box, "finishes", SKIP, "--only=clFinish", *flags, program=box.program("faulty"))
        assert [each["rule"].split("=")[-1] for each in found] == [str(i + 1) for i in range(count)]


def test_the_lines_of_a_script_are_tried_one_by_one(box):
    ask = "cl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))"
    script = f"import ctypes; cl = ctypes.CDLL('libOpenCL.so.1')\nassert {ask} == 0\nprint({ask})"
    done = box.cltap("sweep", "--json", SKIP, "--", sys.executable, "-Sc", script, status=1)
    assert [json.loads(line)["outcome"] for line in done.stdout.splitlines()] == ["handled", "ignored"]


def test_a_crash_under_a_shell_is_a_crash(box):
    script = f"{box.program('swept')} bugs; exit $?"
    done = box.cltap("sweep", SKIP, "--only=clEnqueueMapBuffer", "--", "sh", "-c", script, status=1)
    assert done.stdout.startswith("crashed: clEnqueueMapBuffer = CL_MAP_FAILURE: Segmentation fault")


@pytest.mark.parametrize("start", ["cat input |", "<input"])
def test_each_run_gets_the_same_input(box, start):
    (box.folder / "input").write_text("x" * 100000)
    done = box.run("sh", "-c", f"{start} {box.command} sweep {SKIP} --only=clFinish -- {box.program('swept')} echo")
    assert done.stdout.startswith("Tried 1 call: 1 handled")


def test_an_input_that_never_ends_is_not_waited_for(box):
    with box.start(box.command, "sweep", SKIP, "--only=clFlush", "--", box.program("swept"), "bugs") as process:
        assert process.wait(TIMEOUT) == 0


def test_no_process_or_file_is_left(box):
    box.environment["TMPDIR"] = str(box.folder)
    assert outcomes(sweep(box, "daemon_left", SKIP, "--only=clFinish", status=0)) == [("clFinish", "handled")]
    daemons = (box.folder / "daemons").read_text().split()
    assert len(daemons) == 4 and not any(map(is_running, daemons))
    assert not list(box.folder.glob("cltap-*"))


def test_a_signal_ends_the_runs(box):
    script = "setsid sleep 100 & echo $! $$ >pids.new; mv pids.new pids; wait"
    with box.start(box.command, "sweep", SKIP, "--", "sh", "-c", script, env={"TMPDIR": box.folder}) as process:
        while not (box.folder / "pids").exists() and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert not any(map(is_running, (box.folder / "pids").read_text().split()))
    assert not list(box.folder.glob("cltap-*"))


def test_a_terminal_shows_progress(box):
    ours, theirs = pty.openpty()
    argv = [box.command, "sweep", SKIP, "--only=clFlush,clGet*", "--", box.program("swept"), "bugs"]
    subprocess.run(argv, env=box.environment, stdin=theirs, stdout=subprocess.DEVNULL, stderr=theirs, timeout=TIMEOUT)
    assert b"3 of 3 runs, 0 found" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "argv, complaint",
    [
        (["--", "sh", "-c", "echo no input >&2; exit 3"], "fails without a fault (exit status 3)"),
        (["--", "true"], "made no OpenCL call"),
        (["--timeout=20ms", "--", "sleep", "100"], "fails without a fault (still running after 0.2s)"),
        (["--", "no-such-program"], "no such program"),
        (["--driver=pocl", "--", "true"], "--kernels is an option of the mock"),
        (["--only=clFinsh", "--", "true"], "did you mean clFinish?"),
        (["--jobs=0", "--", "true"], "is not a number from 1 up"),
    ],
)
def test_what_cannot_be_swept_is_refused(box, argv, complaint):
    assert complaint in box.cltap("sweep", SKIP, *argv, status=2).stderr
