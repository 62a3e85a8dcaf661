/* Under --strict, new memory holds a pattern. Writing it commits the pages, so it is written as they are needed. */
#pragma once

#include "mock/box.h"

struct kernel;

/* Far from zero as an integer and as a float of any width. */
enum { PATTERN_BYTE = 0xDB };

/* How many objects have parts without it. */
extern size_t pattern_pending_count;

/* For an object with new memory of its own. False if out of memory. */
bool pattern_begin(struct mem *mem);
void pattern_end(struct mem *mem);

/* Before a transfer reads or writes a box. */
void pattern_touch(struct box box, const size_t region[3]);

/* Before code is let loose on bytes of an object, or with NULL on new SVM. Since it may use little of them, a large
 * range gets the pattern only at its two ends. */
void pattern_expose(struct mem *mem, uint8_t *start, size_t bytes);
void pattern_expose_arguments(const struct kernel *kernel);
