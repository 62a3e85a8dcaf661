#include "replay/play/checks.h"

#include "replay/play/findings.h"
#include "replay/play/hosts.h"
#include "replay/play/marks.h"

/* A note is all of its reading, or a part of one row, which starts *first bytes into it. NULL if it has none. */
static const struct reading *locate_reading(const struct step *step, uint64_t *first)
{
    const struct reading *reading = step->reading;
    const struct span *recorded = &step->note->span;
    if (!reading || !writers_locate(&reading->host, recorded->address, first))
        return NULL;
    uint64_t total = span_bytes(&reading->device);
    return span_bytes(recorded) <= total - word_min(*first, total) ? reading : NULL;
}

/* *hash is of the blocks that are not as recorded, and stays 0 if there are none. */
static bool compare_blocks(struct run *run, const struct step *step, struct comparison *comparison, uint64_t *hash)
{
    static uint8_t expected[TRACE_BLOCK_BYTES];
    static uint8_t spares[REPLAY_PLAYERS][TRACE_BLOCK_BYTES];
    const struct span *recorded = &step->note->span;
    struct span spans[] = {hosts_span(&run->players[0], step), hosts_span(&run->players[run->player_count - 1], step)};
    uint64_t first = 0;
    const struct reading *reading = locate_reading(step, &first);
    for (struct content content = content_of(step->file, step->note); content_next(&content);) {
        const uint8_t *found = span_gather(&spans[0], content.offset, content.bytes, spares[0]);
        if (content_equals(&content, found))
            continue;
        if (!content_load(&content, expected))
            return false;
        const uint8_t *control =
            run->player_count > 1 ? span_gather(&spans[1], content.offset, content.bytes, spares[1]) : NULL;
        uint64_t address = span_address(recorded, content.offset);
        struct sample sample = {reading, first + content.offset, address, content.bytes, expected, found, control, 0};
        compare_sample(comparison, &sample);
        *hash = compare_hash(comparison, &sample, *hash) | 1;
    }
    return true;
}

/* Launches that a user event holds back may never be compared, so what the program reads meanwhile is. */
static bool compare_players(struct run *run, const struct step *step)
{
    static uint8_t first[TRACE_BLOCK_BYTES];
    static uint8_t spare[TRACE_BLOCK_BYTES];
    struct comparison comparison = {.tolerance = &run->request->tolerance, .allocations = step->allocations};
    struct span spans[] = {hosts_span(&run->players[0], step), hosts_span(&run->players[1], step)};
    uint64_t start = 0;
    const struct reading *reading = locate_reading(step, &start);
    struct reading strict = reading ? *reading : (struct reading){0};
    strict.has_pattern = false;
    for (uint64_t offset = 0, total = span_bytes(&spans[0]); offset < total; offset += sizeof first) {
        size_t bytes = word_min(total - offset, sizeof first);
        const uint8_t *expected = span_gather(&spans[0], offset, bytes, first);
        const uint8_t *found = span_gather(&spans[1], offset, bytes, spare);
        if (memcmp(expected, found, bytes) == 0)
            continue;
        allocations_restore(step->allocations, memmove(first, expected, bytes), bytes, 0);
        compare_sample(&comparison,
                       &(struct sample){reading ? &strict : NULL, start + offset,
                                        span_address(&step->note->span, offset), bytes, first, found, NULL, 1});
    }
    run->board->tally.compared_bytes += span_bytes(&spans[0]);
    run->board->tally.tolerated_count += comparison.tolerated_count;
    if (comparison.count == 0)
        return true;
    GString *finding = g_string_new("");
    findings_add_data(finding, step, &comparison);
    g_string_append_printf(finding,
                           "  expected is what %s gave; a user event keeps the launches from being compared singly\n",
                           player_device_name(&run->players[0]));
    run_report(run, finding);
    return run->request->keeps_going;
}

