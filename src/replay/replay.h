/* Runs a plan on drivers, and prints what was found. */
#pragma once

#include "replay/player.h"
#include "replay/survey.h"
#include "replay/tolerance.h"

enum replay_verdict { REPLAY_CLEAN, REPLAY_DIFFERS, REPLAY_FAILED }; /* as exit statuses */

/* Sees each step before the player takes it. To end the replay, it sets *verdict and returns false. */
typedef bool (*replay_observer)(void *data, const struct step *step, struct player *player,
                                enum replay_verdict *verdict);

struct replay_request {
    const char *driver, *against; /* as the user named them, or NULL; paths must be absolute */
    struct tolerance tolerance;
    bool keeps_going;
    uint64_t repeat; /* or 0 */
    struct script_options script;

    /* Optional. It is called in a child process, whose working directory is a scratch folder that holds the builds'
     * files. With it, each process is played once, no summary is printed, and different data does not end the replay.
     */
    replay_observer observe;
    void *observer_data;
};

enum replay_verdict replay_run(const struct plan *plan, const struct replay_request *request);
