/* Findings for people and for scripts. Apart from the engine, since source lines need libdw. */
#pragma once

#include "analysis/rules/findings.h"

/* These append whole lines: for each finding a few of text, or one of JSON. */
void findings_print_text(const struct findings *findings, GString *to);
void findings_print_json(const struct findings *findings, GString *to);
