#include "replay/script/waits.h"

#include "replay/script/gates.h"
#include "replay/script/lives.h"
#include "replay/script/transfers.h"

/* The second half of a call. */
struct ending {
    uint64_t end_ns, seq;
    struct entity *event; /* held */
    bool waits, must_succeed;
    uint64_t transfer; /* or 0 */
};

void waits_note_gates(struct script *script, const struct step *step)
{
    int8_t events = script->roles->events;
    for (const struct link *link = events < 0 ? NULL : step->args[events].links; link; link = link->next) {
        struct entity *event = link->operand.entity;
        script->gates += event->event.is_unset && !event->event.is_gate;
        event->event.is_gate = event->event.is_unset;
    }
}

static void hold(struct script *script, struct entity *event)
{
    entity_ref(event)->holders++;
    script_call(script, API_clRetainEvent, event);
}

void waits_let_go(struct script *script, struct entity *event)
{
    script_call(script, API_clReleaseEvent, event);
    lives_let_go(script, event);
    entity_unref(event);
}

struct entity *waits_emit_with_event(struct script *script, struct step *step)
{
    struct operand *output = &step->args[step->function->event];
    struct entity *event = operand_subject(output);
    if (event) {
        script_emit(script, step);
        hold(script, event);
        return event;
    }
    event = entity_new(ENTITY_OBJECT, "pending", ++script->event_count);
    event->type = &api_types[API_TYPE_EVENT];
    event->platform = step->platform;
    event->references = 0;
    event->holders = 1;
    *output = operand_output(sizeof(cl_event));
    operand_link(output, step->arena, 0, sizeof(cl_event), operand_entity(event, 0));
    script_emit(script, step);
    return event;
}

static void wait_for(struct script *script, struct entity *event, bool must_succeed)
{
    static cl_event none;
    if (event->event.is_unset)
        script_refuse(script, "waits for " ENTITY_FORMAT ", a user event that the trace has not set",
                      ENTITY_NAME(event));
    if (event->event.has_ended)
        return;
    event->event.has_ended = true;
    gates_force(script, event);
    struct step step;
    script_begin_call(script, &step, API_clWaitForEvents, event);
    step.expectation = must_succeed ? EXPECT_STATUS : EXPECT_ANYTHING;
    step.args[0] = operand_number(1);
    step.args[1] = operand_input(&none, sizeof none);
    operand_link(&step.args[1], step.arena, 0, sizeof none, operand_entity(event, 0));
    script_emit(script, &step);
}

void waits_for_event(struct script *script, struct entity *event)
{
    wait_for(script, event, false);
}

static gboolean finish_queue(void *number, void *queue, void *script)
{
    (void)number;
    script_call(script, API_clFinish, queue);
    return false;
}

void waits_drain(struct script *script)
{
    if (script->gates == 0)
        g_tree_foreach(script->queues, finish_queue, script);
}

static void end_later(struct script *script, struct ending ending)
{
    ending.end_ns = script->call->is_finished ? script->call->end_ns : UINT64_MAX;
    ending.seq = script->seq;
    /* From the end, where the many events of one call go. */
    GList *before = script->endings.tail;
    while (before && ((struct ending *)before->data)->end_ns > ending.end_ns)
        before = before->prev;
    g_queue_insert_after(&script->endings, before, g_memdup2(&ending, sizeof ending));
}

void waits_end_later(struct script *script, struct entity *event, uint64_t transfer)
{
    end_later(script,
              (struct ending){
                  .event = event, .waits = true, .must_succeed = script_has_succeeded(script), .transfer = transfer});
}

void waits_catch_up(struct script *script, uint64_t now_ns)
{
    const struct ending *next = NULL;
    while ((next = g_queue_peek_head(&script->endings)) && next->end_ns <= now_ns) {
        g_autofree struct ending *ending = g_queue_pop_head(&script->endings);
        uint64_t seq = script->seq;
        script->seq = ending->seq;
        if (ending->waits)
            wait_for(script, ending->event, ending->must_succeed);
        if (ending->transfer)
            transfers_end(script, ending->transfer);
        waits_let_go(script, ending->event);
        script->seq = seq;
    }
}

static bool could_hang(const struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    bool blocks =
        function->blocking >= 0 ? step->args[function->blocking].number : function->waits && function->freed < 0;
    return blocks && script->gates > 0;
}

