"""`cltap replay` runs a trace again, and tells right results from wrong ones."""

import json
import re
import shutil
import struct

import pytest

from harness import named

HALVES = "kernel void halves(global const int *in, global float *out) {{ size_t i = get_global_id(0); out[i] = {}; }}"


def record(box, scenario, *flags, **options):
    return box.record("results", scenario, "--data", *flags, **options)


def replay(box, *flags, **options):
    elsewhere = box.folder / "elsewhere"
    elsewhere.mkdir(exist_ok=True)
    return box.run("env", "-C", elsewhere, box.command, "replay", box.trace, *flags, **options)


def replacing(box, number, source):
    path = box.folder / "edited.cl"
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    return ["--replace-program", f"{number}={path}"]


def seq_of(box, name, index=0):
    return named(box.calls(), name)[index]["seq"]


def test_a_wrong_result_is_traced_to_its_kernel_and_argument(box):
    record(box, "halves")
    assert "with 2 launches" in replay(box).stdout
    wrong = replacing(box, 2, HALVES.format("i + (i == 9 || i == 20 ? 0.75f : 0.5f)"))
    lines = replay(box, *wrong, status=1).stdout.splitlines()
    launch = seq_of(box, "clEnqueueNDRangeKernel")
    assert lines[:4] == [
        f"call {seq_of(box, 'clEnqueueReadBuffer')}, clEnqueueReadBuffer: the data of buffer#3 differs",
        "  at offset 36, float[9]: expected 9.5, found 9.75",
        "  2 of 64 numbers differ, by up to 262144 ULPs, 0.0256 relative and 0.25 absolute",
        f"  last written by launch 1 (call {launch}) of kernel halves, argument 1 (float* out)",
    ]
    assert "2 differences" in replay(box, *wrong, "--keep-going", status=1).stdout
    assert "compared 0 bytes" in replay(box, *wrong, "--until", seq_of(box, "clEnqueueCopyBuffer")).stdout
    replay(box, *wrong, "--until", seq_of(box, "clEnqueueReadBuffer"), status=1)


def test_a_large_read_that_is_sent_back_is_checked_and_the_recorded_bytes_are_sent(box):
    record(box, "relayed")
    assert f"compared {7 << 20} bytes: no difference.\nNot compared: {1 << 20} bytes" in replay(box).stdout
    source = "kernel void count(global int *out) { size_t i = get_global_id(0); out[i] = i + (i == 524287); }"
    read = seq_of(box, "clEnqueueReadBuffer", 2)
    for flags in [], ["--until", read], ["--keep-going"]:
        found = replay(box, *replacing(box, 2, source), *flags, status=1).stdout
        assert re.findall(r"^call (\d+),", found, re.M) == [str(read)]
        assert "int[524287]: expected 524287, found 524288" in found


def test_a_large_read_is_judged_before_a_kernel_behind_it_is_awaited(box):
    record(box, "spinning")
    wrong = replacing(box, 2, "kernel void set(global int *out) { out[get_global_id(0)] = 8; }")
    assert "int[0]: expected 7, found 8" in replay(box, *wrong, status=1).stdout


def test_a_later_launch_does_not_change_the_type_of_what_was_read(box):
    record(box, "retyped")
    wrong = replacing(box, 2, "kernel void set(global const int *out) { *(global int *)out = 8; }")
    assert "int[0]: expected 7, found 8" in replay(box, *wrong, "--tolerance", "4ulp", status=1).stdout


def test_tolerances(box):
    record(box, "halves")
    off = replacing(box, 2, HALVES.format("as_float(as_int(i + 0.5f) + 3)"))
    for tolerance, status in [
        ("2", 1),
        ("3", 0),
        ("3 ULP", 0),
        ("1e-7", 1),
        ("1e-6", 0),
        ("1e-5abs", 1),
        ("1ulp,2e-5abs", 0),
    ]:
        assert ("128 numbers" in replay(box, *off, "--tolerance", tolerance, status=status).stdout) == (status == 0)
    for bad in ["-1", "0,001", "1.5ulp", "nan", "close"]:
        assert "--tolerance: " in replay(box, "--tolerance", bad, status=2).stderr


