/* The mark that some editors put at the start of a file in UTF-8. */
#pragma once

#include <stdint.h>
#include <string.h>

#define BOM "\xef\xbb\xbf"

/* How many of the text's first bytes are that mark. `size` may be SIZE_MAX for a text that ends in a NUL. */
static inline size_t bom_bytes(const void *text, size_t size)
{
    return size >= strlen(BOM) && strncmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
}
