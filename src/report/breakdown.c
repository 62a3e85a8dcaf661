#include "report/breakdown.h"

/* 32 MB. Beyond it the earliest command is counted at once, which is wrong only if a later one overtakes it. */
enum { MOST_PENDING = 1 << 19 };

void shares_add(struct shares *shares, const struct stretch *stretch)
{
    if (stretch->activity == ACTIVITY_OWN_CODE)
        return;
    for (size_t rank = (stretch->activity - ACTIVITY_BUILDING) % SHARES_RANKS; rank < SHARES_RANKS; rank++) {
        uint64_t from_ns = word_max(stretch->start_ns, shares->until_ns[rank]);
        if (stretch->end_ns > from_ns) {
            shares->covered_ns[rank] += stretch->end_ns - from_ns;
            shares->until_ns[rank] = stretch->end_ns;
        }
    }
    shares->last_start_ns = word_max(shares->last_start_ns, stretch->start_ns);
}

void breakdown_init(struct breakdown *breakdown)
{
    *breakdown = (struct breakdown){
        .devices = g_array_new(false, false, sizeof(struct device_use)),
        .pending = g_array_new(false, false, sizeof(struct stretch)),
    };
}

void breakdown_finish(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->devices->len; i++)
        g_free(g_array_index(breakdown->devices, struct device_use, i).label);
    g_array_unref(breakdown->devices);
    g_array_unref(breakdown->pending);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is freed later */
uint32_t breakdown_add_device(struct breakdown *breakdown, uint32_t process, char *label)
{
    struct device_use device = {.label = label, .process = process};
    return g_array_append_val(breakdown->devices, device)->len - 1;
}

static void count_earliest(struct breakdown *breakdown)
{
    struct stretch command = stretches_pop(breakdown->pending);
    struct shares *shares = &g_array_index(breakdown->devices, struct device_use, command.owner).shares;
    if (command.start_ns < shares->last_start_ns)
        breakdown->clipped_count++;
    else
        shares_add(shares, &command);
}

void breakdown_add_command(struct breakdown *breakdown, struct stretch command, uint64_t call_start_ns)
{
    GArray *pending = breakdown->pending;
    while (pending->len >= MOST_PENDING || (pending->len > 0 && stretches_first(pending)->key <= call_start_ns))
        count_earliest(breakdown);
    command.key = command.start_ns;
    stretches_push(pending, &command);
}

void breakdown_settle(struct breakdown *breakdown)
{
    while (breakdown->pending->len > 0)
        count_earliest(breakdown);
    g_free(g_array_steal(breakdown->pending, NULL));
}
