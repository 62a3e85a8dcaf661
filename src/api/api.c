#include "api/api.h"

#include "base/words.h"

#include <string.h>

const struct api_type *api_find_type(const char *name)
{
    for (size_t i = 0; i < API_TYPE_COUNT; i++)
        if (strcmp(api_types[i].name, name) == 0)
            return &api_types[i];
    return NULL;
}

const struct api_member *api_find_member(const struct api_type *type, uint64_t value)
{
    uint64_t mask = word_mask(type->size);
    for (size_t i = 0; i < type->member_count; i++)
        if (((type->members[i].value ^ value) & mask) == 0)
            return &type->members[i];
    return NULL;
}

const struct api_function *api_find_function(const char *name, const struct api_function *after)
{
    for (size_t i = after ? after->id + 1 : 0; i < API_FUNCTION_COUNT; i++)
        if (strcmp(api_functions[i].name, name) == 0)
            return &api_functions[i];
    return NULL;
}

int api_find_param(const struct api_function *function, enum api_type_id type)
{
    for (int i = 0; i < function->param_count; i++)
        if (function->fields[i].type == &api_types[type])
            return i;
    return -1;
}

size_t api_property_words(const struct api_type *type, const void *list, size_t count)
{
    const struct api_member *key = api_find_member(type, word_at(list, 0));
    if (!key || !key->is_list)
        return 2;
    size_t last = 1;
    while (last < count && (int64_t)word_at(list, last) != key->list_end)
        last++;
    return last + 1;
}
