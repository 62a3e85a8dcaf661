#pragma once

#include "mock/context.h"

struct queue {
    struct object object;
    struct device *device; /* held */
    cl_command_queue_properties flags;
    struct properties properties;

    /* The commands that have not ended, in the order given, and the latest barrier among them. See command.c. */
    struct event *first, *last, *barrier;
    uint64_t command_count;
    uint64_t end_ns;         /* of the command that ended last */
    bool has_untold_failure; /* of a deferred command */
};
