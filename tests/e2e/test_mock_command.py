"""`cltap mock`, the mock as the tracer's driver, installing it, and its reasons in a trace."""

import json
import os
import re
import shutil
import signal

import pytest

from harness import POCL_ICD, named, names, system_loader

MOCK = "cltap mock"


@pytest.fixture(autouse=True)
def quick(box, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "mock-cache"
    box.environment |= {"CLTAP_KERNELS": "skip", "XDG_CACHE_HOME": str(cache)}


def opener(box, loader=None):
    return [box.program("opener"), loader or system_loader()]


def platforms_of(done):
    return re.findall(r"(?m)^platform (.*)", done.stdout)


def variables_of(done):
    return dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)


def write_profile(path, platform_name):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"extends": "generic-gpu", "CL_PLATFORM_NAME": platform_name}))


def mock_library(box):
    return box.build / "lib/libcltap-mock.so"


def copy_tree(box):
    moved = box.folder / "moved trée"
    for part in ("bin", "lib", "vendors"):
        shutil.copytree(box.build / part, moved / part)
    return moved


each_command = pytest.mark.parametrize(
    "command", [["mock"], ["mock", "-o", "trace"], ["record", "--driver", "mock", "-o", "trace"]], ids=" ".join
)


@each_command
def test_the_mock_is_the_one_driver(box, command):
    env = {"OCL_ICD_VENDORS": box.vendors("others", "pocl"), "CLTAP_DRIVER": "pocl"}
    done = box.cltap(*command, "--", *opener(box), env=env)
    assert (platforms_of(done), done.stderr) == ([MOCK], "") and "read 42" in done.stdout
    assert box.trace.exists() == ("-o" in command)
    if "-o" in command:
        assert names(box.calls()).count("clEnqueueReadBuffer") == 1


def test_without_tracing_only_the_loaders_variables_change(box):
    plain = variables_of(box.run("env"))
    mocked = variables_of(box.cltap("mock", "--", "env", env={"OCL_ICD_FILENAMES": "libother.so"}))
    assert mocked == plain | {"OCL_ICD_VENDORS": f"{box.build}/vendors/mock/"}


