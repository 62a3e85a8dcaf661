/* A thread for the work that falls due inside a driver's callback. There we must not call the driver, which may
 * be holding the event's lock. It is started at first need, so most programs never have it. */
#pragma once

#include "api/opencl.h"

/* Has the thread run commands_collect() soon, and before the process exits. */
void collector_wake(void);

/* Has it woken when the command ends. */
void collector_watch(const cl_icd_dispatch *next, cl_event event);

/* In the child of a fork, which has no such thread. */
void collector_forget(void);
