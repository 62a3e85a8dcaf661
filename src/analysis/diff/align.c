/* Steps are paired for as long as they agree. Where they stop, a search finds the nearest anchor: a run of shapes that
 * both strands have. The gap before it is aligned by dynamic programming, a small square at a time. */
#include "analysis/diff/align.h"

enum { ANCHOR_STEPS = 8, SEARCH_STEPS = 1 << 16, RUN_SLOTS = 2 * SEARCH_STEPS, SQUARE = 32 };
enum { SAME_SCORE = 16, CHANGED_SCORE = 8, SINGLE_SCORE = -1 };

struct run {
    uint64_t hash;
    uint32_t position, search;
};

struct held_step {
    struct step step;
    size_t first_mention;
};

/* The part of a strand that has been read and not yet aligned. */
struct window {
    struct tape_reader reader;
    uint64_t left, last_seq; /* how many steps are not aligned; the last one that was */
    struct blob steps, mentions;
    size_t head, count;
};

struct alignment {
    struct aligner *aligner;
    struct window windows[2];
};

void aligner_init(struct aligner *aligner, struct diff *diff)
{
    *aligner = (struct aligner){.diff = diff, .runs = {g_new0(struct run, RUN_SLOTS), g_new0(struct run, RUN_SLOTS)}};
    bindings_init(&aligner->bindings, diff->sides[0].strands.place_count, diff->sides[1].strands.place_count);
}

void aligner_finish(struct aligner *aligner)
{
    bindings_finish(&aligner->bindings);
    g_free(aligner->runs[0]);
    g_free(aligner->runs[1]);
}

static struct held_step *held_steps(const struct window *window)
{
    return (struct held_step *)window->steps.bytes;
}

static void drop_aligned(struct window *window)
{
    size_t kept = window->count - window->head;
    size_t first =
        kept ? held_steps(window)[window->head].first_mention : window->mentions.size / sizeof(struct mention);
    for (size_t i = 0; i < kept; i++) {
        held_steps(window)[i] = held_steps(window)[window->head + i];
        held_steps(window)[i].first_mention -= first;
    }
    window->mentions.size -= first * sizeof(struct mention);
    if (window->mentions.size)
        memmove(window->mentions.bytes, window->mentions.bytes + first * sizeof(struct mention), window->mentions.size);
    window->steps.size = kept * sizeof(struct held_step);
    window->head = 0;
    window->count = kept;
}

/* Reads until there are that many steps, or the strand has ended. Sightings from before become invalid. */
static void fill(struct window *window, size_t wanted)
{
    if (window->count - window->head >= word_min(wanted, window->left))
        return;
    if (window->head > window->count / 2)
        drop_aligned(window);
    while (window->count - window->head < word_min(wanted, window->left)) {
        if (!tape_reader_has_more(&window->reader)) { /* it failed, and the spool knows why */
            window->left = window->count - window->head;
            return;
        }
        struct cursor *rest = &window->reader.rest;
        struct held_step held = {step_take(rest), window->mentions.size / sizeof(struct mention)};
        for (size_t i = 0; i < held.step.mention_count; i++) {
            struct mention mention = mention_take(rest);
            blob_add(&window->mentions, &mention, sizeof mention);
        }
        trace_value_take(rest);
        blob_add(&window->steps, &held, sizeof held);
        if (window->steps.failed || window->mentions.failed)
            g_error("out of memory");
        window->count++;
    }
}

static struct sighting peek(const struct window *window, size_t i)
{
    const struct held_step *held = &held_steps(window)[window->head + i];
    return (struct sighting){
        &held->step, held->step.mention_count ? (struct mention *)window->mentions.bytes + held->first_mention : NULL};
}

static struct sighting take(struct window *window)
{
    struct sighting sighting = peek(window, 0);
    window->head++;
    window->left--;
    window->last_seq = sighting.step->seq;
    return sighting;
}

static bool are_same(const struct aligner *aligner, struct sighting a, struct sighting b)
{
    return a.step->shape == b.step->shape && !bindings_conflicts(&aligner->bindings, a, b);
}

