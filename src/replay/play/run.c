#include "replay/play/run.h"

#include "replay/play/against.h"
#include "replay/play/findings.h"
#include "replay/play/hosts.h"
#include "replay/play/marks.h"
#include "replay/play/pending_check.h"
#include "replay/play/timing.h"
#include "replay/script/script.h"

#include <inttypes.h>
#include <unistd.h>

enum { MOST_FINDINGS = 20 };

struct run {
    const struct run_order *order;
    const struct replay_request *request;
    struct board *board;
    struct casting castings[REPLAY_PLAYERS];
    struct player players[REPLAY_PLAYERS];
    size_t player_count;
    struct timing timing;
    struct pending_check pending;
    uint64_t taken_bytes; /* as of the last check */
    bool is_timed, has_filled;
};

static bool fail(struct run *run, const struct step *step, const struct problem *problem)
{
    if (problem)
        message("cannot replay %s: at call %" PRIu64 ", %s", run->order->survey->title, step->seq, problem->text);
    run->board->verdict = REPLAY_FAILED;
    return false;
}

/* Frees the text. */
static void report(struct run *run, GString *finding)
{
    struct board *board = run->board;
    if (board->tally.differences++ < MOST_FINDINGS)
        g_strlcat(board->findings, finding->str, sizeof board->findings);
    board->verdict = REPLAY_DIFFERS;
    g_string_free(finding, true);
}

static bool end_pending_check(struct run *run, bool *was_misled);

static bool take_call(struct run *run, const struct step *step)
{
    struct board *board = run->board;
    board->is_in_unfinished = step->recorded && !step->recorded->is_finished;
    board->function = (int)(step->recorded ? step->recorded->function : step->function)->id;
    for (size_t i = 0; i < run->player_count; i++) {
        struct player *player = &run->players[i];
        struct outcome outcome = run->is_timed ? timing_call(&run->timing, player, step) : player_call(player, step);
        bool was_misled = false;
        if (run->pending.crew && !end_pending_check(run, &was_misled))
            return false;
        if (was_misled)
            outcome = player_call(player, step);
        if (outcome_is_expected(outcome, step))
            continue;
        g_autofree char *log = outcome.kind == OUTCOME_MADE ? player_build_log(player, step) : NULL;
        GString *finding = g_string_new("");
        findings_add_status(finding, step, outcome, run->order->kind == RUN_AGAINST ? player_device_name(player) : NULL,
                            log);
        report(run, finding);
        return false;
    }
    board->function = -1;
    board->is_in_unfinished = false;
    board->tally.launches += step->launch && step->launch->number;
    return true;
}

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
    report(run, finding);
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
    report(run, finding);
    return run->request->keeps_going && run->board->checks < order->last_check;
}

/* The first run may not have known that host and device can share a word there. */
static bool is_settled_by_type(const struct step *step, uint64_t hash)
{
    return step->kind == STEP_SETTLE && hash == 0 && entity_word_bytes(step->target) < sizeof(uint32_t);
}

/* With `is_equal`, its hashes have been found to be the recorded ones. */
static bool take_check(struct run *run, const struct step *step, bool is_equal)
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
        return fail(run, step, NULL);
    if (hash == 0)
        hosts_remember(&run->players[0], step);
    struct mark mark = count_check(run, step, &comparison, hash);
    struct problem problem;
    if (kind == RUN_THIRD_LOOK || kind == RUN_REPLACED)
        return compare_marks(run, step, &comparison, mark);
    if (kind != RUN_CHECKED && !marks_put(run->order->marks, board->checks, mark, &problem))
        return fail(run, step, &problem);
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
    report(run, finding);
    const struct writer *writer = comparison.writer;
    board->has_writer_in_doubt |= writer && writer->launch > 1;
    bool lacks_names = writer && writer->kernel_name && !writer->params && !run->players[0].asks_params;
    if (kind == RUN_CHECKED && !run->request->observe && (run->has_filled || lacks_names)) {
        board->doubt = (struct doubt){board->checks, hash, run->has_filled || run->request->keeps_going};
        return false;
    }
    return run->request->keeps_going || run->request->observe;
}

/* Sets *was_misled if an upload since has sent other bytes than the recorded ones, which are in place now. */
static bool end_pending_check(struct run *run, bool *was_misled)
{
    struct pending_check *check = &run->pending;
    bool is_equal = pending_check_wait(check);
    bool goes_on = take_check(run, &check->step, is_equal);
    *was_misled = goes_on && !is_equal && check->has_served;
    if (*was_misled)
        goes_on = hosts_store(&run->players[0], &check->step) || fail(run, &check->step, NULL);
    pending_check_finish(check);
    return goes_on;
}

static bool take_launched(struct run *run, const struct step *step)
{
    if (run->order->kind != RUN_AGAINST)
        return true;
    GString *finding = g_string_new("");
    struct problem problem;
    bool has_read =
        against_compare(run->players, step, &run->request->tolerance, &run->board->tally, finding, &problem);
    bool differs = finding->len > 0;
    if (differs && !run->board->first_launch_at_fault)
        run->board->first_launch_at_fault = step->launch->number;
    if (differs)
        report(run, finding);
    else
        g_string_free(finding, true);
    return has_read ? !differs || run->request->keeps_going : fail(run, step, &problem);
}

