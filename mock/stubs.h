/* Which kernels have stubs. */
#pragma once

#include "include/cltap/stub.h"
#include "mock/kernel.h"

struct stub {
    cltap_stub *function;
    void *user_data;
};

/* With a NULL function, the kernel has no stub. */
bool stubs_set(const char *kernel, struct stub stub, struct problem *problem);

/* Sets those of the libraries, and adds none if one is refused. With `lasts`, a reset keeps them. */
bool stubs_load(const char *libraries, bool lasts, struct problem *problem);

void stubs_reset(void);

/* NULL if it has none. Valid while the lock is held. */
const struct stub *stubs_find(struct kernel *kernel);

/* Call for each executable: at exit, a library's stub that none of them had a kernel for is reported. */
void stubs_meet(const struct binary *binary);
