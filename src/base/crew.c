#include "base/crew.h"

#include "base/clock.h"
#include "base/detached.h"
#include "base/words.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Counted, since on a busy machine a helper may start only when all is done, and nobody waits for that. */
struct crew {
    size_t count;
    bool (*job)(void *data, size_t number, size_t hand);
    void *data;
    _Atomic size_t next, ended, hands, references;
    _Atomic bool has_failed;
    sem_t all_ended;
};

static void work(struct crew *crew, size_t hand)
{
    for (size_t number = 0; (number = crew->next++) < crew->count;) {
        if (!crew->job(crew->data, number, hand))
            crew->has_failed = true;
        if (++crew->ended == crew->count)
            sem_post(&crew->all_ended);
    }
}

static void let_go(struct crew *crew)
{
    if (--crew->references == 0)
        free(crew);
}

/* NULL; or `nobody` while a helper waits for more; or the crew that it is to join. */
static struct crew *_Atomic next_crew;
static struct crew nobody;

/* To start a thread and wake a core takes a third as long as a usual job, and jobs often come in a row. */
static struct crew *await_next(void)
{
    enum { PATIENCE_NS = 100000 };
    if (!atomic_compare_exchange_strong(&next_crew, &(struct crew *){NULL}, &nobody))
        return NULL;
    uint64_t end_ns = clock_read_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    while (next_crew == &nobody && clock_read_ns(CLOCK_MONOTONIC) < end_ns)
        sched_yield();
    struct crew *crew = atomic_exchange(&next_crew, NULL);
    return crew == &nobody ? NULL : crew;
}

static void *help(void *data)
{
    for (struct crew *crew = data; crew; crew = await_next()) {
        work(crew, ++crew->hands);
        let_go(crew);
    }
    return NULL;
}

static void start_helpers(struct crew *crew, size_t hands)
{
    cpu_set_t cores;
    if (hands < 2 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    for (size_t i = 1; i < word_min(hands, (size_t)CPU_COUNT(&cores)); i++) {
        crew->references++;
        if (!atomic_compare_exchange_strong(&next_crew, &(struct crew *){&nobody}, crew) && !detached_start(help, crew))
            crew->references--;
    }
}

struct crew *crew_start(size_t count, size_t hands, bool (*job)(void *data, size_t number, size_t hand), void *data)
{
    struct crew *crew = malloc(sizeof *crew);
    if (!crew)
        return NULL;
    *crew = (struct crew){.count = count, .job = job, .data = data, .references = 1};
    sem_init(&crew->all_ended, 0, count == 0);
    start_helpers(crew, word_min(hands, CREW_MOST_HANDS));
    return crew;
}

bool crew_finish(struct crew *crew)
{
    work(crew, 0);
    while (sem_wait(&crew->all_ended) != 0) /* a signal */
        continue;
    bool has_succeeded = !crew->has_failed;
    let_go(crew);
    return has_succeeded;
}
