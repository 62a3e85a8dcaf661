#include "analysis/summary.h"

static void free_row(void *data)
{
    struct summary_row *row = data;
    histogram_finish(&row->host);
    histogram_finish(&row->device);
    g_free(row->name);
    g_free(row);
}

static guint hash_error(const void *data)
{
    const struct summary_error *error = data;
    return g_direct_hash(error->function) * 31 + (guint)error->status;
}

static gboolean errors_are_equal(const void *a_data, const void *b_data)
{
    const struct summary_error *a = a_data;
    const struct summary_error *b = b_data;
    return a->function == b->function && a->status == b->status && a->is_on_device == b->is_on_device;
}

void summary_init(struct summary *summary)
{
    *summary = (struct summary){
        .functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_row),
        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_row),
        .launched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_layout = g_ptr_array_new(),
        .errors = g_hash_table_new_full(hash_error, errors_are_equal, g_free, NULL),
        .devices = g_ptr_array_new_with_free_func(g_free),
    };
    function_set_choose(&summary->on_programs, "%program", "clRetain*,clRelease*", &(struct problem){""});
}

void summary_finish(struct summary *summary)
{
    g_hash_table_unref(summary->functions);
    g_hash_table_unref(summary->kernels);
    g_hash_table_unref(summary->launched);
    g_ptr_array_unref(summary->by_layout);
    g_hash_table_unref(summary->errors);
    g_ptr_array_unref(summary->devices);
}

static struct summary_row *find_row(GHashTable *rows, const char *name)
{
    struct summary_row *row = g_hash_table_lookup(rows, name);
    if (!row) {
        row = g_new0(struct summary_row, 1);
        row->name = g_strdup(name);
        g_hash_table_insert(rows, row->name, row);
    }
    return row;
}

enum summary_part summary_part_of(const struct summary *summary, const struct api_function *function)
{
    if (function->is_callback)
        return SUMMARY_CALLBACKS;
    if (function->waits)
        return SUMMARY_WAITING;
    return function->id < API_FUNCTION_COUNT && summary->on_programs.has[function->id] ? SUMMARY_BUILDING
                                                                                       : SUMMARY_CALLING;
}

void summary_host_times(const struct summary *summary, uint64_t parts_ns[SUMMARY_PARTS])
{
    memset(parts_ns, 0, SUMMARY_PARTS * sizeof *parts_ns);
    g_autoptr(GList) rows = g_hash_table_get_values(summary->functions);
    for (const GList *each = rows; each; each = each->next) {
        const struct summary_row *row = each->data;
        parts_ns[row->part] += row->host.total;
    }
    parts_ns[SUMMARY_WAITING] += summary->blocking_ns;
    parts_ns[SUMMARY_CALLING] -= word_min(summary->blocking_ns, parts_ns[SUMMARY_CALLING]);
}

static struct summary_row *function_row(struct summary *summary, const struct layout *layout)
{
    if (layout->number >= summary->by_layout->len)
        g_ptr_array_set_size(summary->by_layout, (gint)layout->number + 1);
    void **row = &summary->by_layout->pdata[layout->number];
    if (!*row) {
        struct summary_row *found = find_row(summary->functions, layout->function->name);
        found->part = summary_part_of(summary, layout->function);
        *row = found;
    }
    return *row;
}

static void add_error(struct summary *summary, struct summary_row *row, const struct trace_call *call, cl_int status,
                      bool is_on_device)
{
    struct summary_error key = {row->name, status, is_on_device, 0, call->seq};
    struct summary_error *error = g_hash_table_lookup(summary->errors, &key);
    if (!error)
        g_hash_table_add(summary->errors, error = g_memdup2(&key, sizeof key));
    error->count++;
    row->errors++;
}

