#include "trace/read/reader.h"

#include "base/clock.h"
#include "trace/folder.h"
#include "trace/read/effects.h"

#include <errno.h>

/* When following, how long a call waits for its exit and its device times, so that it can be shown whole. */
enum { HOLD_NS = 200000000 };

static void queue_stream(struct trace_reader *reader, struct stream_reader *stream)
{
    stream_heap_add(&reader->heap, stream, stream_reader_reached_ns(stream));
    stream->is_queued = true;
    stream->call.process->open_streams++;
}

static void queue_streams(struct trace_reader *reader, struct trace_process *process)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, process->streams);
    for (void *stream = NULL; g_hash_table_iter_next(&each, NULL, &stream);)
        if (!((struct stream_reader *)stream)->is_queued)
            queue_stream(reader, stream);
}

static void rest_process(struct trace_process *process)
{
    objects_finish(&process->objects);
    g_hash_table_remove_all(process->stacks);
    trace_file_rest(&process->file);
}

/* The top stream has nothing more, for now or for good. */
static void retire_top(struct trace_reader *reader)
{
    struct stream_reader *stream = reader->heap.turns[0].stream;
    stream_heap_remove_top(&reader->heap);
    stream->is_queued = false;
    struct trace_process *process = stream->call.process;
    process->open_streams--;
    if (reader->is_following && process->file.is_live)
        return;
    stream_reader_rest(stream);
    if (process->open_streams == 0)
        rest_process(process);
}

/* Queues every stream that may have more. One that has not begun is not read before its time has come. */
static void scan_process(struct trace_reader *reader, struct trace_process *process)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct chunk_place));
    trace_file_scan(&process->file, places);
    for (size_t i = 0; i < places->len; i++) {
        const struct chunk_place *place = &g_array_index(places, struct chunk_place, i);
        struct stream_reader *stream = g_hash_table_lookup(process->streams, word_pointer(place->stream));
        if (!stream) {
            stream = stream_reader_new(process, &reader->commons);
            g_hash_table_insert(process->streams, word_pointer(place->stream), stream);
        }
        g_array_append_val(stream->places, *place);
    }
    queue_streams(reader, process);
    if (!process->file.is_live)
        trace_file_rest(&process->file);
}

static void free_process(void *data)
{
    struct trace_process *process = data;
    trace_file_finish(&process->file);
    objects_finish(&process->objects);
    g_hash_table_unref(process->stacks);
    g_hash_table_unref(process->streams);
    g_free(process);
}

/* Processes of one boot share CLOCK_MONOTONIC. Other boots are put on it by the time of day. */
static void place_on_clock(struct trace_reader *reader, struct trace_process *process)
{
    const struct trace_header *header = &process->file.header;
    const struct trace_process *sibling = g_hash_table_lookup(reader->shifts, header->boot_id);
    const struct trace_header *first = &((struct trace_process *)reader->processes->pdata[0])->file.header;
    process->shift_ns = sibling
                            ? sibling->shift_ns
                            : (header->start_epoch_ns - header->start_ns) - (first->start_epoch_ns - first->start_ns);
    if (!sibling)
        g_hash_table_insert(reader->shifts, (void *)header->boot_id, process);
    if (reader->last_seq == 0)
        reader->origin_ns = word_min(reader->origin_ns, header->start_ns + process->shift_ns);
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t a_ns = (*(struct trace_process *const *)a)->file.header.start_epoch_ns;
    uint64_t b_ns = (*(struct trace_process *const *)b)->file.header.start_epoch_ns;
    return (a_ns > b_ns) - (a_ns < b_ns);
}

static enum trace_file_state open_process(struct trace_reader *reader, const char *path, GPtrArray *opened,
                                          struct problem *problem)
{
    struct trace_process *process = g_new0(struct trace_process, 1);
    process->stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    process->streams = g_hash_table_new_full(NULL, NULL, NULL, stream_reader_free);
    objects_init(&process->objects, &reader->memory);
    enum trace_file_state state = trace_file_init(&process->file, path, problem);
    trace_file_rest(&process->file);
    if (state == TRACE_FILE_OPEN)
        g_ptr_array_add(opened, process);
    else
        free_process(process);
    if (state != TRACE_FILE_BLANK)
        g_hash_table_add(reader->known_paths, g_strdup(path));
    return state;
}

