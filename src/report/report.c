#include "report/report.h"

#include <inttypes.h>

enum { MOST_LANES = 4096, MOST_LANES_OF_A_KIND = 64 /* in one process */ };

/* A page's numbers are doubles. It is 104 days, and more only in a damaged trace. */
static const uint64_t latest_ns = UINT64_C(1) << 53;

struct report_queue {
    uint64_t number;
    uint32_t device;
    uint32_t lane; /* plus 1; 0 until it has a timed command */
};

static uint64_t since_origin(const struct report *report, uint64_t ns)
{
    uint64_t origin_ns = report->reader->origin_ns;
    return ns > origin_ns ? word_min(ns - origin_ns, latest_ns) : 0;
}

static void free_process(void *data)
{
    struct report_process *process = data;
    g_hash_table_unref(process->command_buffers);
    g_hash_table_unref(process->threads);
    g_hash_table_unref(process->queues);
    g_hash_table_unref(process->devices);
    g_free(process);
}

struct report *report_new(const struct trace_reader *reader)
{
    struct report *report = g_new0(struct report, 1);
    report->reader = reader;
    report->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    report->kernel_names = g_string_chunk_new(TRACE_PAGE);
    summary_init(&report->summary);
    breakdown_init(&report->breakdown);
    timeline_init(&report->timeline);
    programs_init(&report->programs);
    struct problem problem;
    function_set_choose(&report->launches, "%launch,clEnqueueCommandBufferKHR", NULL, &problem);
    function_set_choose(&report->transfers, "%transfer,clEnqueueSVM*map*,clEnqueue*Migrate*", NULL, &problem);
    for (uint32_t i = 0; i < reader->processes->len; i++) {
        struct trace_process *source = reader->processes->pdata[i];
        uint64_t start_ns = since_origin(report, source->file.header.start_ns + source->shift_ns);
        struct report_process process = {
            .index = i,
            .start_ns = start_ns,
            .end_ns = start_ns,
            .command_buffers = g_hash_table_new(NULL, NULL),
            .threads = g_hash_table_new(NULL, NULL),
            .queues = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .devices = g_hash_table_new(NULL, NULL),
        };
        g_hash_table_insert(report->processes, source, g_memdup2(&process, sizeof process));
    }
    return report;
}

void report_free(struct report *report)
{
    summary_finish(&report->summary);
    breakdown_finish(&report->breakdown);
    timeline_finish(&report->timeline);
    programs_finish(&report->programs);
    g_hash_table_unref(report->processes);
    g_string_chunk_free(report->kernel_names);
    g_free(report);
}

static bool is_among(const struct function_set *set, const struct api_function *function)
{
    return function->id < API_FUNCTION_COUNT && set->has[function->id];
}

/* Returns the lane plus 1. */
static uint32_t add_lane(struct report *report, struct report_process *process, bool is_queue, uint64_t number)
{
    struct timeline *timeline = &report->timeline;
    uint32_t *count = &process->lane_counts[is_queue];
    if (*count == 0 || (*count < MOST_LANES_OF_A_KIND && timeline->lanes->len < MOST_LANES)) {
        ++*count;
        char *label = g_strdup_printf(is_queue ? "queue#%" PRIu64 : "thread %" PRIu64, number);
        return timeline_add_lane(timeline, process->index, is_queue, label) + 1;
    }
    uint32_t *shared = &process->shared_lanes[is_queue];
    if (!*shared)
        *shared = timeline_add_lane(timeline, process->index, is_queue,
                                    g_strdup(is_queue ? "all later queues" : "all later threads")) +
                  1;
    return *shared;
}

static uint32_t thread_lane(struct report *report, struct report_process *process, uint32_t tid)
{
    if (!process->recent_lane || process->recent_tid != tid) {
        uint32_t lane = GPOINTER_TO_UINT(g_hash_table_lookup(process->threads, word_pointer(tid)));
        if (!lane && (lane = add_lane(report, process, false, tid)) != process->shared_lanes[false])
            g_hash_table_insert(process->threads, word_pointer(tid), word_pointer(lane));
        process->recent_tid = tid;
        process->recent_lane = lane;
    }
    return process->recent_lane - 1;
}

/* `device` is NULL if the trace lacks the queue's creation. */
static struct report_queue *add_queue(struct report *report, struct report_process *process, const struct object *queue,
                                      const struct object *device)
{
    void *key = word_pointer(device ? device->number : 0);
    uint32_t owner = GPOINTER_TO_UINT(g_hash_table_lookup(process->devices, key));
    if (!owner) {
        char *label = device ? g_strdup_printf("device#%" PRIu64 "%s%s", device->number, device->name ? " " : "",
                                               device->name ? device->name : "")
                             : g_strdup("an unknown device");
        owner = breakdown_add_device(&report->breakdown, process->index, label) + 1;
        g_hash_table_insert(process->devices, key, word_pointer(owner));
    }
    struct report_queue *added = g_memdup2(&(struct report_queue){queue->number, owner - 1, 0}, sizeof *added);
    g_hash_table_insert(process->queues, word_pointer(queue->handle), added);
    return added;
}

/* Of a call on a command buffer: the first that it lists, or else that of the buffer's creation. */
static uint64_t listed_queue(const struct report_process *process, const struct trace_call *call)
{
    int list = api_find_param(call->function, API_TYPE_QUEUE_ARRAY);
    if (list >= 0 && call->values[list].bytes && call->values[list].word >= sizeof(cl_command_queue))
        return word_at(call->values[list].bytes, 0);
    uint64_t buffer = trace_call_number(call, api_find_param(call->function, API_TYPE_COMMAND_BUFFER));
    return GPOINTER_TO_SIZE(g_hash_table_lookup(process->command_buffers, word_pointer(buffer)));
}

