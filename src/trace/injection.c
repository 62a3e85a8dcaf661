#include "trace/injection.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const openings[] = {
    [INJECTION_ANSWER] = "injected answer ",
    [INJECTION_LATE] = "injected late failure ",
    [INJECTION_CHANGE] = "injected change ",
    [INJECTION_DELAY] = "injected delay ",
};

size_t injection_write(const struct injection *injection, char *to, size_t capacity)
{
    int length = snprintf(to, capacity, "%s%d: %.*s", openings[injection->kind], injection->status,
                          (int)injection->rule.word, (const char *)injection->rule.bytes);
    return word_min((size_t)length, capacity - 1);
}

struct injection injection_read(struct trace_value reason)
{
    if (!reason.bytes)
        return (struct injection){0};
    char start[48] = "";
    memcpy(start, reason.bytes, word_min(reason.word, sizeof start - 1));
    for (enum injection_kind kind = INJECTION_ANSWER; kind < COUNT_OF(openings); kind++) {
        if (strncmp(start, openings[kind], strlen(openings[kind])) != 0)
            continue;
        char *end = NULL;
        cl_int status = (cl_int)strtol(start + strlen(openings[kind]), &end, 10);
        size_t used = (size_t)(end - start) + 2;
        if (strncmp(end, ": ", 2) == 0)
            return (struct injection){kind, status, {reason.bytes + used, reason.word - used}};
    }
    return (struct injection){0};
}

bool injection_drops_command(const struct api_function *function)
{
    bool moves = function->moves != API_MOVES_NOTHING && function->moves != API_MOVES_MAP;
    return function->event >= 0 && function->queue >= 0 && (moves || strstr(function->groups, "launch"));
}