static void open_folder(struct trace_reader *reader, GPtrArray *opened, struct problem *problem)
{
    struct trace_folder folder;
    if (!trace_folder_init(&folder, reader->path))
        problem_set(problem, "cannot read the folder %s: %s", reader->path, g_strerror(errno));
    else if (folder.count == 0)
        problem_set(problem, "%s holds no trace: there is no file that ends in " TRACE_SUFFIX, reader->path);
    for (size_t i = 0; i < folder.count; i++) {
        if (g_hash_table_contains(reader->known_paths, folder.paths[i]))
            continue;
        enum trace_file_state state = open_process(reader, folder.paths[i], opened, problem);
        reader->has_unreadable |= state == TRACE_FILE_UNREADABLE;
        if (folder.count > 1 &&
            (state == TRACE_FILE_UNREADABLE || (state == TRACE_FILE_BLANK && !reader->is_following))) {
            message("%s", problem->text);
            problem_set(problem, "no file in %s can be read", reader->path);
        }
    }
    trace_folder_finish(&folder);
}

static void add_new_processes(struct trace_reader *reader, struct problem *problem)
{
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    if (g_file_test(reader->path, G_FILE_TEST_IS_DIR))
        open_folder(reader, opened, problem);
    else if (!g_hash_table_contains(reader->known_paths, reader->path))
        open_process(reader, reader->path, opened, problem);
    g_ptr_array_sort(opened, compare_starts);
    for (size_t i = 0; i < opened->len; i++) {
        ((struct trace_process *)opened->pdata[i])->index = reader->processes->len;
        g_ptr_array_add(reader->processes, opened->pdata[i]);
        place_on_clock(reader, opened->pdata[i]);
        scan_process(reader, opened->pdata[i]);
    }
}

static void init(struct trace_reader *reader, const char *path)
{
    *reader = (struct trace_reader){
        .processes = g_ptr_array_new_with_free_func(free_process),
        .origin_ns = UINT64_MAX,
        .path = g_strdup(path),
        .horizon_ns = UINT64_MAX,
        .known_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .shifts = g_hash_table_new(g_str_hash, g_str_equal),
    };
    stream_commons_init(&reader->commons);
}

bool trace_reader_init(struct trace_reader *reader, const char *path, struct problem *problem)
{
    init(reader, path);
    add_new_processes(reader, problem);
    return reader->processes->len > 0;
}

void trace_reader_init_following(struct trace_reader *reader, const char *path, bool only_new)
{
    init(reader, path);
    reader->is_following = true;
    struct trace_folder folder = {0};
    if (only_new)
        trace_folder_init(&folder, path);
    for (size_t i = 0; i < folder.count; i++)
        g_hash_table_add(reader->known_paths, g_strdup(folder.paths[i]));
    trace_folder_finish(&folder);
}

void trace_reader_finish(struct trace_reader *reader)
{
    g_hash_table_unref(reader->shifts);
    g_ptr_array_unref(reader->processes);
    stream_heap_finish(&reader->heap);
    g_hash_table_unref(reader->known_paths);
    stream_commons_finish(&reader->commons);
    g_free(reader->path);
}

static void restart_process(struct trace_reader *reader, struct trace_process *process)
{
    rest_process(process);
    objects_init(&process->objects, &reader->memory);
    GHashTableIter each;
    g_hash_table_iter_init(&each, process->streams);
    for (void *stream = NULL; g_hash_table_iter_next(&each, NULL, &stream);)
        stream_reader_rewind(stream);
    queue_streams(reader, process);
}

static void empty_heap(struct trace_reader *reader)
{
    while (reader->heap.count > 0)
        retire_top(reader);
}

void trace_reader_rewind(struct trace_reader *reader)
{
    reader->last_seq = 0;
    empty_heap(reader);
    for (size_t i = 0; i < reader->processes->len; i++) {
        struct trace_process *process = reader->processes->pdata[i];
        process->file.is_reread = true;
        restart_process(reader, process);
    }
}

void trace_reader_turn_to(struct trace_reader *reader, struct trace_process *process)
{
    empty_heap(reader);
    restart_process(reader, process);
}