def test_no_tolerance_excuses_an_integer(box):
    record(box, "unwritten")
    off = replacing(box, 2, "kernel void some(global int *out) { out[get_global_id(0)] = 8; }")
    assert "int[0]: expected 7, found 8" in replay(box, *off, "--tolerance", "100ulp,0.5", status=1).stdout


@pytest.mark.parametrize("scenario", ["unwritten", "derived"])
def test_bytes_that_nobody_wrote_do_not_count_but_their_neighbours_do(box, scenario):
    record(box, scenario)
    assert re.search(r"compared 64 bytes: no difference.\nNot compared: 192 bytes", replay(box).stdout)
    wrong = replacing(
        box, 2, "kernel void some(global int *out) { out[get_global_id(0)] = 7 + (get_global_id(0) == 15); }"
    )
    assert "at offset 60, int[15]" in replay(box, *wrong, status=1).stdout


def test_an_edited_kernel_may_not_write_less(box):
    record(box, "derived")
    some = "kernel void some(global int *out) {{ out[get_global_id(0){}] = 7; }}"
    summary = replay(box, *replacing(box, 2, some.format(""))).stdout
    assert re.search(r"could have written are those that call \d+ read from buffer#\d+ after launch \d", summary)
    finding = replay(box, *replacing(box, 2, some.format(" % 15")), status=1).stdout
    assert "196 bytes were not written, or depend on such; with the recorded source, 192" in finding


def test_host_and_device_may_share_a_word_of_fine_grained_memory(box):
    record(box, "shared_words", env={"BUILD_OPTIONS": "-w"})  # which hides the type
    assert "128 bytes of fine-grained memory" in replay(box).stdout
    idle = replacing(box, 2, "kernel void evens(global char *out) {}")
    assert "with the recorded source, 128" in replay(box, *idle, status=1).stdout


@pytest.mark.parametrize("scenario", ["unsteady", "derived_then_unsteady"])
def test_a_result_that_changes_from_run_to_run_is_not_taken_for_unwritten(box, scenario):
    record(box, scenario)
    done = replay(box, status=1)
    assert "not the same each time" in done.stdout
    # With only one launch, no earlier one can be at fault.
    assert ("`--against DRIVER` names the first" in done.stderr) == (scenario != "unsteady")


def test_a_build_that_fails_shows_its_log(box):
    record(box, "halves")
    output = replay(box, *replacing(box, 2, HALVES.format("nonsense")), status=1).stdout
    assert "clBuildProgram: the status differs: expected CL_SUCCESS, found CL_BUILD_PROGRAM_FAILURE" in output
    assert "nonsense" in output


def test_a_kernel_that_crashes_is_a_finding(box):
    record(box, "halves")
    output = replay(box, *replacing(box, 2, HALVES.format("*(volatile global float *)(i + 8)")), status=1).stdout
    assert "the driver or a kernel crashed" in output


def test_a_replacement_is_read_as_people_save_it(box):
    record(box, "halves")
    source = HALVES.format("i +\r\n 0.5f")
    replay(box, *replacing(box, 2, b"\xef\xbb\xbf" + source.encode()))
    assert "UTF-16" in replay(box, *replacing(box, 2, source.encode("utf-16")), status=2).stderr
    assert "no program#7" in replay(box, *replacing(box, 7, source), status=2).stderr


