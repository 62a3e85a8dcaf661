#include "analysis/source.h"

#include "trace/read/items.h"

#include <inttypes.h>

void source_append(const struct trace_call *call, struct blob *source)
{
    int strings = api_find_param(call->function, API_TYPE_STRING_ARRAY);
    struct items items = items_of(call->function->fields[strings].type, call->values[strings]);
    for (struct item item; items_next(&items, &item);)
        if (item.value.bytes)
            blob_add(source, item.value.bytes, item.value.word);
}

const struct object *source_made_program(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    bool makes_program =
        function->returned >= 0 && function->fields[function->returned].type == &api_types[API_TYPE_PROGRAM];
    return makes_program ? trace_call_object(call, function->returned) : NULL;
}

static bool are_equal(const struct blob *a, const struct blob *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->bytes, b->bytes, a->size) == 0);
}

bool source_find(struct trace_reader *reader, uint64_t number, const struct filter *filter, struct blob *source,
                 struct problem *problem)
{
    const struct trace_file *found = NULL;
    uint64_t most = 0;
    const char *other_origin = NULL;
    reader->shows_hidden = true;
    for (const struct trace_call *call = NULL; (call = trace_reader_next(reader));) {
        const struct trace_file *file = &call->process->file;
        const struct object *program = filter_takes_process(filter, file) ? source_made_program(call) : NULL;
        most = word_max(most, program ? program->number : 0);
        if (!program || program->number != number)
            continue;
        if (call->function->id != API_clCreateProgramWithSource) {
            other_origin = call->function->name;
            continue;
        }
        struct blob other = {0};
        source_append(call, found ? &other : source);
        bool differs = found && !are_equal(&other, source);
        blob_free(&other);
        if (differs)
            return problem_set(problem,
                               "program#%" PRIu64 " differs between %s and %s; name one of the files, or use --pid",
                               number, found->path, file->path);
        found = file;
    }
    if (!found && other_origin)
        return problem_set(problem, "program#%" PRIu64 " has no source of its own: it was made by %s", number,
                           other_origin);
    return found || problem_set(problem, "there is no program#%" PRIu64 "; the trace has %" PRIu64, number, most);
}
