"""cltap finds, takes and orders drivers as the program's loader would have."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import folder_in_order, names, platforms_of, system_loader

ON_EACH = ["clGetPlatformInfo", "clGetDeviceIDs", "clCreateContext"]


@pytest.fixture
def khronos(box, request):
    chosen = request.config.getoption("--khronos-loader") or box.build / "tests/drivers/libloader.so"
    return Path(shutil.copy(chosen, box.folder / "libOpenCL.so.1"))


def remove_layers(loader):
    loader.write_bytes(loader.read_bytes().replace(b"OPENCL_LAYER", b"NOTHING_HERE"))


def listed_alike(box, loader, env, *wrapper, mode=()):
    """The untraced run, which the recorded one must equal."""
    opener = [*wrapper, box.program("opener"), loader, *mode]
    plain = box.run(*opener, env=env)
    assert box.cltap("record", "-o", box.trace, "--", *opener, env=env).stdout == plain.stdout
    return plain


@pytest.mark.parametrize("has_layers", [True, False])
def test_khronos_loader_with_drivers_of_both_revisions(box, khronos, has_layers):
    if not has_layers:
        remove_layers(khronos)
    alpha, beta, managed, tagged = (box.fake_driver(name) for name in ("ALPHA", "BETA", "MANAGED", "TAGGED"))
    env = {"OCL_ICD_FILENAMES": f"{beta}:{beta}", "OCL_ICD_VENDORS": folder_in_order(box, managed, tagged, alpha, beta)}
    assert platforms_of(listed_alike(box, khronos, env)) == ["BETA", "MANAGED", "ALPHA"]
    calls = names(box.calls())
    assert (calls[1:-1] if has_layers else calls) == ON_EACH * 3


def test_a_managed_driver_that_cannot_be_hooked_is_named(box, khronos):
    remove_layers(khronos)
    env = {"OCL_ICD_VENDORS": box.vendors("all", box.fake_driver("MANAGED"), "cltap"), "CLTAP_OUTPUT": box.trace}
    done = box.run(box.program("opener"), khronos, env=env)
    assert platforms_of(done) == ["MANAGED"] and "'MANAGED' is traced only under `cltap record`" in done.stderr


@pytest.mark.parametrize("variable, listed", [("VENDORS", ["ALPHA", "OWN"]), ("FILENAMES", ["OWN", "BETA"])])
def test_a_program_that_sets_one_variable_keeps_the_other(box, khronos, variable, listed):
    own = box.fake_driver("OWN")
    env = {"OCL_ICD_FILENAMES": box.fake_driver("ALPHA"), "OCL_ICD_VENDORS": box.vendors("b", box.fake_driver("BETA"))}
    setting = f"OCL_ICD_{variable}={box.vendors('own', own) if variable == 'VENDORS' else own}"
    assert platforms_of(listed_alike(box, khronos, env, "env", setting)) == listed
    assert names(box.calls()).count("clCreateContext") == 2


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_recording_within_another_keeps_the_users_drivers(box, khronos, is_copy):
    outer = box.folder / "copy" if is_copy else box.build
    for part in ("bin/cltap", "lib/libcltap.so") * is_copy:
        (outer / part).parent.mkdir(parents=True)
        shutil.copy(box.build / part, outer / part)
    env = {"OCL_ICD_FILENAMES": box.fake_driver("ALPHA"), "OCL_ICD_VENDORS": box.vendors("b", box.fake_driver("BETA"))}
    inner = [box.command, "record", "-o", box.trace, "--", box.program("opener"), khronos]
    done = box.run(outer / "bin/cltap", "record", "-o", "outer", "--", *inner, env=env)
    assert platforms_of(done) == ["ALPHA", "BETA"]
    assert names(box.calls()).count("clCreateContext") == 2


@pytest.mark.parametrize("layers", ["", "libm.so.6"])
def test_a_program_that_chooses_its_drivers_is_traced_beside_the_users_layers(box, layers):
    setting = f"OCL_ICD_VENDORS={box.vendors('own', box.fake_driver('ALPHA'))}"
    opener = [box.program("opener"), system_loader()]
    box.cltap("record", "-o", box.trace, "--", "env", setting, *opener, env={"OPENCL_LAYERS": layers})
    assert names(box.calls())[1:-1] == ON_EACH


@pytest.mark.parametrize("prefix", ["", "$ORIGIN/private/", "${ORIGIN}/private/"])
def test_a_library_is_looked_for_from_the_loader(box, khronos, prefix):
    (box.folder / "private").mkdir()
    library = Path(shutil.move(box.fake_driver("ALPHA"), box.folder / "private"))
    env = {"OCL_ICD_VENDORS": box.vendors("bare", prefix + library.name)}
    opener = [box.program("opener"), khronos]
    # A sanitizer calls dlopen() for the loader, and so from another place.
    assert "LD_PRELOAD" in box.environment or platforms_of(box.run(*opener, env=env)) == ["ALPHA"]
    assert platforms_of(box.cltap("record", "-o", box.trace, "--", *opener, env=env)) == ["ALPHA"]


def test_a_file_that_is_named_only_icd(box, khronos):
    env = {"OCL_ICD_VENDORS": box.vendors("dot", box.fake_driver("ALPHA"))}
    os.rename(box.folder / "dot/0.icd", box.folder / "dot/.icd")
    assert platforms_of(listed_alike(box, khronos, env)) == ["ALPHA"]
    shutil.rmtree(box.trace)
    assert platforms_of(listed_alike(box, system_loader(), env)) == []


def test_ocl_icd_tries_the_working_folder_if_the_library_does_not_open(box):
    (box.folder / "0.icd").write_text(f"{box.fake_driver('ALPHA')}\n")
    env = {"OPENCL_VENDOR_PATH": box.vendors("usual", "libnone.so"), "OCL_ICD_VENDORS": "0.icd"}
    assert platforms_of(listed_alike(box, system_loader(), env)) == ["ALPHA"]


def test_ocl_icd_takes_only_a_folder_for_its_default(box):
    env = {"OPENCL_VENDOR_PATH": box.vendors("usual", box.fake_driver("ALPHA")) / "0.icd"}
    assert platforms_of(listed_alike(box, system_loader(), env)) == []


@pytest.mark.parametrize(
    "name, is_khronos, reason",
    [
        ("PLAIN", False, "lacks cl_khr_icd"),
        ("MUTE", False, "CL_PLATFORM_ICD_SUFFIX_KHR"),
        ("MUTE", True, "CL_PLATFORM_ICD_SUFFIX_KHR"),
        ("STUCK", True, "CL_PLATFORM_UNLOADABLE_KHR"),
    ],
)
def test_doctor_knows_which_platforms_the_loader_drops(box, khronos, name, is_khronos, reason):
    folder = khronos.parent if is_khronos else Path(system_loader()).parent
    env = {"OCL_ICD_VENDORS": box.vendors("one", box.fake_driver(name)), "LD_LIBRARY_PATH": folder}
    assert platforms_of(box.run(box.program("opener"), "libOpenCL.so.1", env=env)) == []
    assert reason in box.cltap("doctor", env=env, status=1).stdout


def test_doctor_says_that_khronos_loader_takes_only_a_folder(box, khronos):
    env = {"OCL_ICD_VENDORS": box.vendors("one", box.fake_driver("ALPHA")) / "0.icd", "LD_LIBRARY_PATH": box.folder}
    assert "takes only a folder" in box.cltap("doctor", env=env, status=1).stdout


def test_a_dropped_platform_does_not_make_ocl_icd_start_a_driver_before_a_fork(box):
    folder = folder_in_order(box, "pocl", "cltap", box.fake_driver("PLAIN"))
    env = {"OCL_ICD_VENDORS": folder, "CLTAP_OUTPUT": box.trace}
    assert "read 42" in box.run(box.program("opener"), system_loader(), "fork", env=env).stdout


def test_a_chosen_library_need_not_name_the_icd_extension(box):
    flags = ["-o", box.trace, "--driver", box.fake_driver("PLAIN")]
    assert platforms_of(box.cltap("record", *flags, "--", box.program("opener"), system_loader())) == ["PLAIN"]


def test_ocl_icd_takes_the_functions_of_revision_2_as_symbols_too(box):
    # This one gets the name by which cltap knows a loader of that revision.
    loader, spare = box.folder / "libOpenCL.so.1", b"clSetProgramSpecializationConstant"
    name = b"clIcdSetPlatformDispatchDataKHR".ljust(len(spare), b"\0")
    loader.write_bytes(name.join(Path(system_loader()).read_bytes().rsplit(spare, 1)))
    env = {"OCL_ICD_VENDORS": box.vendors("both", box.fake_driver("TAGGED"), box.fake_driver("EXPORTING"))}
    done = box.cltap("record", "-o", box.trace, "--", box.program("opener"), loader, env=env)
    assert platforms_of(done) == ["EXPORTING"]


@pytest.mark.parametrize(
    "drivers, is_khronos, owner",
    [
        (("TWIN", "GPUTWIN"), False, "GPUTWIN"),
        (("TWIN", "GPUTWIN"), True, "TWIN"),
        (("BLANK", "TWIN"), False, "BLANK"),
        (("BLANK", "TWIN"), True, "TWIN"),
    ],
)
def test_a_look_up_by_suffix_reaches_the_loaders_first_platform_that_fits(box, khronos, drivers, is_khronos, owner):
    env = {"OCL_ICD_VENDORS": folder_in_order(box, *map(box.fake_driver, drivers))}
    done = listed_alike(box, khronos if is_khronos else system_loader(), env, mode=["owner", "clSomethingTWIN"])
    assert done.stdout == box.fake_driver(owner).name + "\n"


def test_a_program_that_asks_the_mock_for_its_platforms_is_no_loader(box):
    env = {"OCL_ICD_VENDORS": box.build / "vendors/mock", "CLTAP_OUTPUT": box.trace}
    box.run(box.program("opener"), system_loader(), "direct", env=env)
    assert names(box.calls()).count("clCreateBuffer") == 1


def test_the_layer_knows_no_property(box):
    script = """if True:
        import ctypes as c, sys
        start = c.CDLL(sys.argv[1]).clInitLayerWithProperties
        target, count, table = (c.c_void_p * 150)(), c.c_uint(), c.c_void_p()
        print(start(150, target, c.byref(count), c.byref(table), (c.c_uint64 * 3)(1, 1, 0)))"""
    assert box.run(sys.executable, "-c", script, box.library).stdout == "-64\n"
