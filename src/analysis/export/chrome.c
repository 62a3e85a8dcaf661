/* A timeline: calls on their threads' tracks, commands on their queues', and arrows between them. */
#include "analysis/export/export.h"

#include "analysis/export/arguments.h"
#include "analysis/export/lanes.h"
#include "analysis/export/trace_event.h"
#include "analysis/print_call.h"
#include "analysis/print_value.h"
#include "analysis/summary.h"

#include <inttypes.h>

/* Queues are shown below the threads, with their lanes together. */
enum { FIRST_QUEUE_ORDER = 1 << 24, LANES_IN_ORDER = 1 << 10, MOST_QUEUES_IN_ORDER = 1 << 20 };

struct process_tracks {
    uint64_t id, last_ns;
    uint64_t shown_bytes;
    GHashTable *threads; /* a thread's ID to its track */
};

/* Attached to a queue. */
struct queue_tracks {
    char *name;
    struct lanes lanes;
};

/* Attached to an event. */
struct event_arrows {
    struct spot source; /* its track is 0 while there is none */
    GArray *waiters;    /* of a user event that has not been set: struct spot */
};

/* Its slice lasts as long as its process, so it is written last. */
struct unfinished {
    struct process_tracks *tracks;
    struct spot start;
    const char *name;
    GBytes *args;
};

struct timeline {
    struct event_writer writer;
    GHashTable *processes; /* struct trace_process to struct process_tracks */
    GArray *unfinished;
};

static void free_process(void *data)
{
    g_hash_table_unref(((struct process_tracks *)data)->threads);
    g_free(data);
}

static void free_queue(void *data)
{
    struct queue_tracks *queue = data;
    lanes_finish(&queue->lanes);
    g_free(queue->name);
    g_free(queue);
}

static void free_event(void *data)
{
    struct event_arrows *event = data;
    if (event->waiters)
        g_array_unref(event->waiters);
    g_free(event);
}

static void add_processes(struct timeline *timeline, const struct trace_reader *reader, const struct filter *filter)
{
    g_autoptr(GPtrArray) processes = summary_sorted_processes(reader);
    for (size_t i = 0; i < processes->len; i++) {
        const struct trace_file *file = &((struct trace_process *)processes->pdata[i])->file;
        if (!filter_takes_process(filter, file))
            continue;
        g_autofree char *who = summary_process_name(file);
        g_autofree char *program = g_path_get_basename(file->header.command);
        g_autofree char *name = g_strdup_printf("%s (%s)", program, who);
        struct process_tracks *tracks = g_new0(struct process_tracks, 1);
        tracks->id = event_add_process(&timeline->writer, name, i);
        tracks->threads = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(timeline->processes, processes->pdata[i], tracks);
    }
}

static uint64_t thread_track(struct timeline *timeline, struct process_tracks *tracks, const struct trace_call *call)
{
    uint64_t track = (uintptr_t)g_hash_table_lookup(tracks->threads, word_pointer(call->tid));
    if (track)
        return track;
    bool is_main = call->tid == call->process->file.header.pid;
    g_autofree char *name = g_strdup_printf("%sthread (%u)", is_main ? "main " : "", call->tid);
    track = event_add_track(&timeline->writer, tracks->id, name, is_main ? 0 : call->tid % FIRST_QUEUE_ORDER);
    g_hash_table_insert(tracks->threads, word_pointer(call->tid), word_pointer(track));
    return track;
}

/* The object, if the handle was one of the type that it should be. */
static struct object *typed(struct object *object, enum api_type_id type)
{
    return object && object->type == &api_types[type] ? object : NULL;
}

static struct queue_tracks *tracks_of_queue(struct object *queue, const struct object *device)
{
    if (!queue->attached) {
        struct queue_tracks *tracks = queue->attached = g_new(struct queue_tracks, 1);
        queue->detach = free_queue;
        bool is_named = device && device->name;
        tracks->name = g_strdup_printf("%s#%" PRIu64 "%s%s", queue->type->name, queue->number, is_named ? " on " : "",
                                       is_named ? device->name : "");
        lanes_init(&tracks->lanes);
    }
    return queue->attached;
}

static uint64_t queue_track(struct timeline *timeline, uint64_t process, struct object *queue, uint64_t start_ns,
                            uint64_t end_ns)
{
    struct queue_tracks *tracks = tracks_of_queue(queue, NULL);
    struct lane *lane = lanes_take(&tracks->lanes, start_ns, end_ns);
    if (!lane->track) {
        guint count = tracks->lanes.all->len;
        g_autofree char *name =
            count == 1 ? g_strdup(tracks->name) : g_strdup_printf("%s (lane %u)", tracks->name, count);
        uint64_t order = FIRST_QUEUE_ORDER + queue->number % MOST_QUEUES_IN_ORDER * LANES_IN_ORDER + count;
        lane->track = event_add_track(&timeline->writer, process, name, order);
    }
    return lane->track;
}

