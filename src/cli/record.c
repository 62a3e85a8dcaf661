/* `cltap record`: checks what can be checked beforehand, sets the variables and runs the program. */
#include "cli/record.h"

#include "analysis/print_call.h"
#include "base/clock.h"
#include "base/hash.h"
#include "cli/child.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/find_loader.h"
#include "cli/follow.h"
#include "icd/installation.h"
#include "icd/ledger.h"
#include "icd/vendors.h"
#include "trace/folder.h"
#include "trace/writer.h"
#include "tracer/faults/tally.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct run {
    struct settings settings;
    char **argv;
    char *program_path;
    char *folder;     /* absolute */
    uint64_t receipt; /* or 0 */
    pid_t pid, child; /* the second is 0 once it has ended */
    int status;
};

/* Before anything is replaced: a mistyped name must not cost the user a trace. */
static int find_program(struct run *run)
{
    const char *name = run->argv[0];
    run->program_path = g_find_program_in_path(name);
    if (run->program_path)
        return 0;
    bool exists = strchr(name, '/') && access(name, F_OK) == 0;
    message("cannot run %s: %s", name, exists ? "it is not an executable file" : "no such program");
    return exists ? EXIT_NOT_EXECUTABLE : EXIT_NOT_FOUND;
}

static int try_driver(const void *data)
{
    const struct run *run = data;
    g_autofree char *linked = find_linked_loader(run->program_path);
    struct loader loader = LOADER_ASSUMED;
    struct problem problem;
    find_loader_open(linked, &loader, &problem);
    struct vendors vendors;
    if (vendors_wanted(&vendors, &loader, run->settings.driver, &problem))
        return 0;
    if (run->settings.driver)
        message("--driver: %s", problem.text);
    return EXIT_USAGE;
}

bool record_finds_driver(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path && child_isolate(try_driver, &(struct run){.program_path = path}) == 0;
}

static char *make_default_folder(const char *program, struct problem *problem)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *name = g_path_get_basename(program);
    for (unsigned n = 1;; n++) {
        g_autofree char *folder =
            n == 1 ? g_strdup_printf("%s-%s", name, time) : g_strdup_printf("%s-%s-%u", name, time, n);
        if (mkdir(folder, 0700) == 0)
            return g_steal_pointer(&folder);
        if (errno != EEXIST) {
            problem_set(problem, "cannot make the folder %s here: %m; choose another with -o", folder);
            return NULL;
        }
    }
}

static void leave_receipt(struct run *run)
{
    g_autofree char *random = g_uuid_string_random();
    uint64_t receipt = hash_bytes(random, strlen(random), 0) >> 1 | 1;
    if (!trace_folder_leave_receipt(run->folder, receipt))
        return;
    run->receipt = receipt;
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, receipt);
    setenv("CLTAP_RECEIPT", text, 1);
}

static bool has_recorded(const struct run *run)
{
    if (run->receipt) {
        if (trace_folder_take_receipt(run->folder, run->receipt))
            return false;
        /* That of a `cltap record` around us, which our program was not told of. */
        trace_folder_take_receipt(run->folder, run->settings.receipt);
        return true;
    }
    struct trace_folder folder;
    bool has_file = trace_folder_init(&folder, run->folder) && folder.count > 0;
    trace_folder_finish(&folder);
    return has_file;
}

static bool prepare_folder(struct run *run, struct problem *problem)
{
    const struct settings *settings = &run->settings;
    g_autofree char *folder =
        settings->output ? g_strdup(settings->output) : make_default_folder(run->argv[0], problem);
    /* First as if to append, so that an old trace goes only once we know that a new one can be written. */
    if (!folder || !trace_folder_claim(folder, 0, true, false, problem) || !trace_writer_try_folder(folder, problem) ||
        !trace_folder_claim(folder, clock_read_ns(CLOCK_REALTIME), settings->append, settings->force, problem))
        return false;
    run->folder = realpath(folder, NULL);
    if (!run->folder)
        return problem_set(problem, "cannot find %s: %m", folder);
    run->receipt = 0;
    if (settings->append)
        leave_receipt(run);
    setenv("CLTAP_OUTPUT", run->folder, 1);
    setenv("CLTAP_APPEND", "1", 1);
    unsetenv("CLTAP_FORCE");
    unsetenv("CLTAP_LIVE");
    return true;
}

static bool has_child_ended(void *data)
{
    struct run *run = data;
    if (child_wait(run->child, false, &run->status))
        run->child = 0;
    return run->child == 0;
}

static bool run_program(struct run *run)
{
    struct trace_reader reader;
    if (run->settings.live)
        trace_reader_init_following(&reader, run->folder, true);
    run->pid = run->child = child_start_program(run->argv);
    if (run->child > 0 && run->settings.live) {
        struct printer printer = {.has_color = follow_wants_color(STDERR_FILENO)};
        follow(&(struct follower){&reader, &printer, &(struct filter){.takes_all = true}, STDERR_FILENO,
                                  has_child_ended, run});
        printer_finish(&printer);
    }
    if (run->settings.live)
        trace_reader_finish(&reader);
    return run->child == 0 || (run->child > 0 && child_wait(run->child, true, &run->status));
}

