#include "base/shared_memory.h"

#include "base/clock.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The variable is KEY:PATH, where the path is a descriptor of the command's. The key follows the memory, and tells it
 * from whatever that path means once the command's number has gone to another process. */

static void *map(int fd, size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *shared_memory_offer(const char *variable, size_t bytes)
{
    uint64_t key = clock_read_ns(CLOCK_REALTIME);
    errno = EFBIG;
    int fd = file_size_limit() >= bytes + sizeof key ? memfd_create(variable, MFD_CLOEXEC) : -1;
    void *memory = fd >= 0 && pwrite(fd, &key, sizeof key, (off_t)bytes) == sizeof key ? map(fd, bytes) : NULL;
    char value[80];
    snprintf(value, sizeof value, "%" PRIu64 ":/proc/%d/fd/%d", key, getpid(), fd);
    if (memory)
        setenv(variable, value, 1);
    else if (fd >= 0)
        close(fd);
    return memory;
}

void *shared_memory_join(const char *variable, size_t bytes)
{
    const char *value = secure_getenv(variable);
    char *end = NULL;
    uint64_t key = value ? strtoull(value, &end, 10) : 0;
    struct stat status;
    bool fits = end && *end == ':' && stat(end + 1, &status) == 0 && (size_t)status.st_size == bytes + sizeof key;
    int fd = fits ? open(end + 1, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    uint64_t found = 0;
    void *memory =
        pread(fd, &found, sizeof found, (off_t)bytes) == sizeof found && found == key ? map(fd, bytes) : NULL;
    close(fd);
    return memory;
}
