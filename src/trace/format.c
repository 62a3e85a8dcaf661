#include "trace/format.h"

#include "base/hash.h"

uint32_t trace_check(const void *bytes, size_t size)
{
    uint32_t check = (uint32_t)hash_bytes(bytes, size, 0);
    return check ? check : 1;
}
