"""Every way in traces the same calls, once each, and leaves the platform list as it was."""

import os
import re
import shutil
import stat
from pathlib import Path

import pytest

from harness import POCL_ICD, folder_in_order, names, platforms_of, system_loader

ON_POCL = [
    "clGetPlatformInfo",
    "clGetDeviceIDs",
    "clCreateContext",
    "clCreateCommandQueue",
    "clCreateBuffer",
    "clEnqueueReadBuffer",
    "clReleaseMemObject",
    "clReleaseCommandQueue",
    "clReleaseContext",
]
ON_FAKE = ["clGetPlatformInfo", "clGetDeviceIDs", "clCreateContext"]


def set_up_route(box, route, folder):
    """Returns the wrapper command and the variables. `folder` is the one that has the drivers."""
    wrapper, env = [], {"CLTAP_OUTPUT": box.trace, "OPENCL_VENDOR_PATH": folder}
    if "record" in route:
        wrapper = [box.command, "record", "--"]
    if "alone" in route:
        env["OCL_ICD_VENDORS"] = box.build / "vendors/trace"
    if "beside" in route:
        shutil.copy(box.build / "vendors/trace/cltap.icd", folder)
    if "twice" in route:
        shutil.copy(box.build / "vendors/trace/cltap.icd", folder / "again.icd")
    if "layer" in route:
        env["OPENCL_LAYERS"] = box.library
    if "copy" in route:
        (folder / "copy.icd").write_text(shutil.copy(box.library, str(box.folder / "libcltap.so")) + "\n")
    return wrapper, env


@pytest.mark.parametrize("with_fake", [False, True], ids=["pocl", "two-drivers"])
@pytest.mark.parametrize(
    "route",
    [
        "record",
        "alone",
        "beside",
        "layer",
        "record+beside",
        "record+alone",
        "record+layer",
        "alone+layer",
        "beside+layer",
        "beside+twice",
        "beside+copy",
        "layer+copy",
    ],
)
def test_route(box, route, with_fake):
    folder = box.vendors("drivers", "pocl", *[box.fake_driver("ALPHA")] * with_fake)
    opener = [box.program("opener"), system_loader()]
    plain = box.run(*opener, env={"OPENCL_VENDOR_PATH": folder}).stdout
    assert "read 42" in plain
    wrapper, env = set_up_route(box, route, folder)
    traced = box.run(*wrapper, *opener, env=env)
    assert (traced.stdout, traced.stderr) == (plain, "")
    on_each = [ON_FAKE if "ALPHA" in line else ON_POCL for line in plain.splitlines() if line.startswith("platform")]
    assert names(box.calls()) == ["clGetPlatformIDs", *sum(on_each, []), "clGetPlatformInfo"]


@pytest.mark.parametrize("route", ["record", "alone", "record+beside", "alone+layer"])
def test_loader_without_layers(box, route):
    folder = box.vendors("drivers", "pocl", box.fake_driver("ALPHA"))
    opener = [box.program("opener"), box.loader_without_layers()]
    plain = box.run(*opener, env={"OPENCL_VENDOR_PATH": folder}).stdout
    wrapper, env = set_up_route(box, route, folder)
    assert box.run(*wrapper, *opener, env=env).stdout == plain
    # Neither the loader's own questions, nor the call that it answers itself.
    on_each = [ON_FAKE if "ALPHA" in line else ON_POCL for line in plain.splitlines() if line.startswith("platform")]
    calls = box.calls()
    assert names(calls) == [*sum(on_each, []), "clGetPlatformInfo"]
    assert all("device" in call for call in calls if call["call"] == "clEnqueueReadBuffer")


@pytest.mark.parametrize("route", ["record", "alone"])
def test_loader_that_adds_no_slash_to_its_folder(box, route):
    wrapper, env = set_up_route(box, route, box.vendors("drivers", "pocl"))
    assert "read 42" in box.run(*wrapper, box.program("opener"), box.loader_without_slash(), env=env).stdout
    assert names(box.calls()) == [*ON_POCL, "clGetPlatformInfo"]


def test_beside_the_vendor_without_layers(box):
    opener = [box.program("opener"), box.loader_without_layers()]
    env = {"OCL_ICD_VENDORS": folder_in_order(box, "pocl", "cltap"), "CLTAP_OUTPUT": box.trace}
    assert box.run(*opener, env=env).stdout == box.run(*opener).stdout
    assert names(box.calls()) == [*ON_POCL, "clGetPlatformInfo"]


@pytest.mark.parametrize("default", ["0", "1", "2"])
def test_the_placeholder_does_not_shift_the_default_platform(box, default):
    env = {"OCL_ICD_PLATFORM_SORT": "none", "OCL_ICD_DEFAULT_PLATFORM": default, "CLTAP_OUTPUT": box.trace}
    drivers = [box.fake_driver("ALPHA"), box.fake_driver("BETA")]
    opener = [box.program("opener"), system_loader()]
    output = box.run(*opener, env=env | {"OCL_ICD_VENDORS": folder_in_order(box, "cltap", *drivers)}).stdout
    expected = {"0": "default 0 ALPHA", "1": "default 0 BETA", "2": "default -32 "}[default]
    assert output.splitlines()[:4] == ["status 0", "platform ALPHA", "platform BETA", expected]


