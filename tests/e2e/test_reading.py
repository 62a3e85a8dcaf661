"""dump's filters, summary, wrong usage, and files that are not whole."""

import json
import os
import pty
import random
import struct
import subprocess

import pytest

from harness import counted, names, unsealed


@pytest.fixture
def totals(box):
    box.record("arguments", "totals")
    return box


def test_filters(totals):
    def chosen(*flags):
        return names(totals.calls(*flags))

    calls = totals.calls()
    assert chosen("--only", "clEnqueueRead*,CLFINISH") == ["clEnqueueReadBufferRect", "clEnqueueReadImage", "clFinish"]
    assert chosen("--only", "transfer", "--skip", "*Write*") == ["clEnqueueReadBufferRect", "clEnqueueReadImage"]
    assert chosen("--object", "buffer#1") == ["clCreateBuffer", "clSetKernelArg"]
    assert chosen("--object", "buffer#3") == ["clCreateSubBuffer", "clReleaseMemObject"]
    assert (
        chosen("--kernel", "a*")
        == chosen("--object", "kernel#1<add>")
        == (["clCreateKernel"] + ["clSetKernelArg"] * 2 + ["clEnqueueNDRangeKernel"] * 5 + ["clSetKernelArg"] * 2)
    )
    assert chosen("--failed") == ["clSetKernelArg"] * 2
    assert chosen("--thread", calls[0]["tid"], "--pid", calls[0]["pid"]) == names(calls)
    assert chosen("--thread", calls[0]["tid"] + 1) == chosen("--pid", "1") == chosen("--kernel", "other") == []
    longest = max(calls, key=lambda call: call["duration_ns"])
    assert longest in totals.calls("--slower-than", f"{longest['duration_ns']}ns")
    assert chosen("--slower-than", "10min") == []


def test_time_filters_use_the_times_that_dump_prints(totals):
    lines = totals.cltap("dump", totals.trace).stdout.splitlines()
    build = next(i for i, line in enumerate(lines) if "clBuildProgram" in line)
    during = f"{float(lines[build].split()[1]) * 1000 + 0.01:.3f}ms"
    assert totals.cltap("dump", totals.trace, "--to", during).stdout.splitlines() == lines[: build + 1]
    assert totals.cltap("dump", totals.trace, "--from", during).stdout.splitlines() == lines[build + 1 :]


