/* These programs use the API as five bindings do. Each prints what it has computed, and exits with 1 if a call fails.
 */
#pragma once

#include "base/words.h"
#include "tests/programs/rig.h"

#include <dlfcn.h>

/* For those that open the loader themselves. */
#define CALL(loader, function) ((__typeof__(&(function)))dlsym(loader, #function))

/* Makes an object with a call whose last argument is `&status`. */
#define MAKE(call)                                                                                                     \
    __extension__({                                                                                                    \
        cl_int status = CL_INVALID_VALUE;                                                                              \
        __typeof__(call) made = (call);                                                                                \
        rig_check(made &&status == CL_SUCCESS, #call, __FILE__, __LINE__);                                             \
        made;                                                                                                          \
    })

#define TRIPLE "kernel void triple(global int *p) { p[get_global_id(0)] *= 3; }"
