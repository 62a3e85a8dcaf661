/* A fixture: a new, empty working directory for each test. */
#pragma once

#include "unit.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

/* The state is its absolute path. */
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

static inline int scratch_enter(void **state)
{
    *state = g_dir_make_tmp("cltap-unit-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    g_autofree char *folder = *state;
    return chdir("/") || nftw(folder, scratch_remove, 16, FTW_DEPTH | FTW_PHYS);
}
