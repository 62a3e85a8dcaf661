"""`cltap profile`, and through it how profile files are read."""

import json

import pytest

BUILT_IN = {
    "generic-gpu": "constructed",
    "generic-spirv": "constructed",
    "minimal-1.0": "constructed",
    "minimal-1.1": "constructed",
    "minimal-1.2": "constructed",
    "minimal-3.0": "constructed",
    "minimal-embedded": "constructed",
    "nvidia-h100": "captured",
    "pocl-cpu": "captured",
}
TWO_DEVICES = {"POCL_DEVICES": "basic pthread"}


def write(box, content, name="my.json"):
    path = box.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return name


def show(box, profile, *flags):
    name = profile if isinstance(profile, str) else write(box, profile)
    return json.loads(box.cltap("profile", "show", name, *flags).stdout)


def refusal(box, *argv, **options):
    done = box.cltap("profile", *argv, status=2, **options)
    assert done.stdout == ""
    return done.stderr


def clinfo(box, variables=None):
    """Without the sanitizer, which finds an overflow in clinfo's own JSON writer."""
    return box.run("clinfo", "--json", env=(variables or {}) | {"LD_PRELOAD": ""}, text=False).stdout


def names(profile, key):
    return [entry["name"] for entry in profile[key]]


def languages(profile):
    return [entry["version"] for entry in profile["CL_DEVICE_OPENCL_C_ALL_VERSIONS"]]


def answers(profile):
    return {key: value for key, value in profile.items() if key.startswith("CL_")}


def test_list_says_where_each_profile_comes_from(box):
    assert dict(line.split()[:2] for line in box.cltap("profile", "list").stdout.splitlines()) == BUILT_IN


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_shown_profile_loads_again_unchanged(box, name):
    box.cltap("profile", "show", name, "-o", "shown.json")
    assert box.cltap("profile", "show", "shown.json").stdout == (box.folder / "shown.json").read_text()
    shown = show(box, name)
    assert shown["origin"] == BUILT_IN[name]
    assert "cl_khr_icd" in shown["CL_PLATFORM_EXTENSIONS"].split()
    assert (shown["mock_cannot"] == []) == (BUILT_IN[name] == "constructed" and name != "generic-spirv")


def test_the_minimal_profiles_have_the_specifications_minimums(box):
    keys = ["LOCAL_MEM_SIZE", "MAX_PARAMETER_SIZE", "MAX_CONSTANT_BUFFER_SIZE", "MAX_WORK_GROUP_SIZE", "IMAGE_SUPPORT"]
    for name, expected in {
        "1.0": [16384, 256, 65536, 1, False],
        "1.1": [32768, 1024, 65536, 1, False],
        "3.0": [32768, 1024, 65536, 1, False],
        "embedded": [1024, 256, 1024, 1, False],
    }.items():
        shown = show(box, f"minimal-{name}")
        assert [shown[f"CL_DEVICE_{key}"] for key in keys] == expected
    assert "CL_DEVICE_OPENCL_C_VERSION" not in show(box, "minimal-1.0")
    assert show(box, "minimal-1.1")["CL_DEVICE_OPENCL_C_VERSION"].startswith("OpenCL C 1.1 ")


