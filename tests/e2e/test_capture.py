"""What `record --data` notes. The expected values follow from the programs' sources."""

import os
import re
import resource
import struct

import pytest

from notes import KINDS, digest, read_calls, read_facts

CL_CONTEXT_DEVICES, CL_DEVICE_NAME, CL_DEVICE_PLATFORM, CL_PLATFORM_NAME = 0x1081, 0x102B, 0x1031, 0x0902
CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, IMAGE_FORMATS = 1, 0x10F1, 2
UNTOLD = re.compile("Arg|ExecInfo|Release|Extension|Flush|Barrier|CreateUserEvent|Create.*Kernel|Source|Copy|Queue$")

# The calls, and the notes among them. A note of memory has the first integer there, and the number of its bytes.
START = "written:100/256 WriteBuffer NDRangeKernel"
STORIES = {
    "flows blocking": f"{START} ReadBuffer read:101/256 WriteBuffer",
    "flows non-blocking": "written:100/256 pending WriteBuffer NDRangeKernel pending ReadBuffer GetEventInfo"
    " SetUserEventStatus WaitForEvents ended ended read:101/256",
    "flows rectangles": "written:106/64 WriteBufferRect NDRangeKernel pending ReadBufferRect Finish ended read:107/64",
    "flows host-pointers": "written:100/256 CreateBuffer NDRangeKernel ReadBuffer read:101/256"
    " written:200/256 CreateBuffer NDRangeKernel MapBuffer read:201/256 written:300/256 UnmapMemObject"
    " NDRangeKernel ReadBuffer read:301/256",
    "flows sub-buffers": "written:0/4352 CreateBuffer CreateSubBuffer NDRangeKernel ReadBuffer read:1025/256"
    " ReadBuffer read:0/4352",
    "flows maps": "MapBuffer written:100/256 UnmapMemObject NDRangeKernel pending MapBuffer Finish ended read:101/256"
    " written:200/256 UnmapMemObject NDRangeKernel MapBuffer read:201/256 MapBuffer read:201/256"
    " UnmapMemObject UnmapMemObject Finish",
    "flows unmap-before-map-ends": f"{START} pending MapBuffer UnmapMemObject NDRangeKernel SetUserEventStatus Finish"
    " ended ReadBuffer read:102/256",
    "flows pinned-staging": "CreateBuffer MapBuffer written:100/256 pending WriteBuffer NDRangeKernel pending"
    " ReadBuffer Finish ended ended read:101/256 written:101/256 UnmapMemObject Finish",
    "flows read-then-write": f"{START} pending ReadBuffer written:500/128 pending WriteBuffer NDRangeKernel"
    " SetUserEventStatus Finish ended ended read:101/128 ReadBuffer read:102/256",
    "flows chain": f"{START} {'pending ReadBuffer pending WriteBuffer NDRangeKernel ' * 3} SetUserEventStatus Finish"
    f" {'ended ' * 6} {'read:103/256 ' * 3} ReadBuffer read:104/256",
    "flows changed-behind-gate": "written:100/256 pending WriteBuffer NDRangeKernel written:200/256"
    " SetUserEventStatus Finish ended ReadBuffer read:201/256",
    "flows failed-gate": "pending ReadBuffer SetUserEventStatus WaitForEvents ended",
    "flows callbacks": f"{START} pending ReadBuffer SetEventCallback SetUserEventStatus ended read:101/256"
    " event_callback ReadBuffer read:101/256",
    "flows out-of-order": f"{START} Finish written:100/256 CreateBuffer pending ReadBuffer pending ReadBuffer"
    " WaitForEvents ended read:101/256 SetUserEventStatus Finish ended read:100/256",
    "flows fills": f"{START} FillBuffer NDRangeKernel ReadBuffer read:8/256",
    "flows abandoned-read": f"{START} pending ReadBuffer ReadBuffer ended read:101/256",
    "flows_images pitches": "".join(
        f"written:100/{size} CreateImage NDRangeKernel pending ReadImage Finish ended read:101/{size} "
        f"written:200/{size} WriteImage NDRangeKernel pending ReadImage Finish ended read:201/{size} "
        for size in (32, 64, 64, 128, 128)
    ),
    "flows_images over-buffer": "CreateImage written:100/256 WriteImage NDRangeKernel ReadImage read:101/256",
    "flows_images maps": "CreateImage FillImage MapImage read:1/32 written:1/32 UnmapMemObject NDRangeKernel"
    " MapImage read:2/32 UnmapMemObject NDRangeKernel Finish",
    "flows_svm coarse": "SVMAlloc SVMMap written:100/256 SVMUnmap NDRangeKernel SVMMemcpy SVMMemcpy read:101/256"
    " written:200/256 SVMMemcpy NDRangeKernel pending SVMMap Finish ended read:201/256 SVMUnmap SVMFree Finish",
    "flows_svm fine": "SVMAlloc written:100/12288 pending NDRangeKernel Finish ended settled:101/12288"
    " written:200/4096 pending NDRangeKernel Finish ended settled:101/12288 NDRangeKernel Finish SVMFree",
    "flows_svm halves": "SVMAlloc written:100/8192 pending NDRangeKernel shared:200/4096 pending NDRangeKernel"
    " SetUserEventStatus Finish ended ended settled:101/8192",
    "flows_svm buffer-over-fine": "SVMAlloc written:0/256 CreateBuffer written:100/256 pending NDRangeKernel"
    " Finish ended settled:101/256 ReadBuffer read:101/256 settled:101/256",
    "flows_programs command-buffer": "SVMAlloc CreateCommandBufferKHR CommandNDRangeKernelKHR CloneKernel"
    " CommandNDRangeKernelKHR FinalizeCommandBufferKHR written:100/256 WriteBuffer written:200/256 pending"
    " CommandBufferKHR Finish ended settled:201/256 ReadBuffer read:101/256",
}


