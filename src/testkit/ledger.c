#include "testkit/ledger.h"

#include "base/clock.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its value is KEY:PATH. The path is a descriptor of the command's, so no file is left behind. */
#define VARIABLE "CLTAP_LEDGER"

static struct ledger *map(int fd)
{
    void *memory = mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct ledger *ledger_offer(struct problem *problem)
{
    errno = EFBIG;
    int fd = file_size_limit() >= sizeof(struct ledger) ? memfd_create("cltap-ledger", MFD_CLOEXEC) : -1;
    struct ledger *ledger = fd >= 0 && ftruncate(fd, sizeof *ledger) == 0 ? map(fd) : NULL;
    if (!ledger) {
        problem_set(problem, "--strict: cannot make memory to share with the program: %m");
        return NULL;
    }
    ledger->key = clock_read_ns(CLOCK_REALTIME);
    g_autofree char *value = g_strdup_printf("%" PRIu64 ":/proc/%d/fd/%d", ledger->key, getpid(), fd);
    setenv(VARIABLE, value, 1);
    return ledger;
}

struct ledger *ledger_join(void)
{
    const char *value = secure_getenv(VARIABLE);
    char *end = NULL;
    uint64_t key = value ? strtoull(value, &end, 10) : 0;
    /* The command may have ended, and its number gone to another process. */
    struct stat status;
    if (!end || *end != ':' || stat(end + 1, &status) != 0 || status.st_size != sizeof(struct ledger))
        return NULL;
    int fd = open(end + 1, O_RDWR | O_CLOEXEC);
    uint64_t found = 0;
    struct ledger *ledger = fd >= 0 && read(fd, &found, sizeof found) == sizeof found && found == key ? map(fd) : NULL;
    if (fd >= 0)
        close(fd);
    return ledger;
}

struct ledger_seat *ledger_take_seat(struct ledger *ledger)
{
    for (uint32_t i = 0; i < LEDGER_SEATS; i++) {
        struct ledger_seat *seat = &ledger->seats[i];
        if (!atomic_compare_exchange_strong(&seat->pid, &(int32_t){0}, getpid()))
            continue;
        memset(seat->owed, 0, sizeof seat->owed);
        for (uint32_t used = ledger->seats_used; used <= i;)
            atomic_compare_exchange_weak(&ledger->seats_used, &used, i + 1);
        return seat;
    }
    return NULL;
}

static bool report_seat(const struct ledger_seat *seat)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < API_TYPE_COUNT; i++)
        if (seat->owed[i])
            g_string_append_printf(list, "%s%u %s%s", list->len ? ", " : "", seat->owed[i], api_types[i].name,
                                   seat->owed[i] > 1 ? "s" : "");
    if (list->len)
        message("error: leak: process %d ended without its exit handlers, and never released %s", seat->pid, list->str);
    return list->len > 0;
}

int ledger_close(const struct ledger *ledger, int status)
{
    if (!ledger || status != 0)
        return status;
    bool has_misuse = ledger->has_misuse;
    for (size_t i = 0; i < MIN(ledger->seats_used, LEDGER_SEATS); i++) {
        const struct ledger_seat *seat = &ledger->seats[i];
        if (seat->pid > 0 && kill(seat->pid, 0) != 0 && errno == ESRCH)
            has_misuse |= report_seat(seat);
    }
    if (!has_misuse)
        return 0;
    message("--strict: the program ended with 0, but misused OpenCL");
    return W_EXITCODE(EXIT_MISUSE, 0);
}
