"""The mock's compiler, its cache and its reference device, as a whole process meets them."""

import os
import shutil

import pytest

from harness import ROOT

OUT_OF_RESOURCES = "-5"


def kernel(body, before=""):
    return f"{before}\nkernel void k(global int *p) {{ {body}; }}"


def variables(box, source, **more):
    return {"OCL_ICD_VENDORS": box.build / "vendors/mock", "SOURCE": source} | more


def launch(box, source, scenario="once", **more):
    return box.run(box.program("launcher"), scenario, env=variables(box, source, **more))


def cached(box):
    return [path for path in (box.folder / ".cache/cltap/programs").rglob("*") if path.is_file()]


def moved_mock(box, *helpers):
    """The library with only some of its helpers."""
    (box.folder / "lib/cltap").mkdir(parents=True)
    for name in ("libcltap-mock.so", *(f"cltap/{each}" for each in helpers)):
        shutil.copy(box.build / "lib" / name, box.folder / "lib" / name)
    return box.vendors("moved", box.folder / "lib/libcltap-mock.so")


@pytest.mark.parametrize("client", ["ffmpeg", "pyopencl"])
def test_real_programs_get_the_results_that_pocl_gives(box, client):
    script = ROOT / f"tests/clients/{client}.sh"
    assert box.run(script, "env", f"OCL_ICD_VENDORS={box.build}/vendors/mock").stdout == box.run(script).stdout


# clinfo asks a 1.0 device for the native widths of 1.1, and the real H100 refuses these queries too.
REFUSED = {"minimal-1.0": "VECTOR_WIDTH", "nvidia-h100": "SEMAPHORE_TYPES"}


@pytest.mark.parametrize("profile", sorted(path.stem for path in ROOT.glob("mock/profiles/*.json")))
def test_clinfo_finds_no_error(box, profile):
    text = box.run("clinfo", env=variables(box, "", CLTAP_PROFILE=profile)).stdout
    errors = [line for line in text.splitlines() if ": error " in line]
    assert "Device Name" in text
    assert [line for line in errors if profile not in REFUSED or REFUSED[profile] not in line] == []


@pytest.mark.parametrize(
    "body, more, cause",
    [
        (
            "while (*(volatile global int *)p == 0) {}",
            {"CLTAP_KERNEL_TIMEOUT": "300ms", "POCL_DEVICES": "basic"},
            "time limit of 0.3 s",
        ),
        ("p[1L << 44] = 1", {}, "out of bounds"),
        ('asm volatile("bar.sync 0;")', {"CLTAP_PROFILE": "nvidia-h100"}, "inline assembly"),
        ("*p = get_sub_group_id()", {"CLTAP_PROFILE": "groups.json", "OPTIONS": "-cl-std=CL3.0"}, "get_sub_group_id"),
    ],
    ids=["endless", "wild", "assembly", "not in pocl"],
)
def test_a_kernel_that_cannot_finish_fails_alone(box, body, more, cause):
    (box.folder / "groups.json").write_text('{"CL_DEVICE_EXTENSIONS": "cl_khr_icd cl_khr_subgroups"}')
    done = launch(box, kernel(body), "then_another", **more)
    assert done.stdout.splitlines() == [f"{OUT_OF_RESOURCES} 0", "0 1"]
    assert "cannot run the kernel 'k'" in done.stderr and cause in done.stderr


@pytest.mark.parametrize("body, result", [("g()", f"{OUT_OF_RESOURCES} 0\n"), ("*p = 5", "0 5\n")])
def test_assembly_stops_only_the_kernels_that_reach_it(box, body, result):
    others = 'void h() { __asm__("membar.gl;"); } void g() { h(); } kernel void other() { g(); }'
    assert launch(box, kernel(body, others)).stdout == result


def test_a_reference_device_that_is_not_pocl_is_refused(box):
    assert "must be pocl" in launch(box, kernel("*p = 5"), CLTAP_REFERENCE=box.fake_driver("a")).stderr


def test_without_a_reference_device_the_launch_says_how_to_go_on(box):
    done = launch(box, kernel("*p = 5"), CLTAP_REFERENCE="absent.icd")
    assert done.stdout == f"{OUT_OF_RESOURCES} 0\n"
    assert "Install pocl" in done.stderr and "--kernels skip" in done.stderr


def test_skipping_needs_no_driver_and_a_cached_program_no_compiler(box):
    bare = {"OCL_ICD_VENDORS": moved_mock(box), "CLTAP_KERNELS": "skip"}
    cold = box.run(box.program("launcher"), "once", env=variables(box, kernel("*p = 5"), **bare), status=1)
    assert "cltap-compiler: No such file" in cold.stderr
    assert launch(box, kernel("*p = 5")).stdout == "0 5\n"
    done = launch(box, kernel("*p = 5"), **bare)
    assert (done.stdout, done.stderr) == ("0 0\n", "")