def integers(first, count):
    return struct.pack(f"{count}i", *range(first, first + count))


def check_order(calls):
    starts = {call.start for call in calls if call.name not in KINDS}
    for note in calls:
        if note.name in KINDS:
            assert note.hidden and note.start not in starts
        if note.name in ("written", "pending", "read", "ended", "given", "folder", "file", "facts"):
            assert note.subject in starts
        if note.name in ("pending", "given", "folder", "file", "facts"):
            assert note.start < note.subject
        if note.name in ("read", "ended"):
            assert note.start > note.subject


def all_calls(box):
    (path,) = box.files()
    calls = read_calls(path)
    check_order(calls)
    return calls


def capture(box, name, *flags, **options):
    """The calls and notes that follow the rig's set-up."""
    box.record(*name.split(), "--data", *flags, **options)
    calls = all_calls(box)
    return calls[[call.name for call in calls].index("clFlush") + 1 :]


def story(calls):
    return [
        re.sub("^cl(Enqueue)?", "", call.name)
        + (f":{struct.unpack_from('i', call.data)[0]}/{len(call.data)}" if getattr(call, "data", b"") else "")
        for call in calls
        if not UNTOLD.search(call.name)
    ]


def only(calls, name):
    return [call for call in calls if call.name == name]


@pytest.mark.parametrize("name", STORIES)
def test_notes_stand_among_the_calls(box, name):
    assert story(capture(box, name)) == STORIES[name].split()


@pytest.mark.parametrize("flags", [["--no-device-times"], ["--only", "clFinish"], ["--driver", "mock"]], ids=str)
@pytest.mark.parametrize("name", ["flows chain", "flows callbacks", "flows maps"])
def test_other_options_change_no_note(box, name, flags):
    assert story(capture(box, name, *flags)) == STORIES[name].split()


def test_filtered_calls_and_notes_are_not_shown(box):
    capture(box, "flows chain", "--only", "clFinish")
    assert [call["call"] for call in box.calls()] == ["clFinish"]


@pytest.mark.parametrize("flags", [[], ["--no-device-times"]], ids=str)
def test_our_event_is_not_counted(box, flags):
    untraced = box.run(box.program("flows"), "non-blocking").stdout
    assert box.record("flows", "non-blocking", "--data", *flags).stdout == untraced != ""


def test_a_rectangle_leaves_out_its_gaps(box):
    calls = capture(box, "flows rectangles")
    (note,), (write,) = only(calls, "written"), only(calls, "clEnqueueWriteBufferRect")
    assert (note.subject, note.address, note.row_pitch, note.slice_pitch) == (write.start, write.ptr + 24, 20, 60)
    assert note.data == b"".join(integers(first, 4) for first in (106, 111, 121, 126))


def test_a_result_is_taken_before_polling_shows_it(box):
    assert story(capture(box, "flows polling"))[-3:] == ["GetEventInfo", "ended", "read:101/256"]


@pytest.mark.threaded
def test_a_gate_may_be_opened_while_another_thread_blocks(box):
    told = [word for word in story(capture(box, "flows gate-on-other-thread")) if word[0].islower()]
    assert told == "written:100/256 read:101/256 written:200/256 pending ended read:201/256".split()


def test_a_cloned_kernel_reaches_all_of_a_list(box):
    calls = capture(box, "flows_svm linked-list")
    last, middle, first = (call.returned for call in only(calls, "clSVMAlloc"))
    for kind, value in (("written", 100), ("settled", 110)):
        nodes = {note.address: struct.unpack("QQ", note.data) for note in only(calls, kind)}
        assert nodes == {first: (middle, value), middle: (last, value + 1), last: (0, value + 2)}


def test_a_binary_is_tied_to_its_program(box):
    calls = capture(box, "flows_programs binaries")
    (binary,), (given,) = only(calls, "binary"), only(calls, "given")
    (creation,) = only(calls, "clCreateProgramWithBinary")
    assert (binary.subject, binary.text) == (only(calls, "clCreateProgramWithSource")[0].returned, digest(given.data))
    assert struct.pack("QQ", given.address, len(given.data)) == creation.binaries + creation.lengths


