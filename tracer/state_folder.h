/* The folder for traces that nobody chose a place for. Old ones make way for new ones. */
#pragma once

#include "trace/writer.h"

/* Returns its path, which must not be freed, or NULL. */
char *state_folder_make(uint64_t total_limit, struct problem *problem);

/* Keeps the folder within the limit as this file grows. */
void state_folder_watch(struct trace_writer *writer);
