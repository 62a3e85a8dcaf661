/* Which commands wrote a piece of storage last. A history never changes, so a read keeps the one of its moment. */
#pragma once

#include "api/scalar.h"
#include "replay/entity.h"

struct writer {
    uint64_t seq;
    const struct api_function *function;
    struct span span; /* what it could write, within the storage */

    /* Of a launch. */
    uint64_t launch;
    char *kernel_name; /* a GRefString */
    GArray *params;    /* or NULL */
    int index;

    /* Of a copy: the same bytes where they came from. */
    struct span source_span;
    struct writer *source;

    const struct scalar *scalar; /* or NULL */
    bool is_normalized;
    bool has_padding; /* a vector of three takes the room of four, and a store may put anything in the last */

    struct writer *older;
    uint32_t depth, count;
};

struct writer *writers_ref(struct writer *writers); /* these two accept NULL */
void writers_unref(struct writer *writers);

/* Takes references of its own to what `writer` points to. */
void writers_add(struct entity *root, struct writer writer);

/* The last to write the byte at that address of the storage, through copies; NULL if none is known. Sets
 * *is_padding if what it wrote there is undefined. */
const struct writer *writers_find(const struct writer *writers, uint64_t address, bool *is_padding);

/* Where an address is among a span's bytes, without the gaps. Returns false if it is not among them. */
bool writers_locate(const struct span *span, uint64_t address, uint64_t *offset);