static struct event_arrows *arrows_of_event(struct object *event)
{
    if (!event->attached) {
        event->attached = g_new0(struct event_arrows, 1);
        event->detach = free_event;
    }
    return event->attached;
}

static void learn_objects(const struct trace_call *call)
{
    if (call->function->returned < 0 || !call->layout->created_fields)
        return;
    struct object *made = trace_call_object(call, call->function->returned);
    if (typed(made, API_TYPE_QUEUE))
        tracks_of_queue(made, trace_call_object(call, api_find_param(call->function, API_TYPE_DEVICE)));
    if (typed(made, API_TYPE_EVENT) && call->function->id == API_clCreateUserEvent && !made->attached)
        arrows_of_event(made)->waiters = g_array_new(false, false, sizeof(struct spot));
}

struct waiter {
    struct timeline *timeline;
    const struct trace_call *call;
    struct spot spot;
};

static void add_wait(void *data, const struct api_type *type, uint64_t handle)
{
    struct waiter *waiter = data;
    const struct object *event =
        typed(objects_find(&waiter->call->process->objects, type, handle, false), API_TYPE_EVENT);
    const struct event_arrows *arrows = event ? event->attached : NULL;
    if (arrows && arrows->source.track)
        event_add_arrow(&waiter->timeline->writer, arrows->source, waiter->spot, "wait");
    else if (arrows && arrows->waiters)
        g_array_append_val(arrows->waiters, waiter->spot);
}

static void add_waits(struct timeline *timeline, const struct trace_call *call, struct spot spot)
{
    int list = api_find_param(call->function, API_TYPE_EVENT_ARRAY);
    if (list >= 0)
        trace_call_visit(call, list, add_wait, &(struct waiter){timeline, call, spot});
}

static void set_source(struct timeline *timeline, struct object *event, struct spot source)
{
    if (!typed(event, API_TYPE_EVENT))
        return;
    struct event_arrows *arrows = arrows_of_event(event);
    arrows->source = source;
    for (size_t i = 0; arrows->waiters && i < arrows->waiters->len; i++)
        event_add_arrow(&timeline->writer, source, g_array_index(arrows->waiters, struct spot, i), "wait");
    g_clear_pointer(&arrows->waiters, g_array_unref);
}

/* A kernel's name, or the function's without its prefix. */
static void begin_command(struct timeline *timeline, const struct trace_call *call, struct spot start, uint64_t end_ns)
{
    const struct api_function *function = call->function;
    const char *kernel = export_kernel_name(call);
    const char *action = function->name + (g_str_has_prefix(function->name, "clEnqueue") ? strlen("clEnqueue") : 0);
    const char *category = function->kernel >= 0 ? "kernel" : function->moves ? "transfer" : "command";
    event_begin_slice(&timeline->writer, start, end_ns, kernel ? kernel : action, category);
}

static void add_command(struct timeline *timeline, const struct trace_call *call, struct spot enqueue,
                        const struct trace_times *times)
{
    struct object *queue = typed(trace_call_object(call, call->function->queue), API_TYPE_QUEUE);
    /* A command buffer that names no queue runs on the one that it was made for, and gets a track of its own. */
    struct object *owner =
        queue ? queue : trace_call_object(call, api_find_param(call->function, API_TYPE_COMMAND_BUFFER));
    if (!queue && !typed(owner, API_TYPE_COMMAND_BUFFER))
        return;
    /* An arrow cannot end in a slice of no length. */
    uint64_t end_ns = word_max(times->end_ns, times->start_ns + 1);
    struct spot start = {enqueue.process, queue_track(timeline, enqueue.process, owner, times->start_ns, end_ns),
                         times->start_ns};
    struct printer *printer = &timeline->writer.printer;
    begin_command(timeline, call, start, end_ns);
    print_text(printer, "\"seq\":");
    print_unsigned(printer, call->seq);
    print_text(printer, ",\"waited_ns\":");
    print_signed(printer, (int64_t)(times->start_ns - times->queued_ns));
    if (call->function->moves) {
        print_text(printer, ",\"bytes\":");
        print_unsigned(printer, trace_call_bytes(call));
    }
    event_end_slice(&timeline->writer);
    event_add_arrow(&timeline->writer, enqueue, start, "enqueue");
    add_waits(timeline, call, start);
    set_source(timeline, trace_call_object(call, call->function->event), start);
}