static struct mark count_check(struct run *run, const struct step *step, const struct comparison *comparison,
                               uint64_t hash)
{
    struct board *board = run->board;
    struct tally *tally = &board->tally;
    struct mark mark = {hash, comparison->unwritten_bytes - comparison->padding_bytes + tally->taken_bytes -
                                  run->taken_bytes};
    run->taken_bytes = tally->taken_bytes;
    tally->compared_bytes += span_bytes(&step->note->span) - comparison->unwritten_bytes;
    tally->unwritten_bytes += comparison->unwritten_bytes;
    tally->tolerated_count += comparison->tolerated_count;
    board->checks++;
    if (mark.excused_bytes)
        board->last_excused = board->checks;
    if (comparison->has_derived)
        board->last_derived = board->checks;
    if (comparison->unwritten_writer && !*board->omission) {
        g_autoptr(GString) text = g_string_new("");
        findings_add_unwritten(text, step, comparison);
        g_strlcpy(board->omission, text->str, sizeof board->omission);
    }
    return mark;
}

/* For the runs that answer only for how they differ from an earlier one. */
static bool compare_marks(struct run *run, const struct step *step, const struct comparison *comparison,
                          struct mark mark)
{
    const struct run_order *order = run->order;
    struct mark earlier = marks_get(order->marks, run->board->checks);
    bool is_third = order->kind == RUN_THIRD_LOOK;
    if (is_third ? comparison->count == 0 || mark.hash == earlier.hash : mark.excused_bytes <= earlier.excused_bytes)
        return run->board->checks < order->last_check;
    GString *finding = g_string_new("");
    if (is_third) {
        findings_add_data(finding, step, comparison);
        g_string_append(finding, FINDING_UNSTEADY);
    } else {
        findings_add_omission(finding, step, comparison, mark.excused_bytes, earlier.excused_bytes);
    }
    run_report(run, finding);
    return run->request->keeps_going && run->board->checks < order->last_check;
}

/* The first run may not have known that host and device can share a word there. */
static bool is_settled_by_type(const struct step *step, uint64_t hash)
{
    return step->kind == STEP_SETTLE && hash == 0 && entity_word_bytes(step->target) < sizeof(uint32_t);
}

bool checks_take(struct run *run, const struct step *step, bool is_equal)
{
    struct board *board = run->board;
    enum run_kind kind = run->order->kind;
    if (kind == RUN_AGAINST && step->is_gated && step->kind == STEP_CHECK)
        return compare_players(run, step);
    if (kind == RUN_UNCHECKED || kind == RUN_AGAINST)
        return true;
    struct comparison comparison = {.tolerance = &run->request->tolerance, .allocations = step->allocations};
    uint64_t hash = 0;
    if (!is_equal && !compare_blocks(run, step, &comparison, &hash))
        return run_fail(run, step, NULL);
    if (hash == 0)
        hosts_remember(&run->players[0], step);
    struct mark mark = count_check(run, step, &comparison, hash);
    struct problem problem;
    if (kind == RUN_THIRD_LOOK || kind == RUN_REPLACED)
        return compare_marks(run, step, &comparison, mark);
    if (kind != RUN_CHECKED && !marks_put(run->order->marks, board->checks, mark, &problem))
        return run_fail(run, step, &problem);
    if (kind == RUN_ORIGINAL)
        return board->checks < run->order->last_check;
    if (board->checks == run->order->doubt.number && hash != run->order->doubt.found_hash &&
        !is_settled_by_type(step, hash)) {
        board->is_unsteady = true;
        return false;
    }
    if (comparison.count == 0)
        return true;
    GString *finding = g_string_new("");
    findings_add_data(finding, step, &comparison);
    run_report(run, finding);
    const struct writer *writer = comparison.writer;
    board->has_writer_in_doubt |= writer && writer->launch > 1;
    bool lacks_names = writer && writer->kernel_name && !writer->params && !run->players[0].asks_params;
    if (kind == RUN_CHECKED && !run->request->observe && (run->has_filled || lacks_names)) {
        board->doubt = (struct doubt){board->checks, hash, run->has_filled || run->request->keeps_going};
        return false;
    }
    return run->request->keeps_going || run->request->observe;
}

bool checks_end_pending(struct run *run, bool *was_misled)
{
    struct pending_check *check = &run->pending;
    bool is_equal = pending_check_wait(check);
    bool goes_on = checks_take(run, &check->step, is_equal);
    *was_misled = goes_on && !is_equal && check->has_served;
    if (*was_misled)
        goes_on = hosts_store(&run->players[0], &check->step) || run_fail(run, &check->step, NULL);
    pending_check_finish(check);
    return goes_on;
}
