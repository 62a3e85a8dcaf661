"""The test kit, as its users build and run it. The tests of its functions are in tests/kit."""

import re
import shutil
import sys

import pytest

from harness import ROOT, marked_line, names

FAILING = ROOT / "tests/kit/failing.c"
# In C++, and with no call to the kit.
PLATFORM_NAME = """#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cltap/cmocka.h>
#include <cstdio>
inline void unused() { assert_cl_argument("k", 0, 0, cl_int2, {{1, 2}}); assert_cl_global_size("k", 0, 4, 4); }
CLTAP_STUB(k) { return *CLTAP_MEMORY(launch, 0, int) + CLTAP_VALUE(launch, 1, int); }
int main()
{
    cl_platform_id platform;
    cl_uint count;
    char suffix[100];
    clGetPlatformIDs(1, &platform, &count);
    clGetPlatformInfo(platform, 0x0920, sizeof suffix, suffix, NULL);
    std::printf("%u %s", count, suffix);
}
"""


def build_example(box, libraries):
    sources = " ".join(str(path) for path in ROOT.glob("examples/cmocka/*.c"))
    flags = "$(pkg-config --cflags --libs cltap cmocka)"
    line = f"cc -std=c99 -Wall -Wextra -pedantic -Werror {sources} {flags} -o example"
    box.compile(line, PKG_CONFIG_PATH=libraries / "pkgconfig")
    return box.folder / "example"


@pytest.mark.parametrize("has_layers", [True, False])
def test_the_example_passes_beside_a_real_driver(box, has_layers):
    variables = {} if has_layers else {"LD_LIBRARY_PATH": box.loader_without_layers().parent}
    assert "PASSED  ] 7 test(s)" in box.run(build_example(box, box.build / "lib"), env=variables).stderr


@pytest.mark.threaded
def test_the_functions(box):
    done = box.run(box.build / "tests/kit/test_api", status=None)
    assert done.returncode == 0 and "cltap:" not in done.stderr, done.stdout + done.stderr


def test_failures_name_the_line_and_show_what_happened(box):
    done = box.run(box.build / "tests/kit/failing", env={"CMOCKA_MESSAGE_OUTPUT": "TAP"}, status=7)
    _, *reports = re.split(r"(?m)^(?:not )?ok \d+ - ", done.stdout)
    expected = [
        [marked_line(FAILING, "count"), "expected 2 calls of clFinish, but there was 1", "clFinish(queue#1) = CL_SUC"],
        [marked_line(FAILING, "order"), "no clEnqueueReadBuffer after kernel=scale", "clEnqueueReadBuffer(queue#1, "],
        [marked_line(FAILING, "argument"), "expected 2.5 for argument 1, float factor", "factor=2.0) global=[8]"],
        [marked_line(FAILING, "leak"), marked_line(FAILING, "caller"), "event#2"],
        ["'clFinish:error=CL_OUT_OF_RESOURCES' never fired"],
        [marked_line(FAILING, "stub")],
        ["Segmentation fault"],
        ["still_passes"],
    ]
    assert len(reports) == len(expected) and "\nok 8 - " in done.stdout, done.stdout
    for report, parts in zip(reports, expected):
        assert all(part in report for part in parts), report


def test_a_long_failure_is_shown_whole_in_plain_output(box):
    errors = box.run(box.build / "tests/kit/failing", status=None).stderr
    assert "clFlush(queue#1) = CL_SUCCESS" in errors and marked_line(FAILING, "order") in errors


def test_linking_alone_gives_the_mock(box):
    (box.folder / "name.cpp").write_text(PLATFORM_NAME)
    line = "c++ -Wall -Wextra -Wshadow -Werror -Wl,--as-needed name.cpp $(pkg-config --cflags --libs cltap) -o name"
    box.compile(line, PKG_CONFIG_PATH=box.build / "lib/pkgconfig")
    assert box.run("./name", env={"OCL_ICD_VENDORS": box.folder / "system"}).stdout == "1 CLTAP"


def test_a_program_under_thread_sanitizer_sees_our_locks(box):
    if box.build.name != "build":
        pytest.skip("it is about a kit that has no sanitizer itself")
    sources = f"{ROOT}/tests/kit/handover.c {ROOT}/tests/kit/scene.c"
    line = f"cc -fsanitize=thread -I{ROOT}/src {sources} $(pkg-config --cflags --libs cltap cmocka) -o handover"
    box.compile(line, PKG_CONFIG_PATH=box.build / "lib/pkgconfig")
    assert box.run("./handover").stderr == ""


def test_processes_at_once_leave_only_the_cache(box):
    before = set(box.folder.rglob("*"))
    box.environment["TMPDIR"] = str(box.folder)
    for process in [box.start(box.build / "examples/test_brighten") for _ in range(4)]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    assert {path.relative_to(box.folder).parts[0] for path in set(box.folder.rglob("*")) - before} == {".cache"}


def test_a_test_can_be_recorded_and_given_faults(box):
    rule = "clEnqueueReadBuffer:error=CL_OUT_OF_RESOURCES:when=2"
    done = box.cltap("mock", "-o", box.trace, "--fail", rule, "--", box.build / "examples/test_brighten", status=1)
    assert "FAILED  ] the_kernel_is_built_once" in done.stdout + done.stderr and "never fired" not in done.stderr
    assert names(box.calls()).count("clGetPlatformIDs") == 12


def test_only_our_names_are_exported(box):
    symbols = box.run("nm", "-D", "--defined-only", "--just-symbols", box.build / "lib/libcltap-test.so").stdout.split()
    assert set(symbols) == set(re.findall(r"\b(cltap_\w+)\(", (ROOT / "include/cltap/cltap.h").read_text()))


def run_pytest(box, tests, status=0, **variables):
    variables.update(PKG_CONFIG_PATH=box.build / "lib/pkgconfig", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
    done = box.run(sys.executable, "-m", "pytest", tests, env=variables, status=None)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_the_pytest_example(box):
    shutil.copytree(ROOT / "examples/pytest", box.folder / "example")
    assert " 4 passed" in run_pytest(box, "example")


def test_a_trace_gives_the_results(box):
    """The recording has what pocl gave, and the test has neither pocl nor a stub. The fixture sees an error path
    that was taken only for want of a result."""
    shutil.copytree(ROOT / "examples/pytest", box.folder, dirs_exist_ok=True)
    script = "import squares; squares.squares([1, 2, 3])"
    box.cltap("record", "--data", "-o", box.trace, "--", sys.executable, "-c", script)
    (box.folder / "test_recorded.py").write_text(
        """import pyopencl, pytest, squares
def test(cltap):
    cltap.set("kernels", "trace")
    assert list(squares.squares([1, 2, 3])) == [1, 4, 9]
    with pytest.raises(pyopencl.Error):
        squares.squares([1, 2, 4])
def test_without_pocl(cltap):
    with pytest.raises(pyopencl.Error):
        squares.squares([1, 2, 3])
"""
    )
    report = run_pytest(box, "test_recorded.py", status=1, CLTAP_REFERENCE="absent.icd")
    assert " 2 passed" in report and " 2 errors" in report
    assert "Failed: error: launch 2, of the kernel" in report and "Failed: error: the mock cannot run" in report


def test_loading_the_kit_too_late_is_told(box):
    script = """import ctypes, sys
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
kit = ctypes.CDLL(sys.argv[1])
kit.cltap_reset.restype = ctypes.c_bool
print(kit.cltap_reset())"""
    done = box.run(sys.executable, "-c", script, box.build / "lib/libcltap-test.so")
    assert done.stdout == "False\n" and "load the kit before the first OpenCL call" in done.stderr
