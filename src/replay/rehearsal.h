/* Makes a trace's objects and launches again on the mock, without data, to learn what another device would refuse. */
#pragma once

#include "analysis/rules/findings.h"

/* Adds a finding for each call that worked and now fails. Loads the mock into this process, and changes the
 * environment. Returns false, and has told the user, if it cannot be done. */
bool rehearsal_run(const char *path, const char *profile, struct findings *findings);
