/* Build options, and the language that a device's profile describes. */
#pragma once

#include "mock/compile/pack.h"
#include "mock/profile/profile.h"

/* A header that cltap-compiler has, for a device without 64-bit integers. clang has no switch for them. */
#define OPTIONS_NO_LONG "cltap-no-long.h"

struct options {
    struct blob arguments; /* texts, for libclang */
    struct blob flags;     /* for the reference device */
    struct blob prelude;   /* the macros among the arguments, as directives */
    uint64_t effects;      /* as a unit has them */
    bool tells_params, makes_library;
    bool allows_uneven, may_be_uneven; /* work-groups: by the device and the options; and by the language too */
};

enum options_use { OPTIONS_BUILD, OPTIONS_COMPILE, OPTIONS_LINK };

enum options_verdict { OPTIONS_VALID, OPTIONS_INVALID, OPTIONS_UNSUPPORTED /* valid, but not on this device */ };

/* Says why in the log. Call options_finish() whatever this returns. */
enum options_verdict options_init(struct options *options, const char *text, enum options_use use, bool is_il,
                                  const struct profile *profile, struct blob *log);
void options_finish(struct options *options);
