"""What is recorded, and how it is shown. The programs are in tests/programs/arguments.c and rejected.c."""

import shutil
import sys

import pytest

from harness import ROOT, named, names

NO_WAIT = "num_events_in_wait_list=0, event_wait_list=NULL"
LAUNCH = (
    "clEnqueueNDRangeKernel(queue#1, kernel#1<add>, work_dim=1, global_work_offset=NULL, global_work_size=[64], "
    "local_work_size=NULL"
)


def after_set_up(lines):
    return lines[lines.index("clFlush(queue#1) = CL_SUCCESS") + 1 :]


def test_every_kind_of_argument(box):
    box.record("arguments", "kinds")
    assert after_set_up(box.lines()) == [
        "clCreateContextFromType(properties={CL_CONTEXT_PLATFORM=platform#1}, "
        "device_type=CL_DEVICE_TYPE_CPU|CL_DEVICE_TYPE_GPU, pfn_notify=NULL, user_data=NULL, "
        "errcode_ret=CL_SUCCESS) = context#2",
        "clGetContextInfo(context#2, param_name=CL_CONTEXT_PROPERTIES, param_value_size=64, "
        "param_value={CL_CONTEXT_PLATFORM=platform#1}, param_value_size_ret=NULL) = CL_SUCCESS",
        "clGetKernelInfo(kernel#1<add>, param_name=CL_KERNEL_FUNCTION_NAME, param_value_size=64, "
        'param_value="add", param_value_size_ret=4) = CL_SUCCESS',
        "clGetDeviceInfo(device#1, param_name=CL_DEVICE_NUMERIC_VERSION, param_value_size=64, "
        "param_value=3.0.0, param_value_size_ret=NULL) = CL_SUCCESS",
        "clGetMemObjectInfo(buffer#1, param_name=CL_MEM_SIZE, param_value_size=0, param_value=NULL, "
        "param_value_size_ret=8) = CL_SUCCESS",
        "clCreateBuffer(context#1, flags=CL_MEM_READ_ONLY|0x4000000000, size=0, host_ptr=NULL, "
        "errcode_ret=NULL) = NULL CL_INVALID_BUFFER_SIZE",
        "clCreateSubBuffer(buffer#1, flags=0, buffer_create_type=CL_BUFFER_CREATE_TYPE_REGION, "
        "buffer_create_info={origin=128, size=64}, errcode_ret=NULL) = buffer#2",
        "clEnqueueFillBuffer(queue#1, buffer#1, pattern=<01 fe>, pattern_size=2, offset=0, "
        f"size=64, {NO_WAIT}, event=NULL) = CL_SUCCESS",
        "clCreateImage(context#1, flags=CL_MEM_READ_WRITE, "
        "image_format={image_channel_order=CL_RGBA, image_channel_data_type=CL_SIGNED_INT32}, "
        "image_desc={image_type=CL_MEM_OBJECT_IMAGE2D, image_width=16, image_height=8, image_depth=0, "
        "image_array_size=0, image_row_pitch=0, image_slice_pitch=0, num_mip_levels=0, num_samples=0, buffer=NULL}, "
        "host_ptr=NULL, errcode_ret=NULL) = image#1",
        "clEnqueueFillImage(queue#1, image#1, fill_color=[1, -2, 3, 4], origin=[0, 0, 0], region=[16, 8, 1], "
        f"{NO_WAIT}, event=NULL) = CL_SUCCESS",
        "clCreateSamplerWithProperties(context#1, sampler_properties={CL_SAMPLER_NORMALIZED_COORDS=CL_FALSE, "
        "CL_SAMPLER_FILTER_MODE=CL_FILTER_NEAREST}, errcode_ret=NULL) = sampler#1",
        "clCreateSubDevices(device#1, properties={CL_DEVICE_PARTITION_BY_COUNTS=[1]}, num_devices=4, "
        "out_devices=[device#2], num_devices_ret=NULL) = CL_SUCCESS",
        f"{LAUNCH}, {NO_WAIT}, event=event#1) = CL_SUCCESS",
        f"{LAUNCH}, num_events_in_wait_list=1, event_wait_list=[event#1], event=event#2) = CL_SUCCESS",
        "clWaitForEvents(num_events=1, event_list=[event#2]) = CL_SUCCESS",
        "clSVMAlloc(context#1, flags=CL_MEM_READ_WRITE, size=1024, alignment=0) = svm#1",
        "clSetKernelArgSVMPointer(kernel#1<add>, arg_index=0<int* data>, arg_value=svm#1+256) = CL_SUCCESS",
        "clSVMFree(context#1, svm_pointer=svm#1)",
        "clReleaseMemObject(buffer#2) = CL_SUCCESS",
    ]


