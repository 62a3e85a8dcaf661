#include "mock/properties.h"

static const uint64_t *find(const struct properties *properties, uint64_t key)
{
    for (const uint64_t *entry = properties->words; *entry; entry += 2)
        if (*entry == key)
            return entry + 1;
    return NULL;
}

cl_int properties_read(struct properties *properties, const void *list, const uint64_t *keys, cl_int status)
{
    *properties = (struct properties){.size = list ? sizeof *keys : 0};
    for (size_t i = 0; list && word_at(list, i); i += 2) {
        uint64_t key = word_at(list, i);
        const uint64_t *known = keys;
        while (*known && *known != key)
            known++;
        if (!*known)
            return reject(status, "0x%lX is not a property that the mock has here", key);
        if (find(properties, key))
            return reject(status, "the property 0x%lX is given twice", key);
        properties->words[i] = key;
        properties->words[i + 1] = word_at(list, i + 1);
        properties->size += 2 * sizeof key;
    }
    return CL_SUCCESS;
}

bool properties_has(const struct properties *properties, uint64_t key)
{
    return find(properties, key) != NULL;
}

uint64_t properties_get(const struct properties *properties, uint64_t key, uint64_t fallback)
{
    const uint64_t *value = find(properties, key);
    return value ? *value : fallback;
}
