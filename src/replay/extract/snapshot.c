#include "replay/extract/snapshot.h"

#include "api/pixel.h"
#include "replay/extract/declarations.h"
#include "replay/extract/statement.h"
#include "trace/read/address_tree.h"

#include <inttypes.h>

static struct part *part_at(const struct snapshot *snapshot, guint index)
{
    return &g_array_index(snapshot->parts, struct part, index);
}

static struct part *find_part(const struct snapshot *snapshot, const struct entity *root)
{
    for (guint i = snapshot->parts->len; i-- > 0;)
        if (part_at(snapshot, i)->root == root)
            return part_at(snapshot, i);
    return NULL;
}

static void add_part(struct snapshot *snapshot, struct part added)
{
    struct part *part = find_part(snapshot, added.root);
    if (!part) {
        g_array_append_val(snapshot->parts, added);
        return;
    }
    part->start = word_min(part->start, added.start);
    part->end = word_max(part->end, added.end);
    part->type = part->type.scalar && (part->may_change || !added.may_change) ? part->type : added.type;
    part->may_change |= added.may_change;
}

static bool is_image(const struct entity *entity)
{
    return entity->memory->image.type != CL_MEM_OBJECT_BUFFER;
}

/* Of a buffer, just what the object covers. A pointer can lead anywhere in an allocation. */
static struct part part_of(struct entity *entity, bool may_change, const struct kernel_param *param)
{
    const struct memory *memory = entity->memory;
    struct entity *root = memory->root;
    struct part part = {.root = root, .end = span_bytes(&root->memory->layout), .may_change = may_change};
    if (root->kind == ENTITY_OBJECT && !is_image(root)) {
        part.start = memory->layout.address;
        part.end = part.start + span_extent(&memory->layout);
    }
    part.type.scalar = is_image(entity) ? pixel_scalar(memory->format, &part.type.is_normalized)
                       : param          ? param->pointee
                                        : root->memory->scalar;
    part.type.has_padding = !is_image(entity) && part.type.scalar && param && param->lanes == 3;
    return part;
}

static void add_allocation(struct snapshot *snapshot, struct entity *allocation)
{
    add_part(snapshot, part_of(allocation, !(allocation->memory->flags & CL_MEM_READ_ONLY), NULL));
}

struct reading_of_part {
    struct player *player;
    struct part part;
};

static bool read_block(void *data, uint64_t offset, size_t bytes, uint8_t *to, struct problem *problem)
{
    const struct reading_of_part *reading = data;
    return player_read(reading->player, reading->part.root, reading->part.start + offset, bytes, to, problem);
}

static void follow_pointers(struct snapshot *snapshot, const uint8_t *block, size_t bytes, bool adds_parts)
{
    for (size_t at = 0; at + 8 <= bytes && g_tree_nnodes(snapshot->allocations) > 0; at += 8) {
        uint64_t word = word_load(block + at, 8);
        GTreeNode *node = address_tree_at_or_below(snapshot->allocations, word);
        struct entity *allocation = node ? g_tree_node_value(node) : NULL;
        if (!allocation || word - (uintptr_t)g_tree_node_key(node) > allocation->bytes)
            continue;
        statement_note_pointers(snapshot->reproducer);
        if (adds_parts)
            add_allocation(snapshot, allocation);
    }
}

static void read_part(struct snapshot *snapshot, guint index, bool is_input)
{
    struct reproducer *reproducer = snapshot->reproducer;
    struct reading_of_part reading = {snapshot->player, *part_at(snapshot, index)};
    struct data_source source = {.bytes = reading.part.end - reading.part.start, .read = read_block, .data = &reading};
    static uint8_t block[TRACE_BLOCK_BYTES];
    for (uint64_t offset = 0; offset < source.bytes && !reproducer->has_failed; offset += TRACE_BLOCK_BYTES) {
        size_t bytes = word_min(source.bytes - offset, TRACE_BLOCK_BYTES);
        reproducer->has_failed = !read_block(&reading, offset, bytes, block, &reproducer->problem);
        if (reproducer->has_failed)
            break;
        source.digest = digest_chain(source.digest, hash_digest(block, bytes));
        if (!is_input && !part_at(snapshot, index)->type.scalar)
            part_at(snapshot, index)->type = compare_first_type(&(struct sample){.bytes = bytes, .expected = block});
        follow_pointers(snapshot, block, bytes, is_input);
    }
    g_autofree char *stem =
        g_strconcat("data/", reproducer_name(reproducer, reading.part.root), is_input ? "-before" : "-after", NULL);
    part_at(snapshot, index)->file = reproducer_add_data(reproducer, stem, ".bin", &source);
}

