#include "replay/play/compare.h"

#include "api/pixel.h"

#include <math.h>

/* Fewer bytes of the pattern in a row may be chance. */
enum { LEAST_PATTERN = 4 };

static bool looks_like(const struct scalar *scalar, const uint8_t *bytes, size_t size)
{
    size_t count = 0;
    size_t plausible = 0;
    for (size_t at = 0; at + scalar->bytes <= size && count < 4096; at += scalar->bytes) {
        double value = fabs(scalar_value(scalar, word_load(bytes + at, scalar->bytes)));
        count += value != 0;
        plausible += value > 1e-15 && value < 1e15;
    }
    return count > 0 && plausible * 10 >= count * 9;
}

/* For memory whose type is a typedef or a structure. Small integers look like denormals, and stay bytes. */
static const struct scalar *guess_scalar(const struct sample *sample)
{
    size_t skipped = -sample->address & 7;
    for (size_t bytes = sizeof(float); bytes <= sizeof(double) && skipped < sample->bytes; bytes *= 2)
        if (looks_like(scalar_find(SCALAR_REAL, bytes), sample->expected + skipped, sample->bytes - skipped))
            return scalar_find(SCALAR_REAL, bytes);
    return NULL;
}

static struct number_type type_of(const struct reading *reading, const struct writer *writer,
                                  const struct scalar *guess)
{
    struct number_type type = {0};
    const struct memory *memory = reading ? reading->memory->memory : NULL;
    if (memory && memory->image.type != CL_MEM_OBJECT_BUFFER)
        type.scalar = pixel_scalar(memory->format, &type.is_normalized);
    else if (writer && (writer->scalar || writer->kernel_name))
        type = (struct number_type){.scalar = writer->scalar, .is_normalized = writer->is_normalized};
    else if (memory)
        type.scalar = reading->scalar;
    if (!type.scalar && (!memory || memory->image.type == CL_MEM_OBJECT_BUFFER))
        type = (struct number_type){.scalar = guess, .is_guess = true};
    return type;
}

struct number_type compare_first_type(const struct sample *sample)
{
    const struct reading *reading = sample->reading;
    uint64_t address = reading ? span_address(&reading->device, sample->offset) : sample->address;
    const struct writer *writer = reading ? writers_find(reading->writers, address, &(bool){0}) : NULL;
    struct number_type type = type_of(reading, writer, guess_scalar(sample));
    if (reading && type.scalar)
        writers_find(reading->writers, address + 3 * type.scalar->bytes, &type.has_padding);
    return type.scalar && address % type.scalar->bytes == 0 ? type : (struct number_type){0};
}

static size_t next_difference(const struct sample *sample, size_t at)
{
    while (at + 8 <= sample->bytes && word_load(sample->expected + at, 8) == word_load(sample->found + at, 8))
        at += 8;
    while (at < sample->bytes && sample->expected[at] == sample->found[at])
        at++;
    return at;
}

/* Returns where the pointer ends, or 0 if the byte is in none that is right. */
static size_t pass_pointer(const struct comparison *comparison, const struct sample *sample, size_t at)
{
    size_t inside = (sample->address + at) % 8;
    size_t start = at - inside;
    bool is_pointer = comparison->allocations->high && inside <= at && start + 8 <= sample->bytes &&
                      allocations_match(comparison->allocations, word_load(sample->expected + start, 8),
                                        word_load(sample->found + start, 8), sample->player);
    return is_pointer ? start + 8 : 0;
}

static bool is_unwritten(const struct sample *sample, size_t start, size_t size)
{
    if (sample->control)
        return memcmp(sample->found + start, sample->control + start, size) != 0;
    size_t low = start;
    size_t high = start;
    while (high < sample->bytes && high < start + 8 && sample->found[high] == REPLAY_PATTERN)
        high++;
    while (low > 0 && start - low < LEAST_PATTERN && sample->found[low - 1] == REPLAY_PATTERN)
        low--;
    return sample->reading && sample->reading->has_pattern && high >= start + size &&
           high - low >= MIN(LEAST_PATTERN, sample->bytes);
}

