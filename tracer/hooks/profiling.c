/* Switches profiling on in the program's queues, and hides that and the events that we hold. */
#include "tracer/hooks/hooks.h"

#include "tracer/commands.h"
#include "tracer/data/events.h"
#include "tracer/probe.h"
#include "tracer/recording.h"
#include "tracer/thread.h"

enum { CREATE_CONTEXT, CREATE_DEVICE, CREATE_PROPERTIES };
enum { INFO_HANDLE, INFO_NAME };

static bool should_force(cl_command_queue_properties flags)
{
    return recording.device_times && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

/* Returns true if the driver made the queue with our properties; if not, the program's own have been tried. */
static bool create_with(struct call *call, bool try_ours, uint64_t ours)
{
    if (try_ours) {
        call->sent[CREATE_PROPERTIES] = ours;
        call->thread->is_probing = true;
        call_forward(call);
        call->thread->is_probing = false;
        if (call->result)
            return true;
        call->sent[CREATE_PROPERTIES] = call->args[CREATE_PROPERTIES];
    }
    call_forward(call);
    return false;
}

/* Takes `original_list`, which is NULL unless we gave the driver another. */
static void add_queue(struct call *call, cl_command_queue_properties flags, bool is_forced, struct blob *original_list)
{
    if (!call->result)
        return;
    cl_device_id device = call_pointer(call, CREATE_DEVICE);
    if (call->level)
        facts_describe_device(call, device);
    pthread_mutex_lock(&queue_lock);
    struct queue *queue =
        recording.device_times ? queues_add(word_pointer(call->result), device, call_next(call)) : NULL;
    if (queue) {
        queue->is_forced = is_forced;
        queue->is_timed =
            is_forced || (flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == CL_QUEUE_PROFILING_ENABLE;
        queue->is_out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        if (original_list) {
            queue->create = call->binding->target;
            queue->context = call_pointer(call, CREATE_CONTEXT);
            queue->original_list = *original_list;
            *original_list = (struct blob){0};
        }
    }
    pthread_mutex_unlock(&queue_lock);
}

void hook_create_queue(struct call *call)
{
    cl_command_queue_properties flags = call->args[CREATE_PROPERTIES];
    add_queue(call, flags, create_with(call, should_force(flags), flags | CL_QUEUE_PROFILING_ENABLE), NULL);
}

void hook_create_queue_from_list(struct call *call)
{
    enum { LONGEST = 64 };
    uint64_t address = call->args[CREATE_PROPERTIES];
    struct trace_value given = guest_properties(&call->guest, &api_types[API_TYPE_QUEUE_PROPERTIES], address);
    size_t count = given.bytes ? word_min(given.word / sizeof(cl_queue_properties), LONGEST) : 0;
    cl_queue_properties list[LONGEST + 3] = {0};
    guest_copy(list, given.bytes, count * sizeof *list);
    bool is_whole = !address || (count % 2 == 1 && list[count - 1] == 0);
    struct blob original = {0};
    blob_add(&original, list, count * sizeof *list);

    cl_command_queue_properties flags = api_add_profiling(list);
    bool is_forced = create_with(call, is_whole && should_force(flags), (uintptr_t)list);
    add_queue(call, flags, is_forced, is_forced ? &original : NULL);
    blob_free(&original);
}

static void count_reference(const struct call *call, int change)
{
    pthread_mutex_lock(&queue_lock);
    struct queue *queue = queues_find(call_pointer(call, 0));
    if (queue && (change > 0 || queue->references > 0))
        queue->references += (unsigned)change;
    pthread_mutex_unlock(&queue_lock);
}

void hook_retain_queue(struct call *call)
{
    call_forward(call);
    if (call->status == CL_SUCCESS)
        count_reference(call, 1);
}

void hook_release_queue(struct call *call)
{
    /* Before the driver can give the address to another thread's new queue. */
    count_reference(call, -1);
    commands_collect();
    call_forward(call);
    commands_collect();
}

void hook_set_queue_property(struct call *call)
{
    enum { QUEUE, FLAGS, ENABLE, OLD_FLAGS };
    cl_command_queue_properties flags = call->args[FLAGS];
    bool enable = call->args[ENABLE] != CL_FALSE;
    pthread_mutex_lock(&queue_lock);
    struct queue *queue = queues_find(call_pointer(call, QUEUE));
    if (queue && queue->is_timed && !enable)
        call->sent[FLAGS] &= ~(uint64_t)CL_QUEUE_PROFILING_ENABLE;
    pthread_mutex_unlock(&queue_lock);
    call_forward(call);
    if (!queue || call->status != CL_SUCCESS)
        return;
    pthread_mutex_lock(&queue_lock);
    cl_command_queue_properties *old_flags = call_pointer(call, OLD_FLAGS);
    if (queue->is_forced && old_flags)
        *old_flags &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (flags & CL_QUEUE_PROFILING_ENABLE) {
        queue->is_forced = queue->is_timed && !enable;
        queue->is_timed |= enable;
    }
    if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->is_out_of_order = enable;
    pthread_mutex_unlock(&queue_lock);
}

/* Drivers differ in what they give back of a list, so we ask about a twin that is made from the program's. */
static cl_command_queue make_twin(const struct call *call)
{
    pthread_mutex_lock(&queue_lock);
    const struct queue *queue = queues_find(call_pointer(call, INFO_HANDLE));
    bool needs_twin = queue && queue->create;
    pthread_mutex_unlock(&queue_lock);
    if (!needs_twin)
        return NULL;
    call->thread->is_probing = true;
    cl_command_queue twin =
        queue->create(queue->context, queue->clock->device, (const void *)queue->original_list.bytes, NULL);
    call->thread->is_probing = false;
    return twin;
}

void hook_queue_info(struct call *call)
{
    uint64_t name = call->args[INFO_NAME];
    if (name == CL_QUEUE_REFERENCE_COUNT)
        commands_collect(); /* an event holds a reference to its queue */
    cl_command_queue twin = name == CL_QUEUE_PROPERTIES_ARRAY ? make_twin(call) : NULL;
    if (twin)
        call->sent[INFO_HANDLE] = (uintptr_t)twin;
    call_forward(call);
    if (twin)
        call_next(call)->clReleaseCommandQueue(twin);
    uint8_t *low_byte = call_query(call).value;
    if (name == CL_QUEUE_PROPERTIES && call->status == CL_SUCCESS && low_byte &&
        queues_find_forced(call_pointer(call, INFO_HANDLE)))
        *low_byte &= (uint8_t)~CL_QUEUE_PROFILING_ENABLE;
}

void hook_event_info(struct call *call)
{
    uint64_t name = call->args[INFO_NAME];
    cl_event event = call_pointer(call, INFO_HANDLE);
    call_forward(call);
    void *value = call_query(call).value;
    if (call->status != CL_SUCCESS || !value)
        return;
    if (name == CL_EVENT_REFERENCE_COUNT) {
        bool is_timed = recording.device_times && commands_hold(commands_queue_of(call, event), event);
        cl_uint count = (cl_uint)word_load(value, sizeof count) - is_timed - events_hold(event);
        memcpy(value, &count, sizeof count);
    }
    /* Programs poll as a way of waiting. */
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && (cl_int)word_load(value, sizeof(cl_int)) <= CL_COMPLETE)
        commands_collect();
}

/* Some drivers give times on any queue, against the specification. A marker on a plain queue of ours tells. */
static enum refusal try_plain_queue(const struct call *call, cl_event event, cl_device_id device)
{
    const cl_icd_dispatch *next = call_next(call);
    cl_context context =
        word_pointer(probe_number(call, (struct question){API_clGetEventInfo, (uintptr_t)event, 0, CL_EVENT_CONTEXT}));
    call->thread->is_probing = true;
    cl_command_queue queue = context ? next->clCreateCommandQueue(context, device, 0, NULL) : NULL;
    cl_event marker = NULL;
    enum refusal refusal = REFUSES;
    if (queue && next->clEnqueueMarker(queue, &marker) == CL_SUCCESS) {
        if (next->clFinish(queue) == CL_SUCCESS &&
            next->clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &(cl_ulong){0}, NULL) ==
                CL_SUCCESS)
            refusal = ANSWERS_ANYWAY;
        next->clReleaseEvent(marker);
    }
    if (queue)
        next->clReleaseCommandQueue(queue);
    call->thread->is_probing = false;
    return refusal;
}

static bool would_be_refused(const struct call *call, cl_event event)
{
    struct queue *queue = queues_find_forced(commands_queue_of(call, event));
    if (!queue)
        return false;
    if (queue->clock->refusal == NOT_TRIED && call->thread->callback_depth == 0)
        queue->clock->refusal = try_plain_queue(call, event, queue->clock->device);
    return queue->clock->refusal != ANSWERS_ANYWAY;
}

void hook_profiling_info(struct call *call)
{
    cl_event event = call_pointer(call, INFO_HANDLE);
    if (recording.device_times && event && would_be_refused(call, event)) {
        call_answer(call, CL_PROFILING_INFO_NOT_AVAILABLE);
        return;
    }
    call_forward(call);
    if (call->status == CL_SUCCESS)
        commands_collect();
}
