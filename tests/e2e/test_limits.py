"""Input at and past the limits of docs/limits.md, under a cap on memory and processor time."""

import json
import resource

import pytest

from forgery import EXIT, VALUE, WORD, call, chunk, define, note, number, signed, thread, trace, value, zeros
from notes import BLOCK_BYTES

READERS = ["dump", "dump --json", "dump --stable", "summary", "check", "export -o x.json", "export -o x.csv"]
READERS += ["report -o x.html", "diff input", "replay --driver mock", "extract --force -o x"]
FINISH = define(1, "clFinish", [(WORD, "command_queue", "queue")])
WITH_MOCK = 4096  # MiB. The mock's compiler loads LLVM
FILE_NOTE, FACTS_NOTE = 10, 11
PLATFORM_NAME, DEVICE_PLATFORM, KERNEL_NAME, ARG_TYPE, ARG_NAME = 0x902, 0x1031, 0x1190, 0x1198, 0x119A


def cap(box, mebibytes):
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if box.build.name != "sanitize":  # ASan reserves terabytes
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))


def capped(box, content, command, status, mebibytes=256):
    """The file's name goes last."""
    (box.folder / "input").write_bytes(content)
    done = box.cltap(*command.split(), "input", status=None, preexec_fn=lambda: cap(box, mebibytes))
    assert done.returncode in status, (command, done.stderr[-2000:])
    return done


REFUSED = {
    "a chunk over 512 MiB": chunk(FINISH, size=(512 << 20) + 4096),
    "a function's number over 4095": chunk(define(4096, "clLater", [])),
    "33 fields": chunk(define(1, "clLater", [(WORD, "x", "size")] * 33)),
    "a value longer than its chunk": chunk(define(1, "clLater", [(VALUE, "x", "bytes")]) + call(1, number(1 << 62))),
    "a number without an end": chunk(FINISH + b"\xff" * 2000),
    "16,385 definitions": chunk(b"".join(define(1, f"cl{n}", []) for n in range(16385))),
}


@pytest.mark.parametrize("name", REFUSED)
def test_records_past_a_limit_are_damage(box, name):
    for command in ("dump", "replay --driver mock"):
        assert "damaged" in capped(box, trace(REFUSED[name]), command, [2]).stderr


def test_a_chunk_takes_no_more_memory_than_the_file_has_of_it(box):
    content = trace(chunk(FINISH + call(1, signed(16)), size=512 << 20, used=500 << 20))
    done = capped(box, content, "dump", [2])
    assert "clFinish" in done.stdout and "cut off" in done.stderr


def crowd(count, records):
    return [chunk(records(n), stream=1 + n) for n in range(count)]


def test_definitions_take_memory_by_their_size(box):
    definitions = b"".join(define(n, "", []) for n in range(4096))
    content = trace(*crowd(150, lambda n: definitions + thread(n) + call(1) * 2))
    assert len(capped(box, content, "dump", [0]).stdout.splitlines()) == 300


