#include "replay/play/timing.h"

enum { MOST_PENDING = 512 };

struct timed {
    const cl_icd_dispatch *cl;
    cl_event event;
    struct kernel_times *row;
};

static void collect(struct timing *timing, bool waits)
{
    for (struct timed *timed = NULL; (timed = g_queue_peek_head(&timing->pending));
         g_free(g_queue_pop_head(&timing->pending))) {
        const cl_icd_dispatch *cl = timed->cl;
        cl_int status = CL_QUEUED;
        cl_ulong start = 0;
        cl_ulong end = 0;
        if (waits)
            cl->clWaitForEvents(1, &timed->event);
        cl->clGetEventInfo(timed->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        if (status > CL_COMPLETE)
            return;
        if (!cl->clGetEventProfilingInfo(timed->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) &&
            !cl->clGetEventProfilingInfo(timed->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) &&
            end >= start) {
            timed->row->count++;
            timed->row->ns += end - start;
        }
        cl->clReleaseEvent(timed->event);
    }
}

/* When the table is full, its last row takes all further kernels. */
static struct kernel_times *find_row(struct timing *timing, const char *name)
{
    struct board *board = timing->board;
    if (!timing->rows)
        timing->rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct kernel_times *row = g_hash_table_lookup(timing->rows, name);
    if (row)
        return row;
    board->kernel_count += board->kernel_count < BOARD_KERNELS;
    row = &board->kernels[board->kernel_count - 1];
    g_strlcpy(row->name, board->kernel_count < BOARD_KERNELS ? name : "(others)", sizeof row->name);
    g_hash_table_insert(timing->rows, g_strdup(name), row);
    return row;
}

static struct outcome time_launch(struct timing *timing, struct player *player, const struct step *step)
{
    struct step changed = *step;
    struct operand *output = &changed.args[step->function->event];
    struct entity own = {0};
    struct entity *event = output->links ? operand_subject(output) : &own;
    if (event == &own) {
        *output = operand_output(sizeof(cl_event));
        operand_link(output, step->arena, 0, sizeof(cl_event), operand_entity(event, 0));
    }
    struct outcome outcome = player_call(player, &changed);
    struct timed timed = {&player_stage(player, step->platform)->table.cl, word_pointer(event->values[player->index]),
                          NULL};
    if (outcome.status != CL_SUCCESS || !timed.event)
        return outcome;
    if (event != &own)
        timed.cl->clRetainEvent(timed.event);
    timed.row = find_row(timing, step->launch->number ? step->launch->kernel->kernel.name : "(command buffers)");
    timed.row->launches++;
    struct trace_times times;
    if (trace_call_times(step->recorded, &times) && times.end_ns && times.end_ns >= times.start_ns) {
        timed.row->recorded_count++;
        timed.row->recorded_ns += times.end_ns - times.start_ns;
    }
    g_queue_push_tail(&timing->pending, g_memdup2(&timed, sizeof timed));
    if (timing->pending.length % MOST_PENDING == 0)
        collect(timing, false);
    return outcome;
}

static struct outcome create_queue(struct player *player, const struct step *step)
{
    enum { PROPERTIES = 2 };
    struct step changed = *step;
    struct operand *properties = &changed.args[PROPERTIES];
    if (step->function->fields[PROPERTIES].passing == API_IN_WORD) {
        properties->number |= CL_QUEUE_PROFILING_ENABLE;
        return player_call(player, &changed);
    }
    size_t bytes = properties->number + 3 * sizeof(cl_queue_properties);
    cl_queue_properties *list = memset(arena_take(step->arena, bytes), 0, bytes);
    if (properties->bytes)
        memcpy(list, properties->bytes, properties->number);
    api_add_profiling(list);
    *properties = operand_input(list, bytes);
    return player_call(player, &changed);
}

struct outcome timing_call(struct timing *timing, struct player *player, const struct step *step)
{
    const struct entity *made = step->function->returned >= 0 ? step->args[step->function->returned].entity : NULL;
    timing->is_gated = step->is_gated;
    if (made && entity_is(made, API_TYPE_QUEUE))
        return create_queue(player, step);
    return step->launch ? time_launch(timing, player, step) : player_call(player, step);
}

void timing_finish(struct timing *timing)
{
    collect(timing, !timing->is_gated);
}
