/* The part of the ledger that the mock needs too, and so has no GLib. */
#include "testkit/ledger.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct ledger *ledger_map(int fd)
{
    void *memory = mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct ledger *ledger_join(void)
{
    const char *value = secure_getenv(LEDGER_VARIABLE);
    char *end = NULL;
    uint64_t key = value ? strtoull(value, &end, 10) : 0;
    /* The command may have ended, and its number gone to another process. */
    struct stat status;
    if (!end || *end != ':' || stat(end + 1, &status) != 0 || status.st_size != sizeof(struct ledger))
        return NULL;
    int fd = open(end + 1, O_RDWR | O_CLOEXEC);
    uint64_t found = 0;
    struct ledger *ledger =
        fd >= 0 && read(fd, &found, sizeof found) == sizeof found && found == key ? ledger_map(fd) : NULL;
    if (fd >= 0)
        close(fd);
    return ledger;
}
