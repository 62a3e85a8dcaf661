"""`--kernels TRACE`: a program gets what the recorded device gave, and never what it gave for other work."""

import json
import shutil

import pytest

from harness import ROOT

NO_DRIVER = {"CLTAP_REFERENCE": "/nonexistent"}
HEAD = "(global int *out, global int *in, int n) { size_t i = get_global_id(0); "
SOURCE = f"""kernel void add{HEAD} out[i] = in[i] + n; }}
    kernel void sum{HEAD} out[i] += in[i] * n; }}
    kernel void some{HEAD} if (in[i] < n) out[i] = n; }}"""
FLOWS = """flows:non-blocking flows:rectangles flows:host-pointers flows:sub-buffers flows:maps flows:pinned-staging
    flows:unmap-before-map-ends flows:read-then-write flows:chain flows:changed-behind-gate flows:callbacks
    flows:out-of-order recorded:large flows_images:pitches flows_images:over-buffer flows_images:maps flows_svm:coarse
    flows_svm:fine flows_svm:halves flows_svm:buffer-over-fine flows_svm:linked-list
    flows_programs:compile-and-link""".split()


@pytest.fixture(autouse=True)
def shared_cache(box, tmp_path_factory):
    box.environment["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "recorded-cache")


def record(box, steps, *flags, source=SOURCE, **variables):
    return box.record("recorded", "steps", "--data", *flags, env={"SOURCE": source, "STEPS": steps} | variables).stdout


def serve(box, steps, *flags, source=SOURCE, status=0, **variables):
    variables |= {"SOURCE": source, "STEPS": steps} | NO_DRIVER
    program = (box.program("recorded"), "steps")
    return box.cltap("mock", "--kernels", "trace", *flags, "--", *program, env=variables, status=status)


def stub_library(box, text):
    (box.folder / "stubs.c").write_text(f"#include <cltap/stub.h>\n{text}")
    box.run("gcc", "-shared", "-fPIC", "-I", ROOT / "include", "stubs.c", "-o", "stubs.so", env={"LD_PRELOAD": ""})
    return box.folder / "stubs.so"


@pytest.mark.parametrize("flow", FLOWS)
def test_flow(box, flow):
    """Each of these checks what it reads."""
    name, scenario = flow.split(":")
    box.record(name, scenario, "--data")
    assert box.cltap("mock", "--kernels", box.trace, "--", box.program(name), scenario, env=NO_DRIVER).stderr == ""


@pytest.mark.parametrize("client", ["ffmpeg", "pyopencl"])
def test_real_program(box, client):
    script = ROOT / f"tests/clients/{client}.sh"
    recorded = box.run(script, box.command, "record", "--data", "-o", box.trace, "--").stdout
    assert recorded.startswith("OK ")
    assert box.run(script, box.command, "mock", "--kernels", box.trace, "--", env=NO_DRIVER).stdout == recorded


def test_the_committed_recording(box):
    command = ("mock", "--kernels", ROOT / "tests/recordings/warp_sums", "--", box.build / "examples/warp_sums")
    assert box.cltap(*command, env=NO_DRIVER).stdout == "NVIDIA H100 80GB HBM3, with PTX\n496 1520 2544 3568\n"
    assert "(int factor) is 2, and was 1" in box.cltap(*command, "2", status=1).stderr


def test_nvidias_own_code_builds(box):
    source = f"""kernel void k{HEAD} ulong l = __nvvm_read_ptx_sreg_laneid(); float f = 0; short h; double d;
        asm volatile("%0 %1 %2 %3 %4 %%laneid" : "=l"(l), "+f"(f), "=h"(h), "=d"(d)
                     : "n"(3), "l"(out) : "memory"); }}"""
    variables = {"SOURCE": source, "STEPS": "k(a,b,1)", "OPTIONS": "-cl-nv-maxrregcount=32"}
    flags = ("--profile", "nvidia-h100", "--kernels", "skip")
    assert box.cltap("mock", *flags, "--", box.program("recorded"), "steps", env=variables).stdout == ""


def test_the_variable_alone_does_it_and_loads_no_driver(box):
    assert "libpocl" in box.record("recorded", "modules", "--data").stdout
    variables = {"OCL_ICD_VENDORS": box.build / "vendors/mock", "CLTAP_KERNELS": "trace"} | NO_DRIVER
    maps = box.run(box.program("recorded"), "modules", env=variables).stdout
    assert "libcltap-mock" in maps and not any(name in maps for name in ("libpocl", "libglib", "liblz4", "LLVM"))


def test_the_trace_gives_the_device_unless_a_profile_is_chosen(box):
    record(box, "a=1 add(b,a,1) b?")
    real = json.loads(box.cltap("profile", "capture").stdout)
    mocked = json.loads(box.cltap("profile", "capture", "--driver", "mock", env={"CLTAP_KERNELS": "trace"}).stdout)
    for key in ("CL_PLATFORM_NAME", "CL_DEVICE_NAME", "CL_DEVICE_EXTENSIONS", "CL_DEVICE_LOCAL_MEM_SIZE"):
        assert mocked[key] == real[key]
    assert mocked["image_formats"] == real["image_formats"]
    assert serve(box, "a=1 add(b,a,1) b?", "--profile", "nvidia-h100").stdout == "2..65\n"
    assert "H100" in box.cltap("mock", "--kernels", "trace", "--profile", "nvidia-h100", "--", "clinfo", "-l").stdout


def test_a_large_input_matches_however_it_came_but_not_once_changed(box):
    box.record("recorded", "large", "--data")
    command = ("mock", "--kernels", box.trace, "--", box.program("recorded"), "large")
    assert box.cltap(*command, env={"WRITE": "1"} | NO_DRIVER).stderr == ""
    assert "holds other" in box.cltap(*command, env={"WRITE": "1", "PATCH": "1"} | NO_DRIVER, status=1).stderr


def test_work_matches_by_content(box):
    assert record(box, "a=0 add(b,a,1) b? add(b,a,2) b? add(b,a,3) b? c=100 sum(c,a,2) sum(c,b,1) c?").split() == [
        *("1..64", "2..65", "3..66", "103..355")
    ]
    for steps, expected in [
        ("c=100 a=0 sum(c,a,2) add(b,a,3) sum(c,b,1) c? b? a?", "103..355 3..66 0..63"),
        ("d=0 add(a,d,3) a! add(a,d,1) add(a,d,1) a/ c<a c?", "3..66 33..64 1..64"),
        ("a=0 b=3 c=100 sum(c,a,2) sum(c,b,1) c?", "103..355"),
    ]:
        for flags in ([], ["--strict", "--seed", "3"]):
            assert serve(box, steps, *flags).stdout.split() == expected.split()


def test_other_work_fails_and_the_first_difference_is_named(box):
    record(box, "a=0 add(b,a,1) add(c,b,2) c? d#0 some(d,a,64) some(d,a,1) d? sum(d,a,1) d?")
    for steps, words in [
        ("a=0 add(b,a,1) add(c,b,3) add(d,c,1) c?", "launch 2: argument 2 (int n) is 3, and was 2"),
        ("a=1 add(b,a,1) add(c,b,2) c?", "launch 1, of the kernel 'add', differs"),
        ("a=0 a#0 add(b,a,1) add(c,b,2) c?", "argument 1 (int* in) holds other input data"),
        ("a=0 @32 add(b,a,1) add(c,b,2) c?", "the global work size is 32, and was 64"),
        ("a=0 add(a,a,1) a?", "overlaps other arguments"),
        ("a=0 d#0 some(d,a,1) d?", "held other data, which the kernel may leave in place"),
        ("a=0 d#0 some(d,a,64) some(d,a,1) sum(d,a,1) sum(d,a,1) d?", "launch 4, of the kernel 'sum'"),
        ("a=0 add(b,a,1) b?", "the host needs 256 bytes at offset 0 of what the kernel 'add' left in launch 1"),
        ("a=0 add(b,a,1) b!", "the host needs 256 bytes"),
    ]:
        done = serve(box, steps, status=1)
        first, last = done.stderr.splitlines()
        assert words in first and "the program ended with 0" in last
        assert set(done.stdout.split()) == {"failed"}
    assert ".." not in serve(box, "a=1 add(b,a,1) add(c,b,2) c? c?", "--strict", status=1).stdout


@pytest.mark.parametrize(
    "body",
    [
        "global int *p; p = in + i; *p = n;",
        "global int *p = &in[i]; (*p)++;",
        "poke(in + i);",
        "vstore2((int2)(n), 0, in);",
        "atomic_add(in, n);",
        "((global int2 *)in)->x = n;",
        "*(global int *)(global const int *)in = n;",
    ],
)
def test_each_way_to_write_is_seen(box, body):
    source = f"void poke(global int p[]) {{ p[0] = 7; }} kernel void k{HEAD} {body} }}"
    recorded = record(box, "a=0 k(b,a,5) a?", source=source)
    assert recorded != "0..63\n" and serve(box, "a=0 k(b,a,5) a?", source=source).stdout == recorded


def test_a_write_that_nothing_explains_is_told(box):
    source = f"kernel void k{HEAD} *(global int *)(size_t)(global const int *)in = n; }}"
    assert record(box, "a=0 k(b,a,5) a?", source=source) == "5..63\n"
    assert "read bytes that no command was to write" in serve(box, "a=0 k(b,a,5) a?", source=source).stderr


def test_a_kernel_is_the_code_that_it_reaches(box):
    def source(step="n", size="2", unused="", table="1"):
        return f"""#include "step.h"
            {unused} constant int table[] = {{{table}}}; typedef struct {{ int x[{size}]; }} pair;
            int step(int n) {{ return {step} * STEP * table[0] * sizeof(pair); }}
            kernel void k{HEAD} out[i] = step(n); }}"""

    for folder, value in (("one", 1), ("same", "/* moved */ 1"), ("other", 2)):
        (box.folder / folder).mkdir()
        (box.folder / folder / "step.h").write_text(f"#define STEP {value}\n")
    record(box, "k(a,b,1) a?", source=source(), OPTIONS=f"-I {box.folder}/one")
    shutil.rmtree(box.folder / "one")
    alike = source(step="\n/* the same */ N", unused="constant int stamp = 7; kernel void other() {}")
    assert serve(box, "k(a,b,1) a?", source=alike, OPTIONS="-w -DN=n -Isame -cl-kernel-arg-info").stdout == "8..8\n"
    for text, options in [
        (source(step="-n"), "-Isame"),
        (source(size="3"), "-Isame"),
        (source(table="2"), "-Isame"),
        (source(unused="\n#pragma OPENCL FP_CONTRACT OFF\n"), "-Isame"),
        (source(), "-Iother"),
        (source(), "-Isame -cl-fast-relaxed-math"),
    ]:
        assert "another body" in serve(box, "k(a,b,1) a?", source=text, OPTIONS=options, status=1).stderr


def count_served(box, source, steps, options):
    return serve(box, steps, source=source, OPTIONS=options, status=None).stdout.count("..")


def record_skipped(box, source, steps):
    """Quicker than pocl, where it matters only whether a launch matches."""
    program = (box.program("recorded"), "steps")
    variables = {"SOURCE": source, "STEPS": steps, "OPTIONS": "-DV=0"}
    box.cltap("mock", "--kernels", "skip", "--data", "-o", box.trace, "--", *program, env=variables)


def test_what_libclang_has_no_cursor_for_counts(box):
    head = """enum { N = 8 << V }; enum e { A, B = 1 - 2 * V }; enum unused { C, D = 1 + V };
        #if V
        typedef uint T; typedef char2 W;
        #else
        typedef int T; typedef short2 W;
        #endif
        typedef int X __attribute__((aligned(N))); int g() { return V; } int f() __asm__("g");
        # 1 "marked.h" 3
        int h() { return V; }
        # 1 "main.cl"
        """
    values = ["(enum e)0 - 1 < 0", "__builtin_astype(n, T) / 2", "__builtin_convertvector((int2)(n), W).x", "f()"]
    values += ["_Generic(n, T: 1, default: 2)", "__alignof__(X)", "h()", "\n#line V\n__builtin_LINE()"]
    source = head + "".join(f"kernel void k{i}{HEAD} out[i] = {value}; }}" for i, value in enumerate(values))
    source += f"kernel void same{HEAD} int h = C; out[i] = h; }}"
    steps = "".join(f"a#0 k{i}(a,b,1) a? " for i in range(len(values))) + "a#0 same(a,b,1) a?"
    record_skipped(box, source, steps)
    assert [count_served(box, source, steps, f"-DV={value}") for value in (0, 1)] == [len(values) + 1, 1]


@pytest.mark.parametrize(
    "before, inside",
    [
        ("#if V == 1\n#pragma OPENCL FP_CONTRACT OFF\n#endif", ""),
        ('#define OFF _Pragma("OPENCL FP_CONTRACT OFF")\n#define EXACT OFF', "#if V == 1\nEXACT\n#endif"),
        ("#ifdef __AMDGCN__\n#define STEP ODD\n#endif", ""),
        ("constant int odd = ODD;", "#if __AMDGCN__\nout[i] = odd;\n#endif"),
    ],
)
def test_pragmas_and_a_vendors_branch_count(box, before, inside):
    source = f"""#if V == 1\n#define ODD 1\n#else\n#define ODD 0\n#endif\n{before}
        kernel void k{HEAD} {{\n{inside}\nout[i] = n; }} }}"""
    record_skipped(box, source, "k(a,b,1) a?")
    source += "\nkernel void other() {}"
    assert [count_served(box, source, "k(a,b,1) a?", f"-DV={value}") for value in (0, 1)] == [1, 0]


def test_an_input_that_only_a_vendors_branch_reads_counts(box):
    source = f"kernel void k{HEAD} out[i] = n;\n#ifdef __AMDGCN__\nout[i] = in[i];\n#endif\n}}"
    record_skipped(box, source, "b#1 k(a,b,1) a?")
    assert [count_served(box, source, f"b#{value} k(a,b,1) a?", "-DV=0") for value in (1, 2)] == [1, 0]


def test_a_vendors_build_options_serve_and_count(box):
    (box.folder / "vendor.json").write_text(json.dumps({"build_options": "-O2 -O3 -O4 -cl-std=CL2.0"}))
    flags = ("--profile", "vendor.json", "--kernels", "skip", "--data", "--append", "-o", box.trace)
    for options, steps in (("-O3 -cl-std=CL2.0", "add(b,a,1) b?"), ("-O2", "")):
        variables = {"SOURCE": SOURCE, "STEPS": steps, "OPTIONS": options}
        box.cltap("mock", *flags, "--", box.program("recorded"), "steps", env=variables)
    assert serve(box, "add(b,a,1) b?", OPTIONS="-cl-std=CL2.0 -O3").stdout == "0..0\n"
    assert "other build options" in serve(box, "add(b,a,1) b?", OPTIONS="-cl-std=CL2.0 -O2", status=1).stderr
    assert "failed: clBuildProgram" in serve(box, "", OPTIONS="-O4", status=1).stderr


def test_one_buffer_in_two_inputs_is_not_two_equal_buffers(box):
    source = f"kernel void k{HEAD} n = out == in; }}"
    record_skipped(box, source, "k(a,a,1)")
    assert "overlaps" in serve(box, "k(a,b,1)", source=source, status=1).stderr


def test_stubs_take_and_feed_recorded_results(box):
    record(box, "a=0 add(b,a,1) b? c#0 sum(c,b,2) c? add(d,c,5) d? add(b,a,9) sum(c,b,1) c?")
    loop = "for (int i = 0; i < 64; i++) CLTAP_MEMORY(launch, 0, int)[i] += 2 * CLTAP_MEMORY(launch, 1, int)[i];"
    flags = ("--stubs", stub_library(box, f"CLTAP_STUB(sum) {{ {loop} return 0; }}"))
    assert serve(box, "a=0 add(b,a,1) c#0 sum(c,b,2) add(d,c,5) d?", *flags).stdout == "7..133\n"
    assert "a stub needs 256 bytes" in serve(box, "a=0 add(b,a,9) c#0 sum(c,b,2)", *flags, status=1).stderr


def test_a_wait_fails_if_fine_grained_memory_lacks_a_result(box):
    assert box.record("recorded", "fine", "--data").stdout == "102\n"
    command = ("mock", "--kernels", "trace", "--", box.program("recorded"), "fine")
    assert box.cltap(*command).stdout == "102\n"
    done = box.cltap(*command, env={"STEPS": "1"}, status=1)
    assert done.stdout == "" and "the host needs 256 bytes" in done.stderr


def test_the_padding_of_an_argument_does_not_count(box):
    assert box.record("recorded", "padding", "--data").stdout == "7..0\n"
    command = ("mock", "--kernels", "trace", "--", box.program("recorded"), "padding")
    assert box.cltap(*command, env={"STEPS": "x"}).stdout == "7..0\n"
    assert "argument 1 (pair p) is the bytes 0400000078" in box.cltap(*command, env={"LARGE": "x"}, status=1).stderr


def test_a_test_can_choose_the_trace(box):
    record(box, "a=0 add(b,a,1) b?")
    variables = {"SOURCE": SOURCE, "STEPS": "a=0 add(b,a,1) b?"} | NO_DRIVER
    assert box.cltap("mock", "--", box.program("recorded"), "controlled", env=variables).stdout == "1..64\n" * 2


def test_cached_binaries(box):
    steps = "a=0 add(b,a,1) b?"
    record(box, steps, BINARY="real.bin")
    for binary in ("real.bin", "mock.bin", "mock.bin"):
        assert serve(box, steps, BINARY=binary).stdout == "1..64\n"
    record(box, steps, "--force", BINARY="real.bin")
    assert serve(box, steps, BINARY="real.bin").stdout == "1..64\n"
    assert "argument 2" in serve(box, "a=0 add(b,a,2) b?", BINARY="real.bin", status=1).stderr
    assert "a binary whose source" in serve(box, steps, status=1).stderr


def test_cached_binaries_of_a_recording_on_the_mock(box):
    steps = "a=0 add(b,a,1) b?"
    for _ in ("which saves the binary", "which loads it"):
        record(box, steps, "--force", "--driver", "mock", BINARY="mock.bin")
        assert serve(box, steps, BINARY="mock.bin").stdout == "1..64\n"
    assert "argument 2" in serve(box, "a=0 add(b,a,2) b?", BINARY="mock.bin", status=1).stderr


def test_all_processes_serve_and_the_trace_is_left_alone(box):
    record(box, "a=0 add(b,a,1) b?")
    assert "failed" in serve(box, "a=0 add(b,a,2) b?", status=1).stdout
    record(box, "a=0 add(b,a,2) b?", "--append")
    before = [(path, path.read_bytes()) for path in box.files()]
    assert "cannot be recorded into it" in serve(box, "", "--force", "-o", "trace", status=2).stderr
    variables = {"SOURCE": SOURCE, "STEPS": "a=0 add(b,a,2) add(c,a,1) b? c?", "XDG_CACHE_HOME": box.folder / "cache"}
    command = (box.command, "mock", "--kernels", "trace", "--", box.program("recorded"), "steps")
    for process in [box.start(*command, env=variables) for _ in range(3)]:
        assert process.communicate() == ("2..65\n1..64\n", "")
    (index,) = (box.folder / "cache/cltap/recordings").iterdir()
    index.write_bytes(index.read_bytes()[:-200] + bytes(200))
    assert box.run(*command, env=variables).stdout == "2..65\n1..64\n"
    assert box.run(*command, env=variables | {"XDG_CACHE_HOME": "/dev/null"}).stdout == "2..65\n1..64\n"
    assert [(path, path.read_bytes()) for path in box.files()] == before


def test_damage_is_not_served(box):
    record(box, "a=1000 add(b,a,70000) b?")
    serve(box, "a=1000 add(b,a,70000) b?")
    (path,) = box.files()
    number = (71010).to_bytes(4, "little")[:3]
    assert path.read_bytes().count(number) == 1
    path.write_bytes(path.read_bytes().replace(number, b"bad"))
    done = serve(box, "a=1000 add(b,a,70000) b?", status=1)
    assert done.stdout == "failed\n" and "is damaged" in done.stderr
    done = serve(box, "a?", status=2, XDG_CACHE_HOME=box.folder / "cold")
    assert done.stdout == "" and "is damaged" in done.stderr


def test_what_is_no_recording_is_refused(box):
    box.record("recorded", "modules")
    (box.folder / "empty").mkdir()
    (box.folder / "text").write_text("some text\n")
    for name, words in [
        ("trace", "recorded without --data"),
        ("skp", "neither run nor skip, and no trace"),
        ("empty", "holds no trace"),
        ("text", "is not a trace"),
    ]:
        assert words in box.cltap("mock", "--kernels", name, "--", "true", status=2).stderr
