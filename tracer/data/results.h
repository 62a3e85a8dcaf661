/* The host memory that reads and maps in flight may still write. It is left out of every note. */
#pragma once

#include "tracer/data/notes.h"

/* One command's. Zeros are none. */
struct result {
    struct span span;
    struct target *target; /* NULL once the command has ended */
    uint64_t losses;       /* of the target, when the command came */
    bool is_wanted;        /* it is to get a note */
};

void result_expect(const struct call *call, struct result *result, const struct span *span, bool is_wanted);

/* The command writes no more. */
void result_arrive(struct result *result, bool has_succeeded);

/* Writes the note of a result that has arrived, if it is to get one. */
void result_publish(const struct call *call, const struct result *result, uint64_t subject, enum trust trust,
                    uint64_t ns);

/* The memory is about to go away, so that the results expected there cannot be read. */
void results_lose(uint64_t address, uint64_t bytes);

/* As drafts_add_memory(), in pieces if results are expected in the span. */
void results_draft_around(const struct call *call, struct blob *drafts, struct trace_note note, enum trust trust);

void results_forget(void);