static bool take_on(struct run *run, struct player *player, const struct step *step)
{
    struct problem problem;
    uint64_t ignored = 0;
    switch (step->kind) {
    case STEP_FIND:
        player_find(player, step->target);
        break;
    case STEP_HOST:
        return hosts_make(player, step->target, &problem) || fail(run, step, &problem);
    case STEP_GONE:
        if (step->target->kind == ENTITY_OBJECT)
            player_leave(player, step->target);
        else
            hosts_drop(player, step->target);
        break;
    case STEP_FILL:
        run->has_filled = true;
        return player_fill(player, step->target, &problem) || fail(run, step, &problem);
    case STEP_STORE:
        return hosts_store(player, step) || fail(run, step, NULL);
    case STEP_MERGE:
    case STEP_SETTLE:
        return hosts_merge(player, step, player->index ? &ignored : &run->board->tally.taken_bytes) ||
               fail(run, step, NULL);
    case STEP_CALL:
    case STEP_CHECK:
    case STEP_READY:
    case STEP_RAN:
    case STEP_END:
        break;
    }
    return true;
}

static bool take(void *data, const struct step *step)
{
    struct run *run = data;
    const struct replay_request *request = run->request;
    if (run->pending.crew && pending_check_serves(&run->pending, step))
        return true;
    if (run->pending.crew && !pending_check_allows(&run->pending, step) && !end_pending_check(run, &(bool){false}))
        return false;
    run->board->seq = step->seq;
    if (request->observe && !request->observe(request->observer_data, step, &run->players[0], &run->board->verdict))
        return false;
    if (step->kind == STEP_CALL)
        return take_call(run, step);
    for (size_t i = 0; i < run->player_count; i++)
        if (!take_on(run, &run->players[i], step))
            return false;
    if (step->kind == STEP_CHECK && run->order->kind == RUN_CHECKED && !request->observe &&
        pending_check_start(&run->pending, &run->players[0], step))
        return true;
    if (step->kind == STEP_CHECK || step->kind == STEP_SETTLE)
        return take_check(run, step, false);
    return step->kind != STEP_RAN || take_launched(run, step);
}

static bool cast(struct run *run, struct script_options *options)
{
    const struct replay_request *request = run->request;
    enum run_kind kind = run->order->kind;
    bool has_control =
        kind == RUN_ORIGINAL || kind == RUN_REPLACED || (kind == RUN_SECOND_LOOK && run->order->doubt.needs_control);
    run->player_count = kind == RUN_AGAINST || has_control ? 2 : 1;
    options->wants_params |= kind == RUN_AGAINST || run_looks_again(kind) || request->tolerance.is_set;
    options->watched_launch = kind == RUN_AGAINST ? SCRIPT_WATCH_ALL : options->watched_launch;
    for (size_t i = 0; i < (kind == RUN_AGAINST ? 2 : 1); i++) {
        if (!casting_init(&run->castings[i], run->order->survey, i ? request->against : request->driver))
            return false;
        g_strlcpy(run->board->devices[i], run->castings[i].names->str, sizeof run->board->devices[i]);
        options->from_source |= !run->castings[i].is_same;
        options->is_foreign |= run->castings[i].is_foreign;
    }
    bool is_changed = options->wants_params || options->from_source || options->replacements || run->is_timed;
    for (size_t i = 0; i < run->player_count; i++)
        run->players[i] = (struct player){.index = (int)i,
                                          .casting = &run->castings[kind == RUN_AGAINST ? i : 0],
                                          .pattern = has_control && i ? 0 : REPLAY_PATTERN,
                                          .asks_params = options->wants_params,
                                          .is_faithful = !is_changed};
    return true;
}

void run_play(const struct run_order *order, struct board *board)
{
    static struct run run; /* the drivers keep pointers into what it holds */
    run = (struct run){.order = order, .request = order->request, .board = board};
    run.is_timed = order->request->repeat && order->kind != RUN_AGAINST && !run_looks_again(order->kind);
    run.timing.board = board;
    struct script_options options = order->request->script;
    options.build_root = order->scratch;
    if (order->kind == RUN_ORIGINAL)
        options.replacements = NULL;
    board->verdict = REPLAY_FAILED;
    if (!cast(&run, &options))
        return;
    /* After the drivers have read their relative paths. Whatever a compiler writes unasked now lands here. */
    if (chdir(order->scratch) != 0) {
        message("cannot enter %s: %m", order->scratch);
        return;
    }
    board->verdict = REPLAY_CLEAN;
    struct script_totals totals;
    enum script_end end = script_run(order->survey, &options, take, &run, &totals);
    board->tally.calls = order->survey->calls;
    board->tally.unsafe_calls = totals.unsafe_calls;
    if (end == SCRIPT_REFUSED)
        board->verdict = REPLAY_FAILED;
    if (end == SCRIPT_DONE && run.is_timed)
        timing_finish(&run.timing);
}
