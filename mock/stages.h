/* What the variables can add to the mock: a trace, faults and the rules. All of it is behind libcltap.so, which is
 * loaded only then. */
#pragma once

#include <stdint.h>

/* Call while the loader at that address asks for the platforms, without the mock's lock. */
void stages_attach(uintptr_t address_in_loader);
