/* Replays one process on the mock, which learns from it. */
#pragma once

#include "index/builder.h"
#include "replay/survey.h"

/* `file` is the number of the process's. Returns false if the trace is of no use, and the user has been told. */
bool lesson_give(struct builder *builder, const struct survey *survey, uint32_t file);
