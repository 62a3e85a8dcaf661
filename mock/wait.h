/* Waiting for commands. Under --strict it is also what makes them run, and where hangs are broken. */
#pragma once

#include "mock/command.h"

/* The rest of a blocking command. */
cl_int wait_for_command(struct event *event);

/* The program asks how far a command is. The event must be held. */
void wait_poll(struct event *event);

/* Call when a command has ended, or may now run. */
void wait_wake(void);

/* In the child of a fork. They do not exist there, and glibc would wait for them to wake. */
void wait_forget_threads(void);

void wait_reset(void);
