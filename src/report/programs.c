#include "report/programs.h"

#include "analysis/json_values.h"
#include "analysis/print_forms.h"
#include "analysis/source.h"
#include "analysis/summary.h"
#include "base/hash.h"

enum {
    MOST_PROGRAMS = 1000,
    MOST_BUILDS = 8, /* of a program; as many again if they failed */
    MOST_KERNELS = 64,
    LONGEST_SOURCE = 512 << 10,
    LONGEST_LOG = 32 << 10,
    LONGEST_OPTIONS = 2 << 10,
    MOST_HELD_BYTES = 16 << 20,
    MOST_SHOWN_BYTES = 3 << 19,
};

/* The start of a text. */
struct excerpt {
    char *text; /* NULL if there is none */
    size_t size, whole_size;
};

/* The builds that had the same options, status and log. */
struct build {
    const char *function;
    uint64_t hash;
    struct excerpt options, log;
    cl_int status;
    uint64_t count, total_ns;
};

struct program {
    struct digest digest;
    const char *maker;
    uint64_t number, count; /* the first is that of the first object */
    uint32_t pid;
    bool has_failed;
    struct excerpt source;
    GArray *builds;
    uint64_t build_count, build_ns;
    GPtrArray *kernels; /* names */
};

static void free_program(void *data)
{
    struct program *program = data;
    for (size_t i = 0; i < program->builds->len; i++) {
        g_free(g_array_index(program->builds, struct build, i).options.text);
        g_free(g_array_index(program->builds, struct build, i).log.text);
    }
    g_array_unref(program->builds);
    g_ptr_array_unref(program->kernels);
    g_free(program->source.text);
    g_free(program);
}

static guint hash_of_digest(const void *digest)
{
    return (guint)((const struct digest *)digest)->low;
}

static gboolean digests_are_equal(const void *a, const void *b)
{
    return digest_equals(*(const struct digest *)a, *(const struct digest *)b);
}

void programs_init(struct programs *programs)
{
    *programs = (struct programs){
        .list = g_ptr_array_new_with_free_func(free_program),
        .by_digest = g_hash_table_new(hash_of_digest, digests_are_equal),
        .by_object = g_hash_table_new(NULL, NULL),
    };
}

void programs_finish(struct programs *programs)
{
    g_hash_table_unref(programs->by_object);
    g_hash_table_unref(programs->by_digest);
    g_ptr_array_unref(programs->list);
}

static struct excerpt hold(struct programs *programs, struct trace_value text, size_t longest)
{
    if (!text.bytes)
        return (struct excerpt){0};
    while (text.word > 0 && text.bytes[text.word - 1] == '\0')
        text.word--;
    size_t size = word_min(word_min(text.word, longest), MOST_HELD_BYTES - programs->held_bytes);
    programs->held_bytes += size;
    return (struct excerpt){memcpy(g_malloc(size + 1), text.bytes, size), size, text.word};
}

/* Without a source, the programs of one number are taken to be the same in each process. */
static struct program *find_program(struct programs *programs, const struct trace_call *call,
                                    const struct object *object)
{
    struct blob source = {0};
    bool has_source = call->function->id == API_clCreateProgramWithSource;
    if (has_source)
        source_append(call, &source);
    struct trace_value text = has_source ? trace_value_of_blob(&source) : (struct trace_value){0};
    struct digest digest =
        has_source ? hash_digest(text.bytes, text.word) : (struct digest){object->number, call->function->id};
    struct program *program = g_hash_table_lookup(programs->by_digest, &digest);
    if (!program && programs->list->len < MOST_PROGRAMS) {
        program = g_new(struct program, 1);
        *program = (struct program){
            .digest = digest,
            .maker = call->function->name,
            .number = object->number,
            .pid = call->process->file.header.pid,
            .source = hold(programs, text, LONGEST_SOURCE),
            .builds = g_array_new(false, false, sizeof(struct build)),
            .kernels = g_ptr_array_new_with_free_func(g_free),
        };
        g_ptr_array_add(programs->list, program);
        g_hash_table_insert(programs->by_digest, &program->digest, program);
    }
    blob_free(&source);
    return program;
}

static void join_logs(const struct trace_call *call, struct blob *logs)
{
    struct cursor facts = trace_call_facts(call);
    const struct object *device = NULL;
    for (struct trace_value log; call_next_build_log(call, &facts, &device, &log);) {
        blob_add_text(logs, logs->size ? "\n\n" : "");
        blob_add(logs, log.bytes, log.word);
    }
}

static struct build *find_build(struct programs *programs, struct program *program, const struct trace_call *call,
                                const struct blob *logs)
{
    int field = api_find_named(call->function, "options");
    struct trace_value options =
        field >= 0 && call->values[field].bytes ? call->values[field] : trace_value_of_text("");
    struct trace_value log = trace_value_of_blob(logs);
    uint64_t hash = hash_bytes(log.bytes, log.word, hash_bytes(options.bytes, options.word, call->function->id));
    for (size_t i = 0; i < program->builds->len; i++) {
        struct build *build = &g_array_index(program->builds, struct build, i);
        if (build->hash == hash && build->status == call->status)
            return build;
    }
    if (program->builds->len >= (call->status ? 2U : 1U) * MOST_BUILDS)
        return NULL;
    struct build build = {.function = call->function->name, .hash = hash, .status = call->status};
    build.options = hold(programs, options, LONGEST_OPTIONS);
    build.log = hold(programs, log, LONGEST_LOG);
    g_array_append_val(program->builds, build);
    return &g_array_index(program->builds, struct build, program->builds->len - 1);
}

