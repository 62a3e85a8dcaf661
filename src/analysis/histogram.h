/* Durations in constant memory. The count, total, least and most are exact; a percentile is within 1%. */
#pragma once

#include "base/words.h"

#include <stdbool.h>

enum { HISTOGRAM_BITS = 7, HISTOGRAM_ROW = 1 << HISTOGRAM_BITS };

/* Zeros are an empty one. */
struct histogram {
    uint64_t count, total, least, most;
    uint64_t *rows[64 - HISTOGRAM_BITS + 1]; /* by how many low bits are dropped; made when first needed */
};

void histogram_finish(struct histogram *histogram);

static inline unsigned histogram_row_of(uint64_t value)
{
    return 64 - HISTOGRAM_BITS - (unsigned)__builtin_clzll(value | (HISTOGRAM_ROW - 1));
}

/* Returns false if that would take an allocation. */
static inline bool histogram_try_add(struct histogram *histogram, uint64_t value)
{
    unsigned row = histogram_row_of(value);
    if (!histogram->rows[row])
        return false;
    histogram->rows[row][value >> row]++;
    histogram->count++;
    histogram->total += value;
    if (UNLIKELY(value < histogram->least))
        histogram->least = value;
    if (UNLIKELY(value > histogram->most))
        histogram->most = value;
    return true;
}

void histogram_add(struct histogram *histogram, uint64_t value);

/* The least value that this many percent of the values do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

static inline uint64_t histogram_mean(const struct histogram *histogram)
{
    return histogram->count ? histogram->total / histogram->count : 0;
}
