#include "base/blob.h"

#include <stdlib.h>

bool blob_grow(struct blob *blob, size_t more)
{
    size_t capacity = word_max(2 * blob->capacity, blob->size + more + 256);
    uint8_t *bytes = blob->failed || more > SIZE_MAX / 4 ? NULL : realloc(blob->bytes, capacity);
    if (!bytes) {
        blob->failed = true;
        blob->capacity = blob->size;
        return false;
    }
    blob->bytes = bytes;
    blob->capacity = capacity;
    return true;
}

void blob_free(struct blob *blob)
{
    free(blob->bytes);
    *blob = (struct blob){0};
}

const char *blob_as_text(struct blob *blob)
{
    if (blob->size == 0 || !blob_reserve(blob, 1))
        return "";
    blob->bytes[blob->size] = '\0';
    return (const char *)blob->bytes;
}
