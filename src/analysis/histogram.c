#include "analysis/histogram.h"

#include <glib.h>

void histogram_add(struct histogram *histogram, uint64_t value)
{
    if (histogram->count == 0)
        histogram->least = value;
    while (!histogram_try_add(histogram, value))
        histogram->rows[histogram_row_of(value)] = g_new0(uint64_t, HISTOGRAM_ROW);
}

void histogram_finish(struct histogram *histogram)
{
    for (size_t row = 0; row < COUNT_OF(histogram->rows); row++)
        g_free(histogram->rows[row]);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100;
    if (rank == histogram->count)
        return histogram->most;
    uint64_t seen = 0;
    for (unsigned row = 0; row < COUNT_OF(histogram->rows); row++) {
        for (uint64_t i = 0; histogram->rows[row] && i < HISTOGRAM_ROW; i++) {
            seen += histogram->rows[row][i];
            if (seen >= rank)
                return word_min(word_max((i << row) + (UINT64_C(1) << row) / 2, histogram->least), histogram->most);
        }
    }
    return histogram->most;
}