def test_against_names_the_first_launch_that_differs(box):
    record(box, "two_ways")
    lines = replay(box, "--against", "mock", status=1).stdout.splitlines()
    launch = seq_of(box, "clEnqueueNDRangeKernel", 2)
    assert (
        lines[0] == f"launch 3 (call {launch}) of kernel step2, argument 0 (float* out): the output in buffer#2 differs"
    )
    assert re.fullmatch(r"  at offset 20, float\[5\]: 1(\.0)? on .*, 1\.0000002 on .*", lines[1])
    assert lines[2].startswith("  1 of 64 numbers differ, by up to 2 ULPs")
    assert "1 number." in replay(box, "--against", "mock", "--tolerance", "2").stdout
    assert replay(box, "--against", "pocl", "--repeat", 2).stdout.endswith("in each of 2 runs.\n")
    done = replay(box, "--against", "mock", "--repeat", 2, "--keep-going", status=1)
    assert "In run 2:\nlaunch 3 " in done.stdout and done.stdout.endswith(": 2 differences.\n")
    assert "cltap extract TRACE --launch 3 " in done.stderr


def test_an_old_platform_makes_a_queue_by_flags(box):
    record(box, "queue_with_properties")
    old = "minimal-1.2"
    assert "no difference" in replay(box, "--profile", old).stdout
    assert "it has no such function" in box.cltap("check", box.trace, "--profile", old, status=1).stdout
    box.cltap("extract", box.trace, "-o", "out")
    box.compile("cc -Wall -Wextra -Werror out/reproducer.c -lOpenCL -o out/a.out")
    assert "PASSED" in box.cltap("mock", "--profile", old, "--", "out/a.out").stdout
    assert "PASSED" in box.run("out/a.out").stdout


def test_against_compares_reads_while_a_user_event_is_unset(box):
    record(box, "two_ways_gated")
    output = replay(box, "--against", "mock", status=1).stdout
    assert "at offset 20, float[5]" in output and "last written by launch 1" in output
    assert "1 launch that a user event held back" in replay(box, "--against", "mock", "--tolerance", "2").stdout


def test_repeat_gives_times_beside_the_recorded_ones(box):
    record(box, "two_ways")
    table = [line.split() for line in replay(box, "--repeat", 3).stdout.split("\n\n")[1].splitlines()]
    assert table[0] == ["kernel", "launches", "recorded", "median", "best", "ratio"]
    assert {row[0]: row[1] for row in table[1:]} == {"add": "3", "step2": "1"}
    assert all(re.fullmatch(r"[\d.]+[num]?s", time) for row in table[1:] for time in row[2:5])


@pytest.mark.parametrize("driver", ["pocl", "mock"])
def test_included_files_come_from_the_trace(box, driver):
    for name, text in [("near/first.h", "#define FIRST 1\n"), ("far/second.h", "#define SECOND 2\n")]:
        (box.folder / name).parent.mkdir()
        (box.folder / name).write_text(text)
    record(box, "included", env={"BUILD_OPTIONS": f"-I near -DFOLDER={box.folder}/far"})
    shutil.rmtree(box.folder / "near")
    (box.folder / "far/second.h").write_text("#define SECOND 3\n")
    assert "compared 256 bytes: no difference" in replay(box, "--driver", driver).stdout


def test_a_build_that_failed_on_its_quotes_fails_again(box):
    for name in ("near", "near by"):
        (box.folder / name).mkdir()
        (box.folder / name / "first.h").write_text("")
    record(box, "quoted")
    results = {call["result"] for call in named(box.calls(), "clBuildProgram")[-4:]}
    assert results == {"CL_BUILD_PROGRAM_FAILURE", "CL_INVALID_BUILD_OPTIONS"}
    assert "no difference" in replay(box).stdout


def test_another_driver_builds_a_cached_binary_from_its_source(box):
    record(box, "cached")
    first = box.files()
    record(box, "cached", "--append")
    assert "compared 512 bytes" in replay(box, "--driver", "mock").stdout
    wrong = replacing(box, 2, "kernel void set(global int *out) { out[get_global_id(0)] = VALUE + 1; }")
    output = replay(box, *wrong, "--keep-going", status=1).stdout
    # Both processes, by the numbers of the whole trace.
    assert re.findall(r"(?m)^call (\d+)", output) == [
        str(call["seq"]) for call in named(box.calls(), "clEnqueueReadBuffer")
    ]
    first[0].unlink()
    replay(box)
    assert "a source for program#2" in replay(box, "--driver", "mock", status=2).stderr


