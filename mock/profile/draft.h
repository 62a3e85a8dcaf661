/* A profile while its layers are merged: first the one that extends nothing, last the one that was asked for.
 * Where two values disagree, the one from the later layer decides. */
#pragma once

#include "mock/profile/answers.h"
#include "mock/profile/queries.h"

#include <jansson.h>

enum { DRAFT_MOST_LAYERS = 32 };

/* Far above any device's. Settling compares each name of one list with each of another. */
enum { DRAFT_LARGEST_ANSWER = 64 << 10, DRAFT_MOST_NAMES = DRAFT_LARGEST_ANSWER / sizeof(cl_name_version) };

struct draft {
    struct profile profile;
    char *files[DRAFT_MOST_LAYERS + 1]; /* of each layer; they count from 1 */
    uint8_t *layers;                    /* by query_index(): the last that states it, null included; or 0 */
    uint8_t layer_count, formats_layer;
    bool is_out_of_memory;
};

/* Returns false if memory ran out. Call draft_finish() whatever it returns. */
bool draft_init(struct draft *draft);
void draft_finish(struct draft *draft);

unsigned draft_layer(const struct draft *draft, cl_uint key);

/* These leave the key's layer as it is. */
void draft_set(struct draft *draft, cl_uint key, const void *bytes, size_t size);
void draft_set_number(struct draft *draft, cl_uint key, uint64_t number);

/* Puts the key, and the file that states it, before what the problem says. Returns false. */
bool draft_blame(const struct draft *draft, cl_uint key, struct problem *problem);

/* Adds to a string of extensions or to CL_DEVICE_OPENCL_C_FEATURES, unless the name is there. */
void draft_add_name(struct draft *draft, cl_uint key, const char *name);

/* Removes, from both strings of extensions and from the features, each name that `matches`. */
typedef bool name_test(struct word name, const void *data);
void draft_remove_names(struct draft *draft, name_test *matches, const void *data);
