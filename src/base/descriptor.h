/* A descriptor that we keep inside a user's program, which may close it and give its number to another file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Zeros are a closed one. */
struct descriptor {
    int fd;
    dev_t device;
    ino_t inode;
};

/* Takes `fd`, and moves it away from the numbers that the program expects to get. Returns false, with errno
 * kept, for -1. */
bool descriptor_init(struct descriptor *descriptor, int fd);

bool descriptor_is_ours(const struct descriptor *descriptor);

/* Closes it, unless the number is no longer ours. */
void descriptor_finish(struct descriptor *descriptor);
