/* A reproducer in the making: its C file, and the files beside it. */
#pragma once

#include "base/hash.h"
#include "replay/extract/folder.h"
#include "replay/extract/listing.h"
#include "replay/step.h"
#include "replay/survey.h"
#include "replay/tolerance.h"

struct reproducer {
    struct listing listing;
    struct output_folder *folder;
    const struct survey *survey;
    GHashTable *files;      /* a digest, as GBytes, to the name of the file with that content */
    GHashTable *file_names; /* a set; owns the names */
    GHashTable *names;      /* an entity, which is counted, to its variable */
    GString *about;         /* sentences for the README and the first comment */
    const struct entity *looked_up[API_FUNCTION_COUNT]; /* the platform that an extension's function is from */

    bool has_binary; /* of a program whose source the trace lacks */
    bool has_failed; /* and then nothing more is written */
    struct problem problem;
};

void reproducer_init(struct reproducer *reproducer, struct output_folder *folder, const struct survey *survey,
                     const struct tolerance *tolerance);
void reproducer_finish(struct reproducer *reproducer);

/* Adds a sentence about what this is. */
void reproducer_tell(struct reproducer *reproducer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The entity's variable. */
const char *reproducer_name(struct reproducer *reproducer, struct entity *entity);

/* Bytes that come a block at a time. `read` is asked for them in order, and says why if it cannot. */
struct data_source {
    struct digest digest; /* equal for equal bytes */
    uint64_t bytes;
    bool (*read)(void *data, uint64_t offset, size_t bytes, uint8_t *to, struct problem *problem);
    void *data;
};

static inline struct digest digest_chain(struct digest before, struct digest next)
{
    return hash_digest((struct digest[]){before, next}, 2 * sizeof next);
}

/* These return the name of a file with that content. If there is none yet, it is named by the stem and the suffix. */
const char *reproducer_add_data(struct reproducer *reproducer, const char *stem, const char *suffix,
                                const struct data_source *source);
const char *reproducer_add_file(struct reproducer *reproducer, const char *stem, const char *suffix, const void *bytes,
                                size_t size);

/* Puts all that there is so far in the user's folder. */
bool reproducer_publish(struct reproducer *reproducer);
