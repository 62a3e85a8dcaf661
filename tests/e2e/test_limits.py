"""Input at and past the limits of docs/limits.md, under a cap on memory and processor time."""

import json
import resource

import pytest

from forgery import VALUE, WORD, call, chunk, define, note, number, signed, thread, trace, value, zeros
from notes import BLOCK_BYTES

READERS = ["dump", "dump --json", "dump --stable", "summary", "check", "export -o x.json", "export -o x.csv"]
READERS += ["report -o x.html", "diff input", "replay --driver mock", "extract --force -o x"]
FINISH = define(1, "clFinish", [(WORD, "command_queue", "queue")])
FILE_NOTE = 10


def capped(box, content, command, status, mebibytes=256):
    """The file's name goes last."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if box.build.name != "sanitize":  # ASan reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

    (box.folder / "input").write_bytes(content)
    done = box.cltap(*command.split(), "input", status=None, preexec_fn=cap)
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


def extensions(count):
    return json.dumps({"CL_DEVICE_EXTENSIONS": [f"cl_x_{n}" for n in range(count)]}).encode()


TEXTS = {
    "a large profile": ("profile show", b" " * (4 << 20) + b"{}", "over 4 MiB"),
    "a nested profile": ("profile show", b'{"macros":' + b"[" * 10**6, "depth"),
    "a profile that extends itself": ("profile show", b'{"extends": "input"}', "cycle"),
    "a long answer": ("profile show", extensions(100000), "the limit is 64 KiB"),
    "many names": ("profile show", extensions(964), "CL_DEVICE_EXTENSIONS: there are more than 963 names"),
    "many macros": ("profile show", json.dumps({"macros": ["A"] * 964}).encode(), "macros: there are more than 963"),
    "many devices": ("profile show", b'{"platforms": [{}], "devices": [{"online": [%s{}]}]}' % (b"{}," * 10**5), "256"),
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


def test_a_profile_near_the_limit_of_names(box):
    assert '"cl_x_949"' in capped(box, extensions(950), "profile show", [0]).stdout