static void put_details(struct printer *printer, const struct trace_call *call, cl_int device_status)
{
    export_arguments(printer, call);
    if (!call->is_finished) {
        print_text(printer, "\"unfinished\":true,");
    } else if (call->function->returned >= 0) {
        print_text(printer, "\"returned\":");
        print_field(printer, call, call->function->returned);
        print_text(printer, ",");
    }
    if (call->status != CL_SUCCESS || device_status != CL_COMPLETE) {
        print_text(printer, call->status != CL_SUCCESS ? "\"error\":" : "\"device_error\":");
        print_status(printer, call->status != CL_SUCCESS ? call->status : device_status);
        print_text(printer, ",");
    }
    print_text(printer, "\"seq\":");
    print_unsigned(printer, call->seq);
}

static void add_unfinished(struct timeline *timeline, struct process_tracks *tracks, const struct trace_call *call,
                           struct spot start)
{
    struct printer args = {.is_json = true};
    put_details(&args, call, CL_COMPLETE);
    struct unfinished slice = {tracks, start, call->function->name, g_bytes_new(args.out.bytes, args.out.size)};
    g_array_append_val(timeline->unfinished, slice);
    printer_finish(&args);
}

static void add_call(struct timeline *timeline, struct process_tracks *tracks, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    struct spot start = {tracks->id, thread_track(timeline, tracks, call), call->start_ns};
    if (!call->is_finished) {
        add_unfinished(timeline, tracks, call, start);
        return;
    }
    struct trace_times times;
    if (!trace_call_times(call, &times))
        times = (struct trace_times){0};
    bool has_failed = trace_call_failed(call) || times.status != CL_COMPLETE;
    event_begin_slice(&timeline->writer, start, call->end_ns, function->name,
                      has_failed              ? "error"
                      : function->is_callback ? "callback"
                                              : "call");
    put_details(&timeline->writer.printer, call, times.status);
    event_end_slice(&timeline->writer);
    tracks->last_ns = word_max(tracks->last_ns, times.end_ns);
    if (has_failed)
        return;
    if (times.end_ns)
        add_command(timeline, call, start, &times);
    else if (function->id == API_clWaitForEvents && call->end_ns > call->start_ns)
        add_waits(timeline, call, (struct spot){start.process, start.track, call->end_ns - 1});
    else if (function->id == API_clSetUserEventStatus)
        set_source(timeline, trace_call_object(call, 0), start);
}

static void take_call(struct timeline *timeline, const struct trace_call *call, const struct filter *filter)
{
    struct process_tracks *tracks = g_hash_table_lookup(timeline->processes, call->process);
    if (!tracks)
        return;
    uint64_t origin_ns = timeline->writer.printer.origin_ns;
    tracks->last_ns = word_max(tracks->last_ns, call->end_ns);
    learn_objects(call);
    if (!call->layout->is_hidden && filter_takes(filter, call, origin_ns))
        add_call(timeline, tracks, call);
    uint64_t bytes = call->process->objects.bytes;
    if (bytes != tracks->shown_bytes && filter_covers(filter, call, origin_ns)) {
        event_add_bytes(&timeline->writer, (struct spot){tracks->id, tracks->id, call->start_ns}, "device memory",
                        bytes);
        tracks->shown_bytes = bytes;
    }
}

static void end_unfinished(struct timeline *timeline)
{
    enum { VISIBLE_NS = 1000 };
    for (size_t i = 0; i < timeline->unfinished->len; i++) {
        struct unfinished *slice = &g_array_index(timeline->unfinished, struct unfinished, i);
        event_begin_slice(&timeline->writer, slice->start, slice->tracks->last_ns + VISIBLE_NS, slice->name,
                          "unfinished");
        blob_add(&timeline->writer.printer.out, g_bytes_get_data(slice->args, NULL), g_bytes_get_size(slice->args));
        event_end_slice(&timeline->writer);
        g_bytes_unref(slice->args);
    }
}

bool export_chrome(struct trace_reader *reader, const struct filter *filter, int fd)
{
    struct timeline timeline = {.processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                                .unfinished = g_array_new(false, false, sizeof(struct unfinished))};
    struct printer *printer = &timeline.writer.printer;
    event_writer_init(&timeline.writer, reader->origin_ns);
    add_processes(&timeline, reader, filter);
    reader->shows_hidden = true; /* they make queues and take memory too */
    bool ok = true;
    for (const struct trace_call *call = NULL; ok && (call = trace_reader_next(reader));) {
        take_call(&timeline, call, filter);
        ok = printer->out.size < EXPORT_FLUSH_BYTES || printer_flush(printer, fd);
    }
    end_unfinished(&timeline);
    event_writer_close(&timeline.writer);
    ok = ok && printer_flush(printer, fd);
    printer_finish(printer);
    g_array_unref(timeline.unfinished);
    g_hash_table_unref(timeline.processes);
    return ok;
}
