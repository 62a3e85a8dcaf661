/* What a call does to its process's objects. */
#pragma once

#include "trace/read/call.h"

void effects_change(const struct trace_call *call, uint64_t next_start_ns);

/* Whether a field may name an object that is not known yet. */
ALWAYS_INLINE bool effects_may_be_news(const struct trace_call *call, int field)
{
    const struct trace_value *value = &call->values[field];
    return value->bytes || (value->word && !objects_known_live(&call->process->objects, value->word));
}

/* The short cut for a call that changes nothing. If it returns false, effects_change() must follow. */
ALWAYS_INLINE bool effects_apply_none(const struct trace_call *call)
{
    struct objects *objects = &call->process->objects;
    objects->newest = NULL;
    uint32_t rest = call->layout->mentioned_fields;
    while (rest && !effects_may_be_news(call, __builtin_ctz(rest)))
        rest &= rest - 1;
    return !rest && !call->layout->changes_objects && !objects_is_unsettled(objects, call->start_ns);
}

/* `next_start_ns` is when the next call of any other thread starts, as far as is known. */
ALWAYS_INLINE void effects_apply(const struct trace_call *call, uint64_t next_start_ns)
{
    if (!effects_apply_none(call))
        effects_change(call, next_start_ns);
}
