"""diff, and the stable form of dump."""

import json
import re

import pytest

from harness import ROOT


def record(box, name, scenario, variant="", *flags):
    box.cltap("record", "-o", name, *flags, "--", box.program("variants"), scenario, env={"VARIANT": variant})


def compare(box, *flags, first="a", second="b"):
    done = box.cltap("diff", first, second, "--json", *flags, status=None)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["same"] else 1), done.stderr
    return result


def differ(box, scenario, variant, *flags):
    record(box, "a", scenario, "", *flags)
    record(box, "b", scenario, variant, *flags)
    return compare(box, "--limit", "1000")


def outline(result):
    return [(each["kind"], (each["a"] or each["b"])["call"], *each["fields"]) for each in result["differences"]]


def stable(box, name, *flags):
    return box.cltap("dump", "--stable", name, *flags).stdout


@pytest.mark.parametrize(
    "scenario, variant", [("loop", ""), ("threads", "reversed"), ("polling", "late"), ("graph", ""), ("many", "")]
)
def test_runs_that_do_the_same(box, scenario, variant):
    assert outline(differ(box, scenario, variant)) == []
    assert box.cltap("diff", "a", "b").stdout.startswith("no difference between ")
    assert stable(box, "a") == stable(box, "b")


def test_callbacks_come_in_any_order(box):
    assert set(outline(differ(box, "callbacks", "reversed"))) <= {
        ("changed", "clSetUserEventStatus", "event"),
        ("added", "clSetUserEventStatus"),
        ("removed", "clSetUserEventStatus"),
    }
    first, second = (stable(box, name).split("callbacks\n")[1] for name in "ab")
    assert first == second
    assert re.findall(r"(\w+)\((event#\d)", first) == [
        (call, event) for event in ("event#2", "event#4") for call in ("event_callback", "clRetainEvent")
    ]


@pytest.mark.parametrize(
    "variant, expected",
    [
        ("amount", [("changed", "clSetKernelArg", "arg_value")]),
        ("swapped", [("changed", "clSetKernelArg", "arg_value")]),
        ("larger", [("changed", "clCreateBuffer", "size")]),
        ("inserted", [("added", "clEnqueueMarkerWithWaitList")]),
        ("extra", [("added", "clCreateBuffer"), ("added", "clEnqueueWriteBuffer")]),
        ("flushes", [("added", "clFlush")] * 60),
        ("shifted", [("changed", "clSetKernelArg", "arg_value")] * 60),
        ("shifted flushes", [("added", "clFlush"), ("changed", "clSetKernelArg", "arg_value")] * 60),
    ],
)
def test_only_what_differs_is_shown(box, variant, expected):
    assert outline(differ(box, "loop", variant)) == expected
    backwards = [("removed" if kind == "added" else kind, *rest) for kind, *rest in expected]
    assert outline(compare(box, "--limit", "1000", first="b", second="a")) == backwards
    assert stable(box, "a") != stable(box, "b")


def test_the_calls_are_those_of_dump(box):
    result = differ(box, "loop", "extra inserted amount")
    assert (result["changed"], result["added"], result["removed"]) == (1, 3, 0)
    changed = result["differences"][-1]
    assert changed["a"] in box.calls(trace="a") and changed["b"] in box.calls(trace="b")
    assert (changed["a"]["args"]["arg_value"], changed["b"]["args"]["arg_value"]) == (40, -1)
    text = box.cltap("diff", "a", "b", "--limit", "1", status=1).stdout
    assert text.startswith("first difference, only in the second trace\n+ ") and text.count("\n+ ") == 1
    assert "4 differences between" in text and "--limit shows more" in text
    counts = re.findall(r"(?m)^  (cl\w+): (\d+) -> (\d+)$", text)
    assert sum(int(b) - int(a) for _, a, b in counts) == 3
    assert all(int(b) == [call["call"] for call in box.calls(trace="b")].count(name) for name, _, b in counts)
    assert compare(box, "--only", "%launch")["same"]


def test_threads_can_be_ignored(box):
    differ(box, "threads", "reversed")
    assert not compare(box, "--ignore-threads")["same"]
    assert compare(box, "--ignore-threads", second="a")["same"]


