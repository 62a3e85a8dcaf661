/* Durations in constant memory. The count, total, least and most are exact; a percentile is within 1%. */
#pragma once

#include "base/words.h"

enum { HISTOGRAM_BITS = 7, HISTOGRAM_ROW = 1 << HISTOGRAM_BITS };

/* Zeros are an empty one. */
struct histogram {
    uint64_t count, total, least, most;
    uint64_t *rows[64 - HISTOGRAM_BITS + 1]; /* by how many low bits are dropped; made when first needed */
};

uint64_t *histogram_make_row(struct histogram *histogram, unsigned row);
void histogram_finish(struct histogram *histogram);

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    unsigned row = 64 - HISTOGRAM_BITS - (unsigned)__builtin_clzll(value | (HISTOGRAM_ROW - 1));
    (histogram->rows[row] ? histogram->rows[row] : histogram_make_row(histogram, row))[value >> row]++;
    histogram->least = histogram->count++ ? word_min(histogram->least, value) : value;
    histogram->most = word_max(histogram->most, value);
    histogram->total += value;
}

/* The least value that this many percent of the values do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

static inline uint64_t histogram_mean(const struct histogram *histogram)
{
    return histogram->count ? histogram->total / histogram->count : 0;
}
