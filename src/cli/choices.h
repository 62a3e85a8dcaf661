/* The settings that a program will inherit. Paths in their variables are made absolute, since the program may change
 * its folder before it loads a driver. */
#pragma once

#include "base/settings.h"

/* A DRIVER value, to be freed. */
char *choices_absolute_driver(const char *driver);

/* `variable` holds a DRIVER value, or is not set. */
void choices_settle_driver(const char *variable);

/* An option of the mock would do nothing on another driver. So if `option` is not NULL, a missing `*driver` becomes the
 * mock, and another is refused. */
bool choices_imply_mock(const char *option, const char **driver, struct problem *problem);

/* Also loads the profiles that are files, so that a bad one is refused before the program starts. */
bool choices_settle_mock(const struct settings *settings, struct problem *problem);

/* Has the mock index the trace of --kernels, so that a bad one is refused before the program starts. The mock says
 * why. */
bool choices_can_serve(void);
