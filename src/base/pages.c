#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void pages_prepare(void *start, size_t bytes)
{
    enum { LEAST_BYTES = 32 << 10 }; /* a smaller block has likely been used before */
    size_t into_page = (uintptr_t)start % (size_t)getpagesize();
    if (bytes >= LEAST_BYTES)
        madvise((char *)start - into_page, into_page + bytes, MADV_POPULATE_WRITE);
}
