#include "replay/extract/extract.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/replaying.h"

#include <signal.h>

struct extract_options {
    struct extract_request request;
    const char *output;
    bool may_replace;
};

#define REQUEST(member, ...) OPTION(struct extract_options, request.member, __VA_ARGS__)

static const struct setting options[] = {
    {"output", 'o', NULL, "DIR", NULL, "the folder to write", offsetof(struct extract_options, output),
     setting_parse_text},
    OPTION(struct extract_options, may_replace, flag, "force", NULL, "replace what an earlier extract wrote there"),
    REQUEST(script.watched_launch, count, "launch", "N", "only the Nth kernel launch; replays the trace up to it"),
    REQUEST(driver, driver, "driver", "DRIVER", "for --launch: the driver that gives its inputs and expected output"),
    REQUEST(script.until, count, "until", "N", "stop after call N"),
    REQUEST(tolerance, tolerance, "tolerance", "T", "let real numbers differ by 4ulp, 1e-5 (relative) or 1e-6abs"),
    REQUEST(script.replacements, replacement, "replace-program", "N=FILE", "take this source for program#N"),
    {0},
};

static bool check_options(const struct extract_options *chosen, struct problem *problem)
{
    const struct extract_request *request = &chosen->request;
    if (!chosen->output)
        return problem_set(problem, "extract: name the folder to write with -o DIR");
    if (request->driver && !request->script.watched_launch)
        return problem_set(problem, "extract: --driver goes only with --launch; the whole trace needs no driver");
    return !request->script.watched_launch || replaying_settle_mock(problem);
}

static int run_extract(int argc, char **argv)
{
    struct extract_options chosen = {0};
    struct extract_request *request = &chosen.request;
    const char *path = command_parse(&extract_command, argc, argv, &chosen)[0];
    struct problem problem;
    if (!check_options(&chosen, &problem))
        return command_refuse(&problem);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and the draft is removed */
    file_allow_many();
    struct output_folder folder;
    struct plan plan;
    request->folder = &folder;
    if (!output_folder_init(&folder, chosen.output, chosen.may_replace, &problem)) {
        output_folder_finish(&folder);
        return command_refuse(&problem);
    }
    bool ok = plan_init(&plan, path, &request->script) &&
              (request->script.watched_launch ? extract_launch : extract_whole)(&plan, request);
    plan_finish(&plan);
    output_folder_finish(&folder);
    return ok ? 0 : EXIT_USAGE;
}

const struct command extract_command = {
    .name = "extract",
    .operands = "TRACE [--launch N] [OPTION]... -o DIR",
    .purpose = "Write a trace, or one launch, as a C program that checks its own results",
    .page = "extract.md",
    .example = "cltap extract blur --launch 3 -o bug && cd bug && cc *.c -lOpenCL && ./a.out",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_extract,
};