static void add_command(struct summary *summary, struct summary_row *row, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    struct trace_times times;
    bool has_ended = trace_call_times(call, &times);
    bool has_failed = has_ended && times.status != CL_COMPLETE;
    bool is_timed = has_ended && times.end_ns;
    uint64_t host_ns = call->end_ns - call->start_ns;
    uint64_t device_ns = is_timed ? times.end_ns - times.start_ns : 0;
    if (has_failed)
        add_error(summary, row, call, times.status, true);
    if (is_timed)
        histogram_add(&row->device, device_ns);
    if (row->part == SUMMARY_CALLING && trace_call_number(call, function->blocking))
        summary->blocking_ns += host_ns;
    uint64_t ready_ns = is_timed ? word_max(times.submit_ns, summary->device_end_ns) : 0;
    summary->device_end_ns = word_max(summary->device_end_ns, is_timed ? times.end_ns : 0);
    if (function->kernel >= 0) {
        const struct object *kernel = trace_call_object(call, function->kernel);
        struct summary_row *launches = find_row(summary->kernels, kernel && kernel->name ? kernel->name : "?");
        if (launches->count++ == 0 && is_timed && times.start_ns > ready_ns &&
            !g_hash_table_contains(summary->launched, launches->name))
            summary->first_launch_ns += times.start_ns - ready_ns;
        launches->errors += has_failed;
        histogram_add(&launches->host, host_ns);
        if (is_timed)
            histogram_add(&launches->device, device_ns);
    }
    if (function->moves != API_MOVES_NOTHING && !has_failed) {
        struct summary_transfers *transfers = &summary->transfers[function->moves];
        uint64_t bytes = trace_call_bytes(call);
        transfers->count++;
        transfers->bytes += bytes;
        if (is_timed || trace_call_number(call, function->blocking)) {
            transfers->timed_bytes += bytes;
            transfers->timed_ns += is_timed ? device_ns : host_ns;
        }
    }
}

static void add_devices(struct summary *summary, const struct trace_call *call)
{
    struct cursor facts = trace_call_facts(call);
    for (struct trace_fact fact; trace_fact_take(&facts, &fact);) {
        g_autofree char *name = fact.key == CL_DEVICE_NAME ? layout_plain_name(fact.answer) : NULL;
        if (name && !g_ptr_array_find_with_equal_func(summary->devices, name, g_str_equal, NULL))
            g_ptr_array_add(summary->devices, g_steal_pointer(&name));
    }
}

void summary_skip(struct summary *summary, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    struct trace_times times;
    if (!call->is_finished || trace_call_failed(call))
        return;
    if (function->times < 0 && function->facts >= 0)
        add_devices(summary, call);
    if (function->times < 0 || !trace_call_times(call, &times))
        return;
    summary->device_end_ns = word_max(summary->device_end_ns, times.end_ns);
    const struct object *kernel = function->kernel >= 0 ? trace_call_object(call, function->kernel) : NULL;
    if (kernel && kernel->name && !g_hash_table_contains(summary->launched, kernel->name))
        g_hash_table_add(summary->launched, g_strdup(kernel->name));
}

ALWAYS_INLINE void count_call(struct summary *summary, struct summary_row *row, const struct trace_call *call)
{
    summary->calls++;
    summary->last_ns = word_max(summary->last_ns, call->end_ns);
    row->count++;
}

/* Not inlined, so that the far commoner calls do not pay for its registers. */
__attribute__((noinline)) static void add_any(struct summary *summary, const struct trace_call *call)
{
    struct summary_row *row = function_row(summary, call->layout);
    count_call(summary, row, call);
    if (!call->is_finished) {
        summary->unfinished++;
        return;
    }
    histogram_add(&row->host, call->end_ns - call->start_ns);
    if (trace_call_failed(call))
        add_error(summary, row, call, call->status, false);
    else if (call->function->times >= 0)
        add_command(summary, row, call);
    else if (call->function->facts >= 0)
        add_devices(summary, call);
}

