#include "analysis/filter.h"

#include "analysis/print_untyped.h"
#include "base/suggestion.h"

#include <fnmatch.h>

static bool parse_object(struct filter *filter, struct problem *problem)
{
    /* As dump prints it, so a kernel's name may follow. */
    g_auto(GStrv) parts = g_strsplit_set(filter->object, "#<", 3);
    struct suggestion suggestion = {.typed = parts[0] ? parts[0] : ""};
    for (const struct api_type *type = api_types; type < api_types + API_TYPE_COUNT; type++) {
        if (type->kind != API_KIND_HANDLE && type != &api_types[API_TYPE_SVM])
            continue;
        if (g_ascii_strcasecmp(type->name, suggestion.typed) == 0)
            filter->object_type = type;
        suggestion_consider(&suggestion, type->name);
    }
    if (!parts[0] || !parts[1] ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, UINT64_MAX, &filter->object_number, NULL))
        return problem_set(problem, "--object: '%s' is not a name such as buffer#3", filter->object);
    return filter->object_type ||
           problem_set(problem, "--object: no kind of object is called %s%s", parts[0], suggestion.text);
}

bool filter_parse_rank(const char *text, void *value, struct problem *problem)
{
    guint64 rank = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX - 1, &rank, NULL))
        return problem_set(problem, "'%s' is not a rank, which is a number from 0", text);
    *(uint32_t *)value = (uint32_t)rank + 1;
    return true;
}

bool filter_prepare(struct filter *filter, struct problem *problem)
{
    filter->takes_all = !filter->only && !filter->skip && !filter->pid && !filter->rank && !filter->tid &&
                        !filter->object && !filter->kernel && !filter->from_ns && !filter->to_ns &&
                        !filter->slower_ns && !filter->failed;
    return function_set_choose(&filter->functions, filter->only, filter->skip, problem) &&
           (!filter->object || parse_object(filter, problem));
}

struct search {
    const struct filter *filter;
    const struct trace_call *call;
    bool is_new;
    bool has_object, has_kernel;
};

static void note_object(struct search *search, const struct object *object)
{
    const struct filter *filter = search->filter;
    if (!object)
        return;
    search->has_object |= object->type == filter->object_type && object->number == filter->object_number;
    search->has_kernel |= filter->kernel && object->type == &api_types[API_TYPE_KERNEL] && object->name &&
                          fnmatch(filter->kernel, object->name, 0) == 0;
}

static void note_handle(void *data, const struct api_type *type, uint64_t handle)
{
    struct search *search = data;
    note_object(search, objects_find(&search->call->process->objects, type, handle, search->is_new));
}

static bool mentions_objects(const struct filter *filter, const struct trace_call *call)
{
    struct search search = {filter, call, false, !filter->object, !filter->kernel};
    for (int i = 0; i < call->function->field_count && !(search.has_object && search.has_kernel); i++) {
        const struct api_field *field = &call->function->fields[i];
        search.is_new = field->creates;
        if (field->type->kind == API_KIND_ARGUMENT)
            note_object(&search, argument_object(call, call->values[i]));
        else
            trace_call_visit(call, i, note_handle, &search);
    }
    return search.has_object && search.has_kernel;
}

/* On the host or on the device. A call that never returned is both failed and slow. */
static bool has_outcome(const struct filter *filter, const struct trace_call *call)
{
    if ((!filter->failed && !filter->slower_ns) || !call->is_finished)
        return true;
    struct trace_times times;
    bool is_timed = trace_call_times(call, &times);
    uint64_t ns = word_max(call->end_ns - call->start_ns, is_timed ? times.end_ns - times.start_ns : 0);
    return ns >= filter->slower_ns &&
           (!filter->failed || trace_call_failed(call) || trace_call_injection(call).kind == INJECTION_LATE ||
            (is_timed && times.status != CL_COMPLETE));
}

bool filter_takes_process(const struct filter *filter, const struct trace_file *file)
{
    return (!filter->pid || filter->pid == file->header.pid) && (!filter->rank || filter->rank == file->header.rank);
}

bool filter_covers(const struct filter *filter, const struct trace_call *call, uint64_t origin_ns)
{
    uint64_t ns = call->start_ns > origin_ns ? call->start_ns - origin_ns : 0;
    return filter_takes_process(filter, &call->process->file) && ns >= filter->from_ns &&
           (!filter->to_ns || ns <= filter->to_ns);
}

bool filter_examine(const struct filter *filter, const struct trace_call *call, uint64_t origin_ns)
{
    enum api_function_id id = call->function->id;
    return (id < API_FUNCTION_COUNT ? filter->functions.has[id] : filter->functions.has_unknown) &&
           filter_covers(filter, call, origin_ns) && (!filter->tid || filter->tid == call->tid) &&
           has_outcome(filter, call) && mentions_objects(filter, call);
}