static void report(const struct run *run)
{
    const struct settings *settings = &run->settings;
    if (has_recorded(run)) {
        g_autofree char *name = g_path_get_basename(run->folder);
        g_autofree char *quoted = command_quote(name);
        if (!settings->output)
            message("recorded; to read it: cltap dump %s", quoted);
        return;
    }
    if (!settings->output)
        rmdir(run->folder);
    if (settings->disable)
        message("no call was recorded, because CLTAP_DISABLE is set");
    else
        message("no OpenCL call was recorded. The program may have made none%s, be set-uid, clear its environment, or "
                "be linked "
                "to a driver and not to a loader; `cltap doctor PROGRAM` tells more",
                settings->only || settings->skip ? " that the filters let through" : "");
}

static bool check_rules(const char *rules, const char *source, struct problem *problem)
{
    struct problem cause;
    return !rules || fault_rules_check(rules, FAULT_MOST_RULES, &cause) ||
           problem_set(problem, "%s: %s", source, cause.text);
}

static int prepare(struct run *run, const struct settings *flags)
{
    /* A flag wins over the other one's variable. */
    if (flags->force != flags->append)
        unsetenv(flags->force ? "CLTAP_APPEND" : "CLTAP_FORCE");
    struct problem problem;
    struct function_set functions;
    if (!settings_from_environment(&run->settings, &problem) ||
        !function_set_choose(&functions, run->settings.only, run->settings.skip, &problem) ||
        !check_rules(run->settings.fail, flags->fail ? "--fail" : "CLTAP_FAIL", &problem))
        return command_refuse(&problem);
    int status = find_program(run);
    if (status != 0)
        return status;
    bool is_for_mock = vendors_means_mock(run->settings.driver) || flags->profile || flags->reference;
    if (is_for_mock && !choices_settle_mock(&run->settings, &problem))
        return command_refuse(&problem);
    if (run->settings.driver) {
        choices_settle_driver("CLTAP_DRIVER");
        run->settings.driver = getenv("CLTAP_DRIVER");
        if (child_isolate(try_driver, run) != 0)
            return EXIT_USAGE;
    }
    return installation_activate_tracer(&problem) ? 0 : command_refuse(&problem);
}

int record_prepare(char **argv, const struct settings *flags)
{
    struct run run = {.argv = argv};
    int status = prepare(&run, flags);
    g_free(run.program_path);
    return status;
}

int record_run(char **argv, const struct settings *flags, struct recorded_run *ended)
{
    static struct run run;
    run.argv = argv;
    int status = prepare(&run, flags);
    if (status != 0)
        return status;
    struct problem problem;
    struct ledger *ledger = NULL;
    if ((run.settings.strict || run.settings.kernels.trace) && !(ledger = ledger_offer(&problem)))
        return command_refuse(&problem);
    if (!run.settings.no_trace && !prepare_folder(&run, &problem))
        return command_refuse(&problem);
    g_autofree char *rules = g_strdup(run.settings.fail);
    struct tally *tally = rules ? tally_create(rules) : NULL;
    bool has_run = run_program(&run);
    if (!has_run)
        message("cannot start a process: %m");
    if (tally)
        tally_finish(tally, rules);
    if (!has_run)
        return EXIT_USAGE;
    if (!run.settings.no_trace)
        report(&run);
    *ended = (struct recorded_run){run.pid, ledger_close(ledger, run.pid, child_last_name(), run.status)};
    return 0;
}

int record_program(char **argv, const struct settings *flags)
{
    struct recorded_run run = {0};
    int status = record_run(argv, flags, &run);
    if (status != 0)
        return status;
    child_end_alike(run.status);
}

static int run_record(int argc, char **argv)
{
    struct settings flags = {0};
    char **program = command_parse(&record_command, argc, argv, &flags);
    struct problem problem;
    if (!choices_imply_mock(command_mock_option(), &flags.driver, &problem))
        return command_refuse(&problem);
    if (flags.driver)
        setenv("CLTAP_DRIVER", flags.driver, 1);
    unsetenv("CLTAP_NO_TRACE");
    return record_program(program, &flags);
}

static bool takes_setting(const struct setting *row)
{
    (void)row;
    return true;
}

const struct command record_command = {
    .name = "record",
    .operands = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .purpose = "Run a program and record its OpenCL calls",
    .page = "tracing.md",
    .example = "cltap record -o blur --stacks -- ./blur in.png out.png",
    .takes_setting = takes_setting,
    .least_operands = 1,
    .most_operands = INT_MAX,
    .takes_program = true,
    .run = run_record,
};
