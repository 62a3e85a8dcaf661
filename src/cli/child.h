/* Child processes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 }; /* as the shell has them */

/* Replaces this process with a program, or exits as the shell would. */
_Noreturn void child_become(char **argv);

/* Starts a program as the shell would have: it gets our signal settings, the signals that are sent to us,
 * and dies with us. Returns -1 if there can be no new process. */
pid_t child_start_program(char **argv);

/* For a command that has more to do when its program has ended: signals are ours again. */
void child_keep_signals(void);

/* Returns false if the child is still running, which without `block` it may be. */
bool child_wait(pid_t child, bool block, int *status);

/* What process_read_name() gave for the program when it had ended. */
const char *child_last_name(void);

/* Exits with the status, or dies of the signal, that a child ended with. */
_Noreturn void child_end_alike(int status);

/* Runs a function that loads drivers in a process of its own, since they may crash, hang or start threads.
 * Returns its exit status, or -1 after saying how else it ended. */
int child_isolate(int (*function)(const void *data), const void *data);
