"""What cltap-mock.icd does by variables alone, and how a run under --strict ends."""

import signal

import pytest

from harness import ROOT, marked_line, names

ENDINGS = ROOT / "tests/programs/endings.c"
RULE = "clFinish:error=CL_OUT_OF_RESOURCES:when=2"
FINISHES = "clFinish(rig.queue) = 0\nclFinish(rig.queue) = -5\n"


def by_icd(box, scenario, *, has_layers=True, status=0, **variables):
    variables = {"OCL_ICD_VENDORS": box.build / "vendors/mock", **variables}
    if not has_layers:
        variables["LD_LIBRARY_PATH"] = box.loader_without_layers().parent
    return box.run(box.program("endings"), scenario, env=variables, status=status)


def by_command(box, scenario, *flags, **options):
    return box.cltap("mock", "--strict", *flags, "--", box.program("endings"), scenario, **options)


def traces_in(box):
    return list(box.folder.rglob("*.cltap"))


@pytest.mark.parametrize(
    "variables, libraries",
    [
        ({}, {"mock"}),
        ({"CLTAP_FAIL": RULE}, {"mock", "tracer"}),
        ({"CLTAP_OUTPUT": "trace"}, {"mock", "tracer"}),
        ({"CLTAP_STRICT": 1}, {"mock", "tracer", "strict", "glib", "dw"}),
    ],
)
def test_a_stage_is_loaded_only_when_asked_for(box, variables, libraries):
    box.cltap("mock", "--", box.program("endings"), "clean")  # so that no helper is started below
    files = {"mock": "libcltap-mock", "tracer": "libcltap.so", "strict": "-strict.so", "glib": "libglib", "dw": "libdw"}
    lines = by_icd(box, "finish", LD_DEBUG="libs", **variables).stderr.splitlines()
    started = "\n".join(line for line in lines if "calling init:" in line)
    assert {name for name, part in files.items() if part in started} == libraries
    assert len(traces_in(box)) == ("CLTAP_OUTPUT" in variables)


@pytest.mark.parametrize("has_layers", [True, False])
@pytest.mark.parametrize("route", ["alone", "beside the tracer", "before the tracer", "under its layer"])
def test_every_stage_sees_each_call_once(box, route, has_layers):
    mock = box.build / "lib/libcltap-mock.so"
    variables = {"CLTAP_OUTPUT": box.trace, "CLTAP_FAIL": RULE, "CLTAP_STRICT": 1}
    if route.endswith("tracer"):
        variables["OCL_ICD_VENDORS"] = box.vendors("both", *([mock, "cltap"][:: 1 if "before" in route else -1]))
    if route == "under its layer":
        variables["OPENCL_LAYERS"] = box.library
    done = by_icd(box, "finish", has_layers=has_layers, **variables)
    assert (done.stdout, done.stderr) == (FINISHES, "")
    calls = names(box.calls())
    assert calls[:2] == (
        ["clGetPlatformIDs", "clGetDeviceIDs"] if has_layers else ["clGetDeviceIDs", "clCreateContext"]
    )
    assert calls.count("clFinish") == 2


@pytest.mark.parametrize("has_layers", [True, False])
def test_the_loaders_probes_do_not_count(box, has_layers):
    """With two platforms, ocl-icd counts their devices to sort them."""
    rule = "clGetDeviceIDs:error=CL_OUT_OF_HOST_MEMORY:when=2"
    done = by_icd(box, "clean", has_layers=has_layers, CLTAP_FAIL=rule, CLTAP_PROFILE="generic-gpu:nvidia-h100")
    assert "never fired: 1 call matched" in done.stderr


def test_an_installed_tracer_still_traces_a_strict_mock(box):
    for order in (1, -1):
        folder = box.vendors(f"both{order}", *([box.build / "lib/libcltap-mock.so", "cltap"][::order]))
        assert "tracing to" in by_icd(box, "clean", OCL_ICD_VENDORS=folder, CLTAP_STRICT=1).stderr


