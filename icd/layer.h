/* libcltap.so as a loader layer. */
#pragma once

#include <stdbool.h>

/* Makes the loader, which is now reading its ICDs, load us as a layer next. With `keep_unsorted`, ocl-icd
 * also leaves its platforms in the order found. The environment is put back when the layer starts. */
void layer_announce(bool keep_unsorted);
