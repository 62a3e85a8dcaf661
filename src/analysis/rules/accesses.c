#include "analysis/rules/accesses.h"

#include "analysis/rules/order.h"

/* These bound the work for one command, at the price of missing a conflict in a great crowd. */
enum { MOST_COMPARED = 32, MOST_TIDIED = 4, MOST_ROWS = 1 << 14 };

void accesses_finish(struct accesses *accesses)
{
    intervals_free(&accesses->reads);
    intervals_free(&accesses->writes);
    accesses->count = 0;
}

static struct interval **set_for(struct accesses *accesses, const struct touch *touch)
{
    return touch->effect == EFFECT_READS ? &accesses->reads : &accesses->writes;
}

static void drop(struct accesses *accesses, struct access *access)
{
    intervals_remove(set_for(accesses, &access->touch), &access->interval);
    accesses->count--;
    g_free(access);
}

/* Those in flight that overlap the span's extent. Drops the ended ones that it meets. */
static size_t find_in_flight(struct rules *rules, struct accesses *accesses, struct interval **set,
                             const struct span *span, struct interval **found, size_t capacity)
{
    struct interval range = interval_of_span(span);
    while (*set) {
        size_t count = intervals_find(*set, range.start, range.end, found, capacity);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (order_has_ended(rules, ((struct access *)found[i])->stamp))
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
    if (span_runs(outer) > 1)
        return memcmp(outer, inner, sizeof *outer) == 0;
    return outer->address <= inner->address && interval_of_span(inner).end <= interval_of_span(outer).end;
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

bool accesses_find_conflict(struct rules *rules, struct accesses *accesses, const struct task *task,
                            const struct touch *touch, struct conflict *conflict)
{
    struct interval *found[2 * MOST_COMPARED];
    size_t count = find_in_flight(rules, accesses, &accesses->writes, &touch->span, found, MOST_COMPARED);
    if (touch->effect != EFFECT_READS)
        count += find_in_flight(rules, accesses, &accesses->reads, &touch->span, found + count, MOST_COMPARED);
    bool has_one = false;
    for (size_t i = 0; i < count && !(has_one && conflict->is_sure); i++) {
        const struct access *other = (struct access *)found[i];
        if (task && (order_precedes(other->stamp, task) || other->stamp.position > task->horizon))
            continue;
        bool may_meet = false;
        bool is_sure = touches_meet(touch, &other->touch, &may_meet) && !other->has_returned &&
                       (touch->effect == EFFECT_WRITES || other->touch.effect == EFFECT_WRITES);
        if (may_meet && (is_sure || !has_one))
            *conflict = (struct conflict){*other, is_sure};
        has_one |= may_meet;
    }
    return has_one;
}

/* Whether whatever conflicts with the old one does so with the new one, and as surely. */
static bool stands_in_for(const struct task *task, const struct touch *touch, const struct access *old)
{
    return touch->effect >= old->touch.effect && (touch->is_whole || !old->touch.is_whole) &&
           contains(&touch->span, &old->touch.span) && order_precedes(old->stamp, task);
}

static void tidy(struct rules *rules, struct accesses *accesses, struct interval **set, const struct task *task,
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

static void keep_if_in_flight(void *data, struct interval *interval)
{
    const struct sweep *sweep = data;
    struct access *access = (struct access *)interval;
    if (order_has_ended(sweep->rules, access->stamp)) {
        sweep->accesses->count--;
        g_free(access);
    } else {
        intervals_add(set_for(sweep->accesses, &access->touch), interval);
    }
}

void accesses_add(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch)
{
    tidy(rules, accesses, &accesses->reads, task, touch);
    if (touch->effect != EFFECT_READS)
        tidy(rules, accesses, &accesses->writes, task, touch);
    if (accesses->count > accesses->sweep_at + MOST_COMPARED) {
        intervals_drain(&accesses->reads, keep_if_in_flight, &(struct sweep){rules, accesses});
        intervals_drain(&accesses->writes, keep_if_in_flight, &(struct sweep){rules, accesses});
        accesses->sweep_at = 2 * accesses->count;
    }
    struct access *access = g_new(struct access, 1);
    *access = (struct access){interval_of_span(&touch->span), *touch, task->stamp, task->site, task->queue,
                              task->awaited == AWAITED_START};
    intervals_add(set_for(accesses, touch), &access->interval);
    accesses->count++;
}

static void end_access(void *rules, struct interval *interval)
{
    order_end_stamp(rules, ((struct access *)interval)->stamp);
    g_free(interval);
}

void accesses_end(struct rules *rules, struct accesses *accesses)
{
    intervals_drain(&accesses->reads, end_access, rules);
    intervals_drain(&accesses->writes, end_access, rules);
    accesses->count = 0;
}
