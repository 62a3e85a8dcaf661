#include "analysis/stable/dump.h"

#include "analysis/print_call.h"
#include "analysis/stable/strands.h"

enum { FLUSH_BYTES = 64 << 10 };

static void print_mention(struct printer *printer, const struct strands *strands, struct mention mention)
{
    const struct strand *maker = strands->all->pdata[mention.place];
    print_unsigned(printer, mention.number);
    if (maker->role == STRAND_CALLBACKS) {
        print_text(printer, "@callbacks");
    } else if (maker->role == STRAND_THREAD) {
        print_text(printer, "@");
        print_unsigned(printer, maker->number);
    }
}

static void print_step(struct printer *printer, const struct strands *strands, struct cursor *rest)
{
    struct step step = step_take(rest);
    struct cursor mentions = *rest;
    for (size_t i = 0; i < step.mention_count; i++)
        mention_take(rest);
    struct cursor text = trace_value_open(trace_value_take(rest));
    print_text(printer, "  ");
    for (const uint8_t *mark = NULL; (mark = memchr(text.at, *PRINT_MENTION, cursor_size(text))); text.at = mark + 1) {
        blob_add(&printer->out, text.at, (size_t)(mark - text.at));
        print_mention(printer, strands, mention_take(&mentions));
    }
    blob_add(&printer->out, text.at, cursor_size(text));
    print_text(printer, "\n");
}

static bool print_strand(struct printer *printer, const struct strands *strands, const struct strand *strand, int fd)
{
    if (strand->count == 0)
        return true;
    print_text(printer, strand->role == STRAND_MAIN     ? "main thread"
                        : strand->role == STRAND_THREAD ? "thread "
                                                        : "callbacks");
    if (strand->role == STRAND_THREAD)
        print_unsigned(printer, strand->number);
    print_text(printer, "\n");
    struct tape_reader reader = {.tape = strand->tape};
    bool ok = true;
    while (ok && tape_reader_has_more(&reader)) {
        print_step(printer, strands, &reader.rest);
        ok = printer->out.size < FLUSH_BYTES || printer_flush(printer, fd);
    }
    tape_reader_finish(&reader);
    return ok;
}

static bool print_group(struct printer *printer, const struct strands *strands, const struct strand_group *group,
                        int fd)
{
    if (group->count == 0)
        return true;
    const struct trace_file *file = &group->process->file;
    print_text(printer, "process ");
    print_string(printer, strand_group_program(group), strlen(strand_group_program(group)));
    if (file->header.rank) {
        print_text(printer, ", rank ");
        print_signed(printer, trace_file_rank(file));
    }
    print_text(printer, "\n");
    bool ok = true;
    for (size_t i = 0; ok && i < group->strands->len; i++)
        ok = print_strand(printer, strands, group->strands->pdata[i], fd);
    return ok;
}

/* Processes that run side by side start in any order. */
static int compare_groups(const void *a_data, const void *b_data)
{
    const struct strand_group *a = *(struct strand_group *const *)a_data;
    const struct strand_group *b = *(struct strand_group *const *)b_data;
    uint64_t a_keys[] = {a->process->file.header.rank, ~a->count, a->shapes, g_str_hash(strand_group_program(a))};
    uint64_t b_keys[] = {b->process->file.header.rank, ~b->count, b->shapes, g_str_hash(strand_group_program(b))};
    return words_compare(a_keys, b_keys, COUNT_OF(a_keys));
}

bool stable_dump(struct trace_reader *reader, const struct filter *filter, int fd, struct problem *problem)
{
    struct strands strands;
    strands_init(&strands, reader->processes, (struct strand_options){.filter = filter, .keeps_text = true});
    for (const struct trace_call *call = NULL; (call = trace_reader_next(reader));)
        strands_add(&strands, call, reader->origin_ns);
    strands_settle(&strands);
    g_ptr_array_sort(strands.groups, compare_groups);
    struct printer printer = {.is_full = true};
    problem->text[0] = '\0';
    bool ok = spool_check(&strands.spool, problem);
    for (size_t i = 0; ok && i < strands.groups->len; i++)
        ok = print_group(&printer, &strands, strands.groups->pdata[i], fd);
    ok = ok && printer_flush(&printer, fd) && spool_check(&strands.spool, problem);
    printer_finish(&printer);
    strands_finish(&strands);
    return ok;
}
