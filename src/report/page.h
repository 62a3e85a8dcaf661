/* Puts the files of report/page and the data together. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Sets errno on failure. */
bool page_write(const json_t *data, int fd);
