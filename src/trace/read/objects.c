#include "trace/read/objects.h"

#include "trace/read/address_tree.h"
#include "trace/read/layout.h"

/* With many processes, each keeps fewer. */
enum { MOST_RELEASED = 1 << 15, MOST_RELEASED_IN_ALL = 1 << 16, LEAST_RELEASED = 16 };

enum { CACHE_LINE_BYTES = 64 };

static void clear_param(void *data)
{
    struct kernel_param *param = data;
    g_free(param->name);
    g_free(param->type_name);
}

void kernel_params_learn(GArray **params, const struct trace_fact *fact)
{
    if (!*params) {
        *params = g_array_new(false, true, sizeof(struct kernel_param));
        g_array_set_clear_func(*params, clear_param);
    }
    if (fact->detail == (*params)->len && fact->detail < KERNEL_MOST_PARAMS)
        g_array_set_size(*params, (*params)->len + 1);
    if (fact->detail >= (*params)->len)
        return;
    struct kernel_param *param = &g_array_index(*params, struct kernel_param, fact->detail);
    uint64_t number = trace_value_number(fact->answer);
    if (fact->key == CL_KERNEL_ARG_NAME || fact->key == CL_KERNEL_ARG_TYPE_NAME)
        layout_replace_name(fact->key == CL_KERNEL_ARG_NAME ? &param->name : &param->type_name, fact->answer);
    if (fact->key == CL_KERNEL_ARG_TYPE_NAME) {
        param->is_number = scalar_parse(param->type_name, &param->lanes) != NULL;
        param->pointee = scalar_parse_pointer(param->type_name, &param->lanes);
    }
    param->is_local |= fact->key == CL_KERNEL_ARG_ADDRESS_QUALIFIER && number == CL_KERNEL_ARG_ADDRESS_LOCAL;
    param->is_read_only |= (fact->key == CL_KERNEL_ARG_ADDRESS_QUALIFIER && number == CL_KERNEL_ARG_ADDRESS_CONSTANT) ||
                           (fact->key == CL_KERNEL_ARG_ACCESS_QUALIFIER && number == CL_KERNEL_ARG_ACCESS_READ_ONLY) ||
                           (fact->key == CL_KERNEL_ARG_TYPE_QUALIFIER && number & CL_KERNEL_ARG_TYPE_CONST);
}

static void drop(void *data)
{
    for (struct object *object = data, *parent = NULL; object && --object->holders == 0; object = parent) {
        parent = object->parent;
        if (object->name)
            g_free(object->name);
        if (object->attached)
            object->detach(object->attached);
        if (object->params)
            g_array_unref(object->params);
        g_free(object);
    }
}

void objects_recount_memory(struct objects *objects, struct object *object)
{
    for (; object && object->is_counted != (object->references > 0 || object->child_count > 0);
         object = object->parent) {
        object->is_counted = !object->is_counted;
        uint64_t *total = object->parent ? &object->parent->child_count : &objects->memory->bytes;
        uint64_t share = object->parent ? 1 : object->bytes;
        share = object->is_counted ? share : -share;
        *total += share;
        objects->bytes += object->parent ? 0 : share;
    }
    objects->memory->peak_bytes = word_max(objects->memory->peak_bytes, objects->memory->bytes);
}

void objects_init(struct objects *objects, struct memory_use *memory)
{
    *objects = (struct objects){
        .by_handle = g_hash_table_new_full(NULL, NULL, NULL, drop),
        .unborn = g_hash_table_new_full(NULL, NULL, NULL, drop),
        .first_birth_ns = UINT64_MAX,
        .allocations = address_tree_new(drop),
        .counts = g_new0(uint64_t, API_TYPE_COUNT),
        .memory = memory,
    };
}

static gboolean let_go(void *handle, void *data, void *objects)
{
    (void)handle;
    struct object *object = data;
    object->refusals = object_is_excused(object) ? object->refusals : 0; /* so that a leak stays one */
    object->references = 0;
    objects_recount_memory(objects, object);
    return false;
}

void objects_finish(struct objects *objects)
{
    if (!objects->by_handle)
        return;
    objects_advance(objects, UINT64_MAX);
    g_hash_table_find(objects->by_handle, let_go, objects);
    g_tree_foreach(objects->allocations, let_go, objects);
    objects->memory->released_count -= objects->released.length;
    g_hash_table_unref(objects->by_handle);
    g_hash_table_unref(objects->unborn);
    g_tree_unref(objects->allocations);
    g_free(objects->counts);
    *objects = (struct objects){0};
}

static struct object *find_allocation(const struct objects *objects, uint64_t address)
{
    GTreeNode *node = address_tree_at_or_below(objects->allocations, address);
    struct object *object = node ? g_tree_node_value(node) : NULL;
    return object && address - object->handle < word_max(object->bytes, 1) ? object : NULL;
}

static struct object *find_bound(struct objects *objects, uint64_t handle)
{
    struct object **recent = objects_recent(objects, handle);
    if (!*recent || (*recent)->handle != handle)
        *recent = g_hash_table_lookup(objects->by_handle, word_pointer(handle));
    return *recent;
}

static void leave_released(struct objects *objects, struct object *object)
{
    if (!object->released_link.data)
        return;
    g_queue_unlink(&objects->released, &object->released_link);
    objects->memory->released_count--;
    object->released_link.data = NULL;
}

