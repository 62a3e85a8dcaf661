/* The result of a comparison, as text or as JSON. */
#include "analysis/diff/exhibits.h"

#include "analysis/print_call.h"
#include "analysis/summary.h"

#include <inttypes.h>

enum { LONG_PART = 100, EXCERPT_BEFORE = 30, EXCERPT_BYTES = 90, LISTED_PROCESSES = 10 };

static const char *const kind_names[DIFFERENCE_KINDS] = {"changed", "removed", "added", "data"};
static const char *const signs[2] = {"- ", "+ "};

struct listing {
    struct diff *diff;
    struct printer printer;
    GHashTable *exhibits[2];
    GArray *slowdowns;
};

/* NULL if that side has no call, or its file has changed since it was first read. */
static const struct exhibit *exhibit_of(const struct listing *listing, const struct difference *difference, int side)
{
    const struct exhibit *exhibit = g_hash_table_lookup(listing->exhibits[side], word_pointer(difference->seq[side]));
    return exhibit && exhibit->line ? exhibit : NULL;
}

/* Moves `i` on to the next part that differs, and gives it for both sides. */
static bool next_part(const struct listing *listing, const struct difference *difference, size_t *i,
                      const struct exhibit_part *parts[2])
{
    const struct exhibit *a = exhibit_of(listing, difference, 0);
    const struct exhibit *b = exhibit_of(listing, difference, 1);
    while (a && b && difference->kind == DIFFERENCE_CHANGED && *i < word_min(a->parts->len, b->parts->len)) {
        parts[0] = &g_array_index(a->parts, struct exhibit_part, *i);
        parts[1] = &g_array_index(b->parts, struct exhibit_part, *i);
        ++*i;
        if (exhibit_part_differs(parts[0], parts[1], difference))
            return true;
    }
    return false;
}

static void print_part_names(struct listing *listing, const struct difference *difference)
{
    const struct exhibit_part *parts[2];
    const char *separator = "";
    for (size_t i = 0; next_part(listing, difference, &i, parts); separator = listing->printer.is_json ? "," : ", ") {
        print_text(&listing->printer, separator);
        print_symbol(&listing->printer, parts[0]->name);
    }
}

/* A call's line shortens long values, such as sources, so the place where they part is shown by itself. */
static void print_excerpts(struct printer *printer, const struct exhibit_part *parts[2])
{
    size_t common = 0;
    while (parts[0]->text[common] && parts[0]->text[common] == parts[1]->text[common])
        common++;
    if (common < LONG_PART || parts[0]->text[common] == parts[1]->text[common] ||
        strchr(parts[0]->text, *PRINT_MENTION) || strchr(parts[1]->text, *PRINT_MENTION))
        return;
    for (int side = 0; side < 2; side++) {
        const char *start = parts[side]->text + common - EXCERPT_BEFORE;
        print_text(printer, signs[side]);
        print_text(printer, "        ");
        print_text(printer, parts[side]->name);
        print_text(printer, ": ...");
        size_t length = strnlen(start, EXCERPT_BYTES);
        blob_add(&printer->out, start, length);
        print_text(printer, start[length] ? "...\n" : "\n");
    }
}

static void print_text_difference(struct listing *listing, const struct difference *difference)
{
    static const char *const headings[DIFFERENCE_KINDS] = {"changed: ", "only in the first trace",
                                                           "only in the second trace", "the same call with other data"};
    struct printer *printer = &listing->printer;
    const struct difference *first = (struct difference *)listing->diff->differences->data;
    bool continues =
        difference > first && difference[-1].kind == difference->kind && !(difference->seq[0] && difference->seq[1]);
    if (!continues) {
        print_text(printer, difference == first ? "first difference, " : "\n");
        print_text(printer, headings[difference->kind]);
        print_part_names(listing, difference);
        print_text(printer, "\n");
    }
    for (int side = 0; side < 2; side++) {
        const struct exhibit *exhibit = exhibit_of(listing, difference, side);
        if (!exhibit)
            continue;
        print_text(printer, signs[side]);
        print_text(printer, exhibit->line);
        print_text(printer, "\n");
    }
    const struct exhibit_part *parts[2];
    for (size_t i = 0; next_part(listing, difference, &i, parts);)
        print_excerpts(printer, parts);
}

static void print_format(struct printer *printer, const char *format, ...) __attribute__((format(printf, 2, 3)));
static void print_format(struct printer *printer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    print_text(printer, text);
}

static void print_text_totals(struct printer *printer, const struct diff *diff)
{
    uint64_t total = diff_total(diff);
    print_text(printer, total ? "\n" : "");
    for (int side = 0; side < 2; side++) {
        const GPtrArray *unpaired = diff->sides[side].unpaired;
        for (size_t i = 0; i < word_min(unpaired->len, LISTED_PROCESSES); i++) {
            g_autofree char *name = summary_process_name(&((struct trace_process *)unpaired->pdata[i])->file);
            print_format(printer, "only in the %s trace: %s\n", side ? "second" : "first", name);
        }
        if (unpaired->len > LISTED_PROCESSES)
            print_format(printer, "and %u more processes\n", unpaired->len - LISTED_PROCESSES);
    }
    if (total)
        print_format(printer, "%" PRIu64 " difference%s", total, total == 1 ? "" : "s");
    else
        print_text(printer, "no difference");
    print_format(printer, " between %" PRIu64 " and %" PRIu64 " calls", diff->sides[0].calls, diff->sides[1].calls);
    const char *separator = ": ";
    for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++) {
        if (!diff->counts[kind])
            continue;
        print_format(printer, "%s%" PRIu64 " %s", separator, diff->counts[kind],
                     kind == DIFFERENCE_DATA ? "with other data" : kind_names[kind]);
        separator = ", ";
    }
    if (total > diff->differences->len)
        print_format(printer, "; --limit shows more than %u", diff->differences->len);
    print_text(printer, "\n");
}

