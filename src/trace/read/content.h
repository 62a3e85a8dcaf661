/* The bytes that a note holds, a block at a time. */
#pragma once

#include "trace/note.h"
#include "trace/read/call.h"

/* Returns false if the call is no note. */
bool trace_call_note(const struct trace_call *call, struct trace_note *note);

struct content {
    struct trace_file *file;
    struct cursor rest;
    uint64_t total_bytes;

    /* Of the current block. */
    uint64_t offset;
    size_t bytes;
    const uint8_t *in_note; /* or NULL, and then: */
    struct trace_block block;
};

/* Whether the note's span is sound, or empty, and it has the blocks for that. The functions below need it. */
bool content_is_sound(const struct trace_note *note);

/* Valid as long as the note is. */
struct content content_of(struct trace_file *file, const struct trace_note *note);

/* Moves on to the first block, or the next. */
bool content_next(struct content *content);

/* Whether the current block holds these bytes. Does not read the file. */
bool content_equals(const struct content *content, const uint8_t *bytes);

/* Copies the current block. If it is damaged, tells the user and returns false. */
bool content_load(const struct content *content, uint8_t *to);

/* For included files and binaries; equal ones share their memory. NULL, and the user has been told, if it is damaged,
 * or if all that are in use would pass CONTENT_WHOLE_LIMIT. They belong to one thread. */
enum { CONTENT_WHOLE_LIMIT = 1 << 30 };
GBytes *content_load_whole(struct content content);
