/* The way in under a loader without layers: our entry points go into the driver's own dispatch table. */
#pragma once

#include "icd/driver.h"
#include "icd/loader.h"

/* Call from within the loader's start-up. The questions that the loader asks until its end are not traced. */
void patch_note_start_up(const struct loader *loader);

/* Returns the driver's look-up by name, traced. */
driver_look_up patch_platform(const struct platform *platform, const struct loader *loader);

/* For a loader that makes the table itself, as of cl_khr_icd 2.0: the traced form of a function. NULL if there is none.
 */
void *patch_function(cl_platform_id platform, const char *name);
