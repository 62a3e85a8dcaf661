#include "index/stand_ins.h"

#include "mock/compile/binary.h"
#include "replay/origin.h"
#include "replay/script/script.h"

/* Later ones win, since a buffer may also be set to NULL. */
enum sighting { SEEN_NEVER, SEEN_LOCAL, SEEN_VALUE, SEEN_SAMPLER, SEEN_IMAGE, SEEN_BUFFER };

struct seen {
    enum sighting kind;
    uint64_t size;
    cl_mem_object_type image_type;
    bool was_read_only, was_writable;
};

struct finder {
    GHashTable *binaries; /* a digest, as GBytes, to a GTree of the kernels' names and their GArray of struct seen */
    GHashTable *programs; /* a program's number to one of those trees */
};

static gint compare_names(const void *a, const void *b, void *data)
{
    (void)data;
    return strcmp(a, b);
}

/* The binaries of one program have the same kernels. */
static void add_program(struct finder *finder, const struct step *step, const struct entity *program)
{
    GTree *kernels = NULL;
    const struct operand *binaries = &step->args[api_find_param(step->function, API_TYPE_BINARY_ARRAY)];
    for (const struct link *link = binaries->links; link; link = link->next) {
        const uint8_t *bytes = link->operand.bytes;
        struct binary *own = bytes ? binary_read((struct cursor){bytes, bytes + link->operand.number}) : NULL;
        binary_drop(own);
        if (own || !bytes)
            return;
        struct digest digest = hash_digest(bytes, link->operand.number);
        g_autoptr(GBytes) key = g_bytes_new(&digest, sizeof digest);
        GTree *known = g_hash_table_lookup(finder->binaries, key);
        if (!known) {
            known = kernels ? g_tree_ref(kernels)
                            : g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)g_array_unref);
            g_hash_table_insert(finder->binaries, g_steal_pointer(&key), known);
        }
        kernels = kernels ? kernels : known;
    }
    g_hash_table_insert(finder->programs, word_pointer(program->number), kernels);
}

