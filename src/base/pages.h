#pragma once

#include <stddef.h>

/* For fresh memory that is about to be filled. One call costs half of what a fault for each page does. */
void pages_prepare(void *start, size_t bytes);
