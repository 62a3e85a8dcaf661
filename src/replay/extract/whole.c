/* All steps of a process, one after another. This needs no driver. */
#include "replay/extract/declarations.h"
#include "replay/extract/expression.h"
#include "replay/extract/extract.h"
#include "replay/extract/literal.h"
#include "replay/extract/statement.h"
#include "replay/script/script.h"
#include "replay/writers.h"

#include <inttypes.h>

/* gcc takes about 20 seconds and 1 GB for so many. */
enum { MOST_CALLS = 100000 };

/* Data up to this size stands in the C file. */
enum { INLINE_BYTES = 32 };

struct whole {
    struct reproducer reproducer;
    GHashTable *shadows; /* a fine-grained allocation's variable to that of its copy */
    uint64_t calls, results;
};

static bool is_left_out(const struct step *step)
{
    return step->kind == STEP_CALL && step->expectation == EXPECT_ANSWER_IF_SAME;
}

static bool read_content(void *content, uint64_t offset, size_t bytes, uint8_t *to, struct problem *problem)
{
    (void)offset, (void)bytes; /* the blocks are the same */
    return (content_next(content) && content_load(content, to)) || problem_set(problem, "the trace is damaged");
}

/* Errs towards yes, as a result may point into an allocation that has been freed. */
static bool may_hold_pointers(const struct step *step)
{
    const struct allocations *allocations = step->allocations;
    struct content content = content_of(step->file, step->note);
    static uint8_t block[TRACE_BLOCK_BYTES];
    while (allocations->high && content_next(&content) && content_load(&content, block))
        for (size_t at = -step->note->span.address % 8; at + 8 <= content.bytes; at += 8)
            if (word_load(block + at, 8) - allocations->low <= allocations->high - allocations->low)
                return true;
    return false;
}

static const char *add_content(struct reproducer *reproducer, const struct step *step)
{
    struct content content = content_of(step->file, step->note);
    struct data_source source = {.bytes = content.total_bytes, .read = read_content, .data = &content};
    for (struct content each = content; content_next(&each);)
        source.digest =
            digest_chain(source.digest, each.in_note ? hash_digest(each.in_note, each.bytes) : each.block.digest);
    bool is_result = step->kind == STEP_CHECK || step->kind == STEP_SETTLE;
    g_autofree char *stem =
        g_strdup_printf("data/%u-%s", g_hash_table_size(reproducer->files) + 1, is_result ? "result" : "input");
    return reproducer_add_data(reproducer, stem, ".bin", &source);
}

static bool has_pitches(const struct entity *target)
{
    return target->kind == ENTITY_MAPPING && target->mapping.pitches[0];
}

static bool is_linear(const struct step *step)
{
    const struct span *span = &step->note->span;
    return span->region[1] * span->region[2] == 1 ||
           (!has_pitches(step->target) && span_bytes(span) == span_extent(span));
}

static GString *spell_start(struct reproducer *reproducer, const struct step *step)
{
    GString *start = g_string_new(NULL);
    expression_add_entity(reproducer, start, step->target, step->origin[0]);
    for (int i = 0; i < 2 && has_pitches(step->target); i++)
        if (step->origin[i + 1])
            g_string_append_printf(start, " + %" PRIu64 " * %s", step->origin[i + 1],
                                   reproducer_name(reproducer, step->target->mapping.pitches[i]));
    return start;
}

/* The note's span, as the runtime's struct area. */
static GString *spell_area(struct reproducer *reproducer, const struct step *step)
{
    const struct span *span = &step->note->span;
    GString *area = spell_start(reproducer, step);
    if (is_linear(step)) {
        g_string_append_printf(g_string_prepend(area, "linear("), ", %" PRIu64 ")", span_bytes(span));
        return area;
    }
    g_string_prepend(area, "pitched(");
    for (int i = 0; i < 3; i++)
        g_string_append_printf(area, ", %" PRIu64, span->region[i]);
    for (int i = 0; i < 2; i++)
        if (has_pitches(step->target))
            g_string_append_printf(area, ", %s", reproducer_name(reproducer, step->target->mapping.pitches[i]));
        else
            g_string_append_printf(area, ", %" PRIu64, span->pitch[i]);
    return g_string_append_c(area, ')');
}

