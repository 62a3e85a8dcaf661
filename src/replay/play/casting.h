/* Which of a driver's devices stand for the recorded ones. */
#pragma once

#include "icd/vendors.h"
#include "replay/play/stage.h"
#include "replay/survey.h"

struct casting {
    struct vendors vendors;
    GPtrArray *stages;
    GHashTable *handles; /* a recorded device to the chosen one, and a recorded platform to its struct stage */
    GString *names;      /* of the chosen devices; plain */
    bool is_same;        /* each is of the recorded name and driver version */
    bool is_foreign;     /* a platform is another than the recorded one */
};

/* `driver` may be NULL. If no device will do, says what the best one lacks. Call casting_finish() either way. */
bool casting_init(struct casting *casting, const struct survey *survey, const char *driver);
void casting_finish(struct casting *casting);
