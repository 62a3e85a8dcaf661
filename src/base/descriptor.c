#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Within the table that a process starts with: to enlarge it takes milliseconds once there are threads. */
enum { PREFERRED_FD = 50 };

bool descriptor_init(struct descriptor *descriptor, int fd)
{
    *descriptor = (struct descriptor){0};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, PREFERRED_FD);
    if (moved >= 0)
        close(fd);
    *descriptor = (struct descriptor){moved >= 0 ? moved : fd, status.st_dev, status.st_ino};
    return true;
}

bool descriptor_is_ours(const struct descriptor *descriptor)
{
    struct stat status;
    return descriptor->inode && fstat(descriptor->fd, &status) == 0 && status.st_dev == descriptor->device &&
           status.st_ino == descriptor->inode;
}

void descriptor_finish(struct descriptor *descriptor)
{
    if (descriptor_is_ours(descriptor))
        close(descriptor->fd);
    *descriptor = (struct descriptor){0};
}