@pytest.mark.parametrize("version, listed", [(b"2.3.1", ["TAGGED", "cltap"]), (b"2.3.3", ["TAGGED"])])
def test_no_placeholder_where_it_would_move_an_icd2_platform(box, version, listed):
    # It cannot start the layer, which would hide the placeholder.
    code = Path(system_loader()).read_bytes().replace(b"clInitLayer\0", b"clNoneLayer\0")
    loader = box.folder / "libOpenCL.so.1"
    loader.write_bytes(re.sub(rb"\x002\.3\.\d\0", b"\0" + version + b"\0", code))
    env = {"OCL_ICD_VENDORS": folder_in_order(box, box.fake_driver("TAGGED"), "cltap"), "CLTAP_OUTPUT": box.trace}
    assert platforms_of(box.run(box.program("opener"), loader, env=env)) == listed


@pytest.mark.parametrize("order", [("pocl", "cltap"), ("cltap", "pocl")], ids="-".join)
@pytest.mark.parametrize("mode", ["fork", "again"])
def test_fork_after_listing_and_reopening_the_loader(box, order, mode):
    opener = [box.program("opener"), system_loader(), mode]
    traced = box.run(*opener, env={"OCL_ICD_VENDORS": folder_in_order(box, *order), "CLTAP_OUTPUT": box.trace})
    assert traced.stdout == box.run(*opener).stdout
    assert names(box.calls()).count("clEnqueueReadBuffer") == {"fork": 1, "again": 2}[mode]


def test_a_program_that_chooses_its_own_drivers_is_still_traced(box):
    folder = box.vendors("own", box.fake_driver("ALPHA"))
    box.cltap(
        "record", "-o", box.trace, "--", "env", f"OCL_ICD_VENDORS={folder}", box.program("opener"), system_loader()
    )
    assert names(box.calls())[1:-1] == ON_FAKE


@pytest.mark.parametrize("assumed", ["", "1"])
def test_a_driver_that_the_loader_skips_stays_out(box, assumed):
    env = {"OCL_ICD_VENDORS": box.vendors("shy", box.fake_driver("SHY")), "OCL_ICD_ASSUME_ICD_EXTENSION": assumed}
    opener = [box.program("opener"), system_loader()]
    traced = box.cltap("record", "-o", box.trace, "--", *opener, env=env)
    assert platforms_of(traced) == platforms_of(box.run(*opener, env=env)) == ["SHY"] * len(assumed)


@pytest.mark.parametrize("choice", ["pocl", "PORTABLE", "library", "file"])
def test_driver_choice(box, choice):
    library = POCL_ICD.read_text().strip()
    (box.folder / "saved.icd").write_bytes(b"\xef\xbb\xbf\r\n " + library.encode() + b" \r\n\r\n")
    choice = {"library": library, "file": "saved.icd"}.get(choice, choice)
    env = {"OPENCL_VENDOR_PATH": box.vendors("both", "pocl", box.fake_driver("ALPHA"))}
    done = box.cltap(
        "record",
        "-o",
        box.trace,
        "--driver",
        choice,
        "--",
        "env",
        "-C",
        "/",
        box.program("opener"),
        system_loader(),
        env=env,
    )
    assert platforms_of(done) == ["Portable Computing Language"]


def test_driver_choice_beside_the_vendors(box):
    env = {
        "OCL_ICD_VENDORS": box.vendors("all", "pocl", "cltap", box.fake_driver("ALPHA")),
        "CLTAP_DRIVER": "alpha",
        "CLTAP_OUTPUT": box.trace,
    }
    done = box.run(box.program("opener"), system_loader(), env=env)
    assert platforms_of(done) == ["ALPHA"] and "default 0 ALPHA" in done.stdout


@pytest.mark.parametrize("disable", ["0", "1"])
def test_a_context_without_properties_is_not_on_a_hidden_platform(box, disable):
    # cltap does not know this loader for ocl-icd, so its default is the first of its list, as with Khronos'.
    loader = box.folder / "libOpenCL.so.1"
    loader.write_bytes(Path(system_loader()).read_bytes().replace(b"OCL_ICD_ASSUME", b"NOTHING_ASSUME"))
    env = {
        "OCL_ICD_VENDORS": folder_in_order(box, "pocl", box.build / "lib/libcltap-mock.so", "cltap"),
        "OCL_ICD_PLATFORM_SORT": "none",
        "OPENCL_LAYERS": box.library,
        "CLTAP_DRIVER": box.build / "lib/libcltap-mock.so",
        "CLTAP_OUTPUT": box.trace,
        "CLTAP_DISABLE": disable,
    }
    listed = platforms_of(box.run(box.program("opener"), loader, env=env | {"CLTAP_OUTPUT": box.folder / "listed"}))
    assert len(listed) == 1 and "Portable" not in listed[0]
    assert platforms_of(box.run(box.program("opener"), loader, "type", env=env)) == listed


