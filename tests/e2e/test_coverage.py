"""Every function of the headers is traced, and extension functions reach the right driver."""

import json
import re
import sys

import pytest

import headers
from harness import ROOT, named, names, system_loader

# A loader answers these itself, so they never reach a driver.
OF_THE_LOADER = {"clGetPlatformIDs", "clUnloadCompiler", "clGetExtensionFunctionAddress"}
both_loaders = pytest.mark.parametrize("has_layers", [True, False], ids=["layers", "no-layers"])


def run_client(box, scenario, *drivers, has_layers=True):
    loader = system_loader() if has_layers else box.loader_without_layers()
    done = box.cltap(
        "record",
        "-o",
        box.trace,
        "--",
        sys.executable,
        "-B",
        ROOT / "tests/e2e/fake_client.py",
        scenario,
        loader,
        *drivers,
        env={"OCL_ICD_VENDORS": box.vendors("fakes", *drivers)}
    )
    return json.loads(done.stdout)


def described():
    return "".join(path.read_text() for path in (ROOT / "src/api/description").glob("*.api"))


def test_the_description_has_every_function_of_the_headers():
    declared = headers.functions().keys()
    assert len(headers.dispatch_functions()) >= 133 and len(declared) >= 133 + 74
    assert declared - set(re.findall(r"(?m)^(?:core|extension) (\w+)", described())) == set()


def test_every_error_of_the_headers_has_its_name(box):
    tables = (box.build / "generated/api/tables.c").read_text()
    known = set(re.findall(r'"(CL_\w+)"', re.search(r" status_members\[\] = \{(.*?)\n\};", tables, re.S)[1]))
    codes = headers.error_codes()
    assert len(codes) > 80
    assert set(codes.values()) - {codes.get(name) for name in known} == set()


@both_loaders
def test_every_function_is_recorded_once_and_passed_on(box, has_layers):
    functions = headers.functions()
    (box.folder / "plan.json").write_text(
        json.dumps({"functions": functions, "dispatch": list(headers.dispatch_functions())})
    )
    revision = "0.9.5" if len(functions["clCommandFillImageKHR"]) == 11 else "0.9.0"
    report = run_client(box, "every_function", box.fake_driver("ALPHA", revision=revision), has_layers=has_layers)
    calls = box.calls()
    for name, params in functions.items():
        if name in OF_THE_LOADER and not has_layers:
            continue
        own = named(calls, name)
        # The client itself needs these two.
        assert len(own) == 1 or (own and name in ("clGetPlatformIDs", "clGetExtensionFunctionAddressForPlatform")), name
        args = list(own[-1]["args"].values())
        assert len(args) == len(params), name
        assert report[name]["arrived"] or name in OF_THE_LOADER or name.endswith("AddressForPlatform"), name
        for position, number in report[name]["numbers"].items():
            shown = args[int(position)]
            is_flags = isinstance(shown, str) and ("CL_" in shown or "|" in shown)
            assert is_flags or shown in (number, hex(number)), (name, params[int(position)], shown)


@both_loaders
def test_each_platform_gets_its_own_extension_function(box, has_layers):
    counts = run_client(box, "two_platforms", box.fake_driver("ALPHA"), box.fake_driver("BETA"), has_layers=has_layers)
    assert counts == [[1, 0], [0, 1]]
    assert names(box.calls()).count("clTerminateContextKHR") == 2


@both_loaders
def test_look_ups(box, has_layers):
    report = run_client(box, "look_ups", box.fake_driver("INTEL"), has_layers=has_layers)
    assert report == {"untouched": True, "missing": None, "stable": True}
    calls = box.calls()
    # The second is the loader's own function, which comes through the table as well.
    assert (names(calls).count("clMemFreeINTEL"), names(calls).count("clRetainDeviceEXT")) == (1, 1)
    assert [call["args"]["func_name"] for call in calls if call.get("untraced")] == ["clSecretINTEL"]
    assert any(line.endswith("(calls to it are not traced)") and "clSecretINTEL" in line for line in box.lines())


def test_command_buffers_go_by_the_drivers_revision(box):
    seen = run_client(
        box, "revisions", box.fake_driver("EARLY", revision="0.9.1"), box.fake_driver("LATE", revision="0.9.5")
    )
    assert [seen[0][0][4:7], seen[1][0][5:8]] == [[11, 22, 33]] * 2
    calls = box.calls()
    copies = [call["args"] for call in named(calls, "clCommandCopyBufferKHR")]
    assert [("properties" in args, args["src_offset"], args["size"]) for args in copies] == [
        (False, 11, 33),
        (True, 11, 33),
    ]
    config = {
        "command": None,
        "arg_list": [{"arg_index": 2, "arg_size": 4, "arg_value": 5}],
        "arg_svm_list": [],
        "exec_info_list": [],
        "work_dim": 2,
        "global_work_offset": None,
        "global_work_size": [8, 9],
        "local_work_size": None,
    }
    early, late = (call["args"] for call in named(calls, "clUpdateMutableCommandsKHR"))
    assert early["mutable_config"] == late["configs"] == [config]


def test_a_table_is_hooked_no_further_than_its_version(box):
    assert run_client(box, "short_table", box.fake_driver("OLD", version="1.2"), has_layers=False) == 0
    assert names(box.calls()) == ["clFlush"]


def test_the_library_needs_only_libc_and_exports_only_its_entry_points(box):
    exported = box.run("nm", "-D", "--defined-only", "--format=just-symbols", box.library).stdout.split()
    assert sorted(exported) == [
        "clGetExtensionFunctionAddress",
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
        "cltap_is_in_charge",
    ]
    needed = re.findall(r"NEEDED.*\[(.*)\]", box.run("readelf", "-d", box.library).stdout)
    assert [name for name in needed if not re.match(r"ld-linux|lib[au]b?san", name)] == ["libc.so.6"]
