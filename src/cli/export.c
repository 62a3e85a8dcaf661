#include "analysis/export/export.h"
#include "base/suggestion.h"
#include "cli/filter_options.h"
#include "cli/output_file.h"
#include "cli/reading.h"

struct export_options {
    struct filter filter;
    const char *format, *output;
};

static const struct setting options[] = {
    OPTION(struct export_options, format, text, "format", "chrome|csv",
           "a timeline or a table (default: by FILE's ending, .json or .csv)"),
    {"output", 'o', NULL, "FILE", NULL, "the file to write, or - for stdout", offsetof(struct export_options, output),
     setting_parse_text},
    FILTER_OPTIONS(struct export_options),
    {0},
};

static const struct format {
    const char *name, *suffix;
    bool (*write)(struct trace_reader *reader, const struct filter *filter, int fd);
} formats[] = {{"chrome", ".json", export_chrome}, {"csv", ".csv", export_csv}};

static const struct format *choose_format(const struct export_options *chosen, struct problem *problem)
{
    if (!chosen->output) {
        problem_set(problem, "export: name the file to write with -o FILE, or -o - for stdout");
        return NULL;
    }
    g_autofree char *output = g_ascii_strdown(chosen->output, -1);
    struct suggestion suggestion = {.typed = chosen->format ? chosen->format : ""};
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (chosen->format ? g_ascii_strcasecmp(chosen->format, format->name) == 0
                           : g_str_has_suffix(output, format->suffix))
            return format;
        suggestion_consider(&suggestion, format->name);
    }
    if (chosen->format)
        problem_set(problem, "--format: '%s' is not chrome or csv%s", chosen->format, suggestion.text);
    else
        problem_set(problem, "export: choose --format chrome or --format csv");
    return NULL;
}

static int write_file(const struct export_options *chosen, const struct format *format, struct trace_reader *reader)
{
    struct problem problem;
    struct output_file file;
    int status = 0;
    if (!output_file_init(&file, chosen->output, &problem))
        status = command_refuse(&problem);
    else if (!format->write(reader, &chosen->filter, file.fd) || !output_file_commit(&file))
        status = command_output_failed();
    output_file_finish(&file);
    return status;
}

static int run_export(int argc, char **argv)
{
    struct export_options chosen = {0};
    const char *path = command_parse(&export_command, argc, argv, &chosen)[0];
    struct problem problem;
    const struct format *format = choose_format(&chosen, &problem);
    if (!format || !filter_prepare(&chosen.filter, &problem))
        return command_refuse(&problem);
    struct trace_reader reader;
    return reading_finish(&reader, reading_init(&reader, path) ? write_file(&chosen, format, &reader) : EXIT_USAGE);
}

const struct command export_command = {
    .name = "export",
    .operands = "TRACE --format chrome|csv -o FILE [OPTION]...",
    .purpose = "Write a timeline for Perfetto, or a table of the calls",
    .page = "export.md",
    .example = "cltap export blur --format chrome -o blur.json --from 1s --to 2s",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_export,
};