struct object *objects_search(struct objects *objects, const struct api_type *type, uint64_t handle, bool is_new)
{
    bool has_unborn = objects->first_birth_ns != UINT64_MAX;
    struct object *unborn = has_unborn ? g_hash_table_lookup(objects->unborn, word_pointer(handle)) : NULL;
    if (unborn && is_new)
        return unborn;
    if (type->kind == API_KIND_SVM)
        return find_allocation(objects, handle);
    struct object *object = find_bound(objects, handle);
    /* A live object of another type is a mistake worth showing; a released one is only in the way. */
    if (object && object->references == 0 && object->type->family != type->family)
        object = NULL;
    /* The callback of clLinkProgram can get the program before the call has returned it. */
    if (unborn && unborn->type == &api_types[API_TYPE_PROGRAM] && (!object || object->references == 0))
        return unborn;
    return object;
}

/* Takes the caller's reference. */
static void bind(struct objects *objects, struct object *object)
{
    void *key = word_pointer(object->handle);
    bool is_svm = object->type->kind == API_KIND_SVM;
    struct object *old = is_svm ? g_tree_lookup(objects->allocations, key) : find_bound(objects, object->handle);
    if (old) {
        let_go(key, old, objects); /* in case its release is not in the trace */
        leave_released(objects, old);
    }
    if (is_svm)
        g_tree_insert(objects->allocations, key, object);
    else
        g_hash_table_insert(objects->by_handle, key, *objects_recent(objects, object->handle) = object);
}

static void bind_born(struct objects *objects, uint64_t now_ns)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, objects->unborn);
    objects->first_birth_ns = UINT64_MAX;
    for (void *data = NULL; g_hash_table_iter_next(&each, NULL, &data);) {
        struct object *object = data;
        if (object->bound_ns <= now_ns) {
            g_hash_table_iter_steal(&each);
            bind(objects, object);
        } else {
            objects->first_birth_ns = word_min(objects->first_birth_ns, object->bound_ns);
        }
    }
}

void objects_settle(struct objects *objects, uint64_t now_ns)
{
    while (objects->freed.length > 0)
        g_tree_remove(objects->allocations, g_queue_pop_head(&objects->freed));
    if (now_ns >= objects->first_birth_ns)
        bind_born(objects, now_ns);
}

struct object *objects_add(struct objects *objects, const struct api_type *type, uint64_t handle, uint64_t bytes,
                           uint64_t bound_ns)
{
    struct object *object = g_new(struct object, 1);
    /* Copying a blank one is quicker than the way in which compilers clear a structure of this size. */
    static struct object blank = {.references = 1, .holders = 1, .element_bytes = 1};
    *object = blank;
    object->handle = handle;
    object->type = type;
    object->number = ++objects->counts[type - api_types];
    object->bytes = bytes;
    object->bound_ns = word_min(bound_ns, UINT64_MAX - 1);
    /* Two creations of one address that overlap: the one that returns first lived and died within the other.
     * It has the handle from now, and the other takes over when it returns. */
    struct object *rival =
        objects->first_birth_ns == UINT64_MAX ? NULL : g_hash_table_lookup(objects->unborn, word_pointer(handle));
    objects->newest = object;
    if (bound_ns == 0 || (rival && rival->bound_ns > bound_ns)) {
        bind(objects, object);
        return object;
    }
    if (rival) {
        g_hash_table_steal(objects->unborn, word_pointer(handle));
        bind(objects, rival);
    }
    g_hash_table_insert(objects->unborn, word_pointer(handle), object);
    objects->first_birth_ns = word_min(objects->first_birth_ns, object->bound_ns);
    return object;
}

void objects_retain(struct objects *objects, struct object *object)
{
    leave_released(objects, object);
    if (object->references++ == 0)
        objects_recount_memory(objects, object);
}

static void forget_oldest(struct objects *objects)
{
    struct object *oldest = objects->released.head->data;
    leave_released(objects, oldest);
    *objects_recent(objects, oldest->handle) = NULL;
    g_hash_table_remove(objects->by_handle, word_pointer(oldest->handle));
    /* Those that go next have long left the caches. */
    const GList *next = objects->released.head;
    if (next && next->next) {
        const struct object *object = next->data;
        for (size_t offset = 0; offset < sizeof *object; offset += CACHE_LINE_BYTES) {
            __builtin_prefetch((const char *)next->next - offsetof(struct object, released_link) + offset);
            __builtin_prefetch((const char *)object->attached + offset);
        }
    }
}

static void join_released(struct objects *objects, struct object *object)
{
    if (object->due_callbacks > 0 || object->released_link.data || find_bound(objects, object->handle) != object)
        return;
    if (objects->released.length >=
        (objects->memory->released_count < MOST_RELEASED_IN_ALL ? MOST_RELEASED : LEAST_RELEASED))
        forget_oldest(objects);
    object->released_link.data = object;
    g_queue_push_tail_link(&objects->released, &object->released_link);
    objects->memory->released_count++;
}

void objects_release(struct objects *objects, struct object *object)
{
    if (object->references == 0 || --object->references > 0)
        return;
    objects_recount_memory(objects, object);
    if (object->type->kind == API_KIND_SVM)
        g_queue_push_tail(&objects->freed, word_pointer(object->handle));
    else
        join_released(objects, object);
}

void objects_count_callback(struct objects *objects, struct object *object, int step)
{
    object->due_callbacks = (int16_t)(object->due_callbacks + step);
    if (object->references == 0)
        join_released(objects, object);
}
