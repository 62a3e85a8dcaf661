#include "cli/follow.h"

#include "analysis/print_call.h"

#include <unistd.h>

enum { FLUSH_BYTES = 64 << 10, PAUSE_US = 10000, MOST_AWAITED = 1 << 20 };

/* A command that was printed before it had ended. */
struct awaited {
    struct trace_process *process;
    uint64_t slot, seq;
};

bool follow_wants_color(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(fd) && !(no_color && *no_color) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

static void await_times(const struct trace_call *call, GArray *awaited)
{
    struct awaited command = {call->process, trace_call_number(call, call->function->times), call->seq};
    struct trace_times times;
    if (command.slot && call->process->file.is_live && !trace_call_times(call, &times) && awaited->len < MOST_AWAITED)
        g_array_append_val(awaited, command);
}

bool follow_print_calls(const struct follower *follower, GArray *awaited)
{
    struct printer *printer = follower->printer;
    for (const struct trace_call *call = NULL; (call = trace_reader_next(follower->reader));) {
        printer->origin_ns = follower->reader->origin_ns;
        if (!filter_takes(follower->filter, call, printer->origin_ns))
            continue;
        if (awaited)
            await_times(call, awaited);
        print_call(printer, call);
        if (printer->out.size >= FLUSH_BYTES && !printer_flush(printer, follower->fd))
            return false;
    }
    return printer_flush(printer, follower->fd);
}

static void print_ended(struct printer *printer, GArray *awaited)
{
    struct awaited *commands = (struct awaited *)awaited->data;
    guint kept = 0;
    for (size_t i = 0; i < awaited->len; i++) {
        struct trace_times times;
        if (trace_process_times(commands[i].process, commands[i].slot, &times))
            print_late_times(printer, commands[i].seq, &times);
        else if (commands[i].process->file.is_live)
            commands[kept++] = commands[i];
    }
    g_array_set_size(awaited, kept);
}

bool follow(const struct follower *follower)
{
    g_autoptr(GArray) awaited = g_array_new(false, false, sizeof(struct awaited));
    for (;;) {
        bool has_ended = follower->has_ended(follower->data);
        trace_reader_refresh(follower->reader, has_ended);
        print_ended(follower->printer, awaited);
        if (!follow_print_calls(follower, awaited))
            return false;
        if (has_ended)
            return true;
        g_usleep(PAUSE_US);
    }
}
