#include "replay/play/run.h"

#include "replay/play/against.h"
#include "replay/play/checks.h"
#include "replay/play/findings.h"
#include "replay/play/hosts.h"
#include "replay/script/script.h"

#include <unistd.h>

static bool take_call(struct run *run, const struct step *step)
{
    struct board *board = run->board;
    board->is_in_unfinished = step->recorded && !step->recorded->is_finished;
    board->function = (int)(step->recorded ? step->recorded->function : step->function)->id;
    for (size_t i = 0; i < run->player_count; i++) {
        struct player *player = &run->players[i];
        struct outcome outcome = run->is_timed ? timing_call(&run->timing, player, step) : player_call(player, step);
        bool was_misled = false;
        if (run->pending.crew && !checks_end_pending(run, &was_misled))
            return false;
        if (was_misled)
            outcome = player_call(player, step);
        if (outcome_is_expected(outcome, step))
            continue;
        g_autofree char *log = outcome.kind == OUTCOME_MADE ? player_build_log(player, step) : NULL;
        GString *finding = g_string_new("");
        findings_add_status(finding, step, outcome, run->order->kind == RUN_AGAINST ? player_device_name(player) : NULL,
                            log);
        run_report(run, finding);
        return false;
    }
    board->function = -1;
    board->is_in_unfinished = false;
    board->tally.launches += step->launch && step->launch->number;
    return true;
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
        run_report(run, finding);
    else
        g_string_free(finding, true);
    return has_read ? !differs || run->request->keeps_going : run_fail(run, step, &problem);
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
        return hosts_make(player, step->target, &problem) || run_fail(run, step, &problem);
    case STEP_GONE:
        if (step->target->kind == ENTITY_OBJECT)
            player_leave(player, step->target);
        else
            hosts_drop(player, step->target);
        break;
    case STEP_FILL:
        run->has_filled = true;
        return player_fill(player, step->target, &problem) || run_fail(run, step, &problem);
    case STEP_STORE:
        return hosts_store(player, step) || run_fail(run, step, NULL);
    case STEP_MERGE:
    case STEP_SETTLE:
        return hosts_merge(player, step, player->index ? &ignored : &run->board->tally.taken_bytes) ||
               run_fail(run, step, NULL);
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
    if (run->pending.crew && !pending_check_allows(&run->pending, step) && !checks_end_pending(run, &(bool){false}))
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
        return checks_take(run, step, false);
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

static void play(struct run *run)
{
    const struct run_order *order = run->order;
    struct board *board = run->board;
    run->is_timed = order->request->repeat && order->kind != RUN_AGAINST && !run_looks_again(order->kind);
    run->timing.board = board;
    struct script_options options = order->request->script;
    options.build_root = order->scratch;
    if (order->kind == RUN_ORIGINAL)
        options.replacements = NULL;
    board->verdict = REPLAY_FAILED;
    if (!cast(run, &options))
        return;
    /* After the drivers have read their relative paths. Whatever a compiler writes unasked now lands here. */
    if (chdir(order->scratch) != 0) {
        message("cannot enter %s: %m", order->scratch);
        return;
    }
    board->verdict = REPLAY_CLEAN;
    struct script_totals totals;
    enum script_end end = script_run(order->survey, &options, take, run, &totals);
    board->tally.calls = order->survey->calls;
    board->tally.unsafe_calls = totals.unsafe_calls;
    if (end == SCRIPT_REFUSED)
        board->verdict = REPLAY_FAILED;
    if (end == SCRIPT_DONE && run->is_timed)
        timing_finish(&run->timing);
}

void run_play(const struct run_order *order, struct board *board)
{
    static struct run run; /* the drivers keep pointers into what it holds */
    run = (struct run){.order = order, .request = order->request, .board = board};
    play(&run);
    for (size_t i = 0; i < REPLAY_PLAYERS && run.castings[i].stages; i++)
        casting_finish(&run.castings[i]);
}
