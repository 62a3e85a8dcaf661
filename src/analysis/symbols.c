#include "analysis/symbols.h"

#include "trace/site.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

/* From the C++ ABI, which has no header for C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct symbols {
    GHashTable *modules; /* path to struct module_file */
    GHashTable *stacks;  /* a process's GBytes of frames, by address, to GArray of struct frame */
    GStringChunk *texts;
};

struct unit_range {
    Dwarf_Addr start, end; /* in the module */
    Dwarf_Addr bias;
    Dwarf_Die *unit;
};

struct module_file {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file is gone */
    GArray *ranges;      /* of struct unit_range, by start; NULL until an address is looked up */
    bool was_reported;
};

static void free_module(void *data)
{
    struct module_file *file = data;
    g_clear_pointer(&file->ranges, g_array_unref);
    dwfl_end(file->session);
    g_free(file);
}

struct symbols *symbols_new(void)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    symbols->modules = g_hash_table_new_full(NULL, NULL, NULL, free_module);
    symbols->stacks = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_array_unref);
    symbols->texts = g_string_chunk_new(4096);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->modules);
    g_hash_table_unref(symbols->stacks);
    g_string_chunk_free(symbols->texts);
    g_free(symbols);
}

static const char *keep(struct symbols *symbols, const char *text)
{
    return text ? g_string_chunk_insert_const(symbols->texts, text) : NULL;
}

/* NULL unless the file is still the one that ran: lines from another build would mislead. */
static struct module_file *open_module(struct symbols *symbols, const char *kept_path, struct trace_value build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct module_file *file = g_hash_table_lookup(symbols->modules, kept_path);
    if (!file) {
        file = g_new0(struct module_file, 1);
        file->session = dwfl_begin(&callbacks);
        if (file->session && g_file_test(kept_path, G_FILE_TEST_IS_REGULAR))
            file->module = dwfl_report_elf(file->session, kept_path, kept_path, -1, 0, true);
        dwfl_report_end(file->session, NULL, NULL);
        g_hash_table_insert(symbols->modules, (void *)kept_path, file);
    }
    if (!file->module || !build_id.bytes)
        return file->module ? file : NULL;
    const unsigned char *id = NULL;
    GElf_Addr unused = 0;
    if (dwfl_module_build_id(file->module, &id, &unused) == (int)build_id.word && id &&
        memcmp(id, build_id.bytes, build_id.word) == 0)
        return file;
    g_autofree char *escaped = g_strescape(kept_path, NULL);
    if (!file->was_reported)
        message("%s has changed since it was recorded, so its frames are shown as addresses", escaped);
    file->was_reported = true;
    return NULL;
}

static int compare_starts(const void *a, const void *b)
{
    Dwarf_Addr starts[] = {((const struct unit_range *)a)->start, ((const struct unit_range *)b)->start};
    return (starts[0] > starts[1]) - (starts[0] < starts[1]);
}

/* libdw finds units by .debug_aranges alone, which clang does not write. */
static GArray *list_ranges(Dwfl_Module *module)
{
    GArray *ranges = g_array_new(false, false, sizeof(struct unit_range));
    Dwarf_Addr bias = 0;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        /* The linker leaves code that it has dropped at address 0. */
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;)
            if (start > 0 && end > start)
                g_array_append_vals(ranges, &(struct unit_range){start + bias, end + bias, bias, unit}, 1);
    }
    g_array_sort(ranges, compare_starts);
    return ranges;
}

static int compare_with_range(const void *address, const void *data)
{
    const struct unit_range *range = data;
    return (*(const Dwarf_Addr *)address >= range->end) - (*(const Dwarf_Addr *)address < range->start);
}

/* NULL for code without debug information. */
static const struct unit_range *find_range(struct module_file *file, Dwarf_Addr address)
{
    if (!file->ranges)
        file->ranges = list_ranges(file->module);
    return file->ranges->len
               ? bsearch(&address, file->ranges->data, file->ranges->len, sizeof(struct unit_range), compare_with_range)
               : NULL;
}

static const char *keep_demangled(struct symbols *symbols, const char *name)
{
    int status = 0;
    char *plain = name && g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    const char *kept = keep(symbols, plain ? plain : name);
    free(plain);
    return kept;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* Adds a frame for each function that was inlined at the address, and leaves `frame` at the outermost's call. */
static void add_inlined(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address, struct frame *frame,
                        GArray *frames)
{
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    Dwarf_Files *files = NULL;
    int count = 0;
    if (dwarf_getscopes(unit, address, &innermost) > 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        frame->function = keep(symbols, dwarf_diename(&scopes[i]));
        g_array_append_val(frames, *frame);
        frame->file = keep(symbols, dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
        frame->line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
}

static void add_frame(struct symbols *symbols, struct cursor *cursor, GArray *frames)
{
    struct site_frame recorded = site_frame_take(cursor);
    struct trace_value path = recorded.path;
    g_autofree char *path_text = path.bytes ? g_strndup((const char *)path.bytes, path.word) : g_strdup("");
    struct frame frame = {.module = keep(symbols, path_text), .address = recorded.address};
    struct module_file *file = open_module(symbols, frame.module, recorded.build_id);
    Dwarf_Addr address = frame.address - 1; /* the byte before a return address is part of the call */
    const struct unit_range *range = file ? find_range(file, address) : NULL;
    Dwarf_Line *line = range ? dwarf_getsrc_die(range->unit, address - range->bias) : NULL;
    if (line && dwarf_lineno(line, &frame.line) == 0)
        frame.file = keep(symbols, dwarf_linesrc(line, NULL, NULL));
    if (range)
        add_inlined(symbols, range->unit, address - range->bias, &frame, frames);
    if (file)
        frame.function = keep_demangled(symbols, dwfl_module_addrname(file->module, address));
    g_array_append_val(frames, frame);
}

const GArray *symbols_of_call(struct symbols *symbols, const struct trace_call *call)
{
    return symbols_of_frames(symbols, g_hash_table_lookup(call->process->stacks, word_pointer(call->stack)));
}

const GArray *symbols_of_frames(struct symbols *symbols, GBytes *recorded)
{
    GArray *frames = recorded ? g_hash_table_lookup(symbols->stacks, recorded) : NULL;
    if (frames || !recorded)
        return frames;
    frames = g_array_new(false, false, sizeof(struct frame));
    struct trace_value value = {g_bytes_get_data(recorded, NULL), g_bytes_get_size(recorded)};
    struct cursor cursor = trace_value_open(value);
    for (size_t i = 0; i < TRACE_MAX_FRAMES && cursor.at < cursor.end; i++)
        add_frame(symbols, &cursor, frames);
    g_hash_table_insert(symbols->stacks, g_bytes_ref(recorded), frames);
    return frames;
}
