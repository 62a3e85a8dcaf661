#include "index/lesson.h"

#include "base/files.h"
#include "mock/control.h"
#include "mock/recorded/learner.h"
#include "replay/attempt.h"
#include "replay/origin.h"
#include "replay/play/hosts.h"
#include "replay/script/script.h"

#include <inttypes.h>
#include <unistd.h>

/* The mock calls back without a pointer of ours. */
static struct {
    struct builder *builder;
    const struct survey *survey;
    struct player player;
    const struct learner *learner;
    size_t (*take_reason)(char *to, size_t capacity);
    uint32_t file;
    uint64_t launch;
    bool is_damaged, has_remarked_on_call, has_remarked_on_data;

    /* The bytes that the mock is being told of start `skip` bytes into this. */
    const struct content *content;
    size_t skip;
} lesson;

static uint64_t tell_number(void)
{
    return lesson.launch;
}

static void add_launch(const struct launch_record *record)
{
    builder_add_launch(lesson.builder, record);
}

static void add_mixture(struct digest content, const struct part *parts, size_t count)
{
    builder_add_mixture(lesson.builder, content, parts, count);
}

static void add_result(struct source source, size_t skip, size_t size)
{
    const struct content *content = lesson.content;
    uint32_t bytes = (uint32_t)content->bytes;
    struct index_block block = {
        content->block.digest, content->block.offset, lesson.file, (uint32_t)content->block.stored_bytes, bytes, 0};
    if (content->in_note)
        block = (struct index_block){hash_digest(content->in_note, bytes),
                                     builder_add_bytes(lesson.builder, content->in_note, bytes).offset,
                                     INDEX_OWN_FILE,
                                     bytes,
                                     bytes,
                                     0};
    builder_add_row(lesson.builder, INDEX_RESULTS,
                    &(struct index_result){source, (uint32_t)size, (uint32_t)(lesson.skip + skip), block});
}

static void add_pointer(const struct index_pointer *pointer)
{
    builder_add_row(lesson.builder, INDEX_POINTERS, pointer);
}

static void add_read(struct digest key)
{
    builder_add_row(lesson.builder, INDEX_KEYS, &(struct source){key, 0});
}

static bool teach(const struct step *step)
{
    static uint8_t block[TRACE_BLOCK_BYTES];
    struct span span = hosts_span(&lesson.player, step);
    bool is_explained = true;
    hosts_forget(&lesson.player, step->target);
    struct content content = content_of(step->file, step->note);
    for (lesson.content = &content; content_next(&content);) {
        if ((lesson.is_damaged = !content_load(&content, block)))
            return false;
        for (size_t done = 0, run = 0; done < content.bytes; done += run) {
            uint64_t offset = content.offset + done;
            run = span_run_bytes(&span, offset, content.bytes - done);
            allocations_relocate(step->allocations, block + done, run, span_address(&step->note->span, offset), 0);
            lesson.skip = done;
            is_explained &= lesson.learner->learn(word_pointer(span_address(&span, offset)), block + done, run);
        }
    }
    if (!is_explained && step->kind == STEP_CHECK && !lesson.has_remarked_on_data) {
        lesson.has_remarked_on_data = true;
        builder_add_row(lesson.builder, INDEX_DOUBTS, &step->seq);
    }
    return true;
}

static bool store(const struct step *step)
{
    struct span span = hosts_span(&lesson.player, step);
    for (uint64_t offset = 0, run = 0; offset < span_bytes(&span); offset += run) {
        run = span_run_bytes(&span, offset, span_bytes(&span) - offset);
        lesson.learner->forget(word_pointer(span_address(&span, offset)), run);
    }
    return !(lesson.is_damaged = !hosts_store(&lesson.player, step));
}

/* What has changed while a launch could write it is taken for that launch's work, which a later note has in full. */
static bool take_shared(const struct step *step)
{
    struct span span = hosts_span(&lesson.player, step);
    return lesson.learner->is_owed(word_pointer(span.address), span_extent(&span)) || teach(step);
}

static bool is_same_build(const struct origin *a, const struct origin *b)
{
    return g_strcmp0(a->options, b->options) == 0 && g_bytes_equal(a->source, b->source);
}

static void add_binaries_of(const struct entity *program, GBytes *foreign)
{
    enum { MOST_DEVICES = 256 };
    const cl_icd_dispatch *cl = &player_stage(&lesson.player, program)->table.cl;
    cl_program handle = word_pointer(program->values[0]);
    size_t sizes[MOST_DEVICES] = {0};
    uint8_t *binaries[MOST_DEVICES] = {0};
    cl->clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    for (size_t i = 0; i < MOST_DEVICES; i++)
        binaries[i] = g_malloc0(sizes[i]);
    cl->clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL);
    for (size_t i = 0; i < MOST_DEVICES; i++) {
        if (sizes[i])
            builder_add_binary(lesson.builder, *(const struct digest *)g_bytes_get_data(foreign, NULL), binaries[i],
                               sizes[i]);
        g_free(binaries[i]);
    }
}

/* A program may come with the real driver's binary in its cache. If builds that look alike gave different binaries,
 * they may have included different files, and we cannot tell which is which. */
