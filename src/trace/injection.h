/* The mark of an injected result. It stands where the mock's reason does, as a text that an earlier reader shows as it
 * is: "injected answer -5: clFinish:when=2". */
#pragma once

#include "trace/value.h"

enum injection_kind {
    INJECTION_NONE,
    INJECTION_ANSWER, /* given in the driver's place, which never saw the call */
    INJECTION_LATE,   /* the command was accepted, and its event fails with `status` */
    INJECTION_CHANGE, /* the driver made the call, and its result was replaced */
    INJECTION_DELAY,  /* nothing but the time was changed */
};

struct injection {
    enum injection_kind kind;
    cl_int status;
    struct trace_value rule; /* the text of the rule that caused it */
};

/* Returns the length of the text, which is cut to fit and need not end in a NUL. */
size_t injection_write(const struct injection *injection, char *to, size_t capacity);

/* Its kind is INJECTION_NONE for any other reason. */
struct injection injection_read(struct trace_value reason);

/* Whether a command that is to fail late is kept from the driver, which gets a marker instead. The others change no
 * data, or the driver has to keep books on them: maps, unmaps, frees. */
bool injection_drops_command(const struct api_function *function);