static void add_store(struct reproducer *reproducer, const struct step *step, bool has_pointers)
{
    struct content content = content_of(step->file, step->note);
    if (content.total_bytes <= INLINE_BYTES && is_linear(step) && !has_pointers && content_next(&content)) {
        g_autoptr(GString) arguments = spell_start(reproducer, step);
        literal_bytes(g_string_append(arguments, ", "), content.in_note, content.bytes, NULL);
        listing_add(&reproducer->listing, "memcpy(%s, %zu);", arguments->str, content.bytes);
        return;
    }
    g_autoptr(GString) area = spell_area(reproducer, step);
    listing_add(&reproducer->listing, "load(%s, \"%s\");", area->str, add_content(reproducer, step));
}

/* One type for all that is checked: that of its first byte. */
static struct number_type find_type(const struct step *step)
{
    const struct reading *reading = step->reading;
    const struct span *span = &step->note->span;
    struct content content = content_of(step->file, step->note);
    static uint8_t block[TRACE_BLOCK_BYTES];
    struct sample sample = {.address = span->address, .expected = block};
    if (reading && writers_locate(&reading->host, span->address, &sample.offset) &&
        sample.offset < span_bytes(&reading->device))
        sample.reading = reading;
    if (content_next(&content) && content_load(&content, block))
        sample.bytes = content.bytes;
    struct number_type type = compare_first_type(&sample);
    return type.scalar && span->region[0] % type.scalar->bytes == 0 ? type : (struct number_type){0};
}

static void add_check(struct whole *whole, const struct step *step)
{
    struct reproducer *reproducer = &whole->reproducer;
    const struct reading *reading = step->reading;
    g_autoptr(GString) area = spell_area(reproducer, step);
    listing_add(&reproducer->listing, "COMPARE%s(\"%s\", %s, %s, \"%s\");",
                reading && reading->has_pattern ? "_WRITTEN" : "",
                reproducer_name(reproducer, reading ? reading->memory : step->target), area->str,
                declarations_add_element(&reproducer->listing, find_type(step)), add_content(reproducer, step));
    whole->results++;
}

static void add_merge(struct reproducer *reproducer, const struct step *step, const char *shadow)
{
    g_autoptr(GString) area = spell_area(reproducer, step);
    g_hash_table_add(reproducer->listing.conditions, (char *)shadow);
    listing_add(&reproducer->listing, "merge(%s, %s + %" PRIu64 ", %zu, \"%s\");", area->str, shadow, step->origin[0],
                entity_word_bytes(step->target), add_content(reproducer, step));
}

static const char *find_shadow(struct whole *whole, struct entity *entity)
{
    return g_hash_table_lookup(whole->shadows, reproducer_name(&whole->reproducer, entity));
}

static void add_data(struct whole *whole, const struct step *step)
{
    struct reproducer *reproducer = &whole->reproducer;
    const char *shadow = find_shadow(whole, step->target);
    bool has_pointers = may_hold_pointers(step);
    if (has_pointers)
        statement_note_pointers(reproducer);
    if (step->kind == STEP_STORE)
        add_store(reproducer, step, has_pointers);
    if (step->kind == STEP_MERGE || step->kind == STEP_SETTLE)
        add_merge(reproducer, step, shadow);
    if (step->kind == STEP_CHECK || step->kind == STEP_SETTLE)
        add_check(whole, step);
    if (!shadow || step->kind == STEP_MERGE)
        return;
    g_autoptr(GString) start = spell_start(reproducer, step);
    reproducer->listing.only_if = shadow;
    listing_add(&reproducer->listing, "memcpy(%s + %" PRIu64 ", %s, %" PRIu64 ");", shadow, step->origin[0], start->str,
                span_extent(&step->note->span));
    reproducer->listing.only_if = NULL;
}

