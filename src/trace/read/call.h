/* A call as readers get it. */
#pragma once

#include "trace/injection.h"
#include "trace/read/file.h"
#include "trace/read/layout.h"
#include "trace/read/objects.h"

struct trace_process {
    struct trace_file file;
    size_t index;      /* among the reader's */
    uint64_t shift_ns; /* from its host's clock to the trace's */
    struct objects objects;
    GHashTable *stacks;  /* hash to GBytes of frames */
    GHashTable *streams; /* id to struct stream_reader */
    size_t open_streams;
};

struct trace_call {
    const struct api_function *function;
    const struct layout *layout;
    struct trace_process *process;
    uint64_t seq; /* from 1 */
    uint64_t start_ns, end_ns;
    uint32_t tid, depth;
    uint64_t stack;   /* or 0 */
    bool is_finished; /* if not, the status and the outputs are zeros */
    cl_int status;
    struct trace_value
        reason; /* the mock's text on why it failed, or an injection's mark; without bytes if there is none */
    struct trace_value values[TRACE_MAX_FIELDS + 1]; /* one for each of the function's fields */
};

/* The field's type; for an answer, that which the query gives it. */
const struct api_type *trace_call_type(const struct trace_call *call, int field);

/* The number or handle at a position such as function->queue; 0 for the position -1. */
static inline uint64_t trace_call_number(const struct trace_call *call, int field)
{
    return field < 0 ? 0 : trace_value_number(call->values[field]);
}

/* The object at such a position, or NULL. */
static inline struct object *trace_call_object(const struct trace_call *call, int field)
{
    if (field < 0)
        return NULL;
    const struct api_field *described = &call->function->fields[field];
    return objects_find(&call->process->objects, described->type, trace_call_number(call, field), described->creates);
}

/* Also true for an allocation that has no status and gave NULL. */
static inline bool trace_call_failed(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    return call->status != CL_SUCCESS ||
           (api_fails_by_null(function) && call->is_finished && !call->values[function->returned].word);
}

static inline struct injection trace_call_injection(const struct trace_call *call)
{
    return UNLIKELY(call->reason.bytes) ? injection_read(call->reason) : (struct injection){0};
}

/* On the trace's clock. Returns false if the call made no command, or its end was not seen. */
bool trace_process_times(struct trace_process *process, uint64_t slot, struct trace_times *times);

static inline bool trace_call_times(const struct trace_call *call, struct trace_times *times)
{
    return call->function->times >= 0 &&
           trace_process_times(call->process, trace_call_number(call, call->function->times), times);
}

static inline struct cursor trace_call_facts(const struct trace_call *call)
{
    return trace_value_open(call->function->facts < 0 ? (struct trace_value){0} : call->values[call->function->facts]);
}

/* True of the look-up of a function that we do not know. */
static inline bool trace_call_is_untraced(const struct trace_call *call)
{
    struct cursor facts = trace_call_facts(call);
    struct trace_fact fact;
    return call->function->facts >= 0 && trace_fact_take(&facts, &fact) && fact.key == TRACE_FACT_UNTRACED;
}

/* The bytes that a transfer moves. */
uint64_t trace_call_bytes(const struct trace_call *call);

/* Calls `visit` for each handle and each SVM pointer in a field. */
typedef void (*handle_visitor)(void *data, const struct api_type *type, uint64_t handle);
void trace_call_visit(const struct trace_call *call, int field, handle_visitor visit, void *data);

/* Visits what the call makes. */
static inline void trace_call_visit_created(const struct trace_call *call, handle_visitor visit, void *data)
{
    for (uint32_t rest = call->layout->created_fields; rest; rest &= rest - 1)
        trace_call_visit(call, __builtin_ctz(rest), visit, data);
}

/* Visits what the call releases or frees, or would have but for an injected fault. */
static inline void trace_call_visit_given_up(const struct trace_call *call, handle_visitor visit, void *data)
{
    int field = call->function->releases ? 0 : call->function->freed;
    if (field >= 0 && (call->status == CL_SUCCESS || trace_call_injection(call).kind == INJECTION_ANSWER))
        trace_call_visit(call, field, visit, data);
}
