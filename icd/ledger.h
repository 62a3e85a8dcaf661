/* How the processes under `cltap mock --strict` or `--kernels TRACE` tell the command what they have seen. It is shared
 * memory, so that it is up to date however a process ends. */
#pragma once

#include "api/api.h"
#include "base/files.h"
#include "base/problem.h"
#include "base/shared_memory.h"

#include <stdatomic.h>
#include <sys/types.h>

#define LEDGER_VARIABLE "CLTAP_STRICT_LEDGER"

enum { LEDGER_SEATS = 2048, EXIT_MISUSE = 1 };

/* A process has one until it has judged its own leaks. */
struct ledger_seat {
    _Atomic int32_t pid;
    char name[PROCESS_NAME_BYTES];
    uint32_t owed[API_TYPE_COUNT]; /* objects that it has yet to release */
};

struct ledger {
    _Atomic uint32_t has_misuse, seats_used;
    _Atomic uint32_t lacks_results; /* the trace of --kernels could not serve a command */
    struct ledger_seat seats[LEDGER_SEATS];
};

/* For the command: makes one, and names it in the environment. */
struct ledger *ledger_offer(struct problem *problem);

/* For the command, when the program has ended with that status of wait(). Reports the leaks of the processes that
 * could not, and returns the status to end with. Only of the program itself do we know that it was not killed, and by
 * its last name that it called no exec. `ledger` may be NULL. */
int ledger_close(const struct ledger *ledger, pid_t program, const char *last_name, int status);

/* For a process: that of the command, or NULL. */
static inline struct ledger *ledger_join(void)
{
    return shared_memory_join(LEDGER_VARIABLE, sizeof(struct ledger));
}

/* NULL if all are taken. */
struct ledger_seat *ledger_take_seat(struct ledger *ledger);
