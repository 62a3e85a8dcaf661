#include "replay/replay.h"
#include "base/files.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/replaying.h"
#include "icd/vendors.h"

#include <stdio.h>

struct replay_options {
    struct replay_request request;
    const char *profile;
};

#define REQUEST(member, ...) OPTION(struct replay_options, request.member, __VA_ARGS__)

static const struct setting options[] = {
    REQUEST(driver, driver, "driver", "DRIVER", "a library, an .icd file, part of a platform's name, or `mock`"),
    {"profile", 0, "CLTAP_PROFILE", "NAME|FILE", NULL, "replay on the mock, which stands in for this device",
     offsetof(struct replay_options, profile), setting_parse_list},
    REQUEST(tolerance, tolerance, "tolerance", "T", "let real numbers differ by 4ulp, 1e-5 (relative) or 1e-6abs"),
    REQUEST(against, driver, "against", "DRIVER", "run this driver in step, and name the first launch that differs"),
    REQUEST(script.until, count, "until", "N", "stop after call N"),
    REQUEST(repeat, count, "repeat", "N", "run N times, for a rare fault; without --against, time the kernels too"),
    REQUEST(script.replacements, replacement, "replace-program", "N=FILE", "build program#N from this source"),
    REQUEST(keeps_going, flag, "keep-going", NULL, "go on after data that differs"),
    {0},
};

static int run_replay(int argc, char **argv)
{
    struct replay_options chosen = {0};
    struct replay_request *request = &chosen.request;
    const char *path = command_parse(&replay_command, argc, argv, &chosen)[0];
    struct problem problem;
    bool is_for_driver = chosen.profile && !vendors_means_mock(request->against);
    if (!choices_imply_mock(is_for_driver ? "profile" : NULL, &request->driver, &problem) ||
        !replaying_settle_mock(&problem))
        return command_refuse(&problem);
    file_allow_many();
    struct plan plan;
    int status = plan_init(&plan, path, &request->script) ? (int)replay_run(&plan, request) : EXIT_USAGE;
    plan_finish(&plan);
    return fflush(stdout) == 0 ? status : command_output_failed();
}

const struct command replay_command = {
    .name = "replay",
    .operands = "TRACE [OPTION]...",
    .purpose = "Run a trace's calls and kernels again, and compare the results",
    .page = "replay.md",
    .example = "cltap record --data -o blur -- ./blur && cltap replay blur --driver pocl --tolerance 4ulp",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_replay,
};
