/* The files of mock/profiles, which the build embeds. */
#pragma once

struct built_in {
    const char *name, *json;
};

/* In the order of their names. Ends with a row of zeros. */
extern const struct built_in built_in_profiles[];

/* In any letter case. NULL if there is none. */
const struct built_in *built_in_find(const char *name);