void summary_add(struct summary *summary, const struct trace_call *call)
{
    const struct layout *layout = call->layout;
    struct summary_row *row =
        layout->number < summary->by_layout->len ? summary->by_layout->pdata[layout->number] : NULL;
    bool is_plain =
        row && call->is_finished && call->status == CL_SUCCESS && !layout->changes_objects && call->function->times < 0;
    if (is_plain && histogram_try_add(&row->host, call->end_ns - call->start_ns))
        count_call(summary, row, call);
    else
        add_any(summary, call);
}

static int compare_rows(uint64_t a_ns, uint64_t b_ns, const struct summary_row *a, const struct summary_row *b)
{
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : strcmp(a->name, b->name);
}

static int compare_functions(const void *a, const void *b)
{
    return compare_rows(((const struct summary_row *)a)->host.total, ((const struct summary_row *)b)->host.total, a, b);
}

static int compare_kernels(const void *a, const void *b)
{
    return compare_rows(((const struct summary_row *)a)->device.total, ((const struct summary_row *)b)->device.total, a,
                        b);
}

static int compare_errors(const void *a, const void *b)
{
    uint64_t a_seq = ((const struct summary_error *)a)->first_seq;
    uint64_t b_seq = ((const struct summary_error *)b)->first_seq;
    return (a_seq > b_seq) - (a_seq < b_seq);
}

GList *summary_sorted_functions(const struct summary *summary)
{
    return g_list_sort(g_hash_table_get_values(summary->functions), compare_functions);
}

GList *summary_sorted_kernels(const struct summary *summary)
{
    return g_list_sort(g_hash_table_get_values(summary->kernels), compare_kernels);
}

GList *summary_sorted_errors(const struct summary *summary)
{
    return g_list_sort(g_hash_table_get_keys(summary->errors), compare_errors);
}

const char *summary_transfer_name(enum api_moves moves)
{
    static const char *const names[API_MOVES_COUNT] = {[API_MOVES_WRITE] = "write",
                                                       [API_MOVES_READ] = "read",
                                                       [API_MOVES_COPY] = "copy",
                                                       [API_MOVES_FILL] = "fill",
                                                       [API_MOVES_MAP] = "map"};
    return names[moves];
}

char *summary_status_name(cl_int status)
{
    if (status == CL_SUCCESS) /* an allocation, which fails without a status */
        return g_strdup("NULL");
    const struct api_member *member = api_find_member(&api_types[API_TYPE_STATUS], (uint32_t)status);
    return member ? g_strdup(member->name) : g_strdup_printf("%d", status);
}

char *summary_command_line(const struct trace_header *header)
{
    size_t length = sizeof header->command;
    while (length > 0 && header->command[length - 1] == '\0')
        length--;
    g_autofree char *line = g_memdup2(header->command, length + 1);
    for (size_t i = 0; i < length; i++)
        if (line[i] == '\0')
            line[i] = ' ';
    return g_utf8_make_valid(line, -1);
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t a_rank = (*(struct trace_process *const *)a)->file.header.rank;
    uint32_t b_rank = (*(struct trace_process *const *)b)->file.header.rank;
    return (a_rank > b_rank) - (a_rank < b_rank);
}

GPtrArray *summary_sorted_processes(const struct trace_reader *reader)
{
    GPtrArray *processes = g_ptr_array_new();
    g_ptr_array_extend(processes, reader->processes, NULL, NULL);
    g_ptr_array_sort(processes, compare_ranks);
    return processes;
}

char *summary_process_name(const struct trace_file *file)
{
    if (!file->header.rank)
        return g_strdup_printf("process %u", file->header.pid);
    return g_strdup_printf("process %u (rank %u on %s)", file->header.pid, file->header.rank - 1, file->host);
}

uint64_t summary_span_ns(const struct summary *summary, const struct trace_reader *reader)
{
    uint64_t span_ns = summary->last_ns - word_min(reader->origin_ns, summary->last_ns);
    return span_ns - word_min(summary->from_ns, span_ns);
}
