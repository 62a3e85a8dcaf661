#include "replay/replay.h"

#include "replay/attempt.h"
#include "replay/play/findings.h"
#include "replay/play/marks.h"
#include "replay/speeds.h"

#include <inttypes.h>
#include <unistd.h>

struct replay {
    const struct plan *plan;
    const struct replay_request *request;
    struct plan original; /* without the replacements; made when it is needed */
    struct board *board, *spare;
    struct tally tally;
    struct speeds speeds;
    GString *devices;
    char *omission;
    uint64_t first_launch_at_fault;
    bool has_writer_in_doubt;
};

/* A run that can only add findings to the board. */
static void look_beside(struct replay *replay, struct run_order order, enum run_kind kind, uint64_t last_check)
{
    struct board *board = replay->board;
    order.kind = kind;
    order.last_check = last_check;
    attempt_run(order, replay->spare);
    g_strlcat(board->findings, replay->spare->findings, sizeof board->findings);
    board->tally.differences += replay->spare->tally.differences;
    board->verdict = MAX(board->verdict, replay->spare->verdict);
}

/* An edited kernel that writes less than the recorded one leaves only the pattern, which is not compared. */
static void look_for_omissions(struct replay *replay, struct run_order order)
{
    struct board *board = replay->board;
    struct script_options options = {.until = replay->request->script.until};
    guint index = 0;
    g_ptr_array_find(replay->plan->surveys, order.survey, &index);
    if ((!replay->original.surveys && !plan_init(&replay->original, replay->plan->path, &options)) ||
        index >= replay->original.surveys->len || (order.marks = marks_open()) < 0) {
        board->verdict = REPLAY_FAILED;
        return;
    }
    struct run_order original = order;
    original.survey = replay->original.surveys->pdata[index];
    original.kind = RUN_ORIGINAL;
    original.last_check = board->last_excused;
    attempt_run(original, replay->spare);
    if (replay->spare->checks > 0)
        look_beside(replay, order, RUN_REPLACED, replay->spare->checks);
    close(order.marks);
}

/* Leaves the board with what the user is to be told. */
static void look_again(struct replay *replay, struct run_order order)
{
    struct board *board = replay->board;
    g_autofree char *first = g_strdup(board->findings);
    struct tally tally = board->tally;
    uint64_t seq = board->seq;
    order.kind = RUN_SECOND_LOOK;
    order.doubt = board->doubt;
    order.marks = marks_open();
    if (order.marks < 0) {
        board->verdict = REPLAY_FAILED;
        return;
    }
    attempt_run(order, board);
    /* The first run vouches for the checks up to its doubt. After it, a race would pass for unwritten memory. */
    if (board->verdict == REPLAY_CLEAN && !board->is_unsteady && board->last_derived > order.doubt.number)
        look_beside(replay, order, RUN_THIRD_LOOK, board->last_derived);
    close(order.marks);
    bool has_failed_early = board->verdict != REPLAY_CLEAN && board->checks < order.doubt.number;
    if (!board->is_unsteady && !has_failed_early)
        return;
    g_strlcpy(board->findings, first, sizeof board->findings);
    if (board->is_unsteady)
        g_strlcat(board->findings, FINDING_UNSTEADY, sizeof board->findings);
    board->tally = tally;
    board->seq = seq;
    board->verdict = REPLAY_DIFFERS;
}

static void add_tally(struct tally *sum, const struct tally *more)
{
    *sum = (struct tally){sum->calls + more->calls,
                          sum->launches + more->launches,
                          sum->compared_bytes + more->compared_bytes,
                          sum->unwritten_bytes + more->unwritten_bytes,
                          sum->taken_bytes + more->taken_bytes,
                          sum->tolerated_count + more->tolerated_count,
                          sum->unsafe_calls + more->unsafe_calls,
                          sum->compared_launches + more->compared_launches,
                          sum->differences + more->differences};
}

static void print_findings(struct replay *replay, const struct survey *survey, uint64_t round)
{
    const struct board *board = replay->board;
    g_autofree char *devices =
        g_strconcat(board->devices[0], *board->devices[1] ? " against " : "", board->devices[1], NULL);
    if (!strstr(replay->devices->str, devices))
        g_string_append_printf(replay->devices, "%s%s", replay->devices->len ? ", " : " on ", devices);
    if (!*board->findings)
        return;
    FILE *to = replay->request->observe ? stderr : stdout;
    if (replay->plan->surveys->len > 1)
        fprintf(to, "In %s:\n", survey->title);
    if (round > 0)
        fprintf(to, "In run %" PRIu64 ":\n", round + 1);
    fputs(board->findings, to);
}

