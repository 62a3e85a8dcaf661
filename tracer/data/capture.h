/* What --data and --hashes do around a call. docs/trace-format.md says what the notes mean. */
#pragma once

#include "base/settings.h"
#include "tracer/data/pending.h"
#include "tracer/data/watches.h"

/* Zeros are a valid start. */
struct capture {
    struct upload upload;
    bool wants_event;   /* the command will be pending, so the driver must give us its event */
    uint64_t before_ns; /* the time of the notes that precede the call; 0 if it gets none */
    struct blob drafts; /* of those notes */
    struct usage usage;
};

void capture_init(const struct settings *settings);

/* Before the entry is recorded. Sets the call's start if it has notes. */
void capture_begin(struct capture *capture, struct call *call);

/* After the driver has returned, and before the exit is recorded, so that a finished call has all of its notes.
 * `is_timed` says that device times will take the event if the program does not. */
void capture_end(struct capture *capture, struct call *call, bool is_timed);

/* In the child of a fork. */
void capture_forget(void);
