/* For a launch whose key is not in the index. */
#pragma once

#include "mock/recorded/inputs.h"

/* Looks for a recorded launch whose inputs had the same bytes, and came by them in another way: from a kernel, say,
 * where this run has a stub. The search starts at *row. */
bool nearest_find_equal(struct inputs *inputs, size_t *row);

/* Fails with how the launch differs from the recorded one that is most like it, and of those, the first from `row`
 * on. `number` is the launch's own. */
cl_int nearest_fail(const struct inputs *inputs, const struct signature *signature, uint64_t number, size_t row);
