"""The generator takes what docs/description.md tells a maintainer to write, and names the place of a mistake."""

import json
import re
import sys

import pytest

from harness import ROOT

sys.path.insert(0, str(ROOT / "src/api"))
from generator import description, statements  # noqa: E402


@pytest.fixture
def read_with(tmp_path, monkeypatch):
    def read(text):
        (tmp_path / "more.api").write_text(text)
        monkeypatch.setattr(description, "FILES", description.FILES + [tmp_path / "more.api"])
        return description.read_description().functions

    return read


def test_the_manuals_example_adds_functions_that_the_headers_may_lack(read_with):
    example = re.search(r"```\n(extension .*?)```", (ROOT / "docs/description.md").read_text(), re.S)[1]
    fill, alias = read_with(example)[-2:]
    assert (fill.name, fill.attributes) == ("clEnqueueZeroACME", {"moves": "fill", "newer": ""})
    assert (alias.name, alias.c_params) == ("clSVMFreeACME", "cl_context a0, void * a1")
    assert "newer" in alias.attributes


def test_a_function_is_described_once(read_with):
    with pytest.raises(statements.DescriptionError, match="more.api:2: clFinish is described twice"):
        read_with("\nextension clFinish(QUEUE)\n")


def test_a_vendors_queries_are_shown_by_name_and_type(box):
    answers = {
        0x40DA: ("CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG", 1, "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"),
        0x40DC: ("CL_DEVICE_SAFETY_MEM_SIZE_IMG", 2**33, 2**33),
        0x41EB: ("CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM", [32, 64], [32, 64]),
    }
    profile = {"extends": "minimal-3.0", "CL_DEVICE_EXTENSIONS": "cl_img_safety_mechanisms cl_arm_scheduling_controls"}
    profile.update({name: given for name, given, _ in answers.values()})
    (box.folder / "mixed.json").write_text(json.dumps(profile))
    script = f"""if True:
        import ctypes as c
        cl, platform, device = c.CDLL("libOpenCL.so.1"), c.c_void_p(), c.c_void_p()
        cl.clGetPlatformIDs(1, c.byref(platform), None)
        cl.clGetDeviceIDs(platform, c.c_uint64(0xFFFFFFFF), 1, c.byref(device), None)
        for key in {list(answers)}:
            cl.clGetDeviceInfo(device, key, c.c_size_t(8), c.byref(c.c_uint64()), None)"""
    box.cltap("mock", "--profile", "mixed.json", "-o", box.trace, "--", sys.executable, "-c", script)
    seen = [(call["args"]["param_name"], call["args"]["param_value"]) for call in box.calls()[2:]]
    assert seen == [(name, shown) for name, _, shown in answers.values()]
    assert json.loads(box.cltap("profile", "show", "mixed.json").stdout)[answers[0x41EB][0]] == [32, 64]