/* What the differences that are not shown come to. */
static void print_text_counts(struct printer *printer, const struct diff *diff)
{
    const char *heading = "\ncalls whose number differs:\n";
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++) {
        uint64_t counts[2] = {diff->sides[0].calls_of[i], diff->sides[1].calls_of[i]};
        if (counts[0] == counts[1])
            continue;
        print_format(printer, "%s  %s: %" PRIu64 " -> %" PRIu64 "\n", heading, api_functions[i].name, counts[0],
                     counts[1]);
        heading = "";
    }
}

static void print_text_slowdown(struct printer *printer, const struct slowdown *slowdown)
{
    print_format(printer, "  %s%s: ", slowdown->is_kernel ? "kernel " : "", slowdown->name);
    print_duration(printer, slowdown->median_ns[0]);
    print_text(printer, " -> ");
    print_duration(printer, slowdown->median_ns[1]);
    print_format(printer, " (%.1fx), ", (double)slowdown->median_ns[1] / (double)word_max(slowdown->median_ns[0], 1));
    print_duration(printer, slowdown->lost_ns);
    print_format(printer, " lost in %" PRIu64 "\n", slowdown->counts[1]);
}

static void print_as_text(struct listing *listing)
{
    const struct diff *diff = listing->diff;
    for (size_t i = 0; i < diff->differences->len; i++)
        print_text_difference(listing, &g_array_index(diff->differences, struct difference, i));
    print_text_totals(&listing->printer, diff);
    if (diff_total(diff) > diff->differences->len)
        print_text_counts(&listing->printer, diff);
    print_text(&listing->printer, listing->slowdowns->len ? "\nslower, by median time on the device:\n" : "");
    for (size_t i = 0; i < listing->slowdowns->len; i++)
        print_text_slowdown(&listing->printer, &g_array_index(listing->slowdowns, struct slowdown, i));
}

static void print_json_difference(struct listing *listing, const struct difference *difference)
{
    struct printer *printer = &listing->printer;
    print_format(printer, "{\"kind\":\"%s\",\"fields\":[", kind_names[difference->kind]);
    print_part_names(listing, difference);
    for (int side = 0; side < 2; side++) {
        const struct exhibit *exhibit = exhibit_of(listing, difference, side);
        print_text(printer, side ? ",\"b\":" : "],\"a\":");
        print_text(printer, exhibit ? exhibit->line : "null");
    }
    print_text(printer, "}");
}

static void print_json_side(struct printer *printer, const char *key, const struct diff_side *side)
{
    print_format(printer, ",\"%s\":{\"calls\":%" PRIu64 ",\"damaged\":%s,\"unpaired\":[", key, side->calls,
                 trace_reader_is_damaged(&side->reader) ? "true" : "false");
    for (size_t i = 0; i < side->unpaired->len; i++) {
        const struct trace_file *file = &((struct trace_process *)side->unpaired->pdata[i])->file;
        print_format(printer, "%s{\"pid\":%u,\"host\":\"%s\",\"rank\":", i ? "," : "", file->header.pid, file->host);
        if (file->header.rank)
            print_signed(printer, trace_file_rank(file));
        print_text(printer, file->header.rank ? "}" : "null}");
    }
    print_text(printer, "]}");
}

static void print_as_json(struct listing *listing)
{
    const struct diff *diff = listing->diff;
    struct printer *printer = &listing->printer;
    print_format(printer, "{\"same\":%s", diff_total(diff) ? "false" : "true");
    for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
        print_format(printer, ",\"%s\":%" PRIu64, kind_names[kind], diff->counts[kind]);
    print_json_side(printer, "a", &diff->sides[0]);
    print_json_side(printer, "b", &diff->sides[1]);
    print_text(printer, ",\"differences\":[");
    for (size_t i = 0; i < diff->differences->len; i++) {
        print_text(printer, i ? "," : "");
        print_json_difference(listing, &g_array_index(diff->differences, struct difference, i));
    }
    print_text(printer, "],\"slower\":[");
    for (size_t i = 0; i < listing->slowdowns->len; i++) {
        const struct slowdown *each = &g_array_index(listing->slowdowns, struct slowdown, i);
        print_format(printer, "%s{\"kind\":\"%s\",\"name\":\"%s\",\"lost_ns\":%" PRIu64, i ? "," : "",
                     each->is_kernel ? "kernel" : "transfer", each->name, each->lost_ns);
        for (int side = 0; side < 2; side++)
            print_format(printer, ",\"%c\":{\"count\":%" PRIu64 ",\"median_ns\":%" PRIu64 "}", 'a' + side,
                         each->counts[side], each->median_ns[side]);
        print_text(printer, "}");
    }
    print_text(printer, "]}\n");
}

bool diff_print(struct diff *diff, bool has_color, int fd)
{
    bool is_json = diff->options->is_json;
    struct listing listing = {.diff = diff, .printer = {.is_json = is_json, .has_color = has_color && !is_json}};
    for (int side = 0; side < 2; side++) {
        struct printer printer = listing.printer; /* symbols belong to one trace */
        listing.exhibits[side] = exhibits_collect(diff, side, &printer);
        printer_finish(&printer);
    }
    listing.slowdowns = timings_compare(&diff->sides[0].timings, &diff->sides[1].timings);
    (is_json ? print_as_json : print_as_text)(&listing);
    bool ok = printer_flush(&listing.printer, fd);
    printer_finish(&listing.printer);
    g_array_unref(listing.slowdowns);
    g_hash_table_unref(listing.exhibits[0]);
    g_hash_table_unref(listing.exhibits[1]);
    return ok;
}
