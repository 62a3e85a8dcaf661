"""Writes traces that no recording gives, from docs/trace-format.md alone."""

import ctypes
import struct

from notes import BLOCK_BYTES, LZ4, XXHASH, digest

XXHASH.XXH3_64bits.restype = ctypes.c_uint64
PAGE, BLOCKS_STREAM = 4096, 2**32 - 1
WORD, VALUE, EXIT = 0, 1, 2
NOTE_WORDS = "kind subject address row_bytes rows slices row_pitch slice_pitch".split()


def check(data):
    return struct.pack("<I", XXHASH.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xFFFFFFFF or 1)


def number(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def signed(n):
    return number(2 * n if n >= 0 else -2 * n - 1)


def value(data):
    return number(len(data) + 2) + data


def thread(tid, depth=0):
    return b"\1" + number(tid) + number(depth)


def define(function, name, fields, flags=2, more=()):
    """A field is its flags, name and type. Those in `more` are no parameters."""
    every = [*fields, *more]
    parts = b"".join(number(kind) + value(own.encode()) + value(of.encode()) for kind, own, of in every)
    return b"\2" + number(function) + value(number(flags) + value(name.encode()) + number(len(fields)) + parts)


def call(function, *fields):
    """It takes a nanosecond, and succeeds."""
    return number(8 + function) + b"".join(fields) + b"\1\1\0"


def note(kind, size, text, content, address=0):
    fields = [(WORD, name, "size") for name in NOTE_WORDS] + [(VALUE, "text", "bytes"), (VALUE, "content", "bytes")]
    words = map(signed, (kind, 0, address, size, 1, 1, size, size))
    return define(0, "data_note", fields, flags=1) + call(0, *words, value(text), value(content))


def chunk(records, stream=1, size=None, used=None):
    whole = -(-(40 + len(records)) // PAGE) * PAGE
    start = struct.pack("<4sIIIQ", b"CHNK", size or whole, stream, 0, 1)
    header = start + check(start) + struct.pack("<IQ", len(records) if used is None else used, 0)
    return (header + records).ljust(whole, b"\0")


def zeros():
    """A chunk to put first, and how a note names the block of zeros in it."""
    room = ctypes.create_string_buffer(PAGE)
    stored = LZ4.LZ4_compress_default(bytes(BLOCK_BYTES), room, BLOCK_BYTES, PAGE)
    block = digest(bytes(BLOCK_BYTES)) + number(PAGE + 40) + number(stored)
    return chunk(room.raw[:stored], BLOCKS_STREAM, used=0), block


def trace(*chunks):
    """As if recorded with --data."""
    body = b"".join(chunks)
    fixed = struct.pack("<QQQIIQ104xII", 1, 1, 1, 7, 1, PAGE, 0, 1) + b"forged".ljust(PAGE - 408, b"\0")
    return b"CLTAP\r\n\x1a\1\0\0\0" + check(fixed) + struct.pack("<QQ224x", PAGE + len(body), 0) + fixed + body
