#include "replay/play/pending_check.h"

#include "base/crew.h"
#include "replay/play/hosts.h"
#include "replay/writers.h"

/* A thread takes as long to start as these take to hash. */
enum { BLOCKS_A_HAND = 4 };

static bool compare_one(void *data, size_t number, size_t hand)
{
    (void)hand;
    const struct pending_check *check = data;
    const struct content *block = &g_array_index(check->blocks, struct content, number);
    return content_equals(block, check->found + block->offset);
}

static void keep_step(struct pending_check *check, const struct step *step)
{
    check->note = *step->note;
    check->note.text = trace_value_of_text("");
    check->note.content = trace_value_of_blob(&check->content);
    check->reading = *step->reading;
    check->step = *step;
    check->step.note = &check->note;
    check->step.reading = &check->reading;
    entity_ref(check->step.target);
    entity_ref(check->reading.memory);
    writers_ref(check->reading.writers);
}

bool pending_check_start(struct pending_check *check, const struct player *player, const struct step *step)
{
    uint64_t bytes = span_bytes(&step->note->span);
    if (bytes < (uint64_t)2 * BLOCKS_A_HAND * TRACE_BLOCK_BYTES || bytes != span_extent(&step->note->span) ||
        !step->reading || !hosts_is_still(step))
        return false;
    check->content.size = 0;
    blob_add(&check->content, step->note->content.bytes, step->note->content.word);
    if (check->content.failed)
        return false;
    keep_step(check, step);
    check->has_served = false;
    check->found = word_pointer(hosts_span(player, step).address);
    check->blocks = g_array_new(false, false, sizeof(struct content));
    for (struct content content = content_of(step->file, &check->note); content_next(&content);)
        g_array_append_val(check->blocks, content);
    check->crew = crew_start(check->blocks->len, check->blocks->len / BLOCKS_A_HAND, compare_one, check);
    if (!check->crew)
        pending_check_finish(check);
    return check->crew != NULL;
}

bool pending_check_serves(struct pending_check *check, const struct step *step)
{
    bool serves = step->kind == STEP_STORE && step->target == check->step.target &&
                  hosts_is_same_content(step->note, &check->note.span, &check->content);
    check->has_served |= serves;
    return serves;
}

bool pending_check_allows(const struct pending_check *check, const struct step *step)
{
    if (step->kind == STEP_STORE)
        return step->target->kind == ENTITY_HOST && step->target != check->step.target;
    const struct api_function *function = step->function;
    /* Wrong data may keep a kernel from ending, or crash it, and the upload would wait for that. */
    return step->kind == STEP_CALL && step->is_alone && function->moves == API_MOVES_WRITE && function->blocking >= 0 &&
           step->args[function->blocking].number && step->args[function->event].kind == OPERAND_NUMBER;
}

bool pending_check_wait(struct pending_check *check)
{
    return crew_finish(g_steal_pointer(&check->crew));
}

void pending_check_finish(struct pending_check *check)
{
    g_array_unref(check->blocks);
    writers_unref(check->reading.writers);
    entity_unref(check->reading.memory);
    entity_unref(check->step.target);
}
