/* The units of sizes, in options and in profiles. */
#pragma once

#include <stdint.h>

/* The bytes in the unit that follows a number: 1 for "" or "B", 1024 for "K", "Ki", "KB" or "KiB", and so on up to T.
 * Blanks may come first, and letter case is free. 0 if the text is anything else. */
uint64_t size_unit_bytes(const char *text);
