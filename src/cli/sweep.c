/* `cltap sweep`: chooses the driver, has the tracer loaded, and words the command that repeats a run. */
#include "sweep/sweep.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/record.h"
#include "icd/vendors.h"
#include "tracer/faults/tally.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_JOBS = 1024 };

struct sweep_options {
    struct settings flags; /* first, so that the offsets of the settings' rows hold */
    struct sweep_request request;
    const char *only, *skip;
};

#define OWN(...) OPTION(struct sweep_options, __VA_ARGS__)

static const struct setting own_options[] = {
    OWN(only, text, "only", "FUNCTIONS", "fail only these, such as 'clCreate*,%transfer'"),
    OWN(skip, text, "skip", "FUNCTIONS", "do not fail these"),
    OWN(request.choice.visits, count, "per-site", "N", "try a site's first N calls (default: 1; 16 in an interpreter)"),
    OWN(request.timeout_ns, duration, "timeout", "TIME", "a run hangs after this (default: 10 clean runs, or 3s)"),
    {"jobs", 'j', NULL, "N", NULL, "runs at a time (default: one for each processor)",
     offsetof(struct sweep_options, request.jobs), setting_parse_count},
    OWN(request.json, flag, "json", NULL, "one object a line for each call that was failed"),
    {0},
};

static bool is_taken(const struct setting *setting)
{
    return setting->flag && (setting_is_for_mock(setting) || setting->offset == offsetof(struct settings, driver) ||
                             setting->offset == offsetof(struct settings, fail));
}

/* What the user's variables say about recording is meant for other commands. */
static void reset_recording(void)
{
    for (const struct setting *each = setting_table; each->parse; each++)
        if (!is_taken(each) && !setting_is_for_mock(each))
            unsetenv(each->variable);
    unsetenv(TALLY_VARIABLE);
    setenv("CLTAP_APPEND", "1", 1);
    setenv("CLTAP_NO_DEVICE_TIMES", "1", 1);
}

static void add_word(GString *command, const char *word)
{
    g_autofree char *quoted = command_quote(word);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
}

static char *word_start(void)
{
    bool is_mock = vendors_means_mock(getenv("CLTAP_DRIVER"));
    GString *command = g_string_new("");
    add_word(command, program_invocation_name);
    add_word(command, is_mock ? "mock" : "record");
    for (const struct setting *each = setting_table; each->parse; each++) {
        const char *value = getenv(each->variable);
        bool applies =
            each->offset == offsetof(struct settings, driver) ? !is_mock : is_mock || !setting_is_for_mock(each);
        bool is_on = true;
        if (value && !each->value_name)
            setting_parse_flag(value, &is_on, &(struct problem){""});
        if (!is_taken(each) || !applies || !value || !*value || !is_on)
            continue;
        g_string_append_printf(command, " --%s", each->flag);
        if (each->value_name)
            add_word(command, value);
    }
    return g_string_free(g_string_append(command, " --fail"), false);
}

static char *word_end(char **argv)
{
    GString *command = g_string_new("--");
    for (; *argv; argv++)
        add_word(command, *argv);
    return g_string_free(command, false);
}

static int prepare(struct sweep_options *chosen)
{
    struct sweep_request *request = &chosen->request;
    struct problem problem;
    if (!function_set_choose(&request->choice.functions, chosen->only, chosen->skip, &problem))
        return command_refuse(&problem);
    if (request->jobs > MOST_JOBS) {
        message("--jobs: %d is the most", MOST_JOBS);
        return EXIT_USAGE;
    }
    if (!choices_imply_mock(command_mock_option(), &chosen->flags.driver, &problem))
        return command_refuse(&problem);
    request->jobs = request->jobs ? request->jobs : MIN(g_get_num_processors(), MOST_JOBS);
    reset_recording();
    const char *driver = getenv("CLTAP_DRIVER");
    if (command_mock_option() || (!(driver && *driver) && !record_finds_driver(request->argv[0])))
        setenv("CLTAP_DRIVER", VENDORS_MOCK, 1);
    return record_prepare(request->argv, &chosen->flags) == 0 ? 0 : EXIT_USAGE;
}

static int run_sweep(int argc, char **argv)
{
    struct sweep_options chosen = {0};
    chosen.request.argv = command_parse(&sweep_command, argc, argv, &chosen);
    int status = prepare(&chosen);
    if (status != 0)
        return status;
    g_autofree char *before = word_start();
    g_autofree char *after = word_end(chosen.request.argv);
    const char *rules = getenv("CLTAP_FAIL");
    chosen.request.rules = rules && *rules ? rules : NULL;
    chosen.request.repetition = (struct repetition){before, after};
    enum sweep_result result = sweep_run(&chosen.request);
    if (ferror(stdout)) {
        message("cannot write the output");
        return EXIT_USAGE;
    }
    return result == SWEEP_CLEAN ? 0 : result == SWEEP_FOUND ? EXIT_FOUND : EXIT_USAGE;
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .purpose = "Fail each of a program's OpenCL calls in turn, and see what it does",
    .page = "faults.md",
    .example = "cltap sweep --kernels skip --skip 'clRelease*' -- ./blur in.png",
    .options = own_options,
    .takes_setting = is_taken,
    .least_operands = 1,
    .most_operands = INT_MAX,
    .takes_program = true,
    .run = run_sweep,
};
