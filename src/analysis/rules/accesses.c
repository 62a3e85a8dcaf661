#include "analysis/rules/accesses.h"

#include "analysis/rules/order.h"

/* These bound the work for one command, at the price of missing a conflict in a great crowd. */
enum { MOST_COMPARED = 32, MOST_TIDIED = 4, MOST_ROWS = 1 << 14 };

/* Kept small, since programs queue commands by the million. */
struct access {
    struct interval interval;
    struct task *task; /* a reference */
    struct span *rows; /* NULL if it has no gaps */
    uint64_t signature;
    struct label object;
    enum effect effect;
    bool is_whole, has_returned;
};

static struct touch touch_of(const struct access *access)
{
    struct span span = access->rows
                           ? *access->rows
                           : span_linear(access->interval.start, access->interval.end - access->interval.start);
    return (struct touch){span, access->effect, access->is_whole, access->signature, access->object};
}

static bool free_access(void *unused, struct interval *interval)
{
    (void)unused;
    struct access *access = (struct access *)interval;
    struct task *task = access->task;
    if (access->rows)
        g_free(access->rows);
    slabs_give(&task->rules->access_slabs, access);
    order_unref(task);
    return true;
}

void accesses_finish(struct accesses *accesses)
{
    intervals_sift(&accesses->reads, free_access, NULL);
    intervals_sift(&accesses->writes, free_access, NULL);
    accesses->count = 0;
}

static struct intervals **set_for(struct accesses *accesses, enum effect effect)
{
    return effect == EFFECT_READS ? &accesses->reads : &accesses->writes;
}

static void drop(struct accesses *accesses, struct access *access)
{
    intervals_remove(set_for(accesses, access->effect), &access->interval);
    accesses->count--;
    free_access(NULL, &access->interval);
}

/* Those in flight that overlap the span's extent. Drops the ended ones that it meets. */
static size_t find_in_flight(struct rules *rules, struct accesses *accesses, struct intervals **set,
                             const struct span *span, struct interval **found, size_t capacity)
{
    struct interval range = interval_of_span(span);
    while (*set) {
        size_t count = intervals_find(*set, range.start, range.end, found, capacity);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (order_has_ended(rules, ((struct access *)found[i])->task->stamp))
                drop(accesses, (struct access *)found[i]);
            else
                found[kept++] = found[i];
        }
        if (count < capacity || 2 * kept > count)
            return kept;
    }
    return 0;
}

static bool contains(const struct span *outer, const struct span *inner)
{
    if (memcmp(outer, inner, sizeof *outer) == 0)
        return true;
    return span_runs(outer) == 1 && outer->address <= inner->address &&
           interval_of_span(inner).end <= interval_of_span(outer).end;
}

bool touches_meet(const struct touch *a, const struct touch *b, bool *may_meet)
{
    bool is_too_long = word_min(span_runs(&a->span), span_runs(&b->span)) > MOST_ROWS;
    *may_meet = is_too_long ? contains(&a->span, &b->span) : span_overlaps(&a->span, &b->span);
    if (!*may_meet || (a->is_whole && b->is_whole))
        return *may_meet;
    if (a->is_whole || b->is_whole)
        return a->is_whole ? contains(&a->span, &b->span) : contains(&b->span, &a->span);
    return a->signature == b->signature && a->span.address == b->span.address;
}

/* Those in flight that overlap the touch, where one of the two writes. */
static size_t find_rivals(struct rules *rules, struct accesses *accesses, const struct touch *touch,
                          struct interval *found[2 * MOST_COMPARED])
{
    size_t count = find_in_flight(rules, accesses, &accesses->writes, &touch->span, found, MOST_COMPARED);
    if (touch->effect != EFFECT_READS)
        count += find_in_flight(rules, accesses, &accesses->reads, &touch->span, found + count, MOST_COMPARED);
    return count;
}

static bool choose_conflict(const struct task *task, const struct touch *touch, struct interval *const *found,
                            size_t count, struct conflict *conflict)
{
    bool has_one = false;
    for (size_t i = 0; i < count && !(has_one && conflict->is_sure); i++) {
        const struct access *other = (struct access *)found[i];
        if (task && (order_precedes(other->task->stamp, task) || other->task->stamp.position > task->horizon))
            continue;
        struct touch other_touch = touch_of(other);
        bool may_meet = false;
        bool is_sure = touches_meet(touch, &other_touch, &may_meet) && !other->has_returned &&
                       (touch->effect == EFFECT_WRITES || other->effect == EFFECT_WRITES);
        if (may_meet && (is_sure || !has_one))
            *conflict =
                (struct conflict){other_touch, other->task->site, other->task->queue, other->has_returned, is_sure};
        has_one |= may_meet;
    }
    return has_one;
}

