"""Real programs give the same results under `cltap record`."""

import pytest

from harness import ROOT, named


@pytest.mark.parametrize(
    "client, kernel",
    [("clinfo", None), ("clpeak", "global_bandwidth_v1_local_offset"), ("ffmpeg", "transpose"), ("pyopencl", "twice")],
)
def test_client(box, client, kernel):
    if client == "clinfo" and "LD_PRELOAD" in box.environment:
        pytest.skip("clinfo --raw overruns a buffer of its own, which the sanitizer stops even without cltap")
    script = ROOT / f"tests/clients/{client}.sh"
    plain = box.run(script).stdout
    assert plain.startswith("OK ")
    assert box.run(script, box.command, "record", "-o", box.trace, "--").stdout == plain
    summary = box.summary()
    assert summary["calls"] > 100
    assert all(row["timed"] == row["count"] for row in summary["kernels"])
    assert not kernel or kernel in [row["name"] for row in summary["kernels"]]


def test_every_query_that_clinfo_gets_answered_is_decoded(box):
    box.cltap("record", "-o", box.trace, "--", "clinfo")
    answered = [call["args"] for call in named(box.calls(), "clGetDeviceInfo") if call["result"] == "CL_SUCCESS"]
    assert len(answered) > 100
    assert [args for args in answered if not isinstance(args["param_name"], str)] == []


def test_the_example(box):
    assert box.cltap("record", "-o", box.trace, "--", box.build / "examples/saxpy").stdout == "y[1000] = 2501\n"
    assert (
        "clSetKernelArg(kernel#1<saxpy>, arg_index=0<float a>, arg_size=4, arg_value=2.5) = CL_SUCCESS" in box.lines()
    )
