/* The bytes of an object that are mapped for writing. Drivers let such maps overlap, and the specification does not. */
#pragma once

#include "mock/box.h"

struct claim;

/* Rejects a box that overlaps a claim on its object, or on another part of the same whole. */
cl_int claim_new(struct box box, const size_t region[3], struct claim **claim);

/* Before the whole goes. It accepts NULL. */
void claim_free(struct claim *claim);
