#include "analysis/diff/diff.h"
#include "cli/filter_options.h"
#include "cli/follow.h"
#include "cli/reading.h"

#include <unistd.h>

enum { USUAL_LIMIT = 20, HIGHEST_LIMIT = 1000000 };

static const struct setting options[] = {
    OPTION(struct diff_options, is_json, flag, "json", NULL, "print one JSON object"),
    OPTION(struct diff_options, limit, count, "limit", "N", "show the first N differences (default: 20)"),
    OPTION(struct diff_options, ignores_threads, flag, "ignore-threads", NULL,
           "take a process's calls in the order of time, whichever thread made them"),
    OPTION(struct diff_options, ignores_data, flag, "ignore-data", NULL,
           "do not compare the contents that --data recorded"),
    STABLE_FILTER_OPTIONS(struct diff_options),
    {0},
};

static int compare(struct diff *diff)
{
    struct problem problem;
    int status = 0;
    if (!diff_run(diff, &problem))
        status = command_refuse(&problem);
    else if (!diff_print(diff, follow_wants_color(STDOUT_FILENO), STDOUT_FILENO))
        status = command_output_failed();
    else if (diff_total(diff))
        status = EXIT_FOUND;
    diff_finish(diff);
    return status;
}

static int run_diff(int argc, char **argv)
{
    struct diff_options chosen = {.limit = USUAL_LIMIT};
    char **paths = command_parse(&diff_command, argc, argv, &chosen);
    struct problem problem;
    if (chosen.limit > HIGHEST_LIMIT) {
        message("--limit: at most %d differences can be shown", HIGHEST_LIMIT);
        return EXIT_USAGE;
    }
    if (!filter_prepare(&chosen.filter, &problem))
        return command_refuse(&problem);
    struct diff diff = {.options = &chosen};
    bool are_open = reading_init(&diff.sides[0].reader, paths[0]);
    are_open &= reading_init(&diff.sides[1].reader, paths[1]);
    int status = reading_finish(&diff.sides[0].reader, are_open ? compare(&diff) : EXIT_USAGE);
    return reading_finish(&diff.sides[1].reader, status);
}

const struct command diff_command = {
    .name = "diff",
    .operands = "TRACE TRACE [OPTION]...",
    .purpose = "Show the calls in which two runs differ, and what became slower",
    .page = "diff.md",
    .example = "cltap diff before after --skip %info",
    .options = options,
    .least_operands = 2,
    .most_operands = 2,
    .run = run_diff,
};
