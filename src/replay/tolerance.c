#include "replay/tolerance.h"

#include "base/words.h"

#include <glib.h>
#include <math.h>

static bool parse_one(const char *text, struct tolerance *tolerance)
{
    char *rest = NULL;
    double number = g_ascii_strtod(text, &rest);
    bool is_whole = rest == text + strspn(text, "0123456789") && number < 1e18;
    const char *unit = rest + strspn(rest, " ");
    if (rest == text || !isfinite(number) || number < 0)
        return false;
    if (is_whole && (!*unit || !g_ascii_strcasecmp(unit, "ulp") || !g_ascii_strcasecmp(unit, "ulps")))
        tolerance->ulps = (uint64_t)number;
    else if (!*unit || !g_ascii_strcasecmp(unit, "rel") || !strcmp(unit, "%"))
        tolerance->relative = *unit == '%' ? number / 100 : number;
    else if (!g_ascii_strcasecmp(unit, "abs"))
        tolerance->absolute = number;
    else
        return false;
    return true;
}

bool setting_parse_tolerance(const char *text, void *value, struct problem *problem)
{
    struct tolerance *tolerance = value;
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    tolerance->is_set = true;
    /* 0,001 would read as 0 ULPs and 1 ULP. */
    if (g_regex_match_simple("^\\s*\\d+,\\d", text, G_REGEX_RAW, 0))
        return problem_set(problem, "'%s' could be one number or two; write a decimal point, or a unit after the first",
                           text);
    for (char **part = parts; *part; part++)
        if (!parse_one(g_strstrip(*part), tolerance))
            return problem_set(problem, "'%s' is not like 4ulp, 1e-5 or 0.1%% (relative), or 1e-6abs", *part);
    return true;
}

/* The numbers of a type in their order, as unsigned ones. The two zeros fall together. */
static uint64_t rank_of(const struct scalar *scalar, uint64_t bits)
{
    uint64_t sign = UINT64_C(1) << (8 * scalar->bytes - 1);
    if (scalar->kind != SCALAR_REAL)
        return scalar->kind == SCALAR_SIGNED ? bits ^ sign : bits;
    return bits & sign ? sign - (bits & ~sign) : sign + bits;
}

struct distance distance_between(const struct scalar *scalar, bool is_normalized, uint64_t expected, uint64_t found)
{
    double a = scalar_value(scalar, expected);
    double b = scalar_value(scalar, found);
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b)) ? (struct distance){0}
                                                : (struct distance){UINT64_MAX, INFINITY, INFINITY};
    uint64_t ranks[] = {rank_of(scalar, expected), rank_of(scalar, found)};
    struct distance distance = {word_max(ranks[0], ranks[1]) - word_min(ranks[0], ranks[1]), 0, fabs(a - b)};
    if (is_normalized)
        distance.relative = distance.absolute /= (double)(word_mask(scalar->bytes) >> (scalar->kind == SCALAR_SIGNED));
    else if (a != b)
        distance.relative = distance.absolute / fmax(fabs(a), fabs(b));
    return distance;
}

bool tolerance_allows(const struct tolerance *tolerance, const struct scalar *scalar, bool is_normalized,
                      struct distance distance)
{
    return tolerance->is_set && (scalar->kind == SCALAR_REAL || is_normalized) &&
           (distance.ulps <= tolerance->ulps || distance.relative <= tolerance->relative ||
            distance.absolute <= tolerance->absolute);
}