@pytest.mark.parametrize(
    "choice, reason",
    [
        ("nvidia", "no platform has 'nvidia' in its name; there is 'Portable Computing Language'"),
        ("none.icd", "cannot read none.icd"),
        ("./none.so", "cannot open shared object"),
        ("libm.so.6", "not an OpenCL driver"),
        ("libOpenCL.so.1", "an ICD loader"),
        ("cltap", "it is cltap itself"),
    ],
)
def test_a_bad_driver_is_refused_before_the_program_starts(box, choice, reason):
    choice = box.library if choice == "cltap" else choice
    done = box.cltap("record", "-o", box.trace, "--driver", choice, "--", "echo", "started", status=2)
    assert reason in done.stderr and done.stdout == ""


def test_no_driver_anywhere(box):
    env = {"OCL_ICD_VENDORS": box.vendors("empty")}
    opener = [box.program("opener"), system_loader()]
    done = box.cltap("record", "-o", box.trace, "--", *opener, env=env)
    assert done.stdout == box.run(*opener, env=env).stdout
    assert done.stderr.count("no OpenCL driver was found") == 1
    assert box.calls()[0]["result"] == "CL_PLATFORM_NOT_FOUND_KHR"


@pytest.mark.parametrize("route", ["alone", "beside", "layer"])
def test_disabled(box, route):
    opener = [box.program("opener"), system_loader()]
    _, env = set_up_route(box, route, box.vendors("drivers", "pocl"))
    done = box.run(*opener, env=env | {"CLTAP_DISABLE": "1"})
    assert (done.stdout, done.stderr, box.trace.exists()) == (box.run(*opener).stdout, "", False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a program away")
def test_a_set_uid_program_is_never_traced(box):
    if "LD_PRELOAD" in box.environment:
        pytest.skip("a set-uid program does not preload the sanitizer")
    program = shutil.copy(box.program("opener"), box.folder)
    env = {"OCL_ICD_VENDORS": box.vendors("both", "pocl", "cltap"), "CLTAP_OUTPUT": box.trace}
    os.chown(program, 0, 65534)
    os.chmod(program, 0o755 | stat.S_ISGID)
    done = box.run(program, system_loader(), env=env)
    assert platforms_of(done) == ["Portable Computing Language"] and done.stderr == ""
    assert not box.trace.exists() and not (box.folder / ".local").exists()
    assert "set-uid" in box.cltap("doctor", program, status=1).stdout


def test_install_and_uninstall_touch_only_our_file(box):
    folder = box.vendors("etc", "pocl")
    box.cltap("install", "--vendors", folder, umask=0o077)
    ours = folder / "cltap.icd"
    assert (ours.read_text(), stat.S_IMODE(ours.stat().st_mode)) == (f"{box.library}\n", 0o644)
    box.run(box.program("opener"), system_loader(), env={"OCL_ICD_VENDORS": folder, "CLTAP_OUTPUT": box.trace})
    assert "clCreateBuffer" in names(box.calls())
    for _ in range(2):
        box.cltap("uninstall", "--vendors", folder)
    assert os.listdir(folder) == ["0.icd"]
    ours.write_text("libother.so\n")
    for command in ("install", "uninstall"):
        assert "not ours" in box.cltap(command, "--vendors", folder, status=2).stderr
    assert ours.read_text() == "libother.so\n"


def test_a_moved_tree_still_records(box):
    moved = box.folder / "moved trée"
    for part in ("bin", "lib", "vendors"):
        shutil.copytree(box.build / part, moved / part)
    box.run(moved / "bin/cltap", "record", "-o", box.trace, "--", box.program("opener"), box.loader_without_layers())
    assert "clCreateBuffer" in names(box.calls())


def test_doctor(box):
    report = box.cltap("doctor", box.program("lifecycle")).stdout
    for part in (
        "ocl-icd, with layers",
        "Portable Computing Language",
        "only under `cltap record`",
        "Nothing is wrong",
    ):
        assert part in report
    old = box.loader_without_layers()
    report = box.cltap("doctor", box.program("lifecycle"), env={"LD_LIBRARY_PATH": old.parent}).stdout
    assert f"{old}: ocl-icd, without layers" in report and "hooks the drivers' tables" in report


@pytest.mark.parametrize(
    "text, env, complaint",
    [
        ("libpocl.so.2\r\n", {}, "a CR"),
        ("libnone.so\n", {}, "cannot open shared object"),
        (POCL_ICD.read_text(), {"CLTAP_DISABLE": "1"}, "nothing is traced"),
        (POCL_ICD.read_text(), {"CLTAP_SIZE_LIMIT": "lots"}, "not a size"),
    ],
)
def test_doctor_names_what_is_wrong(box, text, env, complaint):
    folder = box.vendors("broken")
    (folder / "vendor.icd").write_bytes(text.encode())
    assert complaint in box.cltap("doctor", env=env | {"OCL_ICD_VENDORS": folder}, status=1).stdout
