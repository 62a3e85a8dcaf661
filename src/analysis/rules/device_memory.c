/* The shape of memory, and which parts of it have been written. */
#include "analysis/rules/device_memory.h"

#include "analysis/rules/host_memory.h"
#include "analysis/rules/lifetimes.h"
#include "api/pixel.h"

enum { MOST_MERGED = 8, MOST_RUNS = 1 << 12 };

struct device_memory *device_memory_new(const struct object *object)
{
    struct device_memory *memory = g_new0(struct device_memory, 1);
    memory->layout = span_linear(0, object->bytes);
    memory->image = (struct image_kind){CL_MEM_OBJECT_BUFFER, 1};
    memory->is_filled = true;
    memory->is_described =
        object->type == &api_types[API_TYPE_BUFFER] && !object->parent && span_is_sound(&memory->layout);
    return memory;
}

void device_memory_free(struct rules *rules, struct device_memory *memory)
{
    lifetimes_unref(memory->root);
    intervals_free(&memory->filled);
    intervals_clear(&memory->mapped_pointers); /* they lie within the mappings */
    intervals_free(&memory->mappings);
    intervals_free(&memory->uploads);
    accesses_finish(&memory->accesses);
    if (memory->lent)
        intervals_remove(&rules->lent, memory->lent);
    g_free(memory->lent);
    g_free(memory);
}

static bool describe_image(const struct trace_call *call, struct device_memory *memory, uint64_t *outer)
{
    int position = api_find_param(call->function, API_TYPE_IMAGE_FORMAT);
    cl_image_format format;
    cl_image_desc desc;
    if (position < 0 || !call->values[position].bytes || call->values[position].word != sizeof format ||
        !span_image_desc(call->function, call->values, &desc))
        return false;
    memcpy(&format, call->values[position].bytes, sizeof format);
    *outer = (uintptr_t)desc.buffer;
    memory->image = (struct image_kind){desc.image_type, pixel_bytes(format)};
    memory->layout = side_image_layout(&desc, memory->image.element_bytes, *outer != 0);
    return desc.num_mip_levels <= 1 && desc.num_samples == 0 && desc.image_type != CL_MEM_OBJECT_BUFFER;
}

static void place_within(struct device_memory *memory, struct tracked *outer, uint64_t offset)
{
    memory->is_described = memory->is_described && outer && outer->memory->is_described && offset < SPAN_LIMIT &&
                           offset + span_extent(&memory->layout) <= span_extent(&outer->memory->layout);
    if (!memory->is_described) {
        device_memory_fill(outer); /* perhaps through this object, which we do not follow */
        return;
    }
    memory->root = lifetimes_ref(outer->memory->root ? outer->memory->root : outer);
    memory->layout.address = outer->memory->layout.address + offset;
    if (!(memory->flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)))
        memory->flags |= outer->memory->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
}

static void take_host_memory(struct rules *rules, struct device_memory *memory, uint64_t pointer)
{
    const struct trace_call *call = rules->call;
    struct tracked *allocation = lifetimes_find(rules, API_TYPE_SVM, pointer, TRACKED_MEMORY);
    struct span span;
    if (!memory->is_described || !span_of_call(call->function, call->values, memory->image, &span))
        return;
    if (memory->flags & CL_MEM_COPY_HOST_PTR) {
        host_memory_judge(rules, NULL, &(struct touch){.span = span, .effect = EFFECT_READS, .is_whole = true});
    } else if (allocation && memory->image.type == CL_MEM_OBJECT_BUFFER) {
        place_within(memory, allocation, pointer - allocation->object->handle);
    } else {
        memory->lent = g_new(struct interval, 1);
        *memory->lent = interval_of_span(&span);
        intervals_add(&rules->lent, memory->lent);
        host_memory_excuse(rules, memory->lent);
        device_memory_fill(allocation);
    }
}

/* Such as a handle of another API's memory. */
static bool has_properties(const struct trace_call *call)
{
    int position = api_find_named(call->function, "properties");
    return position >= 0 && call->values[position].bytes && trace_value_number(call->values[position]);
}

void device_memory_describe(struct rules *rules, struct tracked *made)
{
    const struct trace_call *call = rules->call;
    const struct api_function *function = call->function;
    struct device_memory *memory = made->memory;
    bool is_image = made->label.type == &api_types[API_TYPE_IMAGE];
    int part = api_find_param(function, API_TYPE_BUFFER_REGION);
    cl_buffer_region region = {0, rules_number(rules, function->extent)};
    uint64_t outer = part >= 0 ? rules_number(rules, 0) : 0;
    uint64_t pointer = rules_number(rules, function->host);
    if (part >= 0 && call->values[part].bytes && call->values[part].word == sizeof region)
        memcpy(&region, call->values[part].bytes, sizeof region);
    memory->flags = rules_number(rules, rules->plan->flags);
    memory->layout = span_linear(0, region.size);
    memory->is_described = (!is_image || describe_image(call, memory, &outer)) && span_is_sound(&memory->layout);
    if (rules->plan->role == ROLE_ALLOCATE) {
        memory->is_fine_grained = function->shares || memory->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
        /* With atomics, commands may well work on it at the same time. */
        memory->is_described &= !(memory->flags & CL_MEM_SVM_ATOMICS);
        memory->is_filled = memory->is_fine_grained || function->id == API_clSVMAllocWithPropertiesKHR;
        if (rules->freed)
            g_hash_table_remove(rules->freed, word_pointer(made->object->handle));
        return;
    }
    memory->is_filled = pointer || function->host < 0 || has_properties(call);
    if (outer)
        place_within(memory, lifetimes_find(rules, API_TYPE_MEM, outer, TRACKED_MEMORY), region.origin);
    else if (pointer)
        take_host_memory(rules, memory, pointer);
}

