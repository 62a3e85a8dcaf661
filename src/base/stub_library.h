/* A library that is given with --stubs. The command checks it, and the mock uses it. */
#pragma once

#include "base/problem.h"
#include "include/cltap/stub.h"

/* `kernel` lasts as long as the process. */
typedef bool stub_library_visitor(const char *kernel, cltap_stub *stub, void *data, struct problem *problem);

/* Loads each library of a list with colons for good, and visits its stubs. `visit` may be NULL. Fails on a library
 * that has none. */
bool stub_libraries_load(const char *list, stub_library_visitor *visit, void *data, struct problem *problem);
