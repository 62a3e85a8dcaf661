/* A platform without devices, for when we have no other to give to ocl-icd. That loader keeps pointers
 * into freed memory if a library gives it none. The layer hides this one. */
#pragma once

#include "icd/driver.h"

extern const struct platform placeholder;

/* Also true of the placeholder of another copy of this library. */
bool placeholder_is(const struct platform *platform);

/* From now on it fails every call as an invalid platform: a loader may still choose it for NULL. */
void placeholder_retire(void);
