/* symbols.h as a library of its own. libdw and what it needs take longer to load than a whole test, so they
 * wait until there is a stack to show. */
#pragma once

#include "analysis/symbols.h"

#define SYMBOLS_ENTRY "cltap_symbols"

struct symbols_library {
    __typeof__(symbols_new) *make;
    __typeof__(symbols_of_call) *of_call;
    __typeof__(symbols_of_frames) *of_frames;
};
