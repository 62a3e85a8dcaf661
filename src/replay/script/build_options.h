/* Tells which of a trace's build options a compiler may be given. Compilers have options that write files and load
 * code, and more with each version, so only those that are known pass. */
#pragma once

#include "base/option_words.h"

enum build_option_kind {
    BUILD_OPTION_UNSAFE,
    BUILD_OPTION_PLAIN,
    BUILD_OPTION_VENDOR, /* harmless, but other drivers refuse it */
    BUILD_OPTION_MACRO,
    BUILD_OPTION_FOLDER,
    BUILD_OPTION_FILE,
};

struct build_option {
    enum build_option_kind kind;
    const char *written; /* within the options: with its quotes, and its value even if that is another word */
    size_t written_bytes;
    const char *name, *value; /* of a macro, a folder or a file; good until the next call */
};

/* Returns false at the end. */
bool build_option_next(struct option_words *words, struct build_option *option);

/* Whether a driver that takes quotes otherwise than we do could find a second option or an @file in an option's text.
 */
bool build_option_hides_another(const char *text, size_t bytes);