void snapshot_read_inputs(struct snapshot *snapshot, const struct launch *launch, const GPtrArray *named)
{
    for (guint i = 0; i < launch->uses->len; i++) {
        const struct use *use = &g_array_index(launch->uses, struct use, i);
        /* An allocation may have been freed since it was set. */
        if (use->memory && (use->memory->kind != ENTITY_ALLOCATION || use->memory->references > 0))
            add_part(snapshot, part_of(use->memory, use->may_write, entity_param(launch->kernel, use->index)));
    }
    /* An argument that is a structure can hold several pointers. */
    for (guint i = 0; i < named->len; i++) {
        struct entity *entity = named->pdata[i];
        if (entity->kind == ENTITY_ALLOCATION && entity->references > 0 && !find_part(snapshot, entity))
            add_allocation(snapshot, entity);
    }
    for (guint i = 0; i < snapshot->parts->len; i++)
        read_part(snapshot, i, true);
}

void snapshot_read_outputs(struct snapshot *snapshot)
{
    for (guint i = 0; i < snapshot->parts->len; i++)
        if (part_at(snapshot, i)->may_change)
            read_part(snapshot, i, false);
}

/* An expression that makes the part reachable, and gives the runtime's struct area. To be freed. */
static char *spell_area(const struct part *part, const char *queue, const char *name, bool is_load)
{
    const struct memory *memory = part->root->memory;
    const char *flags = is_load ? "CL_MAP_WRITE" : "CL_MAP_READ";
    const uint64_t *region = memory->layout.region;
    uint64_t pixel = memory->image.element_bytes;
    if (memory->is_fine_grained || memory->is_device_only)
        return g_strdup_printf("linear(%s, %" PRIu64 ")", memory->is_device_only ? "mapped" : name, part->end);
    if (part->root->kind == ENTITY_ALLOCATION)
        return g_strdup_printf("map_svm(%s, %s, %s, %" PRIu64 ")", queue, name, flags, part->end);
    if (is_image(part->root))
        return g_strdup_printf("map_image(%s, %s, %s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", queue, name,
                               flags, pixel, region[0] / pixel, region[1], region[2]);
    return g_strdup_printf("map_buffer(%s, %s, %s, %" PRIu64 ", %" PRIu64 ")", queue, name, flags, part->start,
                           part->end - part->start);
}

static void write_access(struct reproducer *reproducer, const struct part *part, const char *queue, bool is_load)
{
    struct listing *listing = &reproducer->listing;
    struct entity *root = part->root;
    const char *name = reproducer_name(reproducer, root);
    bool is_copied = root->memory->is_device_only;
    bool is_whole = part->type.scalar && (part->start | part->end) % part->type.scalar->bytes == 0;
    g_autofree char *area = spell_area(part, queue, name, is_load);
    g_autofree char *label = part->start ? g_strdup_printf("%s + %" PRIu64, name, part->start) : g_strdup(name);
    if (is_copied)
        listing_add(listing, "mapped = zeros(%" PRIu64 ");", part->end);
    if (is_load)
        listing_add(listing, "load(%s, \"%s\");", area, part->file);
    if (is_copied)
        statement_usm(reproducer, API_clEnqueueMemcpyINTEL, root, "%s, CL_TRUE, %s, %s, %" PRIu64, queue,
                      is_load ? name : "mapped", is_load ? "mapped" : name, part->end);
    if (!is_load)
        listing_add(listing, "COMPARE(\"%s\", %s, %s, \"%s\");", label, area,
                    declarations_add_element(listing, is_whole ? part->type : (struct number_type){0}), part->file);
    if (is_copied)
        listing_add(listing, "free(mapped);");
    else if (!root->memory->is_fine_grained)
        listing_add(listing, "unmap%s(%s, %s);", root->kind == ENTITY_ALLOCATION ? "_svm" : "", queue, name);
}

void snapshot_write_loads(const struct snapshot *snapshot, struct entity *queue)
{
    struct reproducer *reproducer = snapshot->reproducer;
    for (guint i = 0; i < snapshot->parts->len; i++) {
        struct entity *root = part_at(snapshot, i)->root;
        if (root->kind == ENTITY_ALLOCATION)
            statement_address(reproducer, root, root->values[player_index(snapshot->player)]);
    }
    for (guint i = 0; i < snapshot->parts->len; i++)
        write_access(reproducer, part_at(snapshot, i), reproducer_name(reproducer, queue), true);
}

guint snapshot_write_checks(const struct snapshot *snapshot, struct entity *queue)
{
    guint count = 0;
    for (guint i = 0; i < snapshot->parts->len; i++) {
        if (part_at(snapshot, i)->may_change) {
            write_access(snapshot->reproducer, part_at(snapshot, i), reproducer_name(snapshot->reproducer, queue),
                         false);
            count++;
        }
    }
    return count;
}