def test_long_traces(box):
    result = differ(box, "many", "block")
    assert (result["changed"], result["added"], result["removed"]) == (0, 70000, 0)
    record(box, "c", "many", "shifted")
    result = compare(box, second="c")
    assert (result["changed"], result["added"], result["removed"]) == (100000, 0, 0)
    for argv in (["diff", "a", "b"], ["dump", "--stable", "a"]):
        done = box.cltap(*argv, env={"TMPDIR": box.folder / "missing"}, status=2)
        assert "TMPDIR" in done.stderr and done.stdout == ""


def test_the_place_in_a_long_source_is_shown(box):
    assert outline(differ(box, "source", "edited")) == [("changed", "clCreateProgramWithSource", "strings")]
    assert re.search(r"(?m)^- .*\*p = 41; .*\n\+ .*\*p = 42; ", box.cltap("diff", "a", "b", status=1).stdout)


def test_a_pointer_in_a_structure_is_ignored_and_numbers_are_not(box):
    assert outline(differ(box, "structure", "wider")) == [("changed", "clSetKernelArg", "arg_value")]
    assert "arg_value=<** ** ** ** ** ** ** ** 64 00 00 00 30 75 00 00>" in stable(box, "a")


def test_contents(box):
    assert outline(differ(box, "loop", "data", "--data")) == [
        ("data", "clEnqueueWriteBuffer"),
        ("data", "clEnqueueReadBuffer"),
    ]
    assert compare(box, "--ignore-data")["same"]
    record(box, "same", "loop", "", "--data")
    record(box, "bare", "loop", "data")
    assert compare(box, second="same")["same"] and compare(box, second="bare")["same"]


def test_memory_that_nothing_wrote_may_hold_anything(box):
    for name, byte in (("a", 1), ("b", 2)):
        argv = ["record", "--data", "-o", name, "--", box.program("variants"), "unwritten"]
        box.cltap(*argv, env={"MALLOC_PERTURB_": byte})
    assert compare(box)["same"]


def test_a_slower_kernel_is_told_and_is_no_difference(box):
    result = differ(box, "work", "slow")
    assert result["same"] and [(each["name"], each["b"]["count"]) for each in result["slower"]][:1] == [("spin", 9)]
    assert "kernel spin: " in box.cltap("diff", "a", "b").stdout
    assert "spin" not in [each["name"] for each in compare(box, first="b", second="a")["slower"]]


def test_damaged_and_missing_traces(box):
    differ(box, "many", "")
    (path,) = (box.folder / "b").iterdir()
    path.write_bytes(path.read_bytes()[:100_000] + b"\xff" * 10 + path.read_bytes()[100_010:])
    done = box.cltap("diff", "a", "b", "--json", status=2)
    result = json.loads(done.stdout)
    assert done.stderr.count("are damaged") == 1 and result["b"]["damaged"] and not result["a"]["damaged"]
    assert 0 < result["removed"] == result["a"]["calls"] - result["b"]["calls"] < 5000
    assert "No such file" in box.cltap("diff", "a", "missing", status=2).stderr


def test_stable_dump(box):
    record(box, "a", "threads")
    text = stable(box, "a")
    assert text.startswith('process "variants"\nmain thread\n  clGetPlatformIDs(') and "0x" not in text
    assert "  clReleaseMemObject(buffer#1@3) = CL_SUCCESS\n" in text
    assert stable(box, "a", "--only", "clSetKernelArg").endswith(
        "thread 4\n  clSetKernelArg(kernel#1<add>, arg_index=0<int* data>, arg_size=8, arg_value=buffer#1@4)"
        " = CL_SUCCESS\n"
    )
    assert "exclude each other" in box.cltap("dump", "--stable", "--json", "a", status=2).stderr


def test_a_real_program_is_stable(box):
    for name in "ab":
        box.run(ROOT / "tests/clients/ffmpeg.sh", box.command, "record", "-o", box.folder / name, "--")
    assert stable(box, "a") == stable(box, "b") and compare(box)["same"]
