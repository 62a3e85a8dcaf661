"""The programs in tests/bindings give the same result untraced, traced, replayed and on the mock."""

from harness import named, names

RESULT = "3 12\n"


def run_everywhere(box, name, on_pocl=RESULT, on_mock=RESULT):
    """Returns the calls on pocl and on the mock."""
    program, mocked = box.build / "tests/bindings" / name, box.folder / "mocked"
    traced = box.cltap("record", "--data", "--force", "-o", box.trace, "--", program)
    assert (traced.stdout, traced.stderr) == (on_pocl, "")
    assert box.cltap("mock", "--data", "--force", "-o", mocked, "--", program).stdout == on_mock
    box.cltap("replay", box.trace)
    box.cltap("replay", mocked, "--driver", "mock")
    return box.calls(), box.calls(trace=mocked)


def test_calls_that_hop_between_interrupted_threads(box):
    for calls in run_everywhere(box, "hopping"):
        assert len({call["tid"] for call in calls}) == 6
        assert names(calls)[-1] == "clEnqueueReadBuffer" and "device" in calls[-1]


def test_a_program_that_wants_a_gpu(box):
    _, calls = run_everywhere(box, "gpu_only", on_pocl="no GPU\n")
    assert "context_callback" not in names(calls)


def test_opencl_1_0(box):
    for calls in run_everywhere(box, "version_1_0"):
        assert named(calls, "clEnqueueReadBuffer")[0]["result"] == "CL_INVALID_EVENT_WAIT_LIST"
        assert {"clUnloadCompiler", "build_callback"} <= set(names(calls))
    program = box.build / "tests/bindings/version_1_0"
    for command in ("record", "mock"):
        assert box.cltap(command, "--data", "--force", "-o", box.trace, "--", program, "native").stdout == "3 21\n"
        assert "runs a native kernel" in box.cltap("replay", box.trace, status=2).stderr


def test_a_cache_of_binaries(box):
    run_everywhere(box, "cached")
    for calls in run_everywhere(box, "cached", "from the cache: " + RESULT, "from the cache: " + RESULT):
        assert "clCreateProgramWithBinary" in names(calls)


def test_opencl_1_2(box):
    for calls in run_everywhere(box, "version_1_2"):
        assert named(calls, "clCreateContext")[0]["args"]["devices"] == ["device#2"]
