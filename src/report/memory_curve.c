#include "report/memory_curve.h"

#include "analysis/json_values.h"

static void add_step(struct memory_curve *curve, struct memory_step step)
{
    struct memory_step *last = curve->count ? &curve->steps[curve->count - 1] : NULL;
    if (last && step.start_ns >> curve->slot_bits <= last->start_ns >> curve->slot_bits)
        *last = (struct memory_step){last->start_ns, word_max(last->end_ns, step.end_ns),
                                     word_max(last->peak_bytes, step.peak_bytes), step.bytes};
    else
        curve->steps[curve->count++] = step;
}

void memory_curve_add(struct memory_curve *curve, uint64_t now_ns, uint64_t bytes)
{
    while (curve->count == MEMORY_CURVE_MOST_STEPS) {
        curve->slot_bits++;
        curve->count = 0;
        for (size_t i = 0; i < MEMORY_CURVE_MOST_STEPS; i++)
            add_step(curve, curve->steps[i]);
    }
    add_step(curve, (struct memory_step){now_ns, now_ns, bytes, bytes});
}

json_t *memory_curve_describe(const struct memory_curve *curve)
{
    json_t *numbers = json_array();
    for (size_t i = 0; i < curve->count; i++) {
        const struct memory_step *step = &curve->steps[i];
        uint64_t row[] = {step->start_ns - (i ? step[-1].start_ns : 0), step->end_ns - step->start_ns, step->peak_bytes,
                          step->bytes};
        values_append(numbers, row, COUNT_OF(row));
    }
    return numbers;
}