ACCEPTED = {
    "deep nesting": lambda: [chunk(FINISH + b"".join(thread(1, 2**n - 1) + call(1, signed(16)) for n in range(33)))],
    "many threads": lambda: [chunk(FINISH + b"".join(thread(n) + call(1, signed(16)) for n in range(5000)))],
    "many streams": lambda: crowd(1000, lambda n: FINISH + thread(n) + call(1, signed(16)) * 2),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_large_counts_take_little(box, name):
    content = trace(*ACCEPTED[name]())
    assert json.loads(capped(box, content, "summary --json", [0]).stdout)["calls"] > 32
    for command in READERS:
        capped(box, content, command, [0, 1, 2])


def with_files(*sizes):
    """Files for a build, of so many blocks of zeros."""
    first, block = zeros()
    notes = [note(FILE_NOTE, count * BLOCK_BYTES, b"/%d.h" % n, block * count) for n, count in enumerate(sizes)]
    return trace(first, chunk(b"".join(notes)))


@pytest.mark.parametrize("sizes", [[4097], [1, 4096]])
def test_sources_unpack_to_at_most_a_gibibyte(box, sizes):
    assert "the limit is 1 GiB" in capped(box, with_files(*sizes), "replay --driver mock", [2]).stderr


def test_equal_sources_are_unpacked_once(box):
    assert "no difference" in capped(box, with_files(*[64] * 100), "replay --driver mock", [0]).stdout


def test_a_source_that_does_not_fit_the_memory(box):
    if box.build.name == "sanitize":
        pytest.skip("there is no cap on memory under ASan")
    assert "no memory for" in capped(box, with_files(4096), "replay --driver mock", [2]).stderr


def test_a_long_list_in_one_call(box):
    fields = [(WORD, "num_events", "uint"), (VALUE, "event_list", "event[]")]
    events = b"".join((16 * n).to_bytes(8, "little") for n in range(1, 20001))
    content = trace(chunk(define(1, "clWaitForEvents", fields) + call(1, signed(20000), value(events))))
    assert len(json.loads(capped(box, content, "dump --json", [0]).stdout)["args"]["event_list"]) == 20000
    for command in READERS:
        capped(box, content, command, [0, 1, 2])


def fact(handle, key, answer, detail=0):
    return number(handle) + number(key) + number(detail) + value(answer)


def with_roots(count):
    """A platform, and devices for the rest."""
    facts = [fact(16 * n, DEVICE_PLATFORM, (16).to_bytes(8, "little")) for n in range(2, count + 1)]
    return trace(chunk(note(FACTS_NOTE, 0, b"".join(facts) + fact(16, PLATFORM_NAME, b"P\0"), b"")))


def test_a_replay_follows_4096_devices_and_platforms(box):
    assert "no difference" in capped(box, with_roots(4096), "replay --driver mock", [0]).stdout
    for count in (4097, 50000):
        assert "more than 4096 devices" in capped(box, with_roots(count), "replay --driver mock", [2]).stderr


def chain(box, kind, links, *flags):
    argv = ["mock", "--kernels", "skip", *flags, "--", box.program("chains"), kind]
    return box.cltap(*argv, env={"LINKS": links}, preexec_fn=lambda: cap(box, WITH_MOCK)).stdout


# The first image is itself made from a context, and that from a device.
@pytest.mark.parametrize("kind, most", [("devices", 32), ("images", 30)])
def test_a_replay_makes_32_objects_in_a_row(box, kind, most):
    for links, status, words in (most, 0, "no difference"), (most + 1, 2, "more than 32 others in a row"):
        assert chain(box, kind, links, "--data", "--force", "-o", "t") == f"{links} 0\n"
        content = next(box.folder.glob("t/*.cltap")).read_bytes()
        done = capped(box, content, "replay --driver mock", [status], WITH_MOCK)
        assert words in done.stdout + done.stderr


@pytest.mark.parametrize("kind", ["devices", "images"])
def test_the_mock_makes_256_objects_in_a_row(box, kind):
    assert chain(box, kind, 10**6) == "256 -5\n"


def with_kernel(facts, *indices):
    """It has the handle 32, and these of its arguments are set."""
    fields = [(WORD, "program", "program"), (VALUE, "kernel_name", "string"), (VALUE | EXIT, "errcode_ret", "status")]
    more = [(WORD | EXIT, "returned", "kernel"), (VALUE | EXIT, "facts", "bytes")]
    records = define(1, "clCreateKernel", fields, more=more)
    records += call(1, signed(16), value(b"k\0")) + number(0) + signed(32) + value(facts)
    fields = [(WORD, "kernel", "kernel"), (WORD, "arg_index", "uint"), (WORD, "arg_size", "size")]
    fields += [(VALUE, "arg_value", "argument")]
    for index in indices:
        records += define(2, "clSetKernelArg", fields) + call(2, signed(32), signed(index), signed(4), value(bytes(4)))
    return trace(chunk(records))


def test_long_names_are_cut_short(box):
    facts = fact(32, KERNEL_NAME, b"k" * 10**6) + fact(32, ARG_NAME, b"a" * 4097) + fact(32, ARG_TYPE, b"int")
    content = with_kernel(facts, 0)
    for command in "dump", "dump --json":
        shown = capped(box, content, command, [0]).stdout
        assert "k" * 4096 in shown and "k" * 4097 not in shown and "a" * 4096 in shown and "a" * 4097 not in shown
    for command in READERS:
        capped(box, content, command, [0, 1, 2])


def test_parameters_past_16384_have_no_name(box):
    facts = b"".join(fact(32, ARG_NAME, b"p%d\0" % n, n) for n in [*range(16385), 2**62])
    content = with_kernel(facts, 16383, 16384, 2**32 - 1)
    calls = map(json.loads, capped(box, content, "dump --json", [0]).stdout.splitlines()[1:])
    assert [each.get("arg_name") for each in calls] == ["p16383", None, None]
    for command in READERS:
        capped(box, content, command, [0, 1, 2])


def extensions(count):
    return json.dumps({"CL_DEVICE_EXTENSIONS": [f"cl_x_{n}" for n in range(count)]}).encode()


def formats(count):
    """The last is there twice."""
    group = {"types": ["CL_MEM_OBJECT_IMAGE2D"], "CL_R": [*range(count, 0, -1), 1]}
    return json.dumps({"image_formats": [group]}).encode()


TEXTS = {
    "a large profile": ("profile show", b" " * (4 << 20) + b"{}", "over 4 MiB"),
    "a nested profile": ("profile show", b'{"macros":' + b"[" * 10**6, "depth"),
    "a profile that extends itself": ("profile show", b'{"extends": "input"}', "cycle"),
    "a long answer": ("profile show", extensions(100000), "the limit is 64 KiB"),
    "many names": ("profile show", extensions(964), "CL_DEVICE_EXTENSIONS: there are more than 963 names"),
    "many macros": ("profile show", json.dumps({"macros": ["A"] * 964}).encode(), "macros: there are more than 963"),
    "many devices": ("profile show", b'{"platforms": [{}], "devices": [{"online": [%s{}]}]}' % (b"{}," * 10**5), "256"),
    "many formats": ("profile show", formats(8193), "over 8192 formats"),
    "many suppressions": ("check none --suppress", b"leak\n" * 300000, "at most 1 MiB"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_past_a_limit(box, name):
    command, content, words = TEXTS[name]
    assert words in capped(box, content, command, [2]).stderr


def test_profiles_extend_one_another_32_deep(box):
    for n in range(2, 33):
        (box.folder / str(n)).write_text(json.dumps({"extends": str(n + 1)} if n < 31 else {}))
    capped(box, b'{"extends": "2"}', "profile show", [0])
    (box.folder / "31").write_text('{"extends": "32"}')
    assert "over 32 profiles" in capped(box, b'{"extends": "2"}', "profile show", [2]).stderr


def test_a_profile_with_8192_formats(box):
    assert len(json.loads(capped(box, formats(8192), "profile show", [0]).stdout)["image_formats"][0]["CL_R"]) == 8192


def clinfo_of(box, count):
    answers = json.loads(box.cltap("profile", "show", "minimal-1.0").stdout)
    devices = [answers | {"CL_DEVICE_NAME": f"d{n}"} for n in range(count)]
    return json.dumps({"platforms": [{}], "devices": [{"online": devices}]}).encode()


def test_the_mock_has_256_devices(box):
    assert "more than 256 devices" in capped(box, clinfo_of(box, 257), "profile show", [2]).stderr
    assert '"d255"' in capped(box, clinfo_of(box, 256), "profile show --device 255", [0]).stdout
    listing = ["--", "clinfo", "--list"]
    done = box.cltap("mock", "--profile", "input", *listing, preexec_fn=lambda: cap(box, 256))
    assert done.stdout.count("Device #") == 256
    done = box.cltap("mock", "--profile", "input:generic-gpu", *listing, status=2, preexec_fn=lambda: cap(box, 256))
    assert "at most 256 devices" in done.stderr


def test_a_profile_near_the_limit_of_names(box):
    assert '"cl_x_949"' in capped(box, extensions(950), "profile show", [0]).stdout