static void take_pair(struct alignment *alignment)
{
    struct aligner *aligner = alignment->aligner;
    struct diff *diff = aligner->diff;
    struct sighting a = take(&alignment->windows[0]);
    struct sighting b = take(&alignment->windows[1]);
    struct difference difference = {DIFFERENCE_CHANGED, {a.step->seq, b.step->seq}, a.step->seq, 0};
    if (a.step->mention_count == b.step->mention_count)
        difference.other_objects = bindings_conflicts(&aligner->bindings, a, b);
    if (a.step->shape != b.step->shape || difference.other_objects) {
        diff_add(diff, difference);
    } else if (a.step->subject && b.step->subject &&
               contents_differ(contents_find(&diff->sides[0].contents, aligner->processes[0], a.step->subject),
                               contents_find(&diff->sides[1].contents, aligner->processes[1], b.step->subject))) {
        difference.kind = DIFFERENCE_DATA;
        diff_add(diff, difference);
    }
    bindings_join(&aligner->bindings, a, b);
}

static void take_single(struct alignment *alignment, int side)
{
    struct sighting single = take(&alignment->windows[side]);
    const struct window *first = &alignment->windows[0];
    struct difference difference = {.kind = side ? DIFFERENCE_ADDED : DIFFERENCE_REMOVED,
                                    .position = first->reader.tape ? first->last_seq : single.step->seq};
    difference.seq[side] = single.step->seq;
    diff_add(alignment->aligner->diff, difference);
    bindings_leave(&alignment->aligner->bindings, side, single);
}

/* The end of a strand counts as a run of shapes, so two ends are an anchor. */
static uint64_t hash_run(const struct window *window, size_t position)
{
    uint64_t hash = 1;
    for (size_t i = position; i < position + ANCHOR_STEPS; i++)
        hash = step_mix(hash, i < window->left ? peek(window, i).step->shape : 0);
    return hash;
}

/* The slot that holds the hash, or the free one where it belongs. */
static struct run *find_run(const struct aligner *aligner, int side, uint64_t hash)
{
    for (uint64_t slot = hash;; slot++) {
        struct run *run = &aligner->runs[side][slot % RUN_SLOTS];
        if (run->search != aligner->search || run->hash == hash)
            return run;
    }
}

/* Gives the steps that each side has before the anchor. Takes time in proportion to the larger of them. */
static bool find_anchor(struct alignment *alignment, size_t gaps[2])
{
    struct aligner *aligner = alignment->aligner;
    aligner->search++;
    for (uint32_t position = 0; position < SEARCH_STEPS; position++) {
        for (int side = 0; side < 2; side++) {
            struct window *window = &alignment->windows[side];
            fill(window, position + ANCHOR_STEPS);
            if (position > window->left)
                continue;
            uint64_t hash = hash_run(window, position);
            const struct run *other = find_run(aligner, !side, hash);
            if (other->search == aligner->search) {
                gaps[side] = position;
                gaps[!side] = other->position;
                return true;
            }
            struct run *own = find_run(aligner, side, hash);
            if (own->search != aligner->search)
                *own = (struct run){hash, position, aligner->search};
        }
    }
    gaps[0] = alignment->windows[0].left;
    gaps[1] = alignment->windows[1].left;
    return false;
}

enum move { MOVE_FIRST, MOVE_SECOND, MOVE_BOTH };

struct square {
    size_t sizes[2];
    uint8_t moves[SQUARE + 1][SQUARE + 1];
};

