/* The profiles of the devices that a trace's contexts had. */
#pragma once

#include <glib.h>

/* The JSON of each, in the order of their first use. A device that several processes had is there once. NULL if there
 * is none, and the user has been told. */
GPtrArray *devices_of_trace(const char *path);
