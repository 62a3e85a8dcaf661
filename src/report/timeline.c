#include "report/timeline.h"

#include "analysis/json_values.h"
#include "analysis/summary.h"

/* The page spends about 30 bytes on a stretch and 20 on a block. */
enum { MOST_KEPT = 50000, MOST_BLOCKS = 40000, MOST_FAVOURED = 2000, FIRST_SLOT_BITS = 8 };

struct block {
    uint64_t slot;
    uint32_t lane;
    enum activity activity;
    uint64_t start_ns, end_ns, busy_ns, count;
};

struct lane {
    char *label;
    uint32_t process;
    bool is_queue;
    struct block *recent[ACTIVITY_COUNT]; /* borrowed, or NULL */
};

static guint hash_block(const void *data)
{
    const struct block *block = data;
    uint64_t place = (uint64_t)block->lane * ACTIVITY_COUNT + block->activity;
    return (guint)((block->slot ^ place << 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean blocks_are_equal(const void *a_data, const void *b_data)
{
    const struct block *a = a_data;
    const struct block *b = b_data;
    return a->slot == b->slot && a->lane == b->lane && a->activity == b->activity;
}

static GHashTable *new_blocks(void)
{
    return g_hash_table_new_full(hash_block, blocks_are_equal, g_free, NULL);
}

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){
        .lanes = g_array_new(false, false, sizeof(struct lane)),
        .kept = g_array_new(false, false, sizeof(struct stretch)),
        .blocks = new_blocks(),
        .slot_bits = FIRST_SLOT_BITS,
    };
}

static struct lane *lane_at(const struct timeline *timeline, size_t index)
{
    return &g_array_index(timeline->lanes, struct lane, index);
}

void timeline_finish(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->lanes->len; i++)
        g_free(lane_at(timeline, i)->label);
    g_array_unref(timeline->lanes);
    g_array_unref(timeline->kept);
    g_hash_table_unref(timeline->blocks);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is freed later */
uint32_t timeline_add_lane(struct timeline *timeline, uint32_t process, bool is_queue, char *label)
{
    struct lane lane = {.label = label, .process = process, .is_queue = is_queue};
    return g_array_append_val(timeline->lanes, lane)->len - 1;
}

static void add_block(struct timeline *timeline, struct block *part)
{
    part->slot = part->start_ns >> timeline->slot_bits;
    struct block **recent = &lane_at(timeline, part->lane)->recent[part->activity];
    if (!*recent || (*recent)->slot != part->slot)
        *recent = g_hash_table_lookup(timeline->blocks, part);
    struct block *block = *recent;
    if (!block) {
        g_hash_table_add(timeline->blocks, *recent = g_memdup2(part, sizeof *part));
        return;
    }
    block->start_ns = word_min(block->start_ns, part->start_ns);
    block->end_ns = word_max(block->end_ns, part->end_ns);
    block->busy_ns += part->busy_ns;
    block->count += part->count;
}

static void double_slots(struct timeline *timeline)
{
    g_autoptr(GHashTable) finer = timeline->blocks;
    timeline->blocks = new_blocks();
    timeline->slot_bits++;
    for (size_t i = 0; i < timeline->lanes->len; i++)
        memset(lane_at(timeline, i)->recent, 0, sizeof lane_at(timeline, i)->recent);
    GHashTableIter each;
    g_hash_table_iter_init(&each, finer);
    for (void *block = NULL; g_hash_table_iter_next(&each, &block, NULL);)
        add_block(timeline, block);
}

static void merge(struct timeline *timeline, const struct stretch *stretch)
{
    add_block(timeline, &(struct block){0, stretch->owner, stretch->activity, stretch->start_ns, stretch->end_ns,
                                        stretch->end_ns - stretch->start_ns, 1});
    /* However wide the slots are, a lane needs a block for each activity. */
    while (g_hash_table_size(timeline->blocks) > MOST_BLOCKS + timeline->lanes->len * ACTIVITY_COUNT)
        double_slots(timeline);
}

/* Failures are short, and what people look for. */
static uint64_t weigh(struct timeline *timeline, const struct stretch *stretch)
{
    bool is_favoured = stretch->status == STATUS_NEVER_RETURNED ||
                       (stretch->status != 0 && timeline->favoured_count++ < MOST_FAVOURED);
    return is_favoured ? UINT64_MAX : stretch->end_ns - stretch->start_ns;
}

void timeline_add(struct timeline *timeline, const struct stretch *stretch)
{
    uint64_t weight = weigh(timeline, stretch);
    if (timeline->kept->len == MOST_KEPT) {
        if (weight <= stretches_first(timeline->kept)->key) {
            merge(timeline, stretch);
            return;
        }
        struct stretch shortest = stretches_pop(timeline->kept);
        merge(timeline, &shortest);
    }
    struct stretch kept = *stretch;
    kept.key = weight;
    stretches_push(timeline->kept, &kept);
}

static int compare_places(uint32_t a_lane, uint64_t a_ns, uint32_t b_lane, uint64_t b_ns)
{
    return a_lane != b_lane ? (a_lane > b_lane) - (a_lane < b_lane) : (a_ns > b_ns) - (a_ns < b_ns);
}

static int compare_stretches(const void *a_data, const void *b_data)
{
    const struct stretch *a = a_data;
    const struct stretch *b = b_data;
    return compare_places(a->owner, a->start_ns, b->owner, b->start_ns);
}

static int compare_blocks(const void *a_data, const void *b_data)
{
    const struct block *a = a_data;
    const struct block *b = b_data;
    return compare_places(a->lane, a->start_ns, b->lane, b->start_ns);
}

static char *describe_status(int32_t status)
{
    return status == STATUS_NEVER_RETURNED ? g_strdup("never returned")
           : status                        ? summary_status_name(status == STATUS_GAVE_NULL ? CL_SUCCESS : status)
                                           : NULL;
}

/* What many stretches have in common is written once, in `kinds`. Returns its position there. */
static uint64_t find_kind(json_t *kinds, GHashTable *positions, const struct stretch *stretch)
{
    char *key = g_strdup_printf("%d %d %s", stretch->activity, stretch->status, stretch->name);
    void *position = NULL;
    if (g_hash_table_lookup_extended(positions, key, NULL, &position)) {
        g_free(key);
        return GPOINTER_TO_SIZE(position);
    }
    g_hash_table_insert(positions, key, word_pointer(json_array_size(kinds)));
    g_autofree char *failure = describe_status(stretch->status);
    json_array_append_new(kinds, json_pack("{sosiso}", "name", value_of_text(stretch->name), "activity",
                                           stretch->activity, "failure", value_of_text(failure)));
    return json_array_size(kinds) - 1;
}

/* Rows of numbers follow each other in one array, and each start counts from the one before it. */
static void describe_kept(struct timeline *timeline, json_t *lanes, json_t *kinds)
{
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_sort(timeline->kept, compare_stretches);
    for (size_t i = 0; i < timeline->kept->len; i++) {
        const struct stretch *each = &g_array_index(timeline->kept, struct stretch, i);
        uint64_t before_ns = i > 0 && each[-1].owner == each->owner ? each[-1].start_ns : 0;
        uint64_t row[] = {each->start_ns - before_ns, each->end_ns - each->start_ns, find_kind(kinds, positions, each),
                          each->seq, each->bytes};
        values_append(json_object_get(json_array_get(lanes, each->owner), "spans"), row, COUNT_OF(row));
    }
}

static void describe_blocks(const struct timeline *timeline, json_t *lanes)
{
    g_autoptr(GList) blocks = g_list_sort(g_hash_table_get_keys(timeline->blocks), compare_blocks);
    for (const GList *link = blocks; link; link = link->next) {
        const struct block *each = link->data;
        const struct block *before = link->prev ? link->prev->data : NULL;
        uint64_t before_ns = before && before->lane == each->lane ? before->start_ns : 0;
        uint64_t row[] = {each->start_ns - before_ns, each->end_ns - each->start_ns, each->activity, each->count,
                          each->busy_ns};
        values_append(json_object_get(json_array_get(lanes, each->lane), "blocks"), row, COUNT_OF(row));
    }
}

json_t *timeline_describe(struct timeline *timeline)
{
    uint64_t longest_merged_ns = timeline->kept->len > 0 ? stretches_first(timeline->kept)->key : 0;
    json_t *lanes = json_array();
    for (size_t i = 0; i < timeline->lanes->len; i++) {
        const struct lane *lane = lane_at(timeline, i);
        json_array_append_new(lanes, json_pack("{sosisbs[]s[]}", "label", value_of_text(lane->label), "process",
                                               lane->process, "is_queue", lane->is_queue, "spans", "blocks"));
    }
    json_t *kinds = json_array();
    describe_kept(timeline, lanes, kinds);
    describe_blocks(timeline, lanes);
    return json_pack("{sosososo}", "lanes", lanes, "kinds", kinds, "slot_ns",
                     value_of_number(UINT64_C(1) << timeline->slot_bits), "longest_merged_ns",
                     value_of_number(longest_merged_ns));
}