static void add_fill(struct reproducer *reproducer, struct entity *root)
{
    struct listing *listing = &reproducer->listing;
    const struct memory *memory = root->memory;
    const char *context = reproducer_name(reproducer, root->context);
    const char *name = reproducer_name(reproducer, root);
    const uint64_t *region = memory->layout.region;
    if (memory->is_usm) {
        statement_usm(reproducer, API_clEnqueueMemFillINTEL, root, "own_queue(%s), %s, &(char){PATTERN}, 1, %" PRIu64,
                      context, name, root->bytes);
        listing_add(listing, "CHECK(clFinish(own_queue(%s)));", context);
    } else if (memory->image.type == CL_MEM_OBJECT_BUFFER) {
        listing_add(listing, "fill_%s(%s, %s, %" PRIu64 ");", root->kind == ENTITY_ALLOCATION ? "svm" : "buffer",
                    context, name, root->bytes);
    } else {
        uint64_t pixel = memory->image.element_bytes;
        listing_add(listing, "fill_image(%s, %s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 ");", context, name,
                    pixel, region[0] / pixel, region[1], region[2]);
    }
}

static void add_allocation(struct whole *whole, struct entity *allocation)
{
    struct listing *listing = &whole->reproducer.listing;
    statement_address(&whole->reproducer, allocation, allocation->recorded);
    if (!allocation->memory->is_fine_grained)
        return;
    const char *name = reproducer_name(&whole->reproducer, allocation);
    g_autofree char *wanted = g_strconcat(name, "_seen", NULL);
    const char *shadow = listing_declare(listing, "char *", wanted, "");
    g_hash_table_insert(whole->shadows, (char *)name, (char *)shadow);
    listing->only_if = shadow;
    listing_add(listing, "%s = memcpy(zeros(%" PRIu64 "), %s, %" PRIu64 ");", shadow, allocation->bytes, name,
                allocation->bytes);
    listing->only_if = NULL;
}

static void add_call(struct whole *whole, const struct step *step)
{
    const struct api_function *function = step->function;
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    if (step->launch && step->launch->number)
        listing_remark(&whole->reproducer.listing, "Launch %" PRIu64 ": %s", step->launch->number,
                       step->launch->kernel->kernel.name);
    statement_call(&whole->reproducer, step);
    if (made && made->kind == ENTITY_ALLOCATION && made->memory)
        add_allocation(whole, made);
    whole->calls += step->recorded != NULL;
}

static void add_gone(struct whole *whole, struct entity *entity)
{
    struct listing *listing = &whole->reproducer.listing;
    listing->only_if = find_shadow(whole, entity);
    if (listing->only_if)
        listing_add(listing, "free(%s);", listing->only_if);
    listing->only_if = NULL;
    if (entity->kind == ENTITY_HOST)
        listing_add(listing, "free_host_memory(%s);", reproducer_name(&whole->reproducer, entity));
}

static bool take_step(void *data, const struct step *step)
{
    struct whole *whole = data;
    struct reproducer *reproducer = &whole->reproducer;
    reproducer->listing.seq = step->kind == STEP_CALL && step->recorded ? step->seq : 0;
    switch (step->kind) {
    case STEP_CALL:
        if (!is_left_out(step))
            add_call(whole, step);
        break;
    case STEP_FIND:
        statement_find(reproducer, step->target);
        break;
    case STEP_HOST:
        statement_host(reproducer, step->target);
        break;
    case STEP_GONE:
        add_gone(whole, step->target);
        break;
    case STEP_FILL:
        add_fill(reproducer, step->target);
        break;
    case STEP_STORE:
    case STEP_CHECK:
    case STEP_MERGE:
    case STEP_SETTLE:
        add_data(whole, step);
        break;
    case STEP_READY:
    case STEP_RAN:
    case STEP_END:
        break;
    }
    return !reproducer->has_failed;
}

struct count {
    uint64_t calls, seq;
};