void device_memory_fill(struct tracked *tracked)
{
    if (!tracked)
        return;
    device_memory_root(tracked)->is_filled = true;
    intervals_free(&device_memory_root(tracked)->uploads);
    intervals_free(&device_memory_root(tracked)->filled);
}

/* The gaps between rows count as written too. */
void device_memory_note_filled(const struct use *use)
{
    struct device_memory *root = device_memory_root(use->memory);
    /* Programs pad their buffers, and read the padding back with the results. */
    struct interval part =
        interval_of_span(use->kind == USE_ARGUMENT ? &use->memory->memory->layout : &use->touch.span);
    struct interval *found[MOST_MERGED];
    for (size_t count = MOST_MERGED; count == MOST_MERGED;) {
        count = intervals_find(root->filled, part.start - (part.start > 0), part.end + 1, found, MOST_MERGED);
        for (size_t i = 0; i < count; i++) {
            part.start = word_min(part.start, found[i]->start);
            part.end = word_max(part.end, found[i]->end);
            intervals_remove(&root->filled, found[i]);
            g_free(found[i]);
        }
    }
    if (part.end - part.start >= span_extent(&root->layout))
        device_memory_fill(use->memory);
    else
        intervals_add(&root->filled, g_memdup2(&part, sizeof part));
}

/* The first byte of the span that nothing has written, or UINT64_MAX. */
static uint64_t find_unwritten(const struct intervals *filled, const struct span *span)
{
    uint64_t run_bytes = span_runs(span) == 1 ? span_bytes(span) : span->region[0];
    for (uint64_t i = 0; i < word_min(span_runs(span), MOST_RUNS); i++) {
        uint64_t start = span_address(span, i * run_bytes);
        const struct interval *part = intervals_first(filled, start, start + 1);
        if (!part || part->end < start + run_bytes)
            return part ? part->end : start;
    }
    return UINT64_MAX;
}

void device_memory_judge_content(struct rules *rules, const struct task *task, const struct use *use)
{
    const struct tracked *root = use->memory->memory->root ? use->memory->memory->root : use->memory;
    struct interval read = interval_of_span(&use->touch.span);
    const struct interval *first = intervals_first(root->memory->filled, read.start, read.end);
    if (rules->reaches_all_svm && root->label.type->kind == API_KIND_SVM)
        return;
    uint64_t unwritten = find_unwritten(root->memory->filled, &use->touch.span);
    if (unwritten == UINT64_MAX || (first && use->kind == USE_ARGUMENT && !use->is_exact))
        return;
    unwritten -= use->memory->memory->layout.address;
    /* To move a half-filled buffer whole does no harm until its content is used. */
    bool is_moved = first && task->site.function->moves == API_MOVES_COPY;
    /* The usual way to get pinned memory for results is to map a new buffer, often for reading. */
    bool is_pinned = !first && use->kind == USE_MAP && root->memory->flags & CL_MEM_ALLOC_HOST_PTR;
    /* A range that was rounded up reads padding, and its results are thrown away. */
    bool is_padding = first && use->kind == USE_ARGUMENT && 2 * unwritten > span_bytes(&use->touch.span);
    bool is_error = use->need == NEED_CONTENT && !is_moved && !is_pinned && !is_padding;
    struct finding draft = {.rule = RULE_UNINITIALIZED_READ,
                            .is_error = is_error,
                            .calls = {{"read by", task->site}, {"made by", root->made}},
                            .objects = {use->memory->label, root->label}};
    if (use->kind == USE_ARGUMENT && first)
        rules_report(rules, &draft,
                     "argument %" PRIu32 " is " LABEL_FORMAT ", and the kernel %s it at byte %" PRIu64
                     ", where nothing has written it",
                     use->index, LABEL_PARTS(use->memory->label), is_error ? "reads" : "may read", unwritten);
    else if (use->kind == USE_ARGUMENT)
        rules_report(rules, &draft, "argument %" PRIu32 " is " LABEL_FORMAT ", which nothing has written, and %s",
                     use->index, LABEL_PARTS(use->memory->label),
                     is_error ? "the kernel reads it" : "the kernel may read it");
    else
        rules_report(rules, &draft, LABEL_FORMAT " is read at byte %" PRIu64 ", where nothing has written it",
                     LABEL_PARTS(use->memory->label), unwritten);
}
