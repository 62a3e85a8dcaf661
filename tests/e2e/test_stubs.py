"""`cltap mock --stubs`, with libraries built as a user would."""

import pytest

from harness import ROOT

SAXPY = """
#include <cltap/stub.h>
#include <math.h>
#include <stdio.h>

CLTAP_STUB(saxpy)
{
    const float *x = CLTAP_MEMORY(launch, 1, float);
    float *y = CLTAP_MEMORY(launch, 2, float);
    for (size_t i = 0; i < launch->global[0]; i++)
        y[i] += fmodf(CLTAP_VALUE(launch, 0, float) * x[i], 1e9f);
    puts("stubbed");
    return 0;
}

__attribute__((constructor)) static void greet(void)
{
    puts("loaded");
}
"""
NO_DRIVER = ["--reference", "/nowhere/libpocl.so"]


def library(box, name, source, *flags):
    (box.folder / f"{name}.c").write_text(source)
    box.run(
        "cc", "-shared", "-fPIC", f"-I{ROOT}/include", *flags, f"{name}.c", "-o", f"{name}.so", env={"LD_PRELOAD": ""}
    )
    return f"{name}.so"


def saxpy(box, *options, **more):
    return box.cltap("mock", *options, "--", box.build / "examples/saxpy", **more)


@pytest.mark.parametrize("flags", [[], ["-Wl,--hash-style=sysv", "-fvisibility=hidden"], ["-x", "c++"]])
def test_a_stub_stands_in_with_no_driver(box, flags):
    done = saxpy(box, *NO_DRIVER, "--stubs", library(box, "stubs", SAXPY, *flags))
    assert (done.stdout, done.stderr) == ("loaded\nstubbed\ny[1000] = 2501\n", "")


def test_the_variable_alone_does_it(box):
    variables = {"OCL_ICD_VENDORS": box.build / "vendors/mock", "CLTAP_STUBS": library(box, "stubs", SAXPY)}
    assert "stubbed" in box.run(box.build / "examples/saxpy", env=variables).stdout


def test_the_program_may_change_its_folder(box):
    command = ["sh", "-c", f"cd / && exec {box.build}/examples/saxpy"]
    assert "stubbed" in box.cltap("mock", "--stubs", library(box, "stubs", SAXPY), "--", *command).stdout


def test_the_later_library_wins(box):
    failing = library(box, "failing", "int cltap_stub_saxpy(void) { return -5; }")
    done = saxpy(box, "--explain", "--stubs", library(box, "stubs", SAXPY), "--stubs", failing, status=1)
    assert "the stub for 'saxpy' returned -5" in done.stderr


def test_a_misspelt_stub_is_reported_and_the_launch_names_the_choices(box):
    done = saxpy(box, *NO_DRIVER, "--stubs", library(box, "stubs", SAXPY.replace("(saxpy)", "(saxpi)")), status=1)
    assert "the stub for 'saxpi' was never used: no program had such a kernel; did you mean saxpy?" in done.stderr
    assert all(choice in done.stderr for choice in ("--stubs", "--kernels TRACE", "--kernels skip"))


@pytest.mark.parametrize(
    "source, given, cause",
    [
        ("int saxpy(void) { return 0; }", "bad.so", "exports no function named cltap_stub_KERNEL"),
        ("int absent(void); int cltap_stub_k(void) { return absent(); }", "bad.so", "undefined symbol: absent"),
        (SAXPY, "bad.c", "build a library with `cc -shared"),
        (SAXPY, "other.so", "No such file"),
        ("void _exit(int); __attribute__((constructor)) void f(void) { _exit(0); }", "bad.so", "ends the process"),
    ],
    ids=["no stub", "undefined", "source", "missing", "exits"],
)
def test_a_bad_library_is_refused_before_the_program_starts(box, source, given, cause):
    library(box, "bad", source)
    done = box.cltap("mock", "--stubs", given, "--", "echo", "started", status=2)
    assert cause in done.stderr and done.stdout == ""