def test_two_lines_are_a_whole_profile(box):
    real = show(box, "nvidia-h100")
    mine = show(box, {"extends": "nvidia-h100", "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256})
    changes = {"CL_DEVICE_MAX_WORK_GROUP_SIZE": 256, "CL_DEVICE_MAX_WORK_ITEM_SIZES": [256, 256, 64]}
    assert answers(mine) == answers(real) | changes
    assert (mine["image_formats"], mine["macros"]) == (real["image_formats"], real["macros"])
    assert mine["origin"] == "constructed"
    assert show(box, {"extends": "nvidia-h100", "description": "renamed"})["origin"] == "captured"


def test_a_base_is_found_beside_the_file_that_names_it(box):
    write(box, {"CL_DEVICE_NAME": "base", "CL_DEVICE_MAX_COMPUTE_UNITS": 3}, "devices/base.json")
    shown = show(box, write(box, {"extends": "base.json", "CL_DEVICE_NAME": "top"}, "devices/top.json"))
    assert (shown["CL_DEVICE_NAME"], shown["CL_DEVICE_MAX_COMPUTE_UNITS"]) == ("top", 3)
    assert shown["CL_DEVICE_GLOBAL_MEM_SIZE"] == 4 << 30


def test_cycles_and_endless_chains_are_refused(box):
    write(box, {"extends": "b.json"}, "a.json")
    write(box, {"extends": "./a.json"}, "b.json")
    assert "b.json: extends: ./a.json leads back here, in a cycle" in refusal(box, "show", "a.json")
    for number in range(40):
        write(box, {"extends": f"{number + 1}.json"}, f"{number}.json")
    assert "0.json: extends: over 32 profiles" in refusal(box, "show", "0.json")


@pytest.mark.parametrize(
    "key, written, expected",
    [
        ("CL_DEVICE_LOCAL_MEM_SIZE", "48 KiB", 49152),
        ("CL_DEVICE_LOCAL_MEM_SIZE", "512 B", 512),
        ("CL_DEVICE_GLOBAL_MEM_SIZE", 8e9, 8000000000),
        ("CL_DEVICE_VENDOR_ID", 4318, "0x10DE"),
        ("CL_DEVICE_TYPE", "cl_device_type_cpu", ["CL_DEVICE_TYPE_CPU"]),
        ("CL_DEVICE_SINGLE_FP_CONFIG", "CL_FP_FMA | CL_FP_DENORM", ["CL_FP_DENORM", "CL_FP_FMA"]),
        ("CL_DEVICE_SINGLE_FP_CONFIG", 0x1002, ["CL_FP_INF_NAN", "0x1000"]),
        ("CL_DEVICE_LOCAL_MEM_TYPE", 2, "CL_GLOBAL"),
        ("CL_DEVICE_HOST_UNIFIED_MEMORY", "CL_TRUE", True),
        ("CL_DEVICE_HOST_UNIFIED_MEMORY", None, None),
        ("CL_DEVICE_EXTENSIONS", ["cl_a", "cl_b"], "cl_a cl_b"),
        ("CL_DEVICE_PARTITION_PROPERTIES", [], [0]),
    ],
)
def test_values_are_read_as_people_write_them(box, key, written, expected):
    assert show(box, {key: written})[key] == expected


def test_a_file_from_windows_in_lower_case_works(box):
    shown = show(box, b'\xef\xbb\xbf{\r\n"Extends": "POCL-CPU",\r\n"cl_device_queue_properties": 2\r\n}\r\n')
    assert shown["CL_PLATFORM_VENDOR"] == "The pocl project"
    assert shown["CL_DEVICE_QUEUE_ON_HOST_PROPERTIES"] == ["CL_QUEUE_PROFILING_ENABLE"]


@pytest.mark.parametrize(
    "key, value, reason",
    [
        ("CL_DEVICE_MAX_WORKGROUP_SIZE", 1, "no such key; did you mean CL_DEVICE_MAX_WORK_GROUP_SIZE?"),
        ("extend", "pocl-cpu", "no such key; did you mean extends?"),
        ("extends", "nvidia-h10", "did you mean nvidia-h100?"),
        ("format_version", 2, "2 is newer than the 1 that this cltap reads"),
        ("reserved_local_bytes", -1, "not -1"),
        ("refused_build_options", ["-w"], "expected a string"),
        ("origin", "found", 'expected "captured" or "constructed"'),
        ("macros", ["A\n#include <x>"], 'expected "NAME" or "NAME=VALUE"'),
        ("image_formats", [{"CL_RGBA": ["CL_FLOT"]}], "did you mean CL_FLOAT?"),
        ("image_formats", [{"type": []}], "did you mean types?"),
        ("image_formats", [{"types": ["CL_MEM_OBJECT_PIPE"]}], "expected a type of image"),
        ("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_GPUS", "did you mean CL_DEVICE_TYPE_GPU?"),
        ("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_ALL", "expected CL_DEVICE_TYPE_GPU"),
        ("CL_DEVICE_NAME", 7, "expected a string, not 7"),
        ("CL_DEVICE_NAME", None, "every profile needs a value for this"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", 0, "0 is too little"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", -1, "not -1"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", 1.5, "not 1.5"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", "1,024", 'not "1,024"'),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", [8, 0, 8], "0 is too little"),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", [8, 8], "2 sizes for 3 dimensions"),
        ("CL_DEVICE_MAX_COMPUTE_UNITS", 1 << 32, "is over 4294967295"),
        ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", "5G", "of CL_DEVICE_GLOBAL_MEM_SIZE; raise that too"),
        ("CL_DEVICE_MEM_BASE_ADDR_ALIGN", 1000, "1000 is no power of two"),
        ("CL_DEVICE_VERSION", "1.2", 'does not start with a version, as "OpenCL 1.2 ..." does'),
        ("CL_DEVICE_VERSION", "OpenCL 1.3", "there is no OpenCL 1.3"),
        ("CL_DEVICE_NUMERIC_VERSION", "1.2.0", "this follows CL_DEVICE_VERSION"),
        ("CL_DEVICE_UUID_KHR", "0102", "expected 16 bytes, not 2"),
        ("CL_DEVICE_WARP_SIZE_NV", 32, "needs cl_nv_... in CL_DEVICE_EXTENSIONS"),
        ("CL_DEVICE_REFERENCE_COUNT", 1, "the mock answers this itself"),
    ],
)
def test_a_mistake_is_refused_with_the_file_and_the_key(box, key, value, reason):
    write(box, {key: value}, "bad.json")
    said = refusal(box, "show", "bad.json")
    assert said.startswith(f"cltap: bad.json: {key}: ") and reason in said


@pytest.mark.parametrize(
    "content, reason",
    [
        (b'{"CL_DEVICE_MAX_SAMPLERS": 1,\n"CL_DEVICE_MAX_SAMPLERS": 2}', ": CL_DEVICE_MAX_SAMPLERS: this key is given"),
        (b'{"CL_DEVICE_NAME": "a", "cl_device_name": "b"}', "cl_device_name: this key is given twice"),
        (b'{\n"CL_DEVICE_NAME": "a",\n}', "line 3, column 1: not valid JSON"),
        (b"", "not valid JSON"),
        (b"[]", "expected one JSON object"),
        ("{}".encode("utf-16"), "it is in UTF-16"),
        (b'{"platforms": []}', "clinfo found no device"),
    ],
)
def test_a_broken_file_is_refused(box, content, reason):
    said = refusal(box, "show", write(box, content))
    assert said.startswith("cltap: my.json: ") and reason in said


def test_what_is_no_profile_is_refused(box):
    assert "over 4 MiB" in refusal(box, "show", write(box, b" " * (5 << 20)))
    assert "Is a directory" in refusal(box, "show", ".")
    assert "did you mean generic-gpu?" in refusal(box, "show", "generic_gpu")
    assert "did you mean show?" in refusal(box, "shwo")
    assert "usage: cltap profile show NAME|FILE" in refusal(box, "show")


def test_a_mistake_in_a_base_names_the_base(box):
    write(box, {"CL_DEVICE_MAX_COMPUTE_UNITS": 0}, "base.json")
    assert "base.json: CL_DEVICE_MAX_COMPUTE_UNITS" in refusal(box, "show", write(box, {"extends": "base.json"}))


def test_an_older_version_takes_everything_with_it(box):
    shown = show(box, {"extends": "nvidia-h100", "CL_DEVICE_VERSION": "OpenCL 1.1 CUDA"})
    assert shown["CL_PLATFORM_VERSION"].startswith("OpenCL 1.1 CUDA 13")
    assert shown["CL_DEVICE_OPENCL_C_VERSION"] == "OpenCL C 1.1 "
    newer = ["PLATFORM_NUMERIC_VERSION", "DEVICE_PRINTF_BUFFER_SIZE", "DEVICE_SVM_CAPABILITIES", "DEVICE_IL_VERSION"]
    assert not [key for key in newer if f"CL_{key}" in shown]
    assert "CL_FP_FMA" in shown["CL_DEVICE_DOUBLE_FP_CONFIG"]
    assert shown["image_formats"][0]["types"] == ["CL_MEM_OBJECT_IMAGE2D", "CL_MEM_OBJECT_IMAGE3D"]


def test_a_newer_version_gains_its_queries(box):
    old = write(box, show(box, "minimal-1.0"), "old.json")
    shown = show(box, {"extends": old, "CL_DEVICE_VERSION": "OpenCL 3.0 new"})
    assert shown["CL_PLATFORM_NUMERIC_VERSION"] == shown["CL_DEVICE_NUMERIC_VERSION"] == "3.0.0"
    assert languages(shown) == ["1.0.0", "1.1.0", "1.2.0", "3.0.0"]
    assert shown["CL_DEVICE_PIPE_SUPPORT"] is False


def test_lists_with_versions_follow_their_strings(box):
    strings = {"CL_DEVICE_EXTENSIONS": "cl_khr_command_buffer cl_new", "CL_DEVICE_IL_VERSION": "SPIR-V_1.2"}
    shown = show(box, {"extends": "pocl-cpu"} | strings)
    assert shown["CL_DEVICE_EXTENSIONS_WITH_VERSION"] == [
        {"name": "cl_khr_command_buffer", "version": "0.9.0"},
        {"name": "cl_new", "version": "1.0.0"},
    ]
    assert shown["CL_DEVICE_ILS_WITH_VERSION"] == [{"name": "SPIR-V", "version": "1.2.0"}]


@pytest.mark.parametrize("change", [{"CL_DEVICE_DOUBLE_FP_CONFIG": 0}, {"CL_DEVICE_EXTENSIONS": "cl_khr_icd"}])
@pytest.mark.parametrize("is_edited_copy", [False, True])
def test_one_change_removes_doubles_everywhere(box, change, is_edited_copy):
    shown = show(box, (show(box, "nvidia-h100") if is_edited_copy else {"extends": "nvidia-h100"}) | change)
    assert "fp64" not in json.dumps(shown)
    assert shown["CL_DEVICE_DOUBLE_FP_CONFIG"] == []
    assert shown["CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE"] == shown["CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE"] == 0


def test_one_change_adds_doubles_everywhere(box):
    shown = show(box, {"extends": "minimal-3.0", "CL_DEVICE_EXTENSIONS": "cl_khr_fp64"})
    assert "CL_FP_FMA" in shown["CL_DEVICE_DOUBLE_FP_CONFIG"]
    assert "__opencl_c_fp64" in names(shown, "CL_DEVICE_OPENCL_C_FEATURES")
    assert shown["CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE"] == 1


def test_one_change_removes_or_adds_images(box):
    shown = show(box, {"CL_DEVICE_IMAGE_SUPPORT": False})
    assert shown.pop("image_formats") == []
    assert "image" not in json.dumps(shown)
    assert not any(value for key, value in shown.items() if "IMAGE" in key or "SAMPLERS" in key)
    shown = show(box, {"extends": "minimal-1.2", "CL_DEVICE_IMAGE_SUPPORT": True})
    assert (shown["CL_DEVICE_IMAGE2D_MAX_WIDTH"], shown["CL_DEVICE_MAX_READ_IMAGE_ARGS"]) == (8192, 128)
    assert shown["image_formats"][0]["CL_BGRA"] == ["CL_UNORM_INT8"]
    shown = show(box, {"extends": "minimal-3.0", "CL_DEVICE_IMAGE_SUPPORT": True})
    volumes = [group["access"] for group in shown["image_formats"] if "CL_MEM_OBJECT_IMAGE3D" in group["types"]]
    assert volumes == [["CL_MEM_READ_ONLY"]]


def test_a_platform_has_the_extensions_of_its_device(box):
    assert "cl_khr_il_program" in names(show(box, "generic-spirv"), "CL_PLATFORM_EXTENSIONS_WITH_VERSION")
    assert "cl_khr_fp16" in show(box, {"CL_DEVICE_HALF_FP_CONFIG": "CL_FP_INF_NAN"})["CL_PLATFORM_EXTENSIONS"]
    shown = show(box, {"CL_DEVICE_EXTENSIONS": "cl_a cl_a cl_khr_device_uuid"})
    assert names(shown, "CL_DEVICE_EXTENSIONS_WITH_VERSION") == ["cl_a", "cl_khr_device_uuid"]
    assert names(shown, "CL_PLATFORM_EXTENSIONS_WITH_VERSION") == ["cl_a", "cl_khr_device_uuid", "cl_khr_icd"]
    assert shown["CL_DEVICE_UUID_KHR"].replace("-", "") == "00" * 16 and shown["CL_DEVICE_LUID_VALID_KHR"] is False


def stated(profile):
    """The extensions, features and flags, and the keys whose answers are not 0."""
    words = profile["CL_DEVICE_EXTENSIONS"].split() + names(profile, "CL_DEVICE_OPENCL_C_FEATURES")
    return {*words, *profile["CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES"], *(key for key in profile if profile[key])}


NEEDS = [
    (
        {"CL_DEVICE_PIPE_SUPPORT": True},
        {"CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT": False},
        "__opencl_c_pipes __opencl_c_generic_address_space CL_DEVICE_MAX_PIPE_ARGS",
    ),
    (
        {"CL_DEVICE_EXTENSIONS": "cl_khr_subgroups"},
        {"CL_DEVICE_MAX_NUM_SUB_GROUPS": 0},
        "cl_khr_subgroups __opencl_c_subgroups CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS",
    ),
    (
        {"CL_DEVICE_IMAGE_SUPPORT": True, "CL_DEVICE_IMAGE_PITCH_ALIGNMENT": 16},
        {"CL_DEVICE_EXTENSIONS": "cl_khr_icd"},
        "cl_khr_image2d_from_buffer CL_DEVICE_IMAGE_PITCH_ALIGNMENT CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT",
    ),
    (
        {"CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES": "CL_DEVICE_ATOMIC_ORDER_SEQ_CST|CL_DEVICE_ATOMIC_SCOPE_DEVICE"},
        {"CL_DEVICE_OPENCL_C_FEATURES": []},
        "__opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device CL_DEVICE_ATOMIC_SCOPE_DEVICE",
    ),
    (
        {"CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE": 65536, "CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE": 1},
        {"CL_DEVICE_OPENCL_C_FEATURES": []},
        "__opencl_c_program_scope_global_variables CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE",
    ),
]


@pytest.mark.parametrize("gain, loss, words", NEEDS)
def test_what_the_specification_ties_together_comes_and_goes_together(box, gain, loss, words):
    base = write(box, {"extends": "minimal-3.0"} | gain, "base.json")
    assert set(words.split()) <= stated(show(box, base))
    assert not set(words.split()) & stated(show(box, {"extends": base} | loss))


def test_a_file_that_states_both_sides_of_a_rule_keeps_them(box):
    shown = show(box, {"CL_DEVICE_PIPE_SUPPORT": True, "CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT": False})
    assert shown["CL_DEVICE_PIPE_SUPPORT"] and not shown["CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT"]


def test_work_item_sizes_have_a_newer_name(box):
    assert show(box, {"CL_DEVICE_MAX_WORK_GROUP_SIZES": [3, 2, 1]})["CL_DEVICE_MAX_WORK_ITEM_SIZES"] == [3, 2, 1]


def test_less_memory_lowers_the_largest_allocation(box):
    assert show(box, {"CL_DEVICE_GLOBAL_MEM_SIZE": "64M"})["CL_DEVICE_MAX_MEM_ALLOC_SIZE"] == 64 << 20


def test_show_lists_what_the_mock_cannot_do(box):
    gaps = show(
        box,
        {
            "CL_DEVICE_EXTENSIONS": "cl_khr_gl_sharing cl_khr_fp16 cl_khr_fp64 cl_amd_media_ops",
            "CL_DEVICE_ADDRESS_BITS": 32,
            "CL_DEVICE_PIPE_SUPPORT": True,
            "image_formats": [{"CL_RG": ["CL_FLOAT"], "CL_R": ["CL_FLOAT"]}],
        },
    )["mock_cannot"]
    parts = ["gl_sharing", "fp16", "cl_amd_media_ops", "32-bit", "half arithmetic", "pipes", "generic pointers"]
    parts += ["CL_RG with CL_FLOAT"]
    assert len(gaps) == len(parts) and all(part in gap for part, gap in zip(parts, gaps))


def test_show_lists_no_extension_that_the_mock_serves(box):
    served = "cl_khr_priority_hints cl_khr_throttle_hints cl_khr_spirv_queries cl_khr_image2d_from_buffer"
    assert show(box, {"CL_DEVICE_EXTENSIONS": served})["mock_cannot"] == []


def test_a_capture_agrees_with_clinfo(box):
    # pocl takes its memory size from what is free at the moment.
    fixed = {"POCL_MEMORY_LIMIT": 1}
    box.cltap("profile", "capture", "--driver", "pocl", "-o", "captured.json", env=fixed)
    captured = show(box, "captured.json")
    assert answers(captured) == answers(json.loads((box.folder / "captured.json").read_text()))
    clock = {"CL_DEVICE_MAX_CLOCK_FREQUENCY": 0}  # it changes from moment to moment
    assert answers(captured) | clock == answers(show(box, clinfo(box, fixed))) | clock
    assert (captured["origin"], captured["CL_DEVICE_GLOBAL_MEM_SIZE"]) == ("captured", 1 << 30)
    assert languages(captured) == ["1.0.0", "1.1.0", "1.2.0", "3.0.0"]
    assert "CL_FLOAT" in captured["image_formats"][0]["CL_RGBA"]


def test_one_of_several_devices_is_chosen_by_number(box):
    assert "--device 1  pthread" in refusal(box, "capture", env=TWO_DEVICES)
    assert "'2' is none of these" in refusal(box, "capture", "--device", "2", env=TWO_DEVICES)
    captured = json.loads(box.cltap("profile", "capture", "--device", "0", env=TWO_DEVICES).stdout)
    assert captured["CL_DEVICE_NAME"].startswith("basic")
    listing = write(box, clinfo(box, TWO_DEVICES), "clinfo.json")
    assert show(box, listing, "--device", "1")["CL_DEVICE_NAME"].startswith("pthread")
    assert "clinfo.json has 2 devices" in refusal(box, "show", write(box, {"extends": listing}))


def test_a_limit_alone_gives_its_capability(box):
    output = json.loads(clinfo(box))
    device = output["devices"][0]["online"][0]
    del device["CL_DEVICE_PIPE_SUPPORT"], device["CL_DEVICE_OPENCL_C_FEATURES"]
    device["CL_DEVICE_MAX_PIPE_ARGS"] = 1
    shown = show(box, output)
    assert shown["CL_DEVICE_PIPE_SUPPORT"] and shown["CL_DEVICE_MAX_PIPE_ARGS"] == 1
    assert answers(show(box, shown)) == answers(shown)


def test_a_capability_that_nothing_states_is_absent_throughout(box):
    output = json.loads(clinfo(box))
    device = output["devices"][0]["online"][0]
    del device["CL_DEVICE_PIPE_SUPPORT"], device["CL_DEVICE_OPENCL_C_FEATURES"]
    device["CL_DEVICE_EXTENSIONS"] += " __opencl_c_pipes"
    shown = show(box, output)
    assert not shown["CL_DEVICE_PIPE_SUPPORT"] and "pipes" not in shown["CL_DEVICE_EXTENSIONS"]


def test_clinfos_own_forms_are_understood(box):
    output = json.loads(clinfo(box))
    device = output["devices"][0]["online"][0]
    device["CL_DEVICE_EXTENSIONS"] += " cl_khr_pci_bus_info cl_khr_semaphore"
    device["CL_DEVICE_PCI_BUS_INFO_KHR"] = "PCI-E, 0001:c1:1f.2"
    device["CL_DEVICE_SEMAPHORE_TYPES_KHR"] = "<printDeviceInfo:105: get CL_DEVICE_SEMAPHORE_TYPES_KHR : error -30>"
    device["CL_DEVICE_PARTITION_PROPERTIES"] = ["CL_NONE"]
    device["CL_DEVICE_OF_THE_FUTURE"] = 1
    shown = show(box, {"extends": write(box, output, "clinfo.json"), "CL_DEVICE_NAME": "mine"})
    assert list(shown["CL_DEVICE_PCI_BUS_INFO_KHR"].values()) == [1, 0xC1, 0x1F, 2]
    assert "CL_DEVICE_SEMAPHORE_TYPES_KHR" not in shown
    assert shown["CL_DEVICE_PARTITION_PROPERTIES"] == [0]


def test_capture_keeps_a_file_unless_forced(box):
    path = box.folder / write(box, b"mine")
    assert "my.json exists; --force replaces it" in refusal(box, "capture", "-o", path.name)
    assert "no platform has 'nvidia'" in refusal(box, "capture", "--driver", "nvidia", "-o", path.name, "--force")
    assert path.read_text() == "mine"
    box.cltap("profile", "capture", "-o", path.name, "--force")
    assert json.loads(path.read_text())["CL_PLATFORM_VENDOR"] == "The pocl project"