@pytest.mark.parametrize("way", ["command", "icd", "icd without layers"])
@pytest.mark.parametrize(
    "scenario, status, rule",
    [
        ("clean", 0, None),
        ("in_handler", 0, None),
        ("abrupt", 0, None),
        ("child_inherits", 0, None),
        ("child_execs", 0, None),
        ("execs", 0, None),
        ("child_starts_again", 0, None),
        ("leak", 1, "leak"),
        ("misused", 1, "double-release"),
        ("child_misuses", 1, "double-release"),
        ("status_3", 3, "double-release"),
        ("killed", -signal.SIGTERM, "double-release"),
    ],
)
def test_misuse_turns_only_a_zero_into_one(box, way, scenario, status, rule):
    if way == "command":
        done = by_command(box, scenario, status=status)
    else:
        done = by_icd(box, scenario, has_layers=way == "icd", status=status, CLTAP_STRICT=1)
    assert f"error: {rule}: " in done.stderr if rule else done.stderr == ""
    assert not traces_in(box)


def test_misuse_is_reported_when_it_happens_with_its_line(box):
    before, _ = by_command(box, "misused", status=1).stderr.split("afterwards")
    assert marked_line(ENDINGS, "twice") in before


def test_a_leak_names_its_line_and_loses_no_output(box):
    done = by_icd(box, "leak", status=1, CLTAP_STRICT=1)
    assert marked_line(ENDINGS, "leaked") in done.stderr and "buffer#2" in done.stderr
    assert done.stdout == "unflushed"


def test_the_command_judges_what_leaves_by_exit(box):
    assert "never released 1 buffer\n" in by_command(box, "abrupt_leak", status=1).stderr
    assert "double-release" in by_command(box, "abrupt_misuse", status=1).stderr


@pytest.mark.parametrize(
    "scenario, status",
    [("release_once", 0), ("release_once_abruptly", 0), ("release_again", 0), ("release_too_few", 1)],
)
def test_a_release_that_was_made_to_fail_is_no_leak(box, scenario, status):
    done = by_command(box, scenario, "--fail", "clReleaseMemObject:when=1", "-o", box.trace, status=status)
    assert "never fired" not in done.stderr and ("error: leak" in done.stderr) == bool(status)
    box.cltap("check", box.trace, status=status)


def test_a_worker_that_is_killed_fails_no_run(box):
    assert "still held 1 buffer when it was killed" in by_command(box, "child_is_killed").stderr


def test_a_leak_after_an_exec_counts_once(box):
    assert by_command(box, "starts_again_and_leaks", status=1).stderr.count("never released") == 1


def test_misuse_in_any_process_fails_the_run_and_not_the_script(box):
    script = '"$0" misused; echo $?; "$0" clean'
    assert box.cltap("mock", "--strict", "--", "sh", "-c", script, box.program("endings"), status=1).stdout == "0\n"


@pytest.mark.parametrize("flags", [["--data"], ["--only", "clFinish"], ["--size-limit", "64K"]])
def test_the_rules_run_beside_any_recording(box, flags):
    assert "leak" not in by_command(box, "misused", "-o", box.trace, *flags, status=1).stderr
    assert "clCreateContext" in names(box.calls()) or "--only" in flags


def test_disabling_the_trace_leaves_the_rules(box):
    by_command(box, "misused", env={"CLTAP_DISABLE": 1}, status=1)
    by_icd(box, "misused", status=1, CLTAP_STRICT=1, CLTAP_DISABLE=1)


def test_leaks_are_judged_after_a_librarys_destructors(box):
    """The library starts before the loader does, so it ends after all that the loader has opened."""
    (box.folder / "holder.cpp").write_text(
        """#define CL_TARGET_OPENCL_VERSION 120
        #include <CL/cl.h>
        static struct Holder { cl_context context; ~Holder() { clReleaseContext(context); } } holder;
        int hold() { return !(holder.context = clCreateContextFromType(0, CL_DEVICE_TYPE_ALL, 0, 0, 0)); }"""
    )
    (box.folder / "main.cpp").write_text("int hold(); int main() { return hold(); }")
    box.compile("c++ -shared -fPIC holder.cpp -lOpenCL -o libholder.so && c++ main.cpp $PWD/libholder.so -o main")
    assert box.cltap("mock", "--strict", "--", "./main").stderr == ""
