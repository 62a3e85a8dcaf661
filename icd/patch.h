/* The way in under a loader without layers: our entry points go into the driver's own dispatch table. */
#pragma once

#include "icd/driver.h"
#include "icd/loader.h"

/* Call from within the loader's start-up. The questions that the loader asks until its end are not traced. */
void patch_note_start_up(const struct loader *loader);

/* Returns the driver's look-up by name, traced. */
driver_look_up patch_platform(const struct platform *platform);
