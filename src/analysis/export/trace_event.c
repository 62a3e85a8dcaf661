#include "analysis/export/trace_event.h"

void event_writer_init(struct event_writer *writer, uint64_t origin_ns)
{
    *writer = (struct event_writer){.printer = {.is_json = true, .origin_ns = origin_ns}};
    print_text(&writer->printer, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

void event_writer_close(struct event_writer *writer)
{
    print_text(&writer->printer, "\n]}\n");
}

static void put_microseconds(struct printer *printer, uint64_t ns)
{
    print_unsigned(printer, ns / 1000);
    print_text(printer, ".");
    print_padded(printer, ns % 1000, 3, '0');
}

/* Only the name of the first process, which is the first event, has no comma before it. */
ALWAYS_INLINE void begin_event(struct printer *printer, const char *start, const char *name, struct spot spot)
{
    print_text(printer, start);
    print_text(printer, name);
    print_text(printer, "\",\"pid\":");
    print_unsigned(printer, spot.process);
    print_text(printer, ",\"tid\":");
    print_unsigned(printer, spot.track);
    print_text(printer, ",\"ts\":");
    put_microseconds(printer, spot.ns > printer->origin_ns ? spot.ns - printer->origin_ns : 0);
}

#define EVENT(phase) ",\n{\"ph\":\"" phase "\",\"name\":\""

static void describe(struct event_writer *writer, struct spot spot, const char *name, uint64_t order)
{
    struct printer *printer = &writer->printer;
    bool is_process = spot.track == spot.process;
    begin_event(printer, &EVENT("M")[spot.track == 1], is_process ? "process_name" : "thread_name", spot);
    print_text(printer, ",\"args\":{\"name\":");
    print_string(printer, name, strlen(name));
    print_text(printer, "}}");
    begin_event(printer, EVENT("M"), is_process ? "process_sort_index" : "thread_sort_index", spot);
    print_text(printer, ",\"args\":{\"sort_index\":");
    print_unsigned(printer, order);
    print_text(printer, "}}");
}

uint64_t event_add_process(struct event_writer *writer, const char *name, uint64_t order)
{
    uint64_t id = ++writer->last_id;
    describe(writer, (struct spot){id, id, 0}, name, order);
    return id;
}

uint64_t event_add_track(struct event_writer *writer, uint64_t process, const char *name, uint64_t order)
{
    uint64_t id = ++writer->last_id;
    describe(writer, (struct spot){process, id, 0}, name, order);
    return id;
}

void event_begin_slice(struct event_writer *writer, struct spot start, uint64_t end_ns, const char *name,
                       const char *category)
{
    struct printer *printer = &writer->printer;
    begin_event(printer, EVENT("X"), name, start);
    print_text(printer, ",\"dur\":");
    put_microseconds(printer, end_ns - start.ns);
    print_text(printer, ",\"cat\":\"");
    print_text(printer, category);
    print_text(printer, "\",\"args\":{");
}

void event_end_slice(struct event_writer *writer)
{
    print_text(&writer->printer, "}}");
}

void event_add_arrow(struct event_writer *writer, struct spot from, struct spot to, const char *name)
{
    if (from.ns > to.ns)
        return;
    struct printer *printer = &writer->printer;
    begin_event(printer, EVENT("s"), name, from);
    print_text(printer, ",\"cat\":\"arrow\",\"id\":");
    print_unsigned(printer, ++writer->last_arrow);
    begin_event(printer, "}" EVENT("f"), name, to);
    print_text(printer, ",\"cat\":\"arrow\",\"bp\":\"e\",\"id\":");
    print_unsigned(printer, writer->last_arrow);
    print_text(printer, "}");
}

void event_add_bytes(struct event_writer *writer, struct spot spot, const char *name, uint64_t bytes)
{
    begin_event(&writer->printer, EVENT("C"), name, spot);
    print_text(&writer->printer, ",\"args\":{\"bytes\":");
    print_unsigned(&writer->printer, bytes);
    print_text(&writer->printer, "}}");
}
