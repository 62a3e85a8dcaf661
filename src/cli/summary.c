#include "analysis/summary.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/reading.h"

struct summary_options {
    bool is_json;
    struct filter filter;
};

static const struct setting options[] = {
    OPTION(struct summary_options, is_json, flag, "json", NULL, "print one JSON object"),
    FILTER_OPTIONS(struct summary_options),
    {0},
};

static int run_summary(int argc, char **argv)
{
    struct summary_options chosen = {0};
    const char *path = command_parse(&summary_command, argc, argv, &chosen)[0];
    struct problem problem;
    if (!filter_prepare(&chosen.filter, &problem))
        return command_refuse(&problem);
    struct trace_reader reader;
    if (!reading_init(&reader, path))
        return reading_finish(&reader, EXIT_USAGE);
    struct summary summary;
    summary_init(&summary);
    summary.from_ns = chosen.filter.from_ns;
    for (const struct trace_call *call = NULL; (call = trace_reader_next(&reader));) {
        if (filter_takes(&chosen.filter, call, reader.origin_ns))
            summary_add(&summary, call);
        else
            summary_skip(&summary, call);
    }
    int status = (chosen.is_json ? summary_print_json : summary_print_text)(&summary, &reader, stdout)
                     ? 0
                     : command_output_failed();
    summary_finish(&summary);
    return reading_finish(&reader, status);
}

const struct command summary_command = {
    .name = "summary",
    .operands = "TRACE [OPTION]...",
    .purpose = "Show where the time and the memory went, and what failed",
    .page = "reading.md",
    .example = "cltap summary blur --from 2s",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_summary,
};
