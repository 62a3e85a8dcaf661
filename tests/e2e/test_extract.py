"""Reproducers are compiled with every warning as an error, and run from another folder, after the trace is gone."""

import re
import resource
import shutil
import struct

import pytest


def record(box, scenario, program="cuttings", **options):
    box.record(program, scenario, "--data", **options)


def extract(box, *flags, to="out", **options):
    return box.cltap("extract", box.trace, "-o", to, *flags, **options)


def compile_in(box, folder="out"):
    """Returns the source."""
    command = f"cd {folder} && cc -Wall -Wextra -Werror -trigraphs *.c -lOpenCL"
    box.run("env", "-u", "LD_PRELOAD", "sh", "-c", command)
    return (box.folder / folder / "reproducer.c").read_text()


def run(box, *arguments, folder="out", status=0):
    done = box.run(f"{folder}/a.out", *arguments, status=None)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def results(output):
    return int(re.search(r"PASSED: every status and (\d+) result", output)[1])


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def both_ways(box, scenario, launch=1, program="cuttings"):
    """Returns the sources of the whole trace and of the launch."""
    record(box, scenario, program)
    extract(box, to="whole")
    extract(box, "--launch", launch, to="one")
    shutil.rmtree(box.trace)
    shutil.rmtree(box.folder / "headers", ignore_errors=True)
    sources = [compile_in(box, folder) for folder in ("whole", "one")]
    assert results(run(box, folder="whole")) > 0 and results(run(box, folder="one")) > 0
    return sources


FLOWS = {
    "flows": "rectangles host-pointers maps chain gate-on-other-thread callbacks",
    "flows_images": "pitches over-buffer maps",
    "flows_programs": "binaries includes",
    "flows_svm": "coarse fine buffer-over-fine linked-list",
}


@pytest.mark.parametrize("program,scenario", [(name, each) for name, text in FLOWS.items() for each in text.split()])
def test_flows(box, program, scenario):
    both_ways(box, scenario, program=program)


@pytest.mark.parametrize(
    "program,scenario", [("flows_programs", "command-buffer"), ("flows_svm", "halves"), ("results", "shared_words")]
)
def test_flows_without_a_launch_to_cut_out(box, program, scenario):
    record(box, scenario, program)
    extract(box)
    compile_in(box)
    assert results(run(box)) > 0


@pytest.mark.parametrize("flags", [[], ["--launch", 1]], ids=["whole", "launch"])
def test_wrong_kernel_fails_unless_within_the_tolerance(box, flags):
    record(box, "scale")
    for folder, tolerance in (("exact", []), ("near", ["--tolerance", "2ulp"])):
        extract(box, *flags, *tolerance, to=folder)
        compile_in(box, folder)
        assert results(run(box, folder=folder)) == 1
        edit(box.folder / folder / "program2.cl", "in[i] * factor", "nextafter(in[i] * factor, 0.0f)")
    output = run(box, folder="exact", status=1)
    assert "offset 20 (float 5): expected 12.5 (0x41480000), found 12.499999 (0x4147ffff)" in output
    assert re.search(r"buffer4 differs from data/\S+ in 55 of 64 floats", output)
    run(box, folder="near")
    edit(box.folder / "near/program2.cl", "in[i] * factor", "in[i] * factor * 0.9999f")
    assert "offset 20 " in run(box, folder="near", status=1)


def test_whole_trace_reads_like_the_program(box):
    record(box, "scale")
    box.cltap("extract", box.trace, "-o", "out", env={"OCL_ICD_VENDORS": box.vendors("none")})
    source = compile_in(box)
    launch = next(call["seq"] for call in box.calls() if call["call"] == "clEnqueueNDRangeKernel")
    assert f"kernel2, 1, NULL, (size_t[]){{60}}, NULL, 0, NULL, NULL)); /* call {launch} */" in source
    assert "clCreateBuffer(context1, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, 256, " in source
    assert "clSetKernelArg(kernel2, 1, sizeof(cl_mem), &buffer2)" in source
    assert "clSetKernelArg(kernel2, 2, 4, &(cl_float){2.5f})" in source
    assert "svm" not in source
    inputs = [data for data in contents(box.folder / "out/data").values() if data == struct.pack("64f", *range(64))]
    assert len(inputs) == 1
    assert "16 bytes were never written" in run(box)


def test_device_is_chosen_and_failures_are_told(box):
    record(box, "scale")
    extract(box, "--launch", 1)
    compile_in(box)
    assert "(Portable Computing Language, driver" in run(box, "pORTABLE", "0")
    assert 'no platform "absent"' in run(box, "absent", status=1)
    assert 'no device "7"' in run(box, "0", "7", status=1)
    on_mock = box.cltap("mock", "--profile", "nvidia-h100", "--", "out/a.out").stdout
    assert "Running on NVIDIA H100" in on_mock and results(on_mock) == 1
    edit(box.folder / "out/program2.cl", "* factor", "* misspelt")
    output = run(box, status=1)
    assert "misspelt" in output and "building program2 gave the status -11" in output


