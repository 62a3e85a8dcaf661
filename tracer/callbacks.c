#include "tracer/callbacks.h"

#include "tracer/faults/late.h"
#include "tracer/recording.h"
#include "tracer/thread.h"
#include "tracer/thunks.h"

#include <search.h>
#include <stdlib.h>

struct closure {
    struct binding binding;
    uint64_t user_data;
    size_t is_destructor;
};

static _Atomic size_t awaited_destructors;

/* Nothing says when the driver has made its last call of a callback that repeats. So those closures are
 * kept for good, and equal ones are shared. */
static void *lasting_closures;

static int compare_closures(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct closure));
}

static struct closure *share(struct closure *closure)
{
    pthread_mutex_lock(&recording.lock);
    struct closure **node = tsearch(closure, &lasting_closures, compare_closures);
    struct closure *shared = node ? *node : closure;
    pthread_mutex_unlock(&recording.lock);
    if (shared != closure)
        free(closure);
    return shared;
}

void callback_wrap(struct call *call, int param)
{
    enum api_function_id id = call->function->fields[param].type->callback;
    struct closure *closure = malloc(sizeof *closure);
    if (!closure)
        return;
    *closure =
        (struct closure){{call_pointer(call, param), call->binding->next},
                         call->args[param + 1],
                         id == API_context_destructor || id == API_mem_destructor || id == API_program_destructor};
    awaited_destructors += closure->is_destructor;
    if (api_functions[id].repeats)
        closure = share(closure);
    else
        call->closure = closure;
    call->sent[param] = (uintptr_t)thunks[id].entries[0];
    call->sent[param + 1] = (uintptr_t)closure;
}

void callback_cancel(struct closure *closure)
{
    awaited_destructors -= closure->is_destructor;
    free(closure);
}

bool callback_awaits_destructor(void)
{
    return awaited_destructors > 0;
}

void callback_call(enum api_function_id id, const struct binding *binding, const uint64_t *args)
{
    this_thread.callback_depth++;
    call_run(id, binding, args);
    this_thread.callback_depth--;
}

void callback_run(enum api_function_id id, uint64_t *args)
{
    const struct api_function *function = &api_functions[id];
    uint64_t *user_data = &args[function->param_count - 1];
    struct closure closure = *(struct closure *)word_pointer(*user_data);
    if (!function->repeats)
        callback_cancel(word_pointer(*user_data));
    *user_data = closure.user_data;
    if (id == API_event_callback)
        args[1] = (uint64_t)late_status(word_pointer(args[0]), (cl_int)args[1]);
    /* An error in answering one of our own questions is none of the program's business. */
    if (id != API_context_callback || !this_thread.is_probing)
        callback_call(id, &closure.binding, args);
}