static GArray *params_of(const struct finder *finder, const struct entity *kernel)
{
    const struct entity *program = kernel;
    while (program && !entity_is(program, API_TYPE_PROGRAM))
        program = program->parent;
    GTree *kernels = program ? g_hash_table_lookup(finder->programs, word_pointer(program->number)) : NULL;
    const char *name = kernel->kernel.name;
    if (!kernels || !name || !*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
        return NULL;
    if (!g_tree_lookup(kernels, name))
        g_tree_insert(kernels, g_strdup(name), g_array_new(false, true, sizeof(struct seen)));
    return g_tree_lookup(kernels, name);
}

static void add_kernel(GArray *params, const struct step *step, const struct entity *kernel)
{
    struct cursor facts = trace_call_facts(step->recorded);
    for (struct trace_fact fact; trace_fact_take(&facts, &fact);)
        if (fact.handle == kernel->recorded && fact.key == CL_KERNEL_NUM_ARGS)
            g_array_set_size(params, (guint)CLAMP(trace_value_number(fact.answer), params->len, KERNEL_MOST_PARAMS));
}

static void add_argument(GArray *params, const struct step *step, const struct entity *kernel)
{
    const struct api_function *function = step->function;
    uint64_t index = step->args[function->arg_index].number;
    const struct operand *value = &step->args[function->param_count - 1];
    const struct entity *subject = operand_subject(value);
    const struct memory *memory = subject ? subject->memory : NULL;
    const struct kernel_param *param = entity_param(kernel, (int)index);
    if (index >= params->len)
        return;
    enum sighting kind = value->bytes ? SEEN_VALUE : SEEN_LOCAL;
    if (function->id != API_clSetKernelArg || (memory && subject->kind == ENTITY_OBJECT))
        kind = memory && memory->image.type != CL_MEM_OBJECT_BUFFER ? SEEN_IMAGE : SEEN_BUFFER;
    else if (subject && entity_is(subject, API_TYPE_SAMPLER))
        kind = SEEN_SAMPLER;
    else if (!value->bytes && param && !param->is_local)
        kind = SEEN_BUFFER;
    struct seen *seen = &g_array_index(params, struct seen, index);
    bool is_read_only = (param && param->is_read_only) || (memory && memory->flags & CL_MEM_READ_ONLY);
    *seen = (struct seen){MAX(seen->kind, kind), value->number, memory ? memory->image.type : seen->image_type,
                          seen->was_read_only || is_read_only, seen->was_writable || (memory && !is_read_only)};
}

static bool take(void *data, const struct step *step)
{
    const struct api_function *function = step->function;
    if (step->kind != STEP_CALL || !step->recorded || step->status != CL_SUCCESS)
        return true;
    const struct entity *subject = step->args[function->returned >= 0 ? function->returned : 0].entity;
    GArray *params = subject && entity_is(subject, API_TYPE_KERNEL) ? params_of(data, subject) : NULL;
    if (subject && function->id == API_clCreateProgramWithBinary)
        add_program(data, step, subject);
    else if (params && function->returned >= 0)
        add_kernel(params, step, subject);
    else if (params && function->arg_index >= 0 && function->id != API_clGetKernelArgInfo)
        add_argument(params, step, subject);
    return true;
}

/* Each argument goes into a condition, and each pointer to where the compiler does not follow it. */
static void write_param(GString *types, GString *head, GString *body, const struct seen *seen, size_t number)
{
    static const char *const images[] = {"2d", "3d", "2d_array", "1d", "1d_array", "1d_buffer"};
    switch (seen->kind) {
    case SEEN_VALUE:
        g_string_append_printf(types, "struct s%zu { uchar bytes[%" G_GUINT64_FORMAT "]; };\n", number, seen->size);
        g_string_append_printf(head, "struct s%zu", number);
        g_string_append_printf(body, "if (a%zu.bytes[0]) return;\n", number);
        break;
    case SEEN_IMAGE:
        g_string_append_printf(head, "%s_only image%s_t", seen->was_read_only ? "read" : "write",
                               images[(seen->image_type - CL_MEM_OBJECT_IMAGE2D) % COUNT_OF(images)]);
        g_string_append_printf(body, "if (get_image_width(a%zu)) return;\n", number);
        break;
    case SEEN_SAMPLER:
    case SEEN_LOCAL:
        g_string_append(head, seen->kind == SEEN_LOCAL ? "local uchar *" : "sampler_t");
        break;
    case SEEN_NEVER:
    case SEEN_BUFFER:
        g_string_append(head, seen->was_read_only && !seen->was_writable ? "global const uchar *" : "global uchar *");
        g_string_append_printf(body, "if ((size_t)a%zu) return;\n", number);
        break;
    }
    g_string_append_printf(head, " a%zu", number);
}

/* The assembly keeps the reference device from ever running it. */
static GBytes *write_source(GTree *kernels, const struct digest *digest)
{
    GString *source = g_string_new(NULL);
    size_t number = 0;
    for (GTreeNode *node = g_tree_node_first(kernels); node; node = g_tree_node_next(node)) {
        const GArray *params = g_tree_node_value(node);
        g_autoptr(GString) head = g_string_new(NULL);
        g_autoptr(GString) body = g_string_new(NULL);
        for (guint i = 0; i < params->len; i++)
            write_param(source, g_string_append(head, i ? ", " : ""), body, &g_array_index(params, struct seen, i),
                        number++);
        g_string_append_printf(source, "kernel void %s(%s) {\n%s__asm__(\"binary %016lx%016lx\");\n}\n",
                               (const char *)g_tree_node_key(node), head->str, body->str, digest->high, digest->low);
    }
    return g_string_free_to_bytes(source);
}

static void add_origin(void *digest, void *kernels, void *origins)
{
    g_autoptr(GBytes) source = write_source(kernels, g_bytes_get_data(digest, NULL));
    if (g_tree_nnodes(kernels) > 0)
        g_hash_table_insert(origins, g_bytes_ref(digest),
                            origin_new((struct origin){.source = source, .is_built = true}));
}

bool stand_ins_add(struct plan *plan, struct builder *builder)
{
    g_autoptr(GHashTable) binaries =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_tree_unref);
    for (guint i = 0; i < plan->surveys->len; i++) {
        const struct survey *survey = plan->surveys->pdata[i];
        g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
        bool has_bare = false;
        for (guint j = 0; j < survey->roots->len; j++) {
            struct needs *needs = &((struct recorded_root *)survey->roots->pdata[j])->needs;
            has_bare |= needs->bare_binary != 0;
            needs->bare_binary = 0;
        }
        if (has_bare && script_run(survey, &(struct script_options){.from_source = true}, take,
                                   &(struct finder){binaries, programs}, &(struct script_totals){0}) != SCRIPT_DONE)
            return false;
    }
    g_hash_table_foreach(binaries, add_origin, plan->origins);
    if (g_hash_table_size(binaries) > 0)
        builder_remark(builder, "the recorded program loaded a binary whose source the trace lacks, so only that very "
                                "binary gets its results; record with the program's cache of kernels empty");
    return true;
}