/* The best way from each cell to the far edges. A tie goes to pairing, and then to the side that has more to lose. */
static void solve_square(const struct alignment *alignment, struct square *square, int longer)
{
    size_t rows = square->sizes[0];
    size_t columns = square->sizes[1];
    struct sighting seconds[SQUARE];
    int scores[SQUARE + 1] = {0};
    for (size_t j = 0; j < columns; j++) {
        seconds[j] = peek(&alignment->windows[1], j);
        square->moves[rows][j] = MOVE_SECOND;
    }
    for (size_t i = rows; i-- > 0;) {
        struct sighting a = peek(&alignment->windows[0], i);
        square->moves[i][columns] = MOVE_FIRST;
        int diagonal = 0;
        for (size_t j = columns; j-- > 0;) {
            bool takes_second = scores[j + 1] + longer > scores[j];
            int best = (takes_second ? scores[j + 1] : scores[j]) + SINGLE_SCORE;
            square->moves[i][j] = takes_second ? MOVE_SECOND : MOVE_FIRST;
            if (a.step->kind == seconds[j].step->kind) {
                int paired = diagonal + (are_same(alignment->aligner, a, seconds[j]) ? SAME_SCORE : CHANGED_SCORE);
                square->moves[i][j] = paired >= best ? MOVE_BOTH : square->moves[i][j];
                best = MAX(best, paired);
            }
            diagonal = scores[j];
            scores[j] = best;
        }
    }
}

/* Aligns at least one step, and takes those that it aligned off the gaps. */
static void align_square(struct alignment *alignment, size_t gaps[2])
{
    /* The anchor only has the right shapes. With it in the square, its objects have a say too. */
    size_t margin = word_max(gaps[0], gaps[1]) + ANCHOR_STEPS <= SQUARE ? ANCHOR_STEPS : 0;
    struct square square;
    size_t trusted[2]; /* near an edge that the gap goes on behind, the best way is a guess */
    for (int side = 0; side < 2; side++) {
        size_t wanted = word_min(gaps[side] + margin, SQUARE);
        fill(&alignment->windows[side], wanted);
        square.sizes[side] = word_min(wanted, alignment->windows[side].left);
        trusted[side] = gaps[side] > SQUARE ? SQUARE / 2 : SIZE_MAX;
    }
    int longer = gaps[1] > gaps[0];
    solve_square(alignment, &square, longer);
    size_t done[2] = {0, 0};
    while (done[0] < square.sizes[0] || done[1] < square.sizes[1]) {
        enum move move = square.moves[done[0]][done[1]];
        if (move == MOVE_BOTH)
            take_pair(alignment);
        else
            take_single(alignment, move == MOVE_SECOND);
        done[0] += move != MOVE_SECOND;
        done[1] += move != MOVE_FIRST;
        if ((done[0] >= gaps[0] && done[1] >= gaps[1]) || done[0] >= trusted[0] || done[1] >= trusted[1])
            break;
    }
    for (int side = 0; side < 2; side++)
        gaps[side] = word_min(gaps[side] - word_min(gaps[side], done[side]), alignment->windows[side].left);
}

static void align_gap(struct alignment *alignment)
{
    size_t gaps[2];
    bool has_anchor = find_anchor(alignment, gaps);
    size_t before[2] = {gaps[0], gaps[1]};
    /* Without an anchor the gaps are all that is left. One may come into reach, so we search again halfway. */
    do
        align_square(alignment, gaps);
    while ((gaps[0] || gaps[1]) &&
           (has_anchor || word_max(before[0] - gaps[0], before[1] - gaps[1]) < SEARCH_STEPS / 2));
}

void aligner_compare(struct aligner *aligner, const struct strand *a, const struct strand *b)
{
    struct alignment alignment = {.aligner = aligner};
    struct window *windows = alignment.windows;
    const struct strand *strands[2] = {a, b};
    for (int side = 0; side < 2; side++)
        if (strands[side])
            windows[side] = (struct window){.reader.tape = strands[side]->tape, .left = strands[side]->count};
    for (;;) {
        fill(&windows[0], 1);
        fill(&windows[1], 1);
        if (!windows[0].left && !windows[1].left)
            break;
        if (!windows[0].left || !windows[1].left)
            take_single(&alignment, !windows[0].left);
        else if (are_same(aligner, peek(&windows[0], 0), peek(&windows[1], 0)))
            take_pair(&alignment);
        else
            align_gap(&alignment);
    }
    for (int side = 0; side < 2; side++) {
        tape_reader_finish(&windows[side].reader);
        blob_free(&windows[side].steps);
        blob_free(&windows[side].mentions);
    }
}
