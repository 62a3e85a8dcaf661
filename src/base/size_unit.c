#include "base/size_unit.h"

#include <string.h>
#include <strings.h>

uint64_t size_unit_bytes(const char *text)
{
    static const char prefixes[] = "KkMmGgTt";
    text += strspn(text, " ");
    const char *prefix = *text ? strchr(prefixes, *text) : NULL;
    unsigned power = prefix ? (unsigned)(prefix - prefixes) / 2 + 1 : 0;
    if (prefix)
        text += 1 + (text[1] == 'i' || text[1] == 'I');
    return !*text || strcasecmp(text, "B") == 0 ? UINT64_C(1) << (10 * power) : 0;
}
