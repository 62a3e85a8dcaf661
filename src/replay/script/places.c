#include "replay/script/places.h"

#include "replay/writers.h"
#include "trace/read/address_tree.h"

enum { PAGE = 4096, MOST_NEIGHBOURS = 64 };

/* Above the addresses of any program. */
#define SPARE_ADDRESS (UINT64_C(1) << 62)

static void free_mappings(void *list)
{
    g_ptr_array_unref(list);
}

void places_init(struct script *script)
{
    script->hosts = address_tree_new(entity_unref);
    script->mappings = address_tree_new(free_mappings);
    script->touched = g_ptr_array_new_with_free_func(entity_unref);
}

void places_finish(struct script *script)
{
    g_ptr_array_unref(script->touched);
    g_tree_unref(script->mappings);
    g_tree_unref(script->hosts);
}

static bool contains(const struct entity *entity, uint64_t address, uint64_t extent)
{
    return address - entity->recorded <= entity->bytes && extent <= entity->bytes - (address - entity->recorded);
}

bool places_fit(const struct entity *mapping, const struct span *span, uint64_t origin[3])
{
    const struct span *whole = &mapping->mapping.span;
    uint64_t offset = span->address - whole->address;
    if (!contains(mapping, span->address, span_extent(span)) ||
        (mapping->mapping.pitches[0] && !writers_locate(whole, span->address, &offset)))
        return false;
    origin[0] = offset % whole->region[0];
    origin[1] = offset / whole->region[0] % whole->region[1];
    origin[2] = offset / whole->region[0] / whole->region[1];
    for (size_t i = 0; i < 3 && mapping->mapping.pitches[0]; i++)
        if (span->region[i] > whole->region[i] - origin[i] ||
            (i > 0 && span->region[i] > 1 && span->pitch[i - 1] != whole->pitch[i - 1]))
            return false;
    return true;
}

/* Mappings for reading may overlap, so we look at a few that start below the address. One for writing comes first. */
static struct entity *find_mapping(struct script *script, const struct span *span, bool is_image)
{
    struct entity *found = NULL;
    GTreeNode *node = address_tree_at_or_below(script->mappings, span->address);
    for (size_t seen = 0; node && seen < MOST_NEIGHBOURS; node = g_tree_node_previous(node)) {
        const GPtrArray *list = g_tree_node_value(node);
        for (guint i = 0; i < list->len && seen < MOST_NEIGHBOURS; i++, seen++) {
            struct entity *mapping = list->pdata[list->len - 1 - i];
            if ((mapping->mapping.pitches[0] != NULL) != is_image || !places_fit(mapping, span, (uint64_t[3]){0}))
                continue;
            if (mapping->mapping.is_writable)
                return mapping;
            found = found ? found : mapping;
        }
    }
    return found;
}

struct entity *places_image_mapping(struct script *script, const struct span *span)
{
    return find_mapping(script, span, true);
}

void places_add_mapping(struct script *script, struct entity *mapping)
{
    GPtrArray *list = g_tree_lookup(script->mappings, word_pointer(mapping->recorded));
    if (!list)
        g_tree_insert(script->mappings, word_pointer(mapping->recorded),
                      list = g_ptr_array_new_with_free_func(entity_unref));
    g_ptr_array_add(list, entity_ref(mapping));
}

void places_remove_mapping(struct script *script, struct entity *mapping)
{
    void *key = word_pointer(mapping->recorded);
    GPtrArray *list = g_tree_lookup(script->mappings, key);
    mapping->references = 0;
    if (list && g_ptr_array_remove(list, mapping) && list->len == 0)
        g_tree_remove(script->mappings, key);
}

struct entity *places_mapping_at(struct script *script, const struct entity *memory, uint64_t address)
{
    const GPtrArray *list = g_tree_lookup(script->mappings, word_pointer(address));
    for (guint i = list ? list->len : 0; i-- > 0;)
        if (((struct entity *)list->pdata[i])->mapping.of == memory)
            return list->pdata[i];
    return NULL;
}