def test_colour_only_on_a_terminal(totals):
    assert "\x1b" not in totals.cltap("dump", totals.trace).stdout
    assert "\x1b[36mbuffer#1\x1b[m" in totals.cltap("dump", totals.trace, "--color=always").stdout
    for variables, has_colour in (({"TERM": "xterm", "NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)):
        ours, theirs = pty.openpty()
        subprocess.run(
            [totals.command, "dump", totals.trace, "--only", "clFinish"],
            stdout=theirs,
            env=totals.environment | variables,
        )
        assert (b"\x1b[" in os.read(ours, 4096)) == has_colour


def test_summary(totals):
    summary, calls = totals.summary(), totals.calls()
    assert summary["calls"] == len(calls)
    # The rig's buffer, a large one that its sub-buffer keeps alive, and an image of 16 x 8 x 16 bytes.
    assert summary["peak_device_bytes"] == 256 + (1 << 20) + 2048
    assert [(row["kind"], row["count"], row["bytes"]) for row in summary["transfers"]] == [
        ("write", 3, 3 << 20),
        ("read", 2, 400 + 128),
    ]
    written = summary["transfers"][0]
    assert written["bytes_per_second"] == pytest.approx(1e9 * written["bytes"] / written["total_ns"])
    assert [(row["call"], row["result"], row["count"]) for row in summary["errors"]] == [
        ("clSetKernelArg", "CL_INVALID_ARG_INDEX", 2)
    ]

    durations = sorted(
        call["device"]["end"] - call["device"]["start"] for call in calls if call["call"] == "clEnqueueNDRangeKernel"
    )
    (kernel,) = summary["kernels"]
    assert (kernel["name"], kernel["count"], kernel["total_ns"], kernel["max_ns"]) == (
        "add",
        5,
        sum(durations),
        durations[-1],
    )
    assert kernel["p50_ns"] == pytest.approx(durations[2], rel=0.01)
    for row in summary["functions"]:
        own = [call["duration_ns"] for call in calls if call["call"] == row["name"]]
        assert (row["count"], row["total_ns"], row["mean_ns"]) == (len(own), sum(own), sum(own) // len(own))

    text = totals.cltap("summary", totals.trace).stdout
    assert "peak device memory 1.0 MiB" in text and "2  clSetKernelArg = CL_INVALID_ARG_INDEX" in text


def test_summary_says_where_the_time_went(totals):
    summary, calls = totals.summary(), totals.calls()

    def total(is_wanted):
        return sum(call["duration_ns"] for call in calls if is_wanted(call["call"], call["args"]))

    def waits(name, args):
        blocks = any(key.startswith("blocking") and value == "CL_TRUE" for key, value in args.items())
        return blocks or name in ("clFinish", "clWaitForEvents")

    assert summary["waiting_ns"] == total(waits) > 0
    assert summary["building_ns"] == total(lambda name, _: "Program" in name and "Release" not in name) > 0
    assert summary["waiting_ns"] + summary["building_ns"] + summary["calling_ns"] == total(lambda *_: True)
    timed = [call for call in calls if "device" in call]
    first = next(i for i, call in enumerate(timed) if "kernel" in call)
    ready = max([timed[first]["device"]["submit"]] + [call["device"]["end"] for call in timed[:first]])
    assert summary["first_launch_ns"] == max(timed[first]["device"]["start"] - ready, 0)
    assert " building, " in totals.cltap("summary", totals.trace).stdout


def test_summary_can_leave_out_the_start(totals):
    whole, calls = totals.summary(), totals.calls()
    second = [call for call in calls if call["call"] == "clEnqueueNDRangeKernel"][1]
    origin = max(call["start_ns"] + call["duration_ns"] for call in calls) - whole["span_ns"]
    skipped = second["start_ns"] - origin
    rest = json.loads(totals.cltap("summary", "--json", f"--from={skipped}ns", totals.trace).stdout)
    assert (rest["calls"], rest["span_ns"]) == (len(calls) - calls.index(second), whole["span_ns"] - skipped)
    assert (rest["kernels"][0]["count"], rest["first_launch_ns"], rest["devices"]) == (4, 0, whole["devices"])


def test_program_numbers_belong_to_a_process(box):
    box.record("arguments", "sources")
    box.record("arguments", "typed", "--append")
    assert "kernel void add" in box.cltap("dump", box.trace, "--program", "1").stdout
    assert "--pid" in box.cltap("dump", box.trace, "--program", "2", status=2).stderr
    assert "void every" in box.cltap("dump", box.trace, "--program", "2", "--pid", box.calls()[-1]["pid"]).stdout


@pytest.mark.parametrize(
    "argv, complaint",
    [
        (["dumb"], "did you mean dump?"),
        (["dump"], "usage: cltap dump TRACE"),
        (["record"], "usage: cltap record"),
        (["dump", "t", "--jsno"], "did you mean --json?"),
        (["dump", "t", "--json=1"], "takes no value"),
        (["dump", "t", "--only"], "needs a value"),
        (["dump", "t", "--only", "clFinnish"], "did you mean clFinish?"),
        (["dump", "t", "--skip", "%memroy"], "did you mean memory?"),
        (["dump", "t", "--from", "soon"], "not a time"),
        (["dump", "t", "--object", "bufer#1"], "did you mean buffer?"),
        (["dump", "t", "--object", "buffer"], "such as buffer#3"),
        (["record", "--size-limit", "1X", "true"], "not a size"),
        (["record", "--append", "--force", "true"], "exclude each other"),
        (["record", "--only", "nothing", "true"], "no function or group matches"),
        (["summary", "missing"], "No such file"),
    ],
)
def test_wrong_usage(box, argv, complaint):
    done = box.cltap(*argv, status=2)
    assert complaint in done.stderr and done.stdout == ""


@pytest.mark.parametrize("command", ["dump", "summary"])
def test_a_full_output_is_an_error(totals, command):
    assert (
        "No space left" in totals.run("sh", "-c", f'"$0" {command} trace >/dev/full', totals.command, status=2).stderr
    )


@pytest.mark.parametrize(
    "change, complaint",
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"#!/bin/sh\n" * 999, "not a cltap trace"),
        (lambda data: data[:8] + struct.pack("I", 2) + data[12:], "format version 2"),
        (lambda data: data[:2000], "cut off"),
        (lambda data: data.replace(b"\r\n", b"\n"), "copied as text"),
    ],
)
def test_another_kind_of_file(totals, change, complaint):
    (path,) = totals.files()
    path.write_bytes(change(path.read_bytes()))
    for command, target in (("dump", path), ("summary", totals.trace)):
        done = totals.cltap(command, target, status=2)
        assert complaint in done.stderr and done.stdout == ""


def test_one_bad_file_does_not_hide_the_others(totals):
    calls = totals.calls()
    (totals.trace / "other.cltap").write_text("something else")
    assert totals.calls(status=2) == calls


def test_a_cut_trace_gives_what_is_whole(box):
    box.record("lifecycle", "plain")
    whole = box.calls()
    (path,) = box.files()
    path.write_bytes(path.read_bytes()[:200_001])
    assert "cut off" in box.cltap("dump", path, status=2).stderr
    calls = [call for call in box.calls(status=2) if "unfinished" not in call]
    assert len(calls) > 12000 and calls == whole[: len(calls)]


@pytest.mark.parametrize(
    "start, junk", [(200_001, b"\x55"), (8192, bytes(4096)), (100_000, b"\xff" * 50_000)], ids=["byte", "header", "run"]
)
def test_damage_costs_only_its_chunks(box, start, junk):
    box.record("lifecycle", "plain")
    whole = {(call["start_ns"], call["args"].get("arg_value")) for call in box.calls()}
    (path,) = box.files()
    data = bytearray(path.read_bytes())
    data[start : start + len(junk)] = junk if data[start : start + len(junk)] != junk else b"\xaa"
    path.write_bytes(data)
    assert "are damaged" in box.cltap("summary", path, status=2).stderr
    calls = box.calls(status=2)
    assert 20000 < len(calls) < len(whole) and counted(calls)[-1] == 29999
    assert {(call["start_ns"], call["args"].get("arg_value")) for call in calls} <= whole


def test_random_damage_to_unchecked_records_never_crashes_a_reader(box):
    box.record("arguments", "kinds", "--stacks")
    (path,) = box.files()
    whole = box.folder / "whole"
    whole.write_bytes(path.read_bytes())
    data, used = unsealed(path)
    chooser = random.Random(1)
    for attempt in range(60):
        damaged = bytearray(data)
        for place in chooser.sample(used, 6):
            damaged[place] = chooser.choice([0, 1, 0x7F, 0x80, 0xFF, chooser.randrange(256)])
        path.write_bytes(damaged)
        box.calls(status=None)
        for command in ("dump", "summary"):
            assert box.cltap(command, path, status=None, text=False).returncode in (0, 2)
        if attempt % 6:  # each of these spends most of its time on symbols
            continue
        for argv in (["dump", "--stable"], ["export", "-o", "x.json"], ["export", "-o", "x.csv"], ["diff", whole]):
            assert box.cltap(*argv, path, status=None, text=False).returncode in (0, 1, 2)
        json.loads((box.folder / "x.json").read_text())


def test_a_function_from_a_later_release_is_still_shown(box):
    box.record("lifecycle", "killed", status=None)
    (path,) = box.files()
    data = bytearray(path.read_bytes().replace(b"clFlush", b"clLater"))
    data[4096 + 32 : 4096 + 40] = bytes(8)
    path.write_bytes(data)
    assert "clLater(queue#1) = CL_SUCCESS" in box.lines()