static bool count_step(void *data, const struct step *step)
{
    struct count *count = data;
    count->calls += step->kind == STEP_CALL && step->recorded && !is_left_out(step);
    count->seq = step->seq;
    return count->calls <= MOST_CALLS;
}

/* Before any data is written. */
static bool is_short_enough(const struct survey *survey, const struct script_options *options)
{
    struct count count = {0};
    enum script_end end = survey->calls <= MOST_CALLS
                              ? SCRIPT_DONE
                              : script_run(survey, options, count_step, &count, &(struct script_totals){0});
    if (end == SCRIPT_STOPPED)
        message("%s makes more than %d calls besides queries, too many for one C file; --until %" PRIu64
                " takes the first of them, and --launch N takes one launch",
                survey->title, MOST_CALLS, count.seq - 1);
    return end == SCRIPT_DONE;
}

static bool does_work(const struct survey *survey)
{
    for (guint i = 0; i < survey->roots->len; i++)
        for (size_t id = 0; id < API_FUNCTION_COUNT; id++)
            if (((struct recorded_root *)survey->roots->pdata[i])->needs.functions[id] && api_functions[id].event >= 0)
                return true;
    return survey->launches > 0;
}

/* Many programs start a helper that only asks about the devices. */
static const struct survey *choose_process(const struct plan *plan)
{
    g_autoptr(GPtrArray) working = g_ptr_array_new();
    for (guint i = 0; i < plan->surveys->len; i++)
        if (does_work(plan->surveys->pdata[i]))
            g_ptr_array_add(working, plan->surveys->pdata[i]);
    const GPtrArray *choices = working->len > 0 ? working : plan->surveys;
    if (choices->len == 1)
        return choices->pdata[0];
    message("%s of the trace's %u processes makes launches or transfers; name the file of one",
            working->len > 0 ? "more than one" : "none", plan->surveys->len);
    for (guint i = 0; i < choices->len; i++) {
        const struct survey *survey = choices->pdata[i];
        message("  %s: %s; launches: %" PRIu64, survey->path, survey->title, survey->launches);
    }
    return NULL;
}

static void describe(struct whole *whole)
{
    const struct survey *survey = whole->reproducer.survey;
    reproducer_tell(&whole->reproducer,
                    "This program makes the OpenCL calls of %s, up to its call %" PRIu64 " and without the queries. "
                    "cltap extract wrote it from a trace.",
                    survey->title, survey->last_seq);
    for (guint i = 0; i < survey->roots->len; i++) {
        const struct recorded_root *root = survey->roots->pdata[i];
        if (root->platform)
            reproducer_tell(&whole->reproducer, "It expects the results that were recorded on %s (%s, driver %s).",
                            root->name, root->platform->name, root->driver_version);
    }
}

bool extract_whole(const struct plan *plan, const struct extract_request *request)
{
    const struct survey *survey = choose_process(plan);
    struct script_options options = request->script;
    options.from_source = true;
    if (!survey || !is_short_enough(survey, &options))
        return false;
    options.build_root = request->folder->draft;
    struct whole whole = {.shadows = g_hash_table_new(NULL, NULL)};
    reproducer_init(&whole.reproducer, request->folder, survey, &request->tolerance);
    describe(&whole);
    struct script_totals totals = {0};
    bool ok = script_run(survey, &options, take_step, &whole, &totals) == SCRIPT_DONE &&
              reproducer_publish(&whole.reproducer);
    if (whole.reproducer.has_failed)
        message("%s", whole.reproducer.problem.text);
    if (ok && totals.unsafe_calls)
        message("left out %" PRIu64 " of the calls that failed, as their arguments are not fit for a driver",
                totals.unsafe_calls);
    if (ok)
        message("wrote %s: %" PRIu64 " call%s, and %" PRIu64 " result%s to check", request->folder->name, whole.calls,
                whole.calls == 1 ? "" : "s", whole.results, whole.results == 1 ? "" : "s");
    reproducer_finish(&whole.reproducer);
    g_hash_table_unref(whole.shadows);
    return ok;
}
