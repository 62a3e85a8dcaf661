/* Findings as text, one at a time. */
#pragma once

#include "analysis/rules/findings.h"

void report_append(const struct finding *finding, GString *to);
void report_on_stderr(const struct finding *finding);
