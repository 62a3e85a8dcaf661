/* Memory that a command shares with all the processes of its program, which find it by a variable. What they write is
 * there however they end, and no file is left behind however the command does. */
#pragma once

#include <stddef.h>

/* For the command: makes zeroed memory that lasts as long as it does, and sets the variable. NULL with errno if it
 * cannot. */
void *shared_memory_offer(const char *variable, size_t bytes);

/* For a process: NULL if there is no such memory, or no longer. */
void *shared_memory_join(const char *variable, size_t bytes);
