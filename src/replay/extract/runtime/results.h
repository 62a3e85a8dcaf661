/* Comparing results with the data files. */
#pragma once
#include "data.h"

/* What new memory is filled with, so that bytes that nobody wrote are known. */
#define PATTERN '\xa5'

struct element {
    const char *name;
    size_t size;
    char kind;      /* 's'igned, 'u'nsigned, 'r'eal, or 'b'ytes of an unknown type */
    double range;   /* of a normalized channel, or 0 */
    bool is_padded; /* vectors of three, after each of which anything may stand */
};

static uint64_t bits_at(const char *at, struct element type)
{
    uint64_t bits = 0;
    memcpy(&bits, at, type.size);
    uint64_t sign = UINT64_C(1) << (8 * type.size - 1);
    return type.kind == 's' ? (bits ^ sign) - sign : bits;
}

static double value_at(const char *at, struct element type)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {bits_at(at, type)};
    if (type.kind != 'r')
        return type.kind == 's' ? (double)(int64_t)number.bits : (double)number.bits;
    if (type.size > 2)
        return type.size == 8 ? number.twice : number.single;
    bool is_finite = (number.bits & 0x7c00) != 0x7c00;
    number.bits = (number.bits & 0x8000) << 16 | (number.bits & 0x7fff) << 13 | (is_finite ? 0 : 0x7f800000);
    return number.single * 0x1p112;
}

/* Neighbouring values have neighbouring ranks. */
static uint64_t rank_at(const char *at, struct element type)
{
    uint64_t bits = bits_at(at, type), sign = UINT64_C(1) << (8 * type.size - 1);
    if (type.kind == 'r')
        return bits & sign ? sign - (bits ^ sign) : sign + bits;
    return type.kind == 's' ? bits + sign : bits;
}

static bool is_close(const char *expected, const char *found, struct element type)
{
    double a = value_at(expected, type), b = value_at(found, type);
    if (a - a != 0 || b - b != 0) /* NOLINT(misc-redundant-expression): an infinity or a NaN */
        return a == b || (a != a && b != b);
    uint64_t from = rank_at(expected, type), to = rank_at(found, type);
    double error = (a > b ? a - b : b - a) / (type.range ? type.range : 1);
    double larger = (a > b) == (a > -b) ? a : b, scale = larger < 0 ? -larger : larger;
    return (from > to ? from - to : to - from) <= tolerance.ulps || error <= tolerance.absolute ||
           error <= tolerance.relative * (type.range ? 1 : scale);
}

static void print_value(const char *at, struct element type)
{
    unsigned long long bits = bits_at(at, type);
    if (type.kind == 'r')
        printf("%.*g (0x%llx)", type.size == 8 ? 17 : 9, value_at(at, type), bits);
    else if (type.kind == 's')
        printf("%lld", (long long)bits);
    else
        printf(type.kind == 'u' ? "%llu" : "0x%02llx", bits);
}

/* Fewer than four bytes of the pattern in a row may be chance, unless there are no others. */
static bool holds_pattern(const struct piece *part, size_t at, size_t size)
{
    size_t low = at, high = at;
    while (high < part->size && high < at + 8 && part->place[high] == PATTERN)
        high++;
    while (low > 0 && at - low < 4 && part->place[low - 1] == PATTERN)
        low--;
    return high >= at + size && (high - low >= 4 || high - low == part->size);
}

static bool is_right(const struct piece *part, size_t at, struct element type, bool has_pattern)
{
    if (memcmp(part->data + at, part->place + at, type.size) == 0 ||
        (type.is_padded && (part->offset + at) / type.size % 4 == 3))
        return true;
    if (!has_pattern || !holds_pattern(part, at, type.size))
        return tolerance.is_set && (type.kind == 'r' || type.range) &&
               is_close(part->data + at, part->place + at, type);
    unwritten_bytes += type.size;
    return true;
}

static void compare(const char *name, struct area where, struct element type, const char *path, bool has_pattern,
                    int line)
{
    FILE *file = open_file(path);
    size_t wrong = 0;
    for (struct piece part = {0}; next_piece(&part, where, file, true);) {
        if (memcmp(part.data, part.place, part.size) == 0)
            continue;
        for (size_t i = 0; i < part.size; i += type.size) {
            if (is_right(&part, i, type, has_pattern) || wrong++ > 0)
                continue;
            size_t offset = part.offset + i;
            printf("First difference at offset %zu (%s %zu): expected ", offset, type.name, offset / type.size);
            print_value(part.data + i, type);
            printf(", found ");
            print_value(part.place + i, type);
            puts("");
        }
    }
    fclose(file);
    if (wrong > 0 && has_pattern)
        puts("If a kernel reads memory that nothing has written, its results differ too.");
    if (wrong > 0)
        fail("line %d: %s differs from %s in %zu of %zu %ss", line, name, path, wrong,
             where.row_bytes * where.rows * where.slices / type.size, type.name);
    result_count++;
}

#define COMPARE(name, where, type, path) compare(name, where, type, path, false, __LINE__)

/* Passes over bytes that still hold the pattern. */
#define COMPARE_WRITTEN(name, where, type, path) compare(name, where, type, path, true, __LINE__)

/* Takes the host's writes to fine-grained memory from a file: each word that the device has left as it was `seen`. */
static void merge(struct area where, char *seen, size_t word, const char *path)
{
    FILE *file = open_file(path);
    for (struct piece part = {0}; next_piece(&part, where, file, false);) {
        char *old = seen + (part.place - where.start);
        for (size_t i = 0; i < part.size; i += word) {
            size_t size = part.size - i < word ? part.size - i : word;
            bool is_agreed = memcmp(part.place + i, part.data + i, size) == 0;
            if (!is_agreed && memcmp(part.place + i, old + i, size) != 0)
                continue;
            memcpy(old + i, part.data + i, size);
            memcpy(part.place + i, part.data + i, is_agreed ? 0 : size);
        }
    }
    fclose(file);
}
