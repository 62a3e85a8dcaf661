#include "analysis/symbols_library.h"

__attribute__((visibility("default")))
const struct symbols_library cltap_symbols = {symbols_new, symbols_of_call, symbols_of_frames};