static bool is_blank(const struct sample *sample, size_t at)
{
    return at + 8 <= sample->bytes &&
           word_load(sample->found + at, 8) == REPLAY_PATTERN * UINT64_C(0x0101010101010101) &&
           (!sample->control || word_load(sample->control + at, 8) == 0);
}

/* Returns where to go on, which is after most of the pattern that follows: it may fill gigabytes. */
static size_t add_unwritten(struct comparison *comparison, const struct sample *sample, size_t start, size_t size,
                            const struct writer *writer)
{
    size_t end = start + size;
    for (size_t i = start; i < end; i++)
        comparison->has_derived |= sample->found[i] != REPLAY_PATTERN;
    if (!comparison->unwritten_writer && writer && writer->kernel_name)
        comparison->unwritten_writer = writer;
    while (is_blank(sample, end) && is_blank(sample, end + 8))
        end += 8;
    comparison->unwritten_bytes += end - start;
    return end;
}

uint64_t compare_hash(const struct comparison *comparison, const struct sample *sample, uint64_t seed)
{
    size_t from = 0;
    for (size_t at = -sample->address & 7; comparison->allocations->high && at + 8 <= sample->bytes; at += 8) {
        if (pass_pointer(comparison, sample, at)) {
            seed = hash_bytes(sample->found + from, at - from, seed);
            from = at + 8;
        }
    }
    return hash_bytes(sample->found + from, sample->bytes - from, seed);
}

static void add_difference(struct comparison *comparison, const struct sample *sample, size_t start,
                           struct number_type type, const struct writer *writer)
{
    size_t size = type.scalar ? type.scalar->bytes : 1;
    struct distance distance = {0};
    if (type.scalar)
        distance = distance_between(type.scalar, type.is_normalized, word_load(sample->expected + start, size),
                                    word_load(sample->found + start, size));
    if (type.scalar && tolerance_allows(comparison->tolerance, type.scalar, type.is_normalized, distance)) {
        comparison->tolerated_count++;
        return;
    }
    if (comparison->count++ == 0) {
        comparison->offset = sample->offset + start;
        comparison->writer = writer;
        comparison->type = type;
        comparison->shown_bytes = type.scalar ? size : word_min(sizeof comparison->found, sample->bytes - start);
        memcpy(comparison->expected, sample->expected + start, comparison->shown_bytes);
        memcpy(comparison->found, sample->found + start, comparison->shown_bytes);
    }
    comparison->bytes += size;
    struct distance *largest = &comparison->largest;
    *largest = (struct distance){word_max(largest->ulps, distance.ulps), fmax(largest->relative, distance.relative),
                                 fmax(largest->absolute, distance.absolute)};
}

void compare_sample(struct comparison *comparison, const struct sample *sample)
{
    const struct reading *reading = sample->reading;
    const struct scalar *guess = guess_scalar(sample);
    for (size_t at = next_difference(sample, 0); at < sample->bytes; at = next_difference(sample, at)) {
        size_t end = pass_pointer(comparison, sample, at);
        if (end) {
            at = end;
            continue;
        }
        uint64_t address = reading ? span_address(&reading->device, sample->offset + at) : sample->address + at;
        bool is_padding = false;
        const struct writer *writer = reading ? writers_find(reading->writers, address, &is_padding) : NULL;
        struct number_type type = type_of(reading, writer, guess);
        size_t inside = type.scalar ? address % type.scalar->bytes : 0;
        if (type.scalar && (inside > at || at - inside + type.scalar->bytes > sample->bytes)) {
            type.scalar = NULL;
            inside = 0;
        }
        size_t start = at - inside;
        size_t size = type.scalar ? type.scalar->bytes : 1;
        at = start + size;
        if (is_padding) {
            comparison->unwritten_bytes += size;
            comparison->padding_bytes += size;
        } else if (is_unwritten(sample, start, size)) {
            at = add_unwritten(comparison, sample, start, size, writer);
        } else {
            add_difference(comparison, sample, start, type, writer);
        }
    }
}
