/* Findings that the user has chosen not to hear of. docs/check.md has the form of the file. */
#pragma once

#include "analysis/rules/findings.h"
#include "base/problem.h"

/* Returns NULL if the file cannot be read, or has a bad line. */
struct suppressions *suppressions_read(const char *path, struct problem *problem);
void suppressions_free(struct suppressions *suppressions);

/* For findings_remove(), with the suppressions as its data. */
bool suppressions_match(void *data, const struct finding *finding);