/* A build with a callback may have its log only there. */
static void add_build(struct programs *programs, struct program *program, const struct trace_call *call)
{
    struct blob logs = {0};
    join_logs(call, &logs);
    bool is_callback = call->function->is_callback;
    struct build *build = is_callback && logs.size == 0 ? NULL : find_build(programs, program, call, &logs);
    blob_free(&logs);
    uint64_t host_ns = is_callback ? 0 : call->end_ns - call->start_ns;
    program->has_failed |= call->status != CL_SUCCESS;
    program->build_count += !is_callback;
    program->build_ns += host_ns;
    if (build) {
        build->count++;
        build->total_ns += host_ns;
    }
}

static void add_kernels(struct program *program, const struct trace_call *call)
{
    struct cursor facts = trace_call_facts(call);
    for (struct trace_fact fact; program->kernels->len < MOST_KERNELS && trace_fact_take(&facts, &fact);) {
        g_autofree char *name = fact.key == CL_KERNEL_FUNCTION_NAME ? layout_plain_name(fact.answer) : NULL;
        if (name && !g_ptr_array_find_with_equal_func(program->kernels, name, g_str_equal, NULL))
            g_ptr_array_add(program->kernels, g_steal_pointer(&name));
    }
}

void programs_add(struct programs *programs, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    const struct object *made = source_made_program(call);
    const struct object *object = made ? made : trace_call_object(call, api_find_param(function, API_TYPE_PROGRAM));
    if (!object || !call->is_finished)
        return;
    struct program *program = made ? find_program(programs, call, made) : NULL;
    if (program) {
        program->count++;
        g_hash_table_insert(programs->by_object, (void *)object, program);
    } else if (made || object->is_implicit) { /* its address may have been that of an earlier one */
        programs->dropped_count += made != NULL;
        g_hash_table_remove(programs->by_object, object);
    }
    program = g_hash_table_lookup(programs->by_object, object);
    if (program && (function->id == API_build_callback || api_find_named(function, "options") >= 0))
        add_build(programs, program, call);
    else if (program)
        add_kernels(program, call);
}

/* The page has room for only so much text. */
static json_t *describe_excerpt(const struct excerpt *excerpt, size_t *room)
{
    if (!excerpt->text)
        return json_null();
    size_t size = word_min(excerpt->size, *room);
    *room -= size;
    return json_pack("{sososo}", "text", value_of_chars(excerpt->text, (gssize)size), "shown_bytes",
                     value_of_number(size), "bytes", value_of_number(excerpt->whole_size));
}

static json_t *describe_builds(const struct program *program, size_t *room)
{
    json_t *builds = json_array();
    for (size_t i = 0; i < program->builds->len; i++) {
        const struct build *build = &g_array_index(program->builds, struct build, i);
        g_autofree char *failure = build->status ? summary_status_name(build->status) : NULL;
        json_t *log = describe_excerpt(&build->log, room);
        json_array_append_new(builds, json_pack("{sssososososo}", "call", build->function, "failure",
                                                value_of_text(failure), "count", value_of_number(build->count),
                                                "total_ns", value_of_number(build->total_ns), "options",
                                                describe_excerpt(&build->options, room), "log", log));
    }
    return builds;
}

static json_t *describe_program(const struct program *program)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < program->kernels->len; i++)
        json_array_append_new(kernels, json_string(program->kernels->pdata[i]));
    return json_pack("{sososssosososbso}", "number", value_of_number(program->number), "pid",
                     value_of_number(program->pid), "made_by", program->maker, "count", value_of_number(program->count),
                     "build_count", value_of_number(program->build_count), "build_ns",
                     value_of_number(program->build_ns), "failed", program->has_failed, "kernels", kernels);
}

json_t *programs_describe(const struct programs *programs)
{
    json_t *list = json_array();
    for (size_t i = 0; i < programs->list->len; i++)
        json_array_append_new(list, describe_program(programs->list->pdata[i]));
    /* The room goes to the logs of failed programs and then to their sources, and likewise for the others. */
    size_t room = MOST_SHOWN_BYTES;
    for (int turn = 0; turn < 4; turn++) {
        for (size_t i = 0; i < programs->list->len; i++) {
            const struct program *program = programs->list->pdata[i];
            if (program->has_failed == (turn < 2))
                json_object_set_new(json_array_get(list, i), turn % 2 ? "source" : "builds",
                                    turn % 2 ? describe_excerpt(&program->source, &room)
                                             : describe_builds(program, &room));
        }
    }
    return json_pack("{soso}", "list", list, "dropped", value_of_number(programs->dropped_count));
}