/* Any call that returned before one that started by the horizon is in the files that we read after it. */
void trace_reader_refresh(struct trace_reader *reader, bool last)
{
    reader->horizon_ns = last ? UINT64_MAX : clock_read_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < reader->processes->len; i++) {
        struct trace_process *process = reader->processes->pdata[i];
        if (process->file.is_live)
            scan_process(reader, process);
    }
    struct problem problem;
    add_new_processes(reader, &problem);
}

static bool should_hold(const struct trace_reader *reader, const struct trace_call *call)
{
    if (reader->horizon_ns == UINT64_MAX || !call->process->file.is_live)
        return false;
    struct trace_times times;
    bool is_whole =
        call->is_finished && (!trace_call_number(call, call->function->times) || trace_call_times(call, &times));
    return call->start_ns > reader->horizon_ns || (!is_whole && reader->horizon_ns - call->start_ns < HOLD_NS);
}

/* Gives the top stream its next call, or takes it off the heap. Returns whether it is sure to be still on top. */
ALWAYS_INLINE bool advance_top(struct trace_reader *reader, struct stream_reader *stream)
{
    stream->has_call = stream_reader_advance(stream);
    if (UNLIKELY(stream->was_announced) && stream->has_call && !stream->call.is_finished) {
        stream->has_call = false;
        stream->was_announced = stream->state != STREAM_BETWEEN_CALLS;
        if (!stream->was_announced)
            return false; /* it never will return, but others follow it */
    }
    if (UNLIKELY(!stream->has_call)) {
        retire_top(reader);
        return false;
    }
    reader->heap.turns[0].ns = stream->call.start_ns;
    if (reader->heap.count == 1 || stream->call.start_ns < stream_heap_next_ns(&reader->heap))
        return true;
    stream_heap_sink_top(&reader->heap);
    return false;
}

static uint64_t next_start_ns(const struct trace_reader *reader, const struct trace_process *process)
{
    return word_min(process->open_streams > 1 ? stream_heap_next_ns(&reader->heap) : UINT64_MAX, reader->horizon_ns);
}

const struct trace_call *trace_reader_next(struct trace_reader *reader)
{
    while (reader->heap.count > 0) {
        struct stream_reader *stream = reader->heap.turns[0].stream;
        struct trace_call *call = &stream->call;
        if (!stream->has_call && !advance_top(reader, stream))
            continue;
        if (UNLIKELY(reader->is_following)) {
            if (stream->state != STREAM_BETWEEN_CALLS)
                stream_reader_advance(stream);
            if (should_hold(reader, call))
                return NULL;
        }
        stream->has_call = false;
        if (LIKELY(!reader->skips_objects) && !effects_apply_none(call))
            effects_change(call, next_start_ns(reader, call->process));
        if (!stream->was_announced && !call->layout->is_hidden)
            call->seq = ++reader->last_seq;
        stream->was_announced = stream->state != STREAM_BETWEEN_CALLS;
        if (!call->layout->is_hidden || reader->shows_hidden)
            return call;
    }
    return NULL;
}

bool trace_reader_is_live(const struct trace_reader *reader)
{
    bool is_live = false;
    for (size_t i = 0; i < reader->processes->len; i++)
        is_live |= ((struct trace_process *)reader->processes->pdata[i])->file.is_live;
    return is_live;
}

bool trace_reader_is_damaged(const struct trace_reader *reader)
{
    bool is_damaged = reader->has_unreadable;
    for (size_t i = 0; i < reader->processes->len; i++)
        is_damaged |= ((struct trace_process *)reader->processes->pdata[i])->file.is_damaged;
    return is_damaged;
}

void trace_reader_report_ends(const struct trace_reader *reader)
{
    for (size_t i = 0; i < reader->processes->len; i++) {
        const struct trace_process *process = reader->processes->pdata[i];
        const struct trace_file *file = &process->file;
        g_autofree char *reason = g_strescape(file->header.stop_reason, NULL);
        if (file->header.stop_ns)
            message("%s: the recording stopped at %.6f s, and later calls are lost: %s", file->path,
                    (double)(int64_t)(file->header.stop_ns + process->shift_ns - reader->origin_ns) / 1e9, reason);
        else if (file->is_live)
            message("%s: process %u is still being recorded", file->path, file->header.pid);
    }
}
