/* `--help`, and the words that it shares with the manual. Backquotes in them mark code. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

#define HELP_PURPOSE "trace, mock and replay OpenCL host code"

/* A kind of value that several options or operands take. */
struct term {
    const char *name, *meaning;
};

/* Ends with a row of zeros. */
extern const struct term help_terms[];

/* To be freed: "-o, --output TRACE", "CLTAP_DISABLE=1" and the like; and the help with the default. */
char *help_option_usage(const struct setting *option);
char *help_option_meaning(const struct setting *option);

/* The last two are rows of setting_table. */
enum option_group { GROUP_OWN, GROUP_TRACER, GROUP_MOCK };
enum option_group help_option_group(const struct command *command, const struct setting *option);

void help_print_overview(FILE *out);

/* Returns the exit status. */
int help_print_command(const struct command *command);
