#include "trace/read/items.h"

enum { WORD = sizeof(uint64_t) };

static struct trace_value take(struct items *items, size_t bytes)
{
    bytes = word_min(bytes, cursor_size(items->rest));
    return (struct trace_value){cursor_take(&items->rest, bytes), bytes};
}

static void next_element(struct items *items, struct item *item)
{
    const struct api_type *element = item->type = items->type->element;
    if (element->kind == API_KIND_STRING || element->kind == API_KIND_RECORD)
        item->value = trace_value_take(&items->rest);
    else
        item->value = take(items, word_max(items->type->size, element->size));
}

static bool next_member(struct items *items, struct item *item)
{
    if (items->index == items->type->member_count)
        return false;
    const struct api_member *member = &items->type->members[items->index++];
    item->type = member->type;
    item->name = member->name;
    if (items->type->kind == API_KIND_RECORD) {
        item->value = trace_value_take(&items->rest);
        return true;
    }
    item->value =
        (struct trace_value){items->rest.at + word_min(member->value, cursor_size(items->rest)), member->size};
    return member->value + member->size <= cursor_size(items->rest);
}

static bool next_property(struct items *items, struct item *item)
{
    size_t count = cursor_size(items->rest) / WORD;
    item->key = count ? word_at(items->rest.at, 0) : 0;
    if (item->key == 0)
        return false;
    size_t words = api_property_words(items->type, items->rest.at, count);
    const struct api_member *key = api_find_member(items->type, item->key);
    item->name = key ? key->name : NULL;
    item->type = key ? key->type : &api_types[API_TYPE_HEX64];
    take(items, WORD);
    item->value = take(items, (words - 1) * WORD);
    if (key && key->is_list) {
        /* Each element takes a word, whatever its type. */
        items->inner_list = (struct api_type){.kind = API_KIND_ARRAY, .size = WORD, .element = key->type};
        item->type = &items->inner_list;
        item->value.word = word_min(item->value.word, (words - 2) * WORD);
    }
    return true;
}

bool items_next(struct items *items, struct item *item)
{
    *item = (struct item){0};
    enum api_kind kind = items->type->kind;
    if (cursor_size(items->rest) == 0)
        return false;
    if (kind == API_KIND_ARRAY)
        next_element(items, item);
    return kind == API_KIND_ARRAY || (kind == API_KIND_PROPERTIES && next_property(items, item)) ||
           ((kind == API_KIND_STRUCT || kind == API_KIND_RECORD) && next_member(items, item));
}
