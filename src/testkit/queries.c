/* What a test reads back. */
#include "testkit/kit.h"

#include "analysis/print_value.h"
#include "base/suggestion.h"
#include "testkit/details.h"
#include "testkit/log.h"
#include "testkit/report.h"

/* Each query counts the items, or returns -1, and gives the one at `index` if `item` is not NULL. */
typedef long query(const char *text, size_t index, const void **item);

static long count_items(query *ask, const char *text)
{
    if (!kit_lock())
        return -1;
    long count = ask(text, 0, NULL);
    kit_unlock();
    return count;
}

static const void *get_item(query *ask, const char *text, size_t index)
{
    const void *item = NULL;
    if (!kit_lock())
        return NULL;
    long count = ask(text, index, &item);
    kit_unlock();
    if (count >= 0 && !item)
        kit_fail("there is no item %zu: the count is %ld", index, count);
    return item;
}

static long ask_log(struct log_choice choice, size_t index, const void **item)
{
    struct problem problem;
    const GArray *positions = log_choose(choice, &problem);
    if (!positions) {
        kit_fail("%s", problem.text);
        return -1;
    }
    if (item && index < positions->len)
        *item = log_details(g_array_index(positions, size_t, index));
    return positions->len;
}

static long ask_calls(const char *functions, size_t index, const void **item)
{
    return ask_log((struct log_choice){functions, false}, index, item);
}

static long ask_launches(const char *kernel, size_t index, const void **item)
{
    return ask_log((struct log_choice){kernel, true}, index, item);
}

static gboolean add_if_owed(void *handle, void *object, void *list)
{
    (void)handle;
    if (feed_is_owed(object))
        g_ptr_array_add(list, object);
    return false;
}

static int compare_names(const void *a, const void *b)
{
    const struct object *first = *(struct object *const *)a;
    const struct object *second = *(struct object *const *)b;
    int order = strcmp(first->type->name, second->type->name);
    return order ? order : (first->number > second->number) - (first->number < second->number);
}

GPtrArray *kit_list_objects(void)
{
    GPtrArray *list = g_ptr_array_new();
    g_hash_table_find(feed.process.objects.by_handle, add_if_owed, list);
    g_tree_foreach(feed.process.objects.allocations, add_if_owed, list);
    g_ptr_array_sort(list, compare_names);
    return list;
}

static const struct api_type *find_object_type(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct api_type *type = api_types; type < api_types + API_TYPE_COUNT; type++) {
        if (type->kind != API_KIND_HANDLE && type != &api_types[API_TYPE_SVM])
            continue;
        if (strcasecmp(type->name, name) == 0)
            return type;
        suggestion_consider(&suggestion, type->name);
    }
    kit_fail("no type of object is named '%s'%s", name, suggestion.text);
    return NULL;
}

static const struct cltap_object *describe_object(const struct object *object)
{
    struct printer printer = {0};
    print_object_name(&printer, object);
    struct cltap_object *made = details_keep(g_new(struct cltap_object, 1));
    *made = (struct cltap_object){details_keep(g_strdup(blob_as_text(&printer.out))), object->type->name,
                                  word_pointer(object->handle), object->references, object->bytes};
    blob_free(&printer.out);
    return made;
}

static long ask_objects(const char *type_name, size_t index, const void **item)
{
    if (!feed.log && !feed.rules) {
        kit_fail("objects are not followed while both the log and the rules are off");
        return -1;
    }
    const struct api_type *type = type_name ? find_object_type(type_name) : NULL;
    if (type_name && !type)
        return -1;
    g_autoptr(GPtrArray) objects = kit_list_objects();
    size_t count = 0;
    for (size_t i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if ((!type || object->type == type || object->type->family == type) && count++ == index && item)
            *item = describe_object(object);
    }
    return (long)count;
}

static const struct cltap_misuse *describe_misuse(const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    report_append(finding, text);
    struct cltap_misuse *made = details_keep(g_new(struct cltap_misuse, 1));
    *made = (struct cltap_misuse){rule_name(finding->rule), details_keep(g_string_free(text, false)), finding->count};
    return made;
}

static long ask_misuse(const char *unused, size_t index, const void **item)
{
    (void)unused;
    if (!feed.rules) {
        kit_fail("the rules have been switched off until cltap_reset()");
        return -1;
    }
    feed_settle();
    size_t count = 0;
    for (size_t i = 0; feed.findings.list && i < feed.findings.list->len; i++) {
        const struct finding *finding = feed.findings.list->pdata[i];
        if (finding->is_error && finding->rule != RULE_LEAK && count++ == index && item)
            *item = describe_misuse(finding);
    }
    return (long)count;
}

void cltap_forget_calls(void)
{
    if (!kit_lock())
        return;
    log_forget();
    kit_unlock();
}

long cltap_call_count(const char *functions)
{
    return count_items(ask_calls, functions);
}

const struct cltap_call *cltap_get_call(const char *functions, size_t index)
{
    return get_item(ask_calls, functions, index);
}

long cltap_launch_count(const char *kernel)
{
    return count_items(ask_launches, kernel);
}

const struct cltap_call *cltap_get_launch(const char *kernel, size_t index)
{
    return get_item(ask_launches, kernel, index);
}

long cltap_object_count(const char *type)
{
    return count_items(ask_objects, type);
}

const struct cltap_object *cltap_get_object(const char *type, size_t index)
{
    return get_item(ask_objects, type, index);
}

long cltap_misuse_count(void)
{
    return count_items(ask_misuse, NULL);
}

const struct cltap_misuse *cltap_get_misuse(size_t index)
{
    return get_item(ask_misuse, NULL, index);
}
