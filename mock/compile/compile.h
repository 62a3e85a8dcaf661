/* From source to binary. These need no lock of the mock's, and are thread-safe. */
#pragma once

#include "mock/compile/binary.h"
#include "mock/compile/options.h"

struct compilation {
    const struct profile *profile;
    uint64_t fingerprint;
    enum options_use use;
    const char *options;
    struct cursor input;   /* the source; or, to link, the units */
    struct cursor headers; /* of clCompileProgram: each is its name as a text, and its source as a span */
    bool is_il;            /* the input is a SPIR-V module */
};

enum compile_outcome { COMPILE_DONE, COMPILE_BAD_OPTIONS, COMPILE_FAILED };

/* Sets *binary only if it is done. The log says what went wrong, and has the warnings. */
enum compile_outcome compile(const struct compilation *compilation, struct binary **binary, struct blob *log);

/* Of everything in a profile, since a binary or a cached program is good for one device only. */
uint64_t compile_fingerprint(const struct profile *profile);

/* In the child of a fork. */
void compile_forget(void);