static struct report_queue *find_queue(struct report *report, struct report_process *process,
                                       const struct trace_call *call)
{
    static const struct object unnamed = {0};
    int8_t field = call->function->queue;
    uint64_t handle = field >= 0 ? trace_call_number(call, field) : listed_queue(process, call);
    const struct object *queue = objects_find(&call->process->objects, &api_types[API_TYPE_QUEUE], handle, false);
    queue = queue ? queue : &unnamed;
    struct report_queue *found = g_hash_table_lookup(process->queues, word_pointer(queue->handle));
    return found && found->number == queue->number ? found : add_queue(report, process, queue, NULL);
}

static enum activity command_activity(const struct report *report, const struct api_function *function)
{
    if (is_among(&report->launches, function))
        return ACTIVITY_KERNEL;
    bool moves = function->moves != API_MOVES_NOTHING || is_among(&report->transfers, function);
    return moves ? ACTIVITY_TRANSFER : ACTIVITY_OTHER_COMMAND;
}

/* `host` is the call's own stretch. A command that failed has no times, and shows where it was enqueued. */
static void add_command(struct report *report, struct report_process *process, const struct trace_call *call,
                        const struct stretch *host)
{
    struct trace_times times;
    report->commands++;
    if (!trace_call_times(call, &times) || (!times.end_ns && times.status == CL_COMPLETE))
        return;
    struct stretch command = *host;
    const struct object *kernel = trace_call_object(call, call->function->kernel);
    if (kernel && kernel->name)
        command.name = g_string_chunk_insert_const(report->kernel_names, kernel->name);
    command.activity = command_activity(report, call->function);
    command.status = times.status;
    command.start_ns = word_max(since_origin(report, times.start_ns), host->start_ns);
    command.end_ns = word_max(since_origin(report, times.end_ns), command.start_ns);
    process->end_ns = word_max(process->end_ns, command.end_ns);
    report->timed_commands += times.end_ns != 0;

    struct report_queue *queue = find_queue(report, process, call);
    if (!queue->lane)
        queue->lane = add_lane(report, process, true, queue->number);
    command.owner = queue->lane - 1;
    timeline_add(&report->timeline, &command);
    command.owner = queue->device;
    breakdown_add_command(&report->breakdown, command, host->start_ns);
}

static enum activity call_activity(const struct report *report, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (function->is_callback)
        return ACTIVITY_OWN_CODE;
    if (function->waits || trace_call_number(call, function->blocking))
        return ACTIVITY_WAITING;
    return summary_part_of(&report->summary, function) == SUMMARY_BUILDING ? ACTIVITY_BUILDING : ACTIVITY_CALLING;
}

static int32_t call_status(const struct trace_call *call)
{
    if (!call->is_finished)
        return STATUS_NEVER_RETURNED;
    return call->status == CL_SUCCESS && trace_call_failed(call) ? STATUS_GAVE_NULL : call->status;
}

static void add_creation(struct report *report, struct report_process *process, const struct trace_call *call)
{
    const struct object *made = call->process->objects.newest;
    if (made && made->type == &api_types[API_TYPE_QUEUE] && !made->is_implicit)
        add_queue(report, process, made, trace_call_object(call, api_find_param(call->function, API_TYPE_DEVICE)));
    else if (made && made->type == &api_types[API_TYPE_COMMAND_BUFFER])
        g_hash_table_insert(process->command_buffers, word_pointer(made->handle),
                            word_pointer(listed_queue(process, call)));
    else
        programs_add(&report->programs, call);
}

/* What a process has not released goes when it ends, which may be long before the next call of another. */
static void switch_process(struct report *report, const struct trace_process *source, uint64_t now_ns)
{
    struct report_process *last = report->recent_process;
    if (last && last->memory_bytes && report->recent_source->open_streams == 0)
        memory_curve_add(&report->memory, word_min(last->end_ns, now_ns), report->memory_bytes -= last->memory_bytes);
    report->recent_source = source;
    report->recent_process = g_hash_table_lookup(report->processes, source);
}

void report_add(struct report *report, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    summary_add(&report->summary, call);
    uint64_t start_ns = since_origin(report, call->start_ns);
    if (call->process != report->recent_source)
        switch_process(report, call->process, start_ns);
    struct report_process *process = report->recent_process;
    struct stretch stretch = {
        .start_ns = start_ns,
        .end_ns = call->is_finished ? word_max(since_origin(report, call->end_ns), start_ns) : start_ns,
        .seq = call->seq,
        .bytes = function->moves == API_MOVES_NOTHING ? 0 : trace_call_bytes(call),
        .name = function->name,
        .owner = thread_lane(report, process, call->tid),
        .status = call_status(call),
        .activity = call_activity(report, call),
    };
    process->calls++;
    process->start_ns = word_min(process->start_ns, start_ns);
    process->end_ns = word_max(process->end_ns, stretch.end_ns);
    shares_add(&process->host, &stretch);
    timeline_add(&report->timeline, &stretch);
    if (function->times >= 0 && stretch.status == CL_SUCCESS)
        add_command(report, process, call, &stretch);
    else if (call->layout->created_fields || function->facts >= 0 || stretch.activity == ACTIVITY_BUILDING)
        add_creation(report, process, call);
    process->memory_bytes = call->process->objects.bytes;
    if (report->reader->memory.bytes != report->memory_bytes)
        memory_curve_add(&report->memory, start_ns, report->memory_bytes = report->reader->memory.bytes);
}
