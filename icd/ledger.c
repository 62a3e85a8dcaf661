#include "icd/ledger.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct ledger *ledger_offer(struct problem *problem)
{
    struct ledger *ledger = shared_memory_offer(LEDGER_VARIABLE, sizeof *ledger);
    if (!ledger)
        problem_set(problem, "cannot make memory to share with the program: %m");
    return ledger;
}

struct ledger_seat *ledger_take_seat(struct ledger *ledger)
{
    /* What this process held before an exec has gone with it, and is no leak. */
    for (uint32_t i = 0; i < MIN(ledger->seats_used, LEDGER_SEATS); i++)
        atomic_compare_exchange_strong(&ledger->seats[i].pid, &(int32_t){getpid()}, 0);
    for (uint32_t i = 0; i < LEDGER_SEATS; i++) {
        struct ledger_seat *seat = &ledger->seats[i];
        if (!atomic_compare_exchange_strong(&seat->pid, &(int32_t){0}, getpid()))
            continue;
        memset(seat->owed, 0, sizeof seat->owed);
        process_read_name(getpid(), seat->name);
        for (uint32_t used = ledger->seats_used; used <= i;)
            atomic_compare_exchange_weak(&ledger->seats_used, &used, i + 1);
        return seat;
    }
    return NULL;
}

static bool report_seat(const struct ledger_seat *seat, bool has_exited)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < API_TYPE_COUNT; i++)
        if (seat->owed[i])
            g_string_append_printf(list, "%s%u %s%s", list->len ? ", " : "", seat->owed[i], api_types[i].name,
                                   seat->owed[i] > 1 ? "s" : "");
    if (list->len && has_exited)
        message("error: leak: process %d ended without its exit handlers, and never released %s", seat->pid, list->str);
    else if (list->len)
        message("warning: process %d still held %s when it was killed, or called exec or _exit", seat->pid, list->str);
    return has_exited && list->len > 0;
}

int ledger_close(const struct ledger *ledger, pid_t program, const char *last_name, int status)
{
    if (!ledger || status != 0)
        return status;
    bool has_misuse = ledger->has_misuse;
    for (size_t i = 0; i < MIN(ledger->seats_used, LEDGER_SEATS); i++) {
        const struct ledger_seat *seat = &ledger->seats[i];
        bool is_replaced = seat->pid == program && strncmp(seat->name, last_name, sizeof seat->name) != 0;
        if (seat->pid > 0 && !is_replaced && kill(seat->pid, 0) != 0 && errno == ESRCH)
            has_misuse |= report_seat(seat, seat->pid == program);
    }
    if (!has_misuse && !ledger->lacks_results)
        return 0;
    message(has_misuse ? "--strict: the program ended with 0, but misused OpenCL"
                       : "--kernels: the program ended with 0, but needed results that were not recorded");
    return W_EXITCODE(EXIT_MISUSE, 0);
}
