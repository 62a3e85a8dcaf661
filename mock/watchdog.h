/* Under --strict, commands run inside the call that waits for them. This thread is for the program that waits in no
 * call: it sleeps, or spins, until a callback has come or memory has changed. */
#pragma once

#include "mock/mock.h"

/* Call when the program could see a deferred command run. The first call starts the thread. */
void watchdog_start(void);

/* From now on, any command may be what holds a destructor callback back. */
void watchdog_add_destructor(void);

/* Returns once the thread is in none of the program's code. May drop the lock. */
void watchdog_reset(void);

/* In the child of a fork, which has no such thread. */
void watchdog_forget(void);
