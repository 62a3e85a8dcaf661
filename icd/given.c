#include "icd/given.h"

#include "icd/attach.h"
#include "icd/placeholder.h"

#include <string.h>

static struct given {
    struct platform platform;
    bool empty_suffix_fits;
    size_t rank; /* its place in the loader's list, as far as we know it */
} list[MOST_PLATFORMS], *end = list;

void given_add(const struct platform *platform, const struct loader *loader)
{
    if (end < list + MOST_PLATFORMS)
        *end++ = (struct given){.platform = *platform, .empty_suffix_fits = loader->is_ocl_icd};
}

size_t given_count(void)
{
    return (size_t)(end - list);
}

cl_platform_id given_id(size_t index)
{
    return list[index].platform.id;
}

const struct platform *given_find(cl_platform_id id)
{
    for (const struct given *each = list; each < end; each++)
        if (each->platform.id == id)
            return &each->platform;
    return NULL;
}

void given_note_order(const cl_platform_id *ids, size_t count)
{
    for (struct given *each = list; each < end; each++)
        for (each->rank = 0; each->rank < count && ids[each->rank] != each->platform.id;)
            each->rank++;
}

static bool fits(const struct given *given, const char *name)
{
    char suffix[128];
    size_t length = strlen(platform_text(&given->platform, CL_PLATFORM_ICD_SUFFIX_KHR, suffix, sizeof suffix));
    if (length == 0)
        return given->empty_suffix_fits && given->platform.id != placeholder.id;
    return length <= strlen(name) && strcmp(name + strlen(name) - length, suffix) == 0;
}

void *given_look_up(const char *name)
{
    const struct given *first = NULL;
    for (const struct given *each = list; each < end; each++)
        if ((!first || each->rank < first->rank) && fits(each, name))
            first = each;
    return first ? first->platform.look_up(name) : NULL;
}