bool accesses_find_conflict(struct rules *rules, struct accesses *accesses, const struct task *task,
                            const struct touch *touch, struct conflict *conflict)
{
    struct interval *found[2 * MOST_COMPARED];
    return choose_conflict(task, touch, found, find_rivals(rules, accesses, touch, found), conflict);
}

/* Whether whatever conflicts with the old one does so with the new one, and as surely. */
static bool stands_in_for(const struct task *task, const struct touch *touch, const struct access *old)
{
    if (touch->effect < old->effect || (old->is_whole && !touch->is_whole) || !order_precedes(old->task->stamp, task))
        return false;
    struct touch old_touch = touch_of(old);
    return contains(&touch->span, &old_touch.span);
}

static void tidy(struct rules *rules, struct accesses *accesses, struct intervals **set, const struct task *task,
                 const struct touch *touch)
{
    struct interval *found[MOST_TIDIED];
    for (bool goes_on = *set != NULL; goes_on;) {
        size_t count = find_in_flight(rules, accesses, set, &touch->span, found, MOST_TIDIED);
        size_t before = accesses->count;
        for (size_t i = 0; i < count; i++)
            if (stands_in_for(task, touch, (struct access *)found[i]))
                drop(accesses, (struct access *)found[i]);
        goes_on = count == MOST_TIDIED && accesses->count < before;
    }
}

struct sweep {
    struct rules *rules;
    struct accesses *accesses;
};

static bool free_if_ended(void *data, struct interval *interval)
{
    const struct sweep *sweep = data;
    if (!order_has_ended(sweep->rules, ((struct access *)interval)->task->stamp))
        return false;
    sweep->accesses->count--;
    return free_access(NULL, interval);
}

static void describe(struct access *access, const struct task *task, const struct touch *touch)
{
    *access = (struct access){interval_of_span(&touch->span),
                              order_ref((struct task *)task),
                              span_runs(&touch->span) > 1 ? g_memdup2(&touch->span, sizeof touch->span) : NULL,
                              touch->signature,
                              touch->object,
                              touch->effect,
                              touch->is_whole,
                              task->awaited == AWAITED_START};
}

static void insert(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch)
{
    if (accesses->count > accesses->sweep_at + MOST_COMPARED) {
        if (accesses->swept_ends != rules->end_count) {
            intervals_sift(&accesses->reads, free_if_ended, &(struct sweep){rules, accesses});
            intervals_sift(&accesses->writes, free_if_ended, &(struct sweep){rules, accesses});
        }
        accesses->swept_ends = rules->end_count;
        accesses->sweep_at = 2 * accesses->count;
    }
    struct access *access = slabs_take(&rules->access_slabs, sizeof *access);
    describe(access, task, touch);
    intervals_add(set_for(accesses, touch->effect), &access->interval);
    accesses->count++;
}

void accesses_add(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch)
{
    tidy(rules, accesses, &accesses->reads, task, touch);
    if (touch->effect != EFFECT_READS)
        tidy(rules, accesses, &accesses->writes, task, touch);
    insert(rules, accesses, task, touch);
}

/* In a loop, a command mostly takes the place of the only one before it. */
static bool replace_only(const struct rules *rules, struct accesses *accesses, const struct task *task,
                         const struct touch *touch)
{
    struct access *old =
        accesses->count == 1 ? (struct access *)intervals_only(*set_for(accesses, touch->effect)) : NULL;
    struct interval range = interval_of_span(&touch->span);
    if (!old || old->rows || old->interval.start != range.start || old->interval.end != range.end ||
        !(order_has_ended(rules, old->task->stamp) || stands_in_for(task, touch, old)))
        return false;
    order_unref(old->task);
    describe(old, task, touch);
    return true;
}

bool accesses_meet(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch,
                   struct conflict *conflict)
{
    if (replace_only(rules, accesses, task, touch))
        return false;
    struct interval *found[2 * MOST_COMPARED];
    size_t count = find_rivals(rules, accesses, touch, found);
    bool has_conflict = choose_conflict(task, touch, found, count, conflict);
    if (count == 0 && touch->effect != EFFECT_READS)
        insert(rules, accesses, task, touch);
    else
        accesses_add(rules, accesses, task, touch);
    return has_conflict;
}

static bool end_access(void *rules, struct interval *interval)
{
    order_end_stamp(rules, ((struct access *)interval)->task->stamp);
    return free_access(NULL, interval);
}

void accesses_end(struct rules *rules, struct accesses *accesses)
{
    intervals_sift(&accesses->reads, end_access, rules);
    intervals_sift(&accesses->writes, end_access, rules);
    accesses->count = 0;
}
