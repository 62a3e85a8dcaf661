#include "analysis/rules/plan.h"

static int8_t find_callback(const struct api_function *function)
{
    for (int8_t i = 0; i < function->param_count; i++)
        if (function->fields[i].type->kind == API_KIND_CALLBACK)
            return i;
    return -1;
}

static void describe(const struct api_function *function, struct plan *plan)
{
    plan->is_known = true;
    plan->role = role_of(function);
    plan->is_plain_count = function->retains || (function->releases && function->id != API_clReleaseCommandQueue &&
                                                 function->id != API_clReleaseMemObject);
    for (int i = 0; i < function->param_count; i++) {
        const struct api_type *type = function->fields[i].type;
        bool names = type->holds_handles || (type->element ? type->element : type)->kind == API_KIND_SVM;
        plan->inputs |= (uint32_t)(names && function->fields[i].passing < API_OUT) << i;
    }
    sides_of(function, &plan->source, &plan->target);
    plan->events = (int8_t)api_find_param(function, API_TYPE_EVENT_ARRAY);
    plan->answer = (int8_t)api_find_param(function, API_TYPE_ANSWER);
    plan->flags = (int8_t)api_find_param(function, API_TYPE_MEM_FLAGS);
    plan->map_flags = (int8_t)api_find_param(function, API_TYPE_MAP_FLAGS);
    plan->mapped = (int8_t)api_find_named(function, "mapped_ptr");
    plan->callback = find_callback(function);
    plan->semaphores = (int8_t)api_find_named(function, "sema_objects");
    plan->command_buffer = (int8_t)api_find_param(function, API_TYPE_COMMAND_BUFFER);
    plan->is_barrier = strstr(function->name, "clEnqueueBarrier") || function->id == API_clEnqueueWaitForEvents;
    plan->is_marker = plan->is_barrier || strstr(function->name, "clEnqueueMarker");
    if (plan->is_marker)
        plan->role = ROLE_COMMAND; /* two of them have no event */
    bool is_hint = api_find_param(function, API_TYPE_MIGRATION_FLAGS) >= 0 || api_find_named(function, "advice") >= 0;
    plan->is_opaque =
        plan->role == ROLE_RECORD_COMMAND || plan->role == ROLE_UPDATE_COMMANDS ||
        (plan->role == ROLE_COMMAND && function->moves == API_MOVES_NOTHING && function->kernel < 0 && !is_hint);
}

/* The last is for the functions that only a later cltap describes. */
struct plan plans[API_FUNCTION_COUNT + 1];

const struct plan *plan_make(const struct api_function *function)
{
    struct plan *plan = &plans[function->id];
    if (function->id == API_FUNCTION_COUNT)
        *plan = (struct plan){.events = -1, .answer = -1, .flags = -1, .callback = -1};
    else
        describe(function, plan);
    return plan;
}