def test_statuses_are_compared_and_what_the_device_lacks_is_said_first(box):
    profile = box.folder / "small.json"
    profile.write_text(json.dumps({"CL_DEVICE_MAX_MEM_ALLOC_SIZE": "1M"}))
    record(box, "failures")
    assert "Left out: 1 failed call" in replay(box).stdout
    refusal = replay(box, "--driver", "mock", "--profile", profile, status=2)
    assert "a CL_DEVICE_MAX_MEM_ALLOC_SIZE of 67108864; it has 1048576" in refusal.stderr and not refusal.stdout
    record(box, "failures", "--force", "--driver", "mock", "--profile", profile)
    assert (
        "clCreateBuffer: the status differs: expected CL_INVALID_BUFFER_SIZE, found CL_SUCCESS"
        in replay(box, status=1).stdout
    )


def test_a_device_that_cannot_be_divided_is_refused_beforehand(box):
    record(box, "sub_devices", "--driver", "mock")
    replay(box, "--driver", "mock")
    assert "lacks:\n  sub-devices" in replay(box, "--driver", "mock", "--profile", "nvidia-h100", status=2).stderr


@pytest.mark.parametrize(
    "scenario, reason", [("native", "native kernel"), ("system_svm", "system SVM"), ("svm_atomics", "SVM with atomics")]
)
def test_what_cannot_be_replayed_is_refused_by_name(box, scenario, reason):
    record(box, scenario)
    refusal = replay(box, status=2)
    assert reason in refusal.stderr and not refusal.stdout
    replay(box, *re.search(r"--until \d+", refusal.stderr)[0].split())


def test_a_trace_without_data_is_refused(box):
    box.record("results", "halves")
    assert "recorded without --data" in replay(box, status=2).stderr


def test_a_killed_program_replays_up_to_its_end(box):
    record(box, "killed", status=-14)
    assert "compared 256 bytes: no difference" in replay(box).stdout


def test_a_kill_between_the_data_of_a_map_and_its_return_is_no_difference(box):
    record(box, "killed_after_map", status=-9)
    assert "compared 256 bytes" in replay(box).stdout
    (path,) = box.files()
    data = bytearray(path.read_bytes())
    used = data.rindex(b"CHNK", 0, data.index(b"clEnqueueMapBuffer")) + 28
    done = None
    while not done or done.returncode or "unfinished" not in done.stdout:
        struct.pack_into("<I", data, used, struct.unpack_from("<I", data, used)[0] - 1)
        path.write_bytes(data)
        done = box.cltap("dump", box.trace, "--only", "clEnqueueMapBuffer", status=None)
    assert "compared 0 bytes: no difference" in replay(box).stdout


def test_hashes_do_not_spoil_a_replay(box):
    box.record("misuse_waste", "round_trip", "--data", "--hashes")
    assert "round-trip" in box.cltap("check", box.trace).stdout
    assert "no difference" in replay(box).stdout


def test_filters_do_not_spoil_a_replay(box):
    record(box, "halves", "--only", "clFinish,clEnqueueReadBuffer", "--no-device-times")
    assert "compared 512 bytes: no difference" in replay(box).stdout
    replay(box, *replacing(box, 2, HALVES.format("i")), status=1)


def test_nothing_is_left_behind(box):
    scratch = box.folder / "tmp"
    scratch.mkdir()
    record(box, "halves")
    replay(box, env={"TMPDIR": scratch})
    assert list(scratch.iterdir()) == list((box.folder / "elsewhere").iterdir()) == []
