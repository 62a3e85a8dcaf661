/* Writes a trace, or one launch of it, as a C program that needs nothing of ours. */
#pragma once

#include "replay/extract/folder.h"
#include "replay/survey.h"
#include "replay/tolerance.h"

struct extract_request {
    struct output_folder *folder;
    struct tolerance tolerance;
    struct script_options script; /* with the launch, if one is wanted, as the watched one */
    const char *driver;           /* for a launch: see struct replay_request */
};

/* These publish the folder and say what is in it, or else say why not. */
bool extract_whole(const struct plan *plan, const struct extract_request *request);
bool extract_launch(const struct plan *plan, const struct extract_request *request);
