#include "tracer/tracer.h"

#include "tracer/callbacks.h"
#include "tracer/commands.h"
#include "tracer/data/capture.h"
#include "tracer/data/notes.h"
#include "tracer/faults/verdict.h"
#include "tracer/recording.h"
#include "tracer/thread.h"
#include "tracer/thunks.h"

struct binding thunk_bindings[API_FUNCTION_COUNT][THUNK_BINDINGS];

/* Each lock is held across a fork, so that the child gets what it guards in one piece. */
static void before_fork(void)
{
    data_lock();
    pthread_mutex_lock(&queue_lock);
    pthread_mutex_lock(&recording.lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&recording.lock);
    pthread_mutex_unlock(&queue_lock);
    data_unlock();
}

static void after_fork_in_child(void)
{
    after_fork_in_parent();
    clock_init();
    commands_forget();
    capture_forget();
    thread_forget();
    recording_restart();
}

void tracer_init(const struct settings *settings)
{
    clock_init();
    thread_init();
    if (settings->data || settings->hashes)
        capture_init(settings);
    recording_init(settings);
    faults_init(settings->fail);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void *tracer_wrap(enum api_function_id id, void *target, const union api_dispatch *next)
{
    static bool told;
    void *entry = NULL;
    pthread_mutex_lock(&recording.lock);
    for (size_t i = 0; i < THUNK_BINDINGS && !entry; i++) {
        struct binding *binding = &thunk_bindings[id][i];
        if (!binding->target)
            *binding = (struct binding){target, next};
        if (binding->target == target || thunks[id].entries[i] == target)
            entry = thunks[id].entries[i];
    }
    if (!entry && !told) {
        told = true;
        message("more than %d drivers have %s; the further ones are not traced", THUNK_BINDINGS,
                api_functions[id].name);
    }
    pthread_mutex_unlock(&recording.lock);
    return entry ? entry : target;
}

void tracer_wrap_table(const union api_dispatch *next, union api_dispatch *table)
{
    *table = (union api_dispatch){.slots = {NULL}};
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++)
        if (each->slot >= 0 && next->slots[each->slot])
            table->slots[each->slot] = tracer_wrap(each->id, next->slots[each->slot], next);
}
