/* How cltap-indexer has the mock learn from a replay. The mock names memory just as it does when it serves results,
 * and is then told what the recorded program found there. */
#pragma once

#include "mock/recorded/index_format.h"

#define LEARNER_NAME "cltapMockLearner"

/* Called with the mock's lock held. */
struct lessons {
    uint64_t (*number)(void); /* of the launch that is being enqueued */
    void (*launch)(const struct launch_record *record);
    void (*mixture)(struct digest content, const struct part *parts, size_t count);
    /* These bytes of those given to learn(). */
    void (*result)(struct source source, size_t skip, size_t size);
    void (*pointer)(const struct index_pointer *pointer);
    /* A result has been read; it may turn out that the program never waited for it. */
    void (*read)(struct digest key);
};

struct learner {
    void (*start)(const struct lessons *lessons);

    /* Puts what the recorded program found into memory that it could see. Returns false if the mock had other bytes
     * there, and no launch that explains them. */
    bool (*learn)(uint8_t *address, const uint8_t *bytes, size_t size);

    /* The program has written over its own memory. */
    void (*forget)(const uint8_t *address, size_t size);

    /* Whether learn() has yet to be told of any of these bytes. */
    bool (*is_owed)(const uint8_t *address, size_t size);

    /* A launch that the mock cannot make may have written to this memory object or SVM allocation. */
    void (*spoil)(const void *memory);
};

extern const struct learner mock_learner;
