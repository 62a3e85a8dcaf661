"""Reads the calls and notes of a trace file, from docs/trace-format.md alone."""

import ctypes
import struct
from types import SimpleNamespace

KINDS = "- written read shared settled pending ended given binary folder file facts".split()
BLOCK_BYTES, INLINE_BYTES = 256 << 10, 64
LZ4, XXHASH = ctypes.CDLL("liblz4.so.1"), ctypes.CDLL("libxxhash.so.0")


class Digest(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


XXHASH.XXH3_128bits.restype = Digest


def digest(data):
    return bytes(XXHASH.XXH3_128bits(data, ctypes.c_size_t(len(data))))


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, count):
        self.at += count
        return self.data[self.at - count : self.at]

    def number(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def signed(self):
        number = self.number()
        return (number >> 1) ^ -(number & 1)

    def value(self):
        tag = self.number()
        return self.take(tag - 2) if tag >= 2 else self.number() if tag else None


def read_definition(cursor):
    flags, name, _ = cursor.number(), cursor.value().decode(), cursor.number()
    fields = []
    while cursor:
        fields.append(SimpleNamespace(flags=cursor.number(), name=cursor.value().decode(), type=cursor.value(), last=0))
    return SimpleNamespace(name=name, hidden=bool(flags & 1), fields=fields)


def read_fields(cursor, function, part, call):
    for field in function.fields:
        if field.flags & 2 == part:
            if not field.flags & 1:
                field.last = (field.last + cursor.signed()) % 2**64
            setattr(call, field.name, cursor.value() if field.flags & 1 else field.last)


def read_chunk(cursor, now, calls):
    functions = {}
    while cursor:
        record = cursor.number()
        if record == 1:
            cursor.number(), cursor.number()
        elif record == 2:
            number = cursor.number()
            functions[number] = read_definition(Cursor(cursor.value()))
        else:
            function = functions[cursor.number() if record == 3 else record - 8]
            if record != 3:
                calls.append(SimpleNamespace(name=function.name, hidden=function.hidden, status=None))
                read_fields(cursor, function, 0, calls[-1])
                calls[-1].start = now = now + cursor.number()
            if cursor:
                now += cursor.number()
                calls[-1].status = outcome = cursor.number()
                if outcome & 1:
                    cursor.value()
                read_fields(cursor, function, 2, calls[-1])


def load_content(file, note):
    cursor, total, data = Cursor(note.content or b""), note.row_bytes * note.rows * note.slices, b""
    while len(data) < total:
        size = min(total - len(data), BLOCK_BYTES)
        if size <= INLINE_BYTES:
            data += cursor.take(size)
            continue
        wanted, offset, stored = cursor.take(16), cursor.number(), cursor.number()
        block = file[offset : offset + stored]
        if stored < size:
            room = ctypes.create_string_buffer(size)
            assert LZ4.LZ4_decompress_safe(block, room, stored, size) == size
            block = room.raw
        assert digest(block) == wanted
        data += block
    assert not cursor
    return data


def read_calls(path):
    """All calls by their start. A note has its kind as its name, and `data`."""
    file, streams = path.read_bytes(), {}
    (end,), (offset,), (flags,) = (
        struct.unpack_from(*each) for each in [("Q", file, 16), ("Q", file, 288), ("I", file, 404)]
    )
    assert flags == 1 and end <= len(file)
    while offset < end:
        magic, size, stream, _, base, _, used = struct.unpack_from("4sIIIQII", file, offset)
        assert magic == b"CHNK"
        if stream not in (0, 2**32 - 1):
            read_chunk(Cursor(file[offset + 40 : offset + 40 + used]), base, streams.setdefault(stream, []))
        offset += size
    calls = sorted((call for stream in streams.values() for call in stream), key=lambda call: call.start)
    for note in calls:
        if note.name == "data_note":
            note.name, note.data = KINDS[note.kind], load_content(file, note)
    return calls


def read_facts(text):
    cursor, facts = Cursor(text), {}
    while cursor:
        key = cursor.number(), cursor.number(), cursor.number()
        facts[key] = cursor.value()
    return facts