bool waits_must_split(const struct script *script, const struct step *step)
{
    cl_int status = script->call->status;
    return could_hang(script, step) && (status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

bool waits_unblock_failure(const struct script *script, struct step *step)
{
    if (!could_hang(script, step) || waits_must_split(script, step))
        return true;
    if (step->function->blocking >= 0)
        step->args[step->function->blocking] = operand_number(CL_FALSE);
    return step->function->blocking >= 0;
}

void waits_split(struct script *script, const struct step *step)
{
    struct entity *queue = step->function->queue >= 0 ? step->args[step->function->queue].entity : NULL;
    if (queue) {
        struct step marker;
        script_begin_call(script, &marker, API_clEnqueueMarker, queue);
        marker.args[0] = operand_entity(queue, 0);
        /* The marker fails with the commands before it, where clFinish does not. */
        end_later(script, (struct ending){.event = waits_emit_with_event(script, &marker), .waits = true});
        gates_follow(&marker, NULL, true);
        script_call(script, API_clFlush, queue);
    }
    int8_t events = script->roles->events;
    for (const struct link *link = events < 0 ? NULL : step->args[events].links; link; link = link->next) {
        struct entity *event = link->operand.entity;
        hold(script, event);
        if (event->parent && entity_is(event->parent, API_TYPE_QUEUE) && event->parent->references > 0)
            script_call(script, API_clFlush, event->parent);
        waits_end_later(script, event, 0);
    }
}

bool waits_poll(struct script *script, const struct step *step)
{
    enum { EVENT, NAME, VALUE = 3 };
    const struct trace_call *call = script->call;
    if (step->function->id == API_clSetUserEventStatus && step->args[EVENT].entity &&
        step->args[EVENT].entity->event.is_forced && script_has_succeeded(script))
        return true;
    bool asks_times = step->function->id == API_clGetEventProfilingInfo;
    if (!asks_times &&
        (step->function->id != API_clGetEventInfo || step->args[NAME].number != CL_EVENT_COMMAND_EXECUTION_STATUS))
        return false;
    struct entity *event = step->args[EVENT].entity;
    cl_int status = asks_times ? CL_COMPLETE : (cl_int)trace_call_number(call, VALUE);
    if (!script_has_succeeded(script) || !call->values[VALUE].bytes || status > CL_COMPLETE || event->event.has_ended)
        return true;
    /* What let the command end may have started after the question. */
    if (script->gates == 0 && !event->event.is_unset) {
        wait_for(script, event, status == CL_COMPLETE);
        return true;
    }
    hold(script, event);
    end_later(script, (struct ending){.event = event, .waits = true, .must_succeed = status == CL_COMPLETE});
    return true;
}

/* A queue may stay busy for longer than it is, and one that the call does not name stays so for good. */
static void note_busy(struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    struct entity *queue = function->queue >= 0 ? step->args[function->queue].entity : NULL;
    if (!queue) {
        script->busy_queues += step->launch != NULL;
        return;
    }
    bool drains = function->blocking >= 0 ? step->args[function->blocking].number && queue->queue.is_in_order
                                          : function->id == API_clFinish && script->gates == 0;
    script->busy_queues -= queue->queue.is_busy;
    queue->queue.is_busy = step->launch || (queue->queue.is_busy && !drains);
    script->busy_queues += queue->queue.is_busy;
}

void waits_note_object(struct script *script, const struct step *step)
{
    note_busy(script, step);
    const struct api_function *function = step->function;
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    struct entity *event = step->args[0].entity;
    if (made && entity_is(made, API_TYPE_QUEUE) && !(needs_queue_flags(step) & CL_QUEUE_ON_DEVICE))
        g_tree_insert(script->queues, word_pointer(made->number), entity_ref(made));
    if (made && entity_is(made, API_TYPE_QUEUE))
        made->queue.is_in_order = !(needs_queue_flags(step) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (script->gates > 0 && function->event >= 0)
        gates_follow(step, script->roles->events < 0 ? NULL : step->args[script->roles->events].links, false);
    if (made && entity_is(made, API_TYPE_SEMAPHORE))
        script->gates++;
    if (made && entity_is(made, API_TYPE_EVENT))
        made->event.is_unset = true;
    if (event && function->id == API_clSetUserEventStatus) {
        gates_open(script, event);
        script->has_cancelled |= (cl_int)step->args[1].number != CL_COMPLETE;
    }
    if (event && function->id == API_clSetEventCallback) {
        hold(script, event);
        event->event.awaited_callbacks++;
        entity_unref(event); /* the reader keeps it for as long as its handle means it */
    }
}

void waits_callback(struct script *script)
{
    enum { EVENT, STATUS };
    const struct trace_call *call = script->call;
    const struct object *object = call->function->param_count > 1 ? trace_call_object(call, 0) : NULL;
    struct entity *entity = object ? object->attached : NULL;
    /* The program takes these for leave to use the memory again. */
    if (call->function->id == API_svm_free_callback ||
        (call->function->id == API_mem_destructor && entity && entity->memory && entity->memory->host))
        waits_drain(script);
    if (call->function->id != API_event_callback || !entity || !entity_is(entity, API_TYPE_EVENT) ||
        entity->event.awaited_callbacks == 0)
        return;
    entity->event.awaited_callbacks--;
    cl_int status = (cl_int)trace_call_number(call, STATUS);
    if (status <= CL_COMPLETE)
        wait_for(script, entity, false);
    end_later(script, (struct ending){.event = entity_ref(entity)});
}

static void free_ending(void *data)
{
    entity_unref(((struct ending *)data)->event);
    g_free(data);
}

void waits_finish(struct script *script)
{
    g_queue_clear_full(&script->endings, free_ending);
}
