/* Writing the notes of --data. A note whose place among the calls is not yet known waits as a draft. */
#pragma once

#include "trace/note.h"
#include "tracer/call.h"

/* One lock guards all of tracer/data, and orders the notes of all threads. It is held while memory is copied, and never
 * across a call to the driver. Whatever takes a call needs it, unless it says otherwise. */
void data_lock(void);
void data_unlock(void);

/* Zeroed. If there is no memory, stops the recording and returns NULL. */
void *data_allocate(const struct call *call, size_t bytes);

/* Stops the recording if the blob has lost bytes. */
void data_check(const struct call *call, const struct blob *blob);

/* Whether the call's notes reach the trace. This and the next need no lock. */
bool notes_are_kept(const struct call *call);

/* A time that is later than all that any thread has read, and earlier than all that it will. */
uint64_t notes_now(const struct call *call);

/* Writes a note that has neither text nor content. */
void notes_mark(const struct call *call, uint64_t ns, enum trace_note_kind kind, uint64_t subject);

void drafts_add(struct blob *drafts, const struct trace_note *note);

enum trust {
    TRUST_STEADY,   /* a blocking call has just used the memory, or it is ours */
    TRUST_CHANGING, /* it is there, and a kernel or another thread may be writing to it */
    TRUST_DOUBTFUL  /* the program may have freed it, or may never have had it */
};

/* At most TRACE_BLOCK_BYTES of a span, good until the next use. NULL if they cannot be read. */
const uint8_t *notes_steady_block(const struct span *span, uint64_t offset, size_t bytes, enum trust trust);

/* Stores the bytes of a span as a note's content. Returns false if they cannot all be read or stored. */
bool notes_store(const struct call *call, const struct span *span, enum trust trust, struct blob *content);

/* Drafts the note with what its span holds now, unless that cannot be read. */
void drafts_add_memory(const struct call *call, struct blob *drafts, struct trace_note note, enum trust trust);

/* Writes the drafts and frees them. Those that need a subject and have none are about the call. */
void drafts_publish(const struct call *call, struct blob *drafts, uint64_t ns);

/* In the child of a fork. */
void notes_forget(void);
