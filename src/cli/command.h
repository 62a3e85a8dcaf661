/* The commands of `cltap`, and reading their options. */
#pragma once

#include "base/settings.h"

enum { EXIT_FOUND = 1, EXIT_USAGE = 2 };

struct command {
    const char *name, *operands, *example;
    const char *purpose;           /* NULL for one that only the build and the shells call */
    const char *page;              /* of the manual, in docs/ */
    const struct setting *options; /* its own, or NULL; ends with a row of zeros; one without help is not shown */
    bool (*takes_setting)(const struct setting *row); /* which rows of setting_table it has too, or NULL */
    int least_operands, most_operands;
    bool takes_program; /* options end at the first operand */
    int (*run)(int argc, char **argv);
};

extern const struct command record_command, mock_command, sweep_command, dump_command, summary_command, check_command,
    replay_command, extract_command, report_command, export_command, diff_command, install_command, uninstall_command,
    doctor_command, profile_command, complete_command, manual_command;

/* Ends with NULL. */
extern const struct command *const commands[];

/* Or NULL. */
const struct command *command_find(const char *name);

/* Its own rows, and then those of setting_table. The array ends with NULL, and is to be freed. */
const struct setting **command_options(const struct command *command);

/* A row of `options`, for a member of the structure that command_parse() fills. */
#define OPTION(type, member, kind, flag, value_name, help)                                                             \
    {                                                                                                                  \
        flag, 0, NULL, value_name, NULL, help, offsetof(type, member), setting_parse_##kind                            \
    }

/* Fills `values`, and sets the variable of each given option that has one; a repeated list grows. Returns the operands,
 * which end in NULL. After --help or wrong usage, exits. */
char **command_parse(const struct command *command, int argc, char **argv, void *values);

/* After command_parse(): the flag of a setting of the mock that the command line had, or NULL. */
const char *command_mock_option(void);

/* As a shell must be given it; to be freed. */
char *command_quote(const char *word);

/* Says what is wrong and returns EXIT_USAGE. */
int command_refuse(const struct problem *problem);

/* Returns the exit status for output that could not be written, as errno describes. */
int command_output_failed(void);

/* Flushes stdout, and returns the exit status. */
int command_flush_output(void);