static void add_binaries(const struct entity *program)
{
    GHashTableIter origins;
    void *digest = NULL;
    void *origin = NULL;
    const struct origin *found = NULL;
    g_autoptr(GPtrArray) digests = g_ptr_array_new();
    g_hash_table_iter_init(&origins, lesson.survey->origins);
    while (program && program->origin && g_hash_table_iter_next(&origins, &digest, &origin)) {
        if (g_bytes_get_size(digest) != sizeof(struct digest) || !is_same_build(origin, program->origin))
            continue;
        if (found && found != origin &&
            g_strstr_len(g_bytes_get_data(found->source, NULL), (gssize)g_bytes_get_size(found->source), "include"))
            return;
        found = origin;
        g_ptr_array_add(digests, digest);
    }
    for (guint i = 0; i < digests->len; i++)
        add_binaries_of(program, digests->pdata[i]);
}

static bool shows_binary(const struct step *step)
{
    const struct entity *program = step->args[0].entity;
    if (step->function->id == API_clBuildProgram)
        return program && program->origin && program->origin->stands_in;
    return step->function->id == API_clGetProgramInfo && step->args[1].number == CL_PROGRAM_BINARY_SIZES;
}

/* Whether the memory is still as the recording had it, or as we can say that it is not. */
static bool survives(const struct step *step)
{
    const struct api_function *function = step->function;
    if (step->launch) {
        for (guint i = 0; i < step->launch->uses->len; i++) {
            const struct use *use = &g_array_index(step->launch->uses, struct use, i);
            if (use->memory && use->may_write)
                lesson.learner->spoil(word_pointer(use->memory->values[0]));
        }
        return step->launch->number != 0;
    }
    const struct entity *subject = step->args[function->returned >= 0 ? function->returned : 0].entity;
    if (subject && entity_is(subject, API_TYPE_KERNEL))
        return subject->values[0] == 0;
    return function->retains || function->releases ||
           (subject &&
            (entity_is(subject, API_TYPE_PROGRAM) || (entity_is(subject, API_TYPE_EVENT) && !subject->values[0])));
}

static bool take_call(const struct step *step)
{
    /* What failed has changed nothing. */
    if (step->status != CL_SUCCESS || step->gives_null)
        return true;
    lesson.launch = step->launch ? step->launch->number : 0;
    struct outcome outcome = player_call(&lesson.player, step);
    if (outcome_is_expected(outcome, step)) {
        if (shows_binary(step))
            add_binaries(step->args[0].entity);
        return true;
    }
    char reason[160] = "it does not have that function";
    if (outcome.kind == OUTCOME_MADE)
        reason[lesson.take_reason(reason, sizeof reason - 1)] = '\0';
    bool goes_on = survives(step);
    if (!goes_on || !lesson.has_remarked_on_call)
        builder_remark(lesson.builder, "the mock cannot repeat call %" PRIu64 " of the trace, %s (%s), and so lacks %s",
                       step->seq, step->function->name, reason,
                       goes_on ? "the results that depend on it" : "that process's later results");
    lesson.has_remarked_on_call = true;
    return goes_on;
}

static bool take(void *data, const struct step *step)
{
    (void)data;
    struct problem problem;
    switch (step->kind) {
    case STEP_CALL:
        return take_call(step);
    case STEP_FIND:
        player_find(&lesson.player, step->target);
        break;
    case STEP_HOST:
        if ((lesson.is_damaged = !hosts_make(&lesson.player, step->target, &problem)))
            message("%s", problem.text);
        return !lesson.is_damaged;
    case STEP_GONE:
        if (step->target->kind == ENTITY_HOST)
            lesson.learner->forget(word_pointer(step->target->values[0]), step->target->bytes);
        if (step->target->kind != ENTITY_OBJECT)
            hosts_drop(&lesson.player, step->target);
        break;
    case STEP_STORE:
        return step->target->memory && step->target->memory->is_fine_grained ? teach(step) : store(step);
    case STEP_MERGE:
        return take_shared(step);
    case STEP_CHECK:
    case STEP_SETTLE:
        return teach(step);
    case STEP_FILL:
    case STEP_READY:
    case STEP_RAN:
    case STEP_END:
        break;
    }
    return true;
}

static bool play(const struct casting *casting, const char *scratch)
{
    static const struct lessons lessons = {tell_number, add_launch, add_mixture, add_result, add_pointer, add_read};
    const struct platform *mock = &((struct stage *)casting->stages->pdata[0])->platform;
    const struct mock_control *control = mock->look_up(MOCK_CONTROL_NAME);
    lesson.learner = mock->look_up(LEARNER_NAME);
    lesson.take_reason = mock->look_up(API_TAKE_REASON);
    lesson.player = (struct player){.casting = casting};
    lesson.learner->start(&lessons);
    struct script_options options = {.build_root = scratch, .from_source = true, .is_foreign = casting->is_foreign};
    struct script_totals totals;
    enum script_end end = script_run(lesson.survey, &options, take, NULL, &totals);
    control->reset();
    return end != SCRIPT_REFUSED && !lesson.is_damaged;
}

bool lesson_give(struct builder *builder, const struct survey *survey, uint32_t file)
{
    g_autofree char *scratch = attempt_make_scratch("cltap-index-XXXXXX");
    if (!scratch)
        return false;
    lesson = (__typeof__(lesson)){.builder = builder, .survey = survey, .file = file};
    struct casting casting;
    bool is_given = casting_init(&casting, survey, VENDORS_MOCK) && chdir(scratch) == 0 && play(&casting, scratch);
    casting_finish(&casting);
    is_given &= chdir("/") == 0;
    folder_remove(scratch);
    return is_given;
}
