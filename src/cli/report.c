#include "report/report.h"
#include "analysis/judge.h"
#include "analysis/suppressions.h"
#include "cli/command.h"
#include "cli/output_file.h"
#include "cli/reading.h"
#include "report/page.h"

struct report_options {
    const char *output, *suppress;
};

static const struct setting options[] = {
    {"output", 'o', NULL, "FILE", NULL, "the page to write, or - for stdout", offsetof(struct report_options, output),
     setting_parse_text},
    OPTION(struct report_options, suppress, text, "suppress", "FILE", "leave out the findings that its lines match"),
    {0},
};

static void observe(void *report, const struct trace_call *call)
{
    report_add(report, call);
}

static json_t *gather(struct trace_reader *reader, struct suppressions *suppressions)
{
    struct report *report = report_new(reader);
    struct findings findings = {0};
    bool is_judged = judge_trace(
        reader, &(struct judge_options){.takes_notes = true, .observe = observe, .data = report}, &findings);
    if (suppressions)
        findings_remove(&findings, suppressions_match, suppressions);
    json_t *data = report_describe(report, is_judged ? &findings : NULL);
    findings_finish(&findings);
    report_free(report);
    return data;
}

static int write_page(struct trace_reader *reader, const char *path, struct suppressions *suppressions)
{
    struct problem problem;
    struct output_file file;
    int status = output_file_init(&file, path, &problem) ? 0 : command_refuse(&problem);
    json_t *data = status == 0 ? gather(reader, suppressions) : NULL;
    if (data && !(page_write(data, file.fd) && output_file_commit(&file)))
        status = command_output_failed();
    json_decref(data);
    output_file_finish(&file);
    return status;
}

static int run_report(int argc, char **argv)
{
    struct report_options chosen = {0};
    const char *path = command_parse(&report_command, argc, argv, &chosen)[0];
    if (!chosen.output) {
        message("report: name the page to write with -o FILE.html, or -o - for stdout");
        return EXIT_USAGE;
    }
    struct problem problem;
    struct suppressions *suppressions = NULL;
    if (chosen.suppress && !(suppressions = suppressions_read(chosen.suppress, &problem)))
        return command_refuse(&problem);
    struct trace_reader reader;
    int status = reading_init(&reader, path) ? write_page(&reader, chosen.output, suppressions) : EXIT_USAGE;
    suppressions_free(suppressions);
    return reading_finish(&reader, status);
}

const struct command report_command = {
    .name = "report",
    .operands = "TRACE -o FILE.html [--suppress FILE]",
    .purpose = "Write one web page with the timeline, the totals and the findings",
    .page = "report.md",
    .example = "cltap report blur -o blur.html",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_report,
};
