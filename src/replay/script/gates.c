#include "replay/script/gates.h"

/* Only calls that overlap can be out of order, so the newest will do. */
enum { MOST_GATES = 64 };

static void add_gate(GPtrArray **gates, struct entity *gate)
{
    if (!gate->event.is_unset || (*gates && g_ptr_array_find(*gates, gate, NULL)))
        return;
    if (!*gates)
        *gates = g_ptr_array_new_with_free_func(entity_unref);
    if ((*gates)->len == MOST_GATES)
        g_ptr_array_remove_index(*gates, 0);
    g_ptr_array_add(*gates, entity_ref(gate));
}

static void add_gates(GPtrArray **gates, const GPtrArray *more)
{
    for (guint i = 0; more && i < more->len; i++)
        add_gate(gates, more->pdata[i]);
}

void gates_follow(const struct step *step, const struct link *awaited, bool follows_all)
{
    const struct api_function *function = step->function;
    struct entity *queue = function->queue >= 0 ? step->args[function->queue].entity : NULL;
    struct entity *event = function->event >= 0 ? operand_subject(&step->args[function->event]) : NULL;
    if (!queue)
        return;
    GPtrArray *own = NULL;
    GPtrArray *all = NULL;
    if (follows_all || queue->queue.is_in_order)
        add_gates(&own, queue->gates);
    for (; awaited; awaited = awaited->next) {
        add_gates(&own, awaited->operand.entity->gates);
        add_gate(&own, awaited->operand.entity);
    }
    add_gates(&all, queue->gates);
    add_gates(&all, own);
    g_clear_pointer(&queue->gates, g_ptr_array_unref);
    queue->gates = all;
    if (event && !event->gates)
        event->gates = g_steal_pointer(&own);
    g_clear_pointer(&own, g_ptr_array_unref);
}

void gates_open(struct script *script, struct entity *gate)
{
    script->gates -= gate->event.is_gate;
    gate->event.is_unset = gate->event.is_gate = false;
}

void gates_force(struct script *script, struct entity *event)
{
    g_autoptr(GPtrArray) gates = g_steal_pointer(&event->gates);
    /* A command may fail with one user event while it still waits for another. */
    for (guint i = 0; gates && i < gates->len && !script->has_cancelled; i++) {
        struct entity *gate = gates->pdata[i];
        if (!gate->event.is_unset || !entity_is_alive(gate))
            continue;
        script_call(script, API_clSetUserEventStatus, gate);
        gates_open(script, gate);
        gate->event.is_forced = true;
    }
}
