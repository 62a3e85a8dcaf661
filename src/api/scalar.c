#include "api/scalar.h"

#include "api/opencl.h"
#include "base/words.h"

#include <CL/cl_half.h>

static const struct scalar scalars[] = {
    {"int", 4, SCALAR_SIGNED},     {"uint", 4, SCALAR_UNSIGNED},   {"float", 4, SCALAR_REAL},
    {"double", 8, SCALAR_REAL},    {"long", 8, SCALAR_SIGNED},     {"ulong", 8, SCALAR_UNSIGNED},
    {"short", 2, SCALAR_SIGNED},   {"ushort", 2, SCALAR_UNSIGNED}, {"char", 1, SCALAR_SIGNED},
    {"uchar", 1, SCALAR_UNSIGNED}, {"half", 2, SCALAR_REAL},
};

const struct scalar *scalar_find(enum scalar_kind kind, size_t bytes)
{
    for (const struct scalar *scalar = scalars; scalar < scalars + COUNT_OF(scalars); scalar++)
        if (scalar->kind == kind && scalar->bytes == bytes)
            return scalar;
    return NULL;
}

static const struct scalar *parse(const char *type_name, char last, size_t *lanes)
{
    for (const struct scalar *scalar = scalars; type_name && scalar < scalars + COUNT_OF(scalars); scalar++) {
        const char *rest = type_name;
        const char *letter = scalar->name;
        while (*letter && *letter == *rest)
            letter++, rest++;
        if (*letter)
            continue;
        for (*lanes = *rest == last; *rest >= '0' && *rest <= '9' && *lanes <= 16; rest++)
            *lanes = *lanes * 10 + (size_t)(*rest - '0');
        if (*rest == last && (!last || !rest[1]) && *lanes >= 1 && *lanes <= 16)
            return scalar;
    }
    return NULL;
}

const struct scalar *scalar_parse(const char *type_name, size_t *lanes)
{
    return parse(type_name, '\0', lanes);
}

const struct scalar *scalar_parse_pointer(const char *type_name, size_t *lanes)
{
    return parse(type_name, '*', lanes);
}

double scalar_value(const struct scalar *scalar, uint64_t bits)
{
    union {
        uint64_t word;
        float single;
        double twice;
    } number = {bits};
    if (scalar->kind != SCALAR_REAL)
        return scalar->kind == SCALAR_SIGNED ? (double)word_signed(bits, scalar->bytes) : (double)bits;
    if (scalar->bytes > 2)
        return scalar->bytes == 8 ? number.twice : number.single;
    /* The sign is ours to apply: Khronos' function overflows an int for it. */
    return (bits & 0x8000 ? -1.0 : 1.0) * cl_half_to_float(bits & 0x7fff);
}
