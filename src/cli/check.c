#include "analysis/judge.h"
#include "analysis/rules/print_findings.h"
#include "analysis/suppressions.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "cli/record.h"
#include "mock/profile/profile.h"
#include "replay/rehearsal.h"
#include "trace/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct check_options {
    bool is_json, has_no_notes;
    const char *suppress, *profile;
    struct suppressions *suppressions; /* from that file */
};

static const struct setting options[] = {
    OPTION(struct check_options, is_json, flag, "json", NULL, "print one JSON object a line for each finding"),
    OPTION(struct check_options, has_no_notes, flag, "no-notes", NULL, "say nothing of failed calls and waste"),
    OPTION(struct check_options, suppress, text, "suppress", "FILE", "leave out the findings that its lines match"),
    OPTION(struct check_options, profile, text, "profile", "NAME|FILE",
           "also tell which calls would fail on this device"),
    {0},
};

static void add_tally(GString *text, const char *separator, size_t count, const char *noun)
{
    g_string_append_printf(text, "%s%zu %s%s", separator, count, noun, count == 1 ? "" : "s");
}

static int print_findings(struct findings *findings, const struct check_options *chosen)
{
    size_t suppressed = chosen->suppressions ? findings_remove(findings, suppressions_match, chosen->suppressions) : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    (chosen->is_json ? findings_print_json : findings_print_text)(findings, text);
    if (!chosen->is_json) {
        add_tally(text, "", findings->error_count, "error");
        add_tally(text, ", ", findings->warning_count, "warning");
        if (findings->note_count > 0)
            add_tally(text, ", ", findings->note_count, "note");
        if (suppressed > 0)
            g_string_append_printf(text, ", %zu suppressed", suppressed);
        g_string_append_c(text, '\n');
    }
    if (fwrite(text->str, 1, text->len, stdout) != text->len || fflush(stdout) != 0)
        return command_output_failed();
    return findings->error_count > 0 ? EXIT_FOUND : 0;
}

static int check_trace(const char *path, const struct check_options *chosen, uint32_t exited_pid)
{
    struct trace_reader reader;
    if (!reading_init(&reader, path)) {
        g_autofree char *program = g_find_program_in_path(path);
        if (program)
            message("to run a program and check it, put `--` before it");
        return reading_finish(&reader, EXIT_USAGE);
    }
    struct findings findings = {0};
    bool is_judged = judge_trace(
        &reader, &(struct judge_options){.takes_notes = !chosen->has_no_notes, .exited_pid = exited_pid}, &findings);
    if (!is_judged)
        message("%s was recorded with --only or --skip, and the rules need every call; record it again without", path);
    bool has_failed = !is_judged || (chosen->profile && !trace_reader_is_damaged(&reader) &&
                                     !rehearsal_run(path, chosen->profile, &findings));
    int status = has_failed ? EXIT_USAGE : print_findings(&findings, chosen);
    findings_finish(&findings);
    return reading_finish(&reader, status);
}

/* Returns whether it held a trace. */
static bool visit_folder(const char *path, bool removes)
{
    struct trace_folder folder;
    trace_folder_init(&folder, path);
    size_t count = folder.count;
    for (size_t i = 0; removes && i < count; i++)
        unlink(folder.paths[i]);
    trace_folder_finish(&folder);
    if (removes)
        rmdir(path);
    return count > 0;
}

/* A program that fails has not passed, whatever its calls were. */
static int check_program(char **argv, const struct check_options *chosen)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("cltap-check-XXXXXX", &error);
    if (!folder) {
        message("cannot make a folder for the trace: %s", error->message);
        return EXIT_USAGE;
    }
    setenv("CLTAP_OUTPUT", folder, 1);
    setenv("CLTAP_HASHES", "1", 1);
    setenv("CLTAP_STACKS", "1", 1);
    setenv("CLTAP_NO_DEVICE_TIMES", "1", 1);
    unsetenv("CLTAP_ONLY");
    unsetenv("CLTAP_SKIP");
    struct recorded_run run;
    /* So that stdout has nothing but JSON. */
    int output = chosen->is_json ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    int status = record_run(argv, &(struct settings){0}, &run);
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        close(output);
    }
    if (status == 0) {
        child_keep_signals();
        bool has_trace = visit_folder(folder, false);
        status = has_trace ? check_trace(folder, chosen, WIFEXITED(run.status) ? (uint32_t)run.pid : 0) : EXIT_USAGE;
        if (WIFSIGNALED(run.status))
            message("%s was killed: %s", argv[0], g_strsignal(WTERMSIG(run.status)));
        else if (WEXITSTATUS(run.status) != 0)
            message("%s exited with status %d", argv[0], WEXITSTATUS(run.status));
        status = status == 0 && run.status != 0 ? EXIT_FOUND : status;
    }
    visit_folder(folder, true);
    return status;
}

static int run_check(int argc, char **argv)
{
    struct check_options chosen = {0};
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    char **operands = command_parse(&check_command, dashes, argv, &chosen);
    ptrdiff_t trace_count = argv + dashes - operands;
    if (dashes == argc ? trace_count != 1 : trace_count != 0 || dashes + 1 == argc) {
        message("usage: cltap check %s", check_command.operands);
        return EXIT_USAGE;
    }
    struct problem problem;
    struct profiles profiles = {0};
    bool is_known = !chosen.profile || profiles_add(&profiles, chosen.profile, &problem);
    profiles_finish(&profiles);
    if (!is_known)
        return command_refuse(&problem);
    if (chosen.suppress && !(chosen.suppressions = suppressions_read(chosen.suppress, &problem)))
        return command_refuse(&problem);
    int status = dashes == argc ? check_trace(operands[0], &chosen, 0) : check_program(argv + dashes + 1, &chosen);
    suppressions_free(chosen.suppressions);
    return status;
}

const struct command check_command = {
    .name = "check",
    .operands = "[OPTION]... TRACE | [OPTION]... -- PROGRAM [ARGUMENT]...",
    .purpose = "Find leaks, races and other misuse of OpenCL",
    .page = "check.md",
    .example = "cltap check -- ./blur in.png out.png",
    .options = options,
    .most_operands = INT_MAX,
    .run = run_check,
};