static struct stretch *find_stretch(const struct script *script, uint64_t address, uint64_t extent)
{
    GTreeNode *node = address_tree_at_or_below(script->survey->hosts, address);
    struct stretch *stretch = node ? g_tree_node_value(node) : NULL;
    return stretch && address + extent <= stretch->end ? stretch : NULL;
}

/* Small ones grow to whole pages, or an array that is sent a number at a time would make millions. */
static void note_stretch(struct script *script, uint64_t address, uint64_t extent)
{
    GTree *hosts = script->surveying->hosts;
    struct stretch *known = find_stretch(script, address, extent);
    if (known) {
        known->last_use = script->ordinal;
        return;
    }
    struct stretch joined = {address, address + extent, script->ordinal};
    if (extent < PAGE)
        joined = (struct stretch){address / PAGE * PAGE, (joined.end + PAGE - 1) / PAGE * PAGE, script->ordinal};
    for (GTreeNode *node = NULL; (node = address_tree_at_or_below(hosts, joined.end - 1));) {
        const struct stretch *other = g_tree_node_value(node);
        if (other->end <= joined.start)
            break;
        joined.start = word_min(joined.start, other->start);
        joined.end = word_max(joined.end, other->end);
        g_tree_remove(hosts, g_tree_node_key(node));
    }
    g_tree_insert(hosts, word_pointer(joined.start), g_memdup2(&joined, sizeof joined));
}

static struct operand find_host(struct script *script, uint64_t address, uint64_t extent)
{
    const struct stretch *stretch = script->surveying ? NULL : find_stretch(script, address, extent);
    if (!stretch || stretch->last_use < script->ordinal)
        return operand_number(0);
    struct entity *host = g_tree_lookup(script->hosts, word_pointer(stretch->start));
    if (!host) {
        host = entity_new(ENTITY_HOST, "host", ++script->host_count);
        host->recorded = stretch->start;
        host->bytes = stretch->end - stretch->start;
        host->host.last_use = stretch->last_use;
        g_tree_insert(script->hosts, word_pointer(host->recorded), host);
        script_emit_for(script, STEP_HOST, host);
    }
    g_ptr_array_add(script->touched, entity_ref(host));
    return operand_entity(host, address - host->recorded);
}

static struct operand find_shared(struct script *script, uint64_t address, uint64_t extent)
{
    struct entity *entity = allocations_find(&script->allocations, address);
    struct span span = span_linear(address, extent);
    if (!entity || !contains(entity, address, extent))
        entity = find_mapping(script, &span, false);
    return entity ? operand_entity(entity, address - entity->recorded) : operand_number(0);
}

struct operand places_find_named(struct script *script, uint64_t address, uint64_t extent)
{
    struct operand place = find_shared(script, address, extent);
    return place.entity ? place : find_host(script, address, extent);
}

struct operand places_find(struct script *script, uint64_t address, uint64_t extent, uint64_t padded)
{
    struct operand place = find_shared(script, address, extent);
    if (place.entity)
        return place;
    if (script->surveying)
        note_stretch(script, address, padded);
    place = find_host(script, address, padded);
    if (!place.entity && !script->surveying)
        script_refuse(script, "is not what it was a moment ago: the trace is still changing");
    return place;
}

struct operand places_spare(struct script *script, uint64_t extent)
{
    enum { MOST_SPARE_BYTES = 1 << 30 };
    if (extent <= MOST_SPARE_BYTES)
        return places_find(script, SPARE_ADDRESS, word_max(extent, 1), word_max(extent, 1));
    script_flaw(script, "names more host memory than it can have had");
    return operand_number(0);
}

static void end_if_unused(struct script *script, struct entity *host)
{
    if (host->host.users > 0 || host->host.last_use > script->ordinal || host->references == 0)
        return;
    host->references = 0;
    script_emit_for(script, STEP_GONE, host);
    g_tree_remove(script->hosts, word_pointer(host->recorded));
}

void places_sweep(struct script *script)
{
    for (guint i = 0; i < script->touched->len; i++)
        end_if_unused(script, script->touched->pdata[i]);
    g_ptr_array_set_size(script->touched, 0);
}

void places_let_go(struct script *script, struct entity *host)
{
    host->host.users--;
    g_ptr_array_add(script->touched, entity_ref(host));
}