static enum replay_verdict replay_process(struct replay *replay, const struct survey *survey)
{
    const struct replay_request *request = replay->request;
    struct board *board = replay->board;
    struct run_order order = {
        .survey = survey, .request = request, .kind = request->against ? RUN_AGAINST : RUN_CHECKED};
    for (uint64_t round = 0; round < MAX(request->repeat, 1); round++) {
        order.is_repeat = round > 0;
        attempt_run(order, board);
        bool was_in_doubt = board->doubt.number != 0;
        bool has_writer_in_doubt = board->has_writer_in_doubt;
        if (was_in_doubt)
            look_again(replay, order);
        if (round == 0 && board->verdict == REPLAY_CLEAN && board->last_excused && request->script.replacements &&
            !request->observe)
            look_for_omissions(replay, order);
        if (!replay->omission && *board->omission)
            replay->omission = g_strdup(board->omission);
        print_findings(replay, survey, round);
        replay->has_writer_in_doubt |= has_writer_in_doubt && board->verdict == REPLAY_DIFFERS;
        if (!replay->first_launch_at_fault)
            replay->first_launch_at_fault = board->first_launch_at_fault;
        if (round == 0)
            add_tally(&replay->tally, &board->tally);
        else
            replay->tally.differences += board->tally.differences;
        enum replay_verdict verdict = board->verdict;
        /* The next runs would stop at the same check. */
        if (was_in_doubt && request->repeat && (verdict == REPLAY_CLEAN || request->keeps_going)) {
            order.kind = RUN_UNCHECKED;
            order.is_repeat = true;
            attempt_run(order, board);
        }
        if (verdict == REPLAY_FAILED || (verdict == REPLAY_DIFFERS && !request->keeps_going))
            return verdict;
        speeds_add(&replay->speeds, board, round);
        if (verdict == REPLAY_DIFFERS)
            order.kind = request->against ? RUN_AGAINST : RUN_UNCHECKED;
    }
    return replay->tally.differences ? REPLAY_DIFFERS : REPLAY_CLEAN;
}

static void print_count(const char *format, uint64_t count, const char *one, const char *many)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64 " %s", count, count == 1 ? one : many);
    g_auto(GStrv) halves = g_strsplit(format, "{}", 2);
    printf("%s%s%s", halves[0], text, halves[1]);
}

static void print_summary(struct replay *replay)
{
    const struct tally *tally = &replay->tally;
    if (tally->differences && !replay->request->keeps_going) {
        printf("The replay%s stopped at this first difference.\n", replay->devices->str);
        return;
    }
    print_count("Replayed {}", tally->calls, "call", "calls");
    print_count(" with {}", tally->launches, "launch", "launches");
    fputs(replay->devices->str, stdout);
    print_count(", and compared {}: ", tally->compared_bytes, "byte", "bytes");
    if (tally->differences)
        print_count("{}.\n", tally->differences, "difference", "differences");
    else
        puts("no difference.");
    if (tally->tolerated_count)
        print_count("Within the tolerance, but not equal: {}.\n", tally->tolerated_count, "number", "numbers");
    if (tally->unwritten_bytes)
        print_count("Not compared: {} that nothing wrote, or that depend on such.\n", tally->unwritten_bytes, "byte",
                    "bytes");
    if (replay->omission)
        printf("  The first that a kernel could have written are those that %s.\n", replay->omission);
    if (tally->taken_bytes)
        print_count("Not compared: {} of fine-grained memory that no command changed, taken as written by the host.\n",
                    tally->taken_bytes, "byte", "bytes");
    if (replay->request->against && tally->compared_launches < tally->launches)
        print_count("Compared only where the program read their output: {} that a user event held back.\n",
                    tally->launches - tally->compared_launches, "launch", "launches");
    if (tally->unsafe_calls)
        print_count("Left out: {} with invalid handles or pointers.\n", tally->unsafe_calls, "failed call",
                    "failed calls");
    if (replay->request->against && replay->request->repeat > 1 && !tally->differences)
        print_count("So it was in each of {}.\n", replay->request->repeat, "run", "runs");
    speeds_print(&replay->speeds, stdout);
}

static void suggest_next_step(const struct replay *replay)
{
    fflush(stdout);
    if (replay->first_launch_at_fault)
        message("for a reproducer: cltap extract TRACE --launch %" PRIu64 " --driver THE_RIGHT_ONE -o DIR",
                replay->first_launch_at_fault);
    else if (replay->has_writer_in_doubt && !replay->request->script.replacements)
        message(
            "the last writer may only have passed the fault on. `--against DRIVER` names the first launch that goes "
            "wrong; for a race, name the same driver and add `--repeat 20`");
}

enum replay_verdict replay_run(const struct plan *plan, const struct replay_request *request)
{
    struct replay replay = {.plan = plan, .request = request, .board = attempt_new_board()};
    if (!replay.board || !(replay.spare = attempt_new_board())) {
        g_clear_pointer(&replay.board, attempt_free_board);
        message("out of memory");
        return REPLAY_FAILED;
    }
    replay.devices = g_string_new("");
    speeds_init(&replay.speeds);
    enum replay_verdict verdict = REPLAY_CLEAN;
    for (guint i = 0;
         i < plan->surveys->len && (verdict == REPLAY_CLEAN || (verdict == REPLAY_DIFFERS && request->keeps_going));
         i++) {
        const struct survey *survey = plan->surveys->pdata[i];
        uint64_t watched = request->script.watched_launch;
        bool has_watched = watched > survey->first_launch && watched <= survey->first_launch + survey->launches;
        if (survey->calls > 0 && (!watched || watched == SCRIPT_WATCH_ALL || has_watched)) {
            enum replay_verdict own = replay_process(&replay, survey);
            verdict = MAX(verdict, own);
        }
    }
    if (verdict != REPLAY_FAILED && !request->observe) {
        print_summary(&replay);
        suggest_next_step(&replay);
    }
    speeds_finish(&replay.speeds);
    g_string_free(replay.devices, true);
    g_free(replay.omission);
    if (replay.original.surveys)
        plan_finish(&replay.original);
    attempt_free_board(replay.spare);
    attempt_free_board(replay.board);
    return verdict;
}