def test_arguments_keep_their_bits(box):
    whole, _ = both_ways(box, "values", launch=2)
    assert "&(cl_float){0.1f}" in whole and "&(cl_double){0.3333333333333333}" in whole


def test_launch_keeps_aliases_and_saves_only_what_it_reaches(box):
    both_ways(box, "aliases")
    sizes = {name: len(data) for name, data in contents(box.folder / "one/data").items()}
    assert sizes["buffer2-before.bin"] == 4096
    assert [path.name for path in (box.folder / "one").glob("*.cl")] == ["program2.cl"]


def test_padding_of_vectors_does_not_count(box):
    both_ways(box, "triples")
    for folder in ("whole", "one"):
        edit(box.folder / folder / "program2.cl", "= 30", "= 31")
        run(box, folder=folder)
        edit(box.folder / folder / "program2.cl", "= 20", "= -21")
        assert "offset 24 (int 6): expected 20, found -21" in run(box, folder=folder, status=1)


def test_images_and_samplers(box):
    both_ways(box, "images")


def test_stored_pointers_are_followed_and_moved(box):
    _, one = both_ways(box, "pointers")
    assert one.count("= clSVMAlloc(") == 4


def test_linked_program_brings_its_parts_and_included_files(box):
    _, one = both_ways(box, "linked", launch=2)
    assert one.count("= clCreateProgramWithSource(") == 3
    edit(next((box.folder / "one/files").rglob("factor.h")), "7", "8")
    run(box, folder="one", status=1)


def test_hostile_texts_stay_text(box):
    program = box.folder / "a*" / "x??"
    program.parent.mkdir()
    shutil.copy(box.program("cuttings"), program)
    box.cltap("record", "--data", "-o", box.trace, "--", program, "texts")
    extract(box)
    compile_in(box)
    box.cltap("record", "-o", "again", "--", "out/a.out")

    def texts(trace):
        arguments = [call["args"] for call in box.calls(trace=trace)]
        return [each[key] for each in arguments for key in ("kernel_name", "options") if key in each]

    assert texts("again") == texts(box.trace)


def test_crashing_launch_gives_a_reproducer_that_crashes(box):
    record(box, "crash", status=-11)
    assert "checks only statuses" in extract(box, "--launch", 1).stderr
    compile_in(box)
    run(box, status=-11)


def test_launch_that_cannot_be_cut_out_is_refused(box):
    record(box, "gated")
    assert "user event" in extract(box, "--launch", 1, status=2).stderr
    assert "no launch 2; the trace has 1" in extract(box, "--launch", 2, status=2).stderr
    assert "only with --launch" in extract(box, "--driver", "pocl", status=2).stderr
    assert not (box.folder / "out").exists()


def test_long_trace_is_refused_and_its_start_is_split(box):
    record(box, "long")
    assert "--until" in extract(box, status=2).stderr
    extract(box, "--until", 2000)
    assert "part2();" in compile_in(box)
    assert results(run(box)) == 5


def test_several_processes(box):
    box.cltap("record", "--data", "-o", box.trace, "--", "clinfo", "--list")
    box.record("cuttings", "scale", "--data", "--append")
    extract(box, to="first")
    box.record("cuttings", "gated", "--data", "--append")
    refusal = extract(box, status=2).stderr
    assert "name the file of one" in refusal and refusal.count(".cltap") == 2
    assert "user event" in extract(box, "--launch", 2, status=2).stderr


def test_force_replaces_only_what_extract_wrote(box):
    out = box.folder / "out"
    record(box, "scale")
    extract(box)
    (out / "data/notes").write_text("mine")
    (box.folder / "outside").write_text("mine")
    with open(out / ".cltap-files", "a") as names:
        names.write(f"../outside\0{box.folder}/outside\0")
    before = contents(out)
    assert "--force" in extract(box, status=2).stderr

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "File too large" in extract(box, "--force", status=2, preexec_fn=limit_files).stderr
    assert contents(out) == before

    extract(box, "--force", "--until", 3)
    assert set(contents(out)) == {".cltap-files", "README", "reproducer.c", "data", "data/notes"}
    assert (box.folder / "outside").exists()

    (out / "program1.cl").symlink_to("../outside")
    before = contents(out)
    assert "program1.cl is in the way" in extract(box, "--force", status=2).stderr
    assert contents(out) == before and (box.folder / "outside").read_text() == "mine"
