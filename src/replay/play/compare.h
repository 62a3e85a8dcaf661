/* Tells the differences that count from those that do not. */
#pragma once

#include "replay/step.h"
#include "replay/tolerance.h"
#include "replay/writers.h"

/* A piece of a reading. */
struct sample {
    const struct reading *reading; /* may be NULL */
    uint64_t offset;               /* among the reading's bytes */
    uint64_t address;              /* as recorded; it tells where pointers can be */
    size_t bytes;
    const uint8_t *expected, *found;
    const uint8_t *control; /* what a run with another pattern found, or NULL */
    int player;             /* whose pointers `found` has */
};

struct number_type {
    const struct scalar *scalar; /* NULL: bytes */
    bool is_normalized, is_guess;
    bool has_padding; /* only from compare_first_type(): each fourth number is that of a vector of three */
};

/* Over the samples of one reading. */
struct comparison {
    const struct tolerance *tolerance;
    const struct allocations *allocations;

    uint64_t unwritten_bytes, tolerated_count;
    uint64_t padding_bytes;                /* among the unwritten ones */
    bool has_derived;                      /* some of those do not hold the pattern */
    const struct writer *unwritten_writer; /* the first launch that could have written one, or NULL */
    uint64_t count, bytes;                 /* of the numbers that differ */
    struct distance largest;

    /* The first difference. */
    uint64_t offset;
    const struct writer *writer; /* or NULL */
    struct number_type type;
    uint8_t expected[8], found[8];
    size_t shown_bytes;
};

void compare_sample(struct comparison *comparison, const struct sample *sample);

/* Of the found bytes. Pointers differ from run to run, so each that is right counts as the expected one. */
uint64_t compare_hash(const struct comparison *comparison, const struct sample *sample, uint64_t seed);

/* The type of the number that the expected bytes start with. Needs no found ones. */
struct number_type compare_first_type(const struct sample *sample);
