#include "trace/rank.h"

#include "base/words.h"

#include <limits.h>
#include <stdlib.h>

/* The scheduler's comes last: all ranks of an mpirun inside a job inherit one value of it. */
static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};

int rank_from_environment(void)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]);
        if (!text || *text < '0' || *text > '9')
            continue;
        char *end = NULL;
        unsigned long rank = strtoul(text, &end, 10);
        if (!*end && rank < INT_MAX)
            return (int)rank;
    }
    return -1;
}