def test_json_has_the_promised_keys(box):
    box.record("arguments", "kinds")
    calls = box.calls()
    assert [call["seq"] for call in calls] == list(range(1, len(calls) + 1))
    assert all(
        {"seq", "pid", "tid", "call", "args", "result", "start_ns", "duration_ns"} <= call.keys() for call in calls
    )
    assert all(a["start_ns"] + a["duration_ns"] <= b["start_ns"] for a, b in zip(calls, calls[1:]))
    failed = named(calls, "clCreateBuffer")[-1]
    assert (failed["result"], failed["returned"]) == ("CL_INVALID_BUFFER_SIZE", None)
    assert named(calls, "clCreateSubBuffer")[0]["args"]["buffer_create_info"] == {"origin": 128, "size": 64}


def test_kernel_arguments_by_name_and_type(box):
    box.record("arguments", "typed")
    calls = named(box.scenario_calls(), "clSetKernelArg")
    assert {call["kernel"] for call in calls} == {"every"}
    assert [(call["arg_type"], call["arg_name"], call["args"]["arg_value"]) for call in calls] == [
        ("float", "a", 0.1),
        ("int3", "b", [1, -2, 3]),
        ("ulong", "c", 123456789012),
        ("char", "d", 7),
        ("double", "e", -2.0),
        ("float*", "f", "buffer#1"),
        ("int*", "g", None),
        ("sampler_t", "h", "sampler#1"),
        ("image2d_t", "i", "image#1"),
    ]


def test_kernel_arguments_without_a_signature(box):
    box.record("arguments", "untyped")
    values = [call["args"]["arg_value"] for call in named(box.scenario_calls(), "clSetKernelArg")]
    assert values == [
        "0x3dcccccd<1036831949 or 0.1>",
        "<01 00 00 00 fe ff ff ff 03 00 00 00 00 00 00 00>",
        123456789012,
        7,
        "0xc000000000000000<-4611686018427387904 or -2.0>",
        "buffer#1",
        None,
        "sampler#1",
        "image#1",
    ]


def test_sources_options_and_logs(box):
    box.record("arguments", "sources")
    source = b'// "caf\xc3\xa9" \\ \x1b[31m \xff\r\nkernel void broken() { no_such_name; }\n'
    assert box.cltap("dump", box.trace, "--program", "2", text=False).stdout == source
    large = "".join(chr(ord("a") + i % 23) for i in range(3 << 20))
    assert box.cltap("dump", box.trace, "--program", "5").stdout == large
    assert "made by clLinkProgram" in box.cltap("dump", box.trace, "--program", "4", status=2).stderr
    assert "the trace has 5" in box.cltap("dump", box.trace, "--program", "6", status=2).stderr

    calls = box.scenario_calls()
    assert "".join(calls[0]["args"]["strings"]) == source.decode(errors="replace")
    assert calls[1]["args"]["options"] == '-DX="y"' and "no_such_name" in calls[1]["build_logs"][0]["log"]
    assert named(calls, "clCloneKernel")[0]["returned"] == "kernel#3<linked>"
    assert calls[-1]["args"]["param_value"] == large
    text = box.cltap("dump", box.trace).stdout
    assert "\x1b" not in text and len(text) < 10000
    assert any(line.lstrip().startswith("| ") and "no_such_name" in line for line in text.splitlines())
    assert large in box.cltap("dump", "--full", box.trace).stdout


