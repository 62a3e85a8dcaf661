#include "cli/reading.h"

#include "base/files.h"
#include "cli/command.h"

bool reading_init(struct trace_reader *reader, const char *path)
{
    /* Processes that ran at the same time are read at the same time. */
    file_allow_many();
    struct problem problem;
    bool is_open = trace_reader_init(reader, path, &problem);
    if (!is_open)
        command_refuse(&problem);
    return is_open;
}

int reading_finish(struct trace_reader *reader, int status)
{
    trace_reader_report_ends(reader);
    bool is_damaged = trace_reader_is_damaged(reader);
    trace_reader_finish(reader);
    return is_damaged ? EXIT_USAGE : status;
}
