#include "analysis/stable/dump.h"
#include "analysis/print_call.h"
#include "analysis/source.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/follow.h"
#include "cli/reading.h"

#include <fcntl.h>
#include <unistd.h>

struct dump_options {
    struct filter filter;
    struct printer printer;
    const char *color;
    uint64_t program;
    bool is_stable, follows, detaches;
};

#define DUMP_OPTION(...) OPTION(struct dump_options, __VA_ARGS__)

static const struct setting options[] = {
    DUMP_OPTION(printer.is_json, flag, "json", NULL, "print one JSON object for each call"),
    DUMP_OPTION(printer.is_full, flag, "full", NULL, "do not shorten long strings and lists"),
    DUMP_OPTION(is_stable, flag, "stable", NULL, "print what is the same in each run, for a golden file"),
    DUMP_OPTION(color, text, "color", "always|never|auto", "colour the lines (default: auto, on a terminal)"),
    DUMP_OPTION(follows, flag, "follow", NULL, "go on printing until the recorded processes have ended"),
    DUMP_OPTION(program, count, "program", "N", "print nothing but the source of program#N"),
    FILTER_OPTIONS(struct dump_options),
    DUMP_OPTION(detaches, flag, "detach", NULL, NULL), /* for CLTAP_LIVE */
    {0},
};

static bool choose_color(struct dump_options *chosen, int fd, struct problem *problem)
{
    bool is_auto = g_ascii_strcasecmp(chosen->color, "auto") == 0;
    bool is_always = g_ascii_strcasecmp(chosen->color, "always") == 0;
    chosen->printer.has_color = !chosen->printer.is_json && (is_always || (is_auto && follow_wants_color(fd)));
    return is_auto || is_always || g_ascii_strcasecmp(chosen->color, "never") == 0 ||
           problem_set(problem, "--color: '%s' is not always, never or auto", chosen->color);
}

/* The traced program started us. We keep nothing of its own open but stderr, and outlive a Ctrl-C to print
 * its last calls. */
static void detach(void)
{
    if (fork() != 0)
        _exit(0);
    setsid();
    close_range(STDERR_FILENO + 1, ~0U, 0);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
}

static bool has_recording_ended(void *reader)
{
    return !trace_reader_is_live(reader);
}

static int print_trace(struct dump_options *chosen, struct trace_reader *reader, int fd)
{
    struct follower follower = {reader, &chosen->printer, &chosen->filter, fd, has_recording_ended, reader};
    struct problem problem;
    bool is_written = false;
    if (chosen->program) {
        if (!source_find(reader, chosen->program, &chosen->filter, &chosen->printer.out, &problem))
            return command_refuse(&problem);
        is_written = printer_flush(&chosen->printer, fd);
    } else if (chosen->is_stable) {
        is_written = stable_dump(reader, &chosen->filter, fd, &problem);
        if (!is_written && problem.text[0])
            return command_refuse(&problem);
    } else {
        reader->is_following = chosen->follows;
        is_written = chosen->follows ? follow(&follower) : follow_print_calls(&follower, NULL);
    }
    return is_written ? 0 : command_output_failed();
}

static int run_dump(int argc, char **argv)
{
    struct dump_options chosen = {.color = "auto"};
    const char *path = command_parse(&dump_command, argc, argv, &chosen)[0];
    int fd = chosen.detaches ? STDERR_FILENO : STDOUT_FILENO;
    struct problem problem;
    if (!filter_prepare(&chosen.filter, &problem) || !choose_color(&chosen, fd, &problem))
        return command_refuse(&problem);
    if (chosen.is_stable && (chosen.printer.is_json || chosen.follows)) {
        message("dump: --stable and %s exclude each other", chosen.follows ? "--follow" : "--json");
        return EXIT_USAGE;
    }
    if (chosen.detaches)
        detach();
    struct trace_reader reader;
    int status = reading_init(&reader, path) ? print_trace(&chosen, &reader, fd) : EXIT_USAGE;
    printer_finish(&chosen.printer);
    return reading_finish(&reader, status);
}

const struct command dump_command = {
    .name = "dump",
    .operands = "TRACE [OPTION]...",
    .purpose = "Print a trace's calls",
    .page = "reading.md",
    .example = "cltap dump blur --kernel 'avgblur*' --slower-than 1ms",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_dump,
};