@pytest.mark.parametrize(
    "before, value, result",
    [
        ('#if __has_include("a.h") && !__has_include(<c.h>)\n#define N 1\n#endif', "N", 1),
        ('#define H "a.h"\n#include "any.h"\n#undef H\n#define H "b.h"\n#include "any.h"', "A + B + LINE", 32),
        ("#ifndef mix // and not max\n#define mix(a, b, c) 42\n#endif", "max(mix(1, 2, 3), 1)", 42),
        ("#if __FMA__ || __BMI__ || \\\n __LZCNT__\n#error host\n#endif\ntypedef int INTTYPE;", "(INTTYPE)3", 3),
        ('#include "a.h"\r#define N 5\r', "A + N", 15),
        ("", "sizeof 1.0", 4),
    ],
    ids=["probe", "computed include", "built-in's name", "host's macros", "CR", "no doubles"],
)
def test_pocl_sees_the_program_that_libclang_saw(box, before, value, result):
    (box.folder / "a.h").write_text("#define A 10")
    (box.folder / "b.h").write_text("#define B 20")
    (box.folder / "any.h").write_text("#include H // x\n#if __LINE__ == 2\n#define LINE 2\n#endif")
    assert launch(box, kernel(f"*p = {value}", before), CLTAP_PROFILE="minimal-1.2").stdout == f"0 {result}\n"


@pytest.mark.parametrize("limit", ["ulimit -S -n 12;", "env -u PATH POCL_CACHE_DIR=relative"])
def test_kernels_run_in_a_bare_environment(box, limit):
    (box.folder / "a.h").write_text("#define A 10")
    script = f"{limit} {box.program('launcher')} once"
    assert box.run("sh", "-c", script, env=variables(box, kernel("*p = A", '#include "a.h"'))).stdout == "0 10\n"


def test_printf_reaches_the_programs_output(box):
    assert launch(box, kernel('printf("got %d\\n", *p)')).stdout == "got 0\n0 0\n"


def test_signals_stay_as_they_were(box):
    before, result, after = launch(box, kernel("*p = 6"), "ignoring_children", POCL_KERNEL_CACHE=0).stdout.splitlines()
    assert (result, after) == ("0 6", before)


def test_the_program_gets_no_child_to_wait_for(box):
    assert launch(box, kernel("*p = 5"), "waiting_for_children").stdout == "0 5\n"


def test_the_child_of_a_fork_has_its_own_device_memory(box):
    assert launch(box, kernel("*p += 10"), "forking").stdout.splitlines() == ["0 1", "0 11", "0 2"]


@pytest.mark.parametrize("changed", ["late dir/n.h", "early/n.h"], ids=["edited", "hidden by a new file"])
def test_a_build_sees_included_files_as_they_are_then(box, changed):
    for folder in ("early", "late dir"):
        (box.folder / folder).mkdir()
    (box.folder / "late dir/n.h").write_bytes(b"\xef\xbb\xbf#define N 1\r\n")
    (box.folder / "next.h").write_bytes(b"\xef\xbb\xbf#define N 2\r\n")
    for name in ("late dir/n.h", "next.h"):
        os.utime(box.folder / name, (1, 1))
    source = kernel("*p = N", "#define NAME(n) #n\n#include NAME(n.h)")
    done = launch(box, source, "changing", OPTIONS='-I early -I"late dir"', CHANGED=changed)
    assert done.stdout.splitlines() == ["0 1", "0 2"]
    (box.folder / changed).write_text("#define N 3\n")
    assert launch(box, source, OPTIONS='-I early -I"late dir"').stdout == "0 3\n"


def test_a_damaged_cache_file_is_made_again(box):
    launch(box, kernel("*p = 5"), CLTAP_KERNELS="skip")
    whole = {path: path.read_bytes() for path in cached(box)}
    assert len(whole) == 2
    for path, content in whole.items():
        path.write_bytes(content.replace(b"= 5", b"= 6") if b"= 5" in content else content[:20])
    assert launch(box, kernel("*p = 5")).stdout == "0 5\n"
    assert {path: path.read_bytes() for path in cached(box)} == whole


def test_the_cache_keeps_its_limit_under_parallel_runs(box):
    more = {"CLTAP_KERNELS": "skip", "CLTAP_CACHE_LIMIT": "64K"}
    sources = [kernel(f"*p = {n // 2}") for n in range(40)]
    running = [box.start(box.program("launcher"), "once", env=variables(box, each, **more)) for each in sources]
    assert {each.communicate() for each in running} == {("0 0\n", "")}
    assert 0 < len(cached(box)) <= 64 // 4


def test_spirv_needs_a_reference_device_that_takes_it(box):
    box.make_module()
    done = box.cltap("mock", "--profile", "generic-spirv", "--", box.program("modules"), "special", status=None)
    takes_it = "SPIR-V" in box.cltap("profile", "capture").stdout
    assert done.stdout == "5\n9\n-1\n" if takes_it else "which this build of pocl does not take" in done.stderr
