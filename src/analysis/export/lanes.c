#include "analysis/export/lanes.h"

#include <stdbool.h>

/* These keep the work for one command, and a lane's memory, constant. Past them a free time may go unused. */
enum { MOST_BUSY = 1024, FIRST_LANES = 32 };

struct busy {
    uint64_t start_ns, end_ns;
};

static void clear_lane(void *lane)
{
    g_array_unref(((struct lane *)lane)->busy);
}

void lanes_init(struct lanes *lanes)
{
    *lanes = (struct lanes){.all = g_array_new(false, false, sizeof(struct lane))};
    g_array_set_clear_func(lanes->all, clear_lane);
}

void lanes_finish(struct lanes *lanes)
{
    g_array_unref(lanes->all);
}

/* Joins the neighbours that are closer than twice the mean, which are at least half. Wide gaps stay usable. */
static void coarsen(GArray *times)
{
    struct busy *busy = (struct busy *)times->data;
    uint64_t free_ns = 0;
    for (size_t i = 1; i < times->len; i++)
        free_ns += busy[i].start_ns - busy[i - 1].end_ns;
    uint64_t narrow_ns = free_ns / (times->len / 2);
    guint last = 0;
    for (size_t i = 1; i < times->len; i++) {
        if (busy[i].start_ns - busy[last].end_ns <= narrow_ns)
            busy[last].end_ns = busy[i].end_ns;
        else
            busy[++last] = busy[i];
    }
    g_array_set_size(times, last + 1);
}

static bool try_lane(struct lane *lane, struct busy wanted)
{
    const struct busy *busy = (struct busy *)lane->busy->data;
    guint low = 0;
    for (guint high = lane->busy->len; low < high;) {
        guint middle = (low + high) / 2;
        if (busy[middle].end_ns <= wanted.start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < lane->busy->len && busy[low].start_ns < wanted.end_ns)
        return false;
    g_array_insert_val(lane->busy, low, wanted);
    if (lane->busy->len >= MOST_BUSY)
        coarsen(lane->busy);
    return true;
}

struct lane *lanes_take(struct lanes *lanes, uint64_t start_ns, uint64_t end_ns)
{
    struct busy wanted = {start_ns, end_ns};
    size_t count = lanes->all->len;
    for (size_t i = 0; i < MIN(count, 2 * (size_t)FIRST_LANES); i++) {
        size_t index = i < FIRST_LANES ? i : FIRST_LANES + lanes->turn++ % (count - FIRST_LANES);
        struct lane *lane = &g_array_index(lanes->all, struct lane, index);
        if (try_lane(lane, wanted))
            return lane;
    }
    struct lane lane = {.busy = g_array_new(false, false, sizeof(struct busy))};
    g_array_append_val(lane.busy, wanted);
    g_array_append_val(lanes->all, lane);
    return &g_array_index(lanes->all, struct lane, count);
}