def test_a_command_buffer_on_pocl(box):
    box.record("arguments", "command_buffer")
    calls = box.scenario_calls()
    recorded = named(calls, "clCommandNDRangeKernelKHR")[0]["args"]
    assert (recorded["command_buffer"], recorded["kernel"], recorded["global_work_size"]) == (
        "command_buffer#1",
        "kernel#1<add>",
        [64],
    )
    assert "device" in named(calls, "clEnqueueCommandBufferKHR")[0]


def test_a_stack_has_the_library_that_a_name_led_to_at_the_time(box):
    for name in ("old.c", "new.c"):
        (box.folder / name).write_text("int clGetPlatformIDs();\nvoid ask(int *n) { clGetPlatformIDs(0, 0, n); }")
    box.compile("for name in old new; do cc -g -w -shared -fPIC $name.c -o $name.so -lOpenCL; done")
    script = """import ctypes, _ctypes, os
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
for name in ("old.so", "new.so"):
    os.symlink(name, "current.so")
    library = ctypes.CDLL("./current.so")
    library.ask(ctypes.byref(ctypes.c_uint()))
    _ctypes.dlclose(library._handle)
    os.remove("current.so")"""
    box.cltap("mock", "--stacks", "-o", box.trace, "--", sys.executable, "-Sc", script)
    assert [str(call["stack"][0]["file"]).rsplit("/")[-1] for call in box.calls()[-2:]] == ["old.c", "new.c"]


@pytest.mark.parametrize("compiler", ["the build's", "clang-15"])
def test_stacks_give_function_file_and_line(box, compiler):
    source = (ROOT / "tests/programs/arguments.c").read_text().splitlines()
    first, second = (
        next(i for i, line in enumerate(source, 1) if f"the stack's {word} line" in line)
        for word in ("first", "second")
    )
    program = shutil.copy(box.program("arguments"), box.folder)
    if compiler == "clang-15":
        flags = '-g -D_GNU_SOURCE -I"$ROOT" -I"$ROOT/src" -o arguments'
        sources = '"$ROOT/tests/programs/arguments.c" "$ROOT/tests/programs/rig.c"'
        box.compile(f"clang-15 {flags} {sources} -lOpenCL", ROOT=ROOT)
    box.cltap("record", "--stacks", "-o", box.trace, "--", program, "stack")
    calls = box.scenario_calls()
    assert names(calls) == ["clFinish"] * 2
    for call in calls:
        frames = [(frame["function"], frame["file"].rsplit("/")[-1], frame["line"]) for frame in call["stack"][:2]]
        assert frames == [("inlined_step", "arguments.c", first), ("stack", "arguments.c", second)]
    assert f"arguments.c:{first})" in box.cltap("dump", box.trace).stdout

    shutil.copy(box.program("timing"), program)
    done = box.cltap("dump", box.trace, "--only", "clFinish")
    assert done.stderr.count("has changed since") == 1 and f"at ? ({program}+0x" in done.stdout


def test_why_there_are_no_source_lines(box):
    box.record("arguments", "stack", "--stacks", "--driver", "mock", env={"CLTAP_KERNELS": "skip"})
    (box.folder / "libdw.so.1").touch()
    done = box.cltap("dump", box.trace, env={"LD_LIBRARY_PATH": box.folder})
    assert done.stderr.count("libdw.so.1: file too short") == 1 and "clFinish" in done.stdout


@pytest.mark.parametrize("scenario", ["null_pointers", "wrong_lengths", "wild_pointers", "coroutine"])
def test_rejected_arguments_give_the_same_errors(box, scenario):
    plain = box.run(box.program("rejected"), scenario).stdout
    assert box.record("rejected", scenario).stdout == plain
    rejections = [line for line in plain.splitlines() if line.startswith(("cl", "result"))]
    assert len([call for call in box.scenario_calls() if call["result"] != "CL_SUCCESS"]) == len(rejections)


def test_what_can_be_read_of_a_rejected_argument_is_shown(box):
    box.record("rejected", "wrong_lengths")
    calls = box.scenario_calls()
    assert calls[0]["args"]["global_work_size"] == [8] and calls[0]["result"] == "CL_INVALID_WORK_DIMENSION"
    assert calls[1]["args"]["arg_value"] == 5
    assert named(calls, "clCreateKernel")[0]["args"]["kernel_name"] == "abc"
