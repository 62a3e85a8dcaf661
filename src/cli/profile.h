/* The parts of `cltap profile`. */
#pragma once

#include "base/settings.h"
#include "mock/profile/profile.h"

#include <jansson.h>

struct profile_options {
    setting_text driver, device, output;
    bool force;
};

/* Finds the device that --device means. If it cannot, lists them and returns false. */
bool profile_choose_device(const struct profile_options *chosen, const char *const *names, size_t count, size_t *index);

/* These return the exit status. The first takes over `object`. */
int profile_write(const struct profile_options *chosen, json_t *object);
int profile_capture(const struct profile_options *chosen);

/* A list of what the profile advertises and the mock cannot do, in words. `reference` is the device that runs
 * the kernels. */
json_t *profile_gaps(const struct profile *profile, const struct profile *reference);

/* A profile's JSON with a line for each key, and more lines only where one would be too long. To be freed. */
char *profile_layout(json_t *object);