def test_without_tracing_the_command_becomes_the_program(box):
    with box.start(box.command, "mock", "--", "sh", "-c", "echo $$; exit 7") as process:
        assert (int(process.stdout.read()), process.wait()) == (process.pid, 7)
    box.cltap("mock", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "cannot run no-such" in box.cltap("mock", "--", "no-such", status=127).stderr
    box.cltap("mock", "--", POCL_ICD, status=126)


@pytest.mark.parametrize("flag", ["--live", "--stacks", "--only=%create"])
def test_any_tracing_option_records(box, flag):
    done = box.cltap("mock", flag, "--", *opener(box))
    (trace,) = box.folder.glob("opener-*")
    assert platforms_of(done) == [MOCK] and "clCreateBuffer" in names(box.calls(trace=trace))


@each_command
def test_profiles_add_up_and_survive_a_change_of_folder(box, command):
    write_profile(box.folder / "a.json", "First")
    write_profile(box.folder / "sub/b.json", "Second")
    (box.folder / "generic-gpu").write_text("a built-in name is never a file")
    flags = ["--profile", "a.json", "--profile", "sub/b.json", "--profile", "generic-gpu"]
    done = box.cltap(*command, *flags, "--", "env", "-C", "/", *opener(box), env={"CLTAP_PROFILE": "nvidia-h100"})
    assert sorted(platforms_of(done)) == ["First", "Second", MOCK]


@each_command
def test_inherited_and_reference_paths_become_absolute(box, command):
    write_profile(box.folder / "a.json", "First")
    shutil.copy(POCL_ICD, box.folder / "mine.icd")
    done = box.cltap(*command, "--reference", "mine.icd", "--", "env", env={"CLTAP_PROFILE": "a.json:pocl-cpu"})
    assert variables_of(done)["CLTAP_PROFILE"] == f"{box.folder}/a.json:pocl-cpu"
    assert variables_of(done)["CLTAP_REFERENCE"] == f"{box.folder}/mine.icd"


@each_command
@pytest.mark.parametrize(
    "flag, complaint",
    [
        ("--profile=nvidia-h10", "did you mean nvidia-h100"),
        ("--profile=bad.json", "bad.json: line 1"),
        ("--profile=pipe", "is a pipe"),
        ("--kernels=maybe", "neither run nor skip"),
    ],
)
def test_a_bad_choice_is_refused_before_the_program_starts(box, command, flag, complaint):
    (box.folder / "bad.json").write_text("{")
    os.mkfifo(box.folder / "pipe")
    done = box.cltap(*command, flag, "--", "echo", "started", status=2)
    assert complaint in done.stderr and done.stdout == "" and not box.trace.exists()


def test_a_profile_in_a_folder_with_a_colon_is_refused(box):
    write_profile(box.folder / "a:b/p.json", "First")
    done = box.run("env", "-C", "a:b", box.command, "mock", "--profile", "p.json", "--", "true", status=2)
    assert "has a colon in its path" in done.stderr


def test_help_leads_with_the_mocks_options(box):
    flags = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", box.cltap("mock", "--help").stdout)
    assert flags[:2] == ["--profile", "--kernels"] and "--output" in flags and "--driver" not in flags


@pytest.mark.parametrize("has_layers", [True, False], ids=["layers", "no-layers"])
@pytest.mark.parametrize(
    "line",
    [
        "record -o trace -- cltap mock",
        "record -o trace --driver pocl -- cltap mock",
        "record -o trace -- cltap mock -- cltap mock",
        "mock -- cltap record -o trace",
        "mock -- cltap record -o trace --driver mock",
        "mock -- cltap mock -o trace",
    ],
)
def test_nesting_traces_the_mock_once(box, line, has_layers):
    argv = [box.command if word == "cltap" else word for word in line.split()]
    done = box.cltap(*argv, "--", *opener(box, None if has_layers else box.loader_without_slash()))
    assert (platforms_of(done), done.stderr) == ([MOCK], "")
    assert names(box.calls()).count("clEnqueueReadBuffer") == 1


def test_without_a_driver_the_message_names_the_mock(box):
    done = box.cltap("record", "-o", box.trace, "--", *opener(box), env={"OCL_ICD_VENDORS": box.vendors("empty")})
    assert "`cltap mock -- PROGRAM`" in done.stderr


@pytest.mark.parametrize("way", ["command", "variable"])
def test_doctor_on_the_mock(box, way):
    env = {"OPENCL_VENDOR_PATH": box.vendors("empty"), "CLTAP_DRIVER": "mock"}
    report = box.cltap(*["mock", "--", box.command] * (way == "command"), "doctor", env=env).stdout
    assert f"without cltap: {MOCK} (1 device)" in report and "its kernels run on pocl.icd" in report


def test_doctor_names_what_the_mock_lacks(box):
    assert "cannot run kernels" in box.cltap("doctor", env={"CLTAP_REFERENCE": "none.icd"}).stdout
    assert "no built-in profile none" in box.cltap("doctor", env={"CLTAP_PROFILE": "none"}, status=1).stdout
    moved = copy_tree(box)
    (moved / "lib/cltap/cltap-runner").unlink()
    assert f"cannot run {moved}/lib/cltap/cltap-runner" in box.run(moved / "bin/cltap", "doctor", status=1).stdout


def test_install_and_uninstall_touch_only_the_mocks_file(box):
    folder = box.vendors("etc")
    box.cltap("install", "--mock", "--vendors", folder)
    ours = folder / "cltap-mock.icd"
    assert (os.listdir(folder), ours.read_text()) == ([ours.name], f"{mock_library(box)}\n")
    assert platforms_of(box.run(*opener(box), env={"OPENCL_VENDOR_PATH": folder})) == [MOCK]
    box.cltap("install", "--vendors", folder)
    box.cltap("uninstall", "--mock", "--vendors", folder)
    assert os.listdir(folder) == ["cltap.icd"]
    ours.write_text("libother.so\n")
    for command in ("install", "uninstall"):
        assert "not ours" in box.cltap(command, "--mock", "--vendors", folder, status=2).stderr
    assert ours.read_text() == "libother.so\n"


@each_command
def test_a_moved_tree_uses_its_own_mock(box, command):
    moved = copy_tree(box)
    done = box.run(moved / "bin/cltap", *command, "--", "env", "LD_DEBUG=files", *opener(box))
    assert platforms_of(done) == [MOCK]
    assert str(moved / "lib/libcltap-mock.so") in done.stderr and str(mock_library(box)) not in done.stderr
    (moved / "lib/libcltap-mock.so").unlink()
    done = box.run(moved / "bin/cltap", *command, "--", "true", status=2)
    assert "cannot find" in done.stderr and "libcltap-mock.so" in done.stderr


def reasons_of(calls):
    return [(call["call"], call["reason"]) for call in calls if "reason" in call]


@pytest.mark.parametrize("has_layers", [True, False], ids=["layers", "no-layers"])
@pytest.mark.parametrize("route", ["command", "driver", "alone", "beside", "layer"])
def test_reasons_reach_the_trace(box, route, has_layers):
    if route == "layer" and not has_layers:
        pytest.skip("there is no such route")
    tracer = box.build / "vendors/trace"
    drivers = box.vendors("drivers", mock_library(box), *["cltap"] * (route == "beside"))
    env = {"CLTAP_OUTPUT": box.trace} | {
        "command": {},
        "driver": {"OCL_ICD_VENDORS": tracer, "CLTAP_DRIVER": "mock"},
        "alone": {"OCL_ICD_VENDORS": tracer, "OPENCL_VENDOR_PATH": drivers},
        "beside": {"OCL_ICD_VENDORS": drivers},
        "layer": {"OCL_ICD_VENDORS": drivers, "OPENCL_LAYERS": box.library},
    }[route]
    if not has_layers:
        env["LD_LIBRARY_PATH"] = box.loader_without_layers().parent
    box.run(*[box.command, "mock", "--"] * (route == "command"), box.program("reasons"), "rejected", env=env)
    expected = [
        ("clSetKernelArg", "99"),
        ("clCreateKernel", 'a"b\\c\x1b\ufffd\nd'),
        ("clSVMAlloc", "size"),
        ("clCreateBuffer", "size"),
        ("clEnqueueReadBuffer", "7777"),  # inside the callback of the one before
        ("clBuildProgram", "nonsense"),  # the tracer has asked for the log since
        ("clWaitForEvents", "buffer"),
    ]
    found = reasons_of(box.calls())
    assert [name for name, _ in found] == [name for name, _ in expected]
    assert all(part in reason for (_, part), (_, reason) in zip(expected, found)), found


def test_reasons_in_text(box):
    box.record("reasons", "rejected", "--driver", "mock")
    lines = box.lines("--failed")
    assert "CL_INVALID_ARG_INDEX" in lines[0] and re.fullmatch(r" +! .*99.*", lines[1])
    assert 'a"b\\c\\033\\377' in lines[3] and re.match(r" +! d", lines[4])


def test_a_reason_never_goes_to_a_later_call(box):
    box.record("reasons", "left_over", "--driver", "mock")
    calls = box.calls("--failed")
    assert (names(calls), reasons_of(calls)) == (["clFinish", "clWaitForEvents"], [])


def test_each_of_many_calls_keeps_its_own_reason(box):
    box.record("reasons", "many", "--driver", "mock")
    calls = named(box.calls("--failed"), "clSetKernelArg")
    assert len(calls) == 20000 and all(str(call["args"]["arg_index"]) in call["reason"] for call in calls)


def test_other_drivers_beside_the_mock_have_no_reasons(box):
    drivers = box.vendors("drivers", "pocl", mock_library(box))
    env = {"OPENCL_VENDOR_PATH": drivers, "OCL_ICD_PLATFORM_SORT": "devices", "CLTAP_PROFILE": "last.json"}
    profile = {"extends": "generic-gpu", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_ACCELERATOR"}
    (box.folder / "last.json").write_text(json.dumps(profile))
    assert platforms_of(box.run(*opener(box), env=env)) == ["Portable Computing Language", MOCK]
    box.record("reasons", "many", env=env)
    calls = box.calls("--failed")
    assert len(calls) == 20000 and reasons_of(calls) == []