def test_a_rejected_binary_is_kept(box):
    assert [note.data for note in only(capture(box, "flows_programs bad-binary"), "given")] == [
        b"no binary of any driver"
    ]


@pytest.mark.parametrize("scenario, names", [("includes", ["amount.h", "empty.h"]), ("compile-and-link", ["seven.h"])])
def test_included_files_are_kept(box, scenario, names):
    calls = capture(box, f"flows_programs {scenario}")
    paths = [box.folder / "headers" / name for name in names]
    assert [note.text for note in only(calls, "folder")] == [bytes(box.folder)]
    assert {note.text: note.data for note in only(calls, "file")} == {bytes(path): path.read_bytes() for path in paths}


def test_a_context_has_the_facts_of_its_device(box):
    capture(box, "flows blocking")
    calls = all_calls(box)
    (note,), (creation,) = only(calls, "facts"), only(calls, "clCreateContext")
    facts = read_facts(note.text)
    assert facts[creation.returned, CL_CONTEXT_DEVICES, 0] == creation.devices
    (device,) = struct.unpack("Q", creation.devices)
    (platform,) = struct.unpack("Q", facts[device, CL_DEVICE_PLATFORM, 0])
    assert facts[platform, CL_PLATFORM_NAME, 0] == b"Portable Computing Language\0"
    assert len(facts[device, CL_DEVICE_NAME, 0]) > 1
    rgba_float = (0x10B5, 0x10DE)
    formats = facts[device, IMAGE_FORMATS, CL_MEM_READ_WRITE << 32 | CL_MEM_OBJECT_IMAGE2D]
    assert rgba_float in struct.iter_unpack("II", formats)


def test_equal_data_is_stored_once_and_zeros_are_packed(box):
    *noise, zeros = [call.data for call in capture(box, "flows bulk") if call.name in ("written", "read")]
    assert len(noise) == 7 and len(set(noise)) == 1 and zeros == bytes(len(noise[0]))
    assert 1 << 20 < box.files()[0].stat().st_size < 1.2 * (1 << 20)


def test_a_call_whose_data_does_not_fit_is_unfinished(box):
    done = box.record("flows", "bulk", "--data", "--size-limit", "600K")
    assert done.stdout == "done\n" and done.stderr.count("stopped recording") == 1
    last = all_calls(box)[-1]
    assert (last.name, last.status) == ("clCreateBuffer", None)


def test_the_systems_limit_on_file_size_does_not_kill_the_program(box):
    box.run(box.program("flows"), "blocking")  # so that pocl has little to write
    limit = (2 << 20, 2 << 20)
    done = box.record(
        "flows", "fresh-noise", "--data", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert "ulimit -f" in done.stderr and all_calls(box)[-1].status is None


def test_a_killed_program_keeps_its_notes(box):
    told = story(capture(box, "flows crash", status=-9))
    assert told == f"{START} ReadBuffer read:101/256 pending ReadBuffer".split()


def test_each_of_many_pending_reads_has_its_result(box):
    calls = capture(box, "flows many-pending")
    wanted = [(call.start, call.ptr, integers(101, 1)) for call in only(calls, "clEnqueueReadBuffer")]
    assert len(wanted) == 1000
    assert [(note.subject, note.address, note.data) for note in only(calls, "read")] == wanted


def test_time_grows_linearly_with_pending_reads(box):
    def cpu_seconds(count):
        before = os.times()
        box.record("flows", "many-pending", "--data", "--force", "--driver", "mock", env={"FLOWS_COUNT": count})
        after = os.times()
        return after.children_user - before.children_user + after.children_system - before.children_system

    assert cpu_seconds(100_000) < 30 * max(cpu_seconds(10_000), 0.05)


def test_a_forked_child_has_a_sound_file(box):
    box.record("lifecycle", "forked", "--data")
    assert len(box.files()) == 2
    for path in box.files():
        check_order(read_calls(path))


def test_our_event_holds_back_no_destructor(box):
    told = story(capture(box, "flows destructor", "--no-device-times"))
    assert told[-3:] == ["ended", "read:101/256", "mem_destructor"]


@pytest.mark.threaded
def test_a_result_is_taken_before_any_thread_sees_it(box):
    calls = capture(box, "flows threads")
    reads = {call.start: call for call in only(calls, "clEnqueueReadBuffer")}
    results = only(calls, "read")
    assert len(results) == len(reads) == 800
    assert all(note.data == integers(101 + reads[note.subject].offset // 4, 16) for note in results)


@pytest.mark.parametrize(
    "name",
    ["rejected null_pointers", "rejected wrong_lengths", "rejected wild_pointers"]
    + [f"lifecycle {name}" for name in ("closed", "callbacks", "forked_inside", "nested_release", "jumped")],
)
def test_odd_programs_run_as_without_data(box, name):
    plain = box.record(*name.split()).stdout
    assert box.record(*name.split(), "--data", "--force").stdout == plain
    box.calls()
