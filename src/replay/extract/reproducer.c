#include "replay/extract/reproducer.h"

#include "api/spelling.h"
#include "base/files.h"
#include "replay/extract/declarations.h"
#include "replay/extract/literal.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { TEXT_COLUMNS = 110 };

#define SOURCE_NAME "reproducer.c" /* the runtime looks for it */

static const char instructions[] =
    "    cc *.c -lOpenCL\n"
    "    ./a.out [PLATFORM [DEVICE]]\n"
    "\n"
    "PLATFORM and DEVICE are each a part of a name, or a number from 0. The default is the recorded one, or else the\n"
    "first. The exit status is 0 if every status and result is as expected, and 1 if not.\n";

static void define_tolerance(struct listing *listing, const struct tolerance *tolerance)
{
    g_autoptr(GString) reals = g_string_new(NULL);
    literal_real(g_string_append(reals, ".relative = "), fmin(tolerance->relative, DBL_MAX), false);
    literal_real(g_string_append(reals, ", .absolute = "), fmin(tolerance->absolute, DBL_MAX), false);
    listing_define(listing, "tolerance",
                   "/* If it is set, a number passes when it is within any of the three. */\n"
                   "static const struct {\n    bool is_set;\n    uint64_t ulps;\n    double relative, absolute;\n"
                   "} tolerance = {.is_set = %s, .ulps = %" PRIu64 "U, %s};",
                   tolerance->is_set ? "true" : "false", tolerance->ulps, reals->str);
}

void reproducer_init(struct reproducer *reproducer, struct output_folder *folder, const struct survey *survey,
                     const struct tolerance *tolerance)
{
    *reproducer = (struct reproducer){
        .folder = folder,
        .survey = survey,
        .files = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .file_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .names = g_hash_table_new_full(NULL, NULL, entity_unref, NULL),
        .about = g_string_new(NULL),
    };
    listing_init(&reproducer->listing);
    define_tolerance(&reproducer->listing, tolerance);
    declarations_add_types(&reproducer->listing);
}

void reproducer_finish(struct reproducer *reproducer)
{
    listing_finish(&reproducer->listing);
    g_hash_table_unref(reproducer->files);
    g_hash_table_unref(reproducer->file_names);
    g_hash_table_unref(reproducer->names);
    g_string_free(reproducer->about, true);
}

void reproducer_tell(struct reproducer *reproducer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *remark = literal_remark(sentence);
    g_string_append_printf(reproducer->about, "%s%s", reproducer->about->len ? " " : "", remark);
}

const char *reproducer_name(struct reproducer *reproducer, struct entity *entity)
{
    const char *name = g_hash_table_lookup(reproducer->names, entity);
    if (name)
        return name;
    bool is_memory = entity->kind != ENTITY_OBJECT && entity->kind != ENTITY_NUMBER;
    g_autofree char *wanted = g_strdup_printf("%s%" PRIu64, entity->noun, entity->number);
    name = listing_declare(&reproducer->listing, is_memory ? "char *" : api_spell(entity->type), wanted, "");
    g_hash_table_insert(reproducer->names, entity_ref(entity), (char *)name);
    return name;
}

static bool is_zeros(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool write_data(const struct output_folder *folder, const char *name, const struct data_source *source,
                       struct problem *problem)
{
    int fd = output_folder_create(folder, name, problem);
    if (fd < 0)
        return false;
    static uint8_t block[TRACE_BLOCK_BYTES];
    bool ok = ftruncate(fd, (off_t)source->bytes) == 0 || output_folder_failed(folder, name, problem);
    for (uint64_t offset = 0; ok && offset < source->bytes; offset += TRACE_BLOCK_BYTES) {
        size_t size = word_min(source->bytes - offset, TRACE_BLOCK_BYTES);
        ok = source->read(source->data, offset, size, block, problem);
        if (ok && !is_zeros(block, size))
            ok = (lseek(fd, (off_t)offset, SEEK_SET) >= 0 && file_write_all(fd, block, size)) ||
                 output_folder_failed(folder, name, problem);
    }
    return (close(fd) == 0 || !ok || output_folder_failed(folder, name, problem)) && ok;
}

const char *reproducer_add_data(struct reproducer *reproducer, const char *stem, const char *suffix,
                                const struct data_source *source)
{
    g_autoptr(GBytes) key = g_bytes_new(&source->digest, sizeof source->digest);
    char *name = g_hash_table_lookup(reproducer->files, key);
    if (name)
        return name;
    name = g_strconcat(stem, suffix, NULL);
    if (g_hash_table_contains(reproducer->file_names, name)) {
        g_free(name);
        name = g_strdup_printf("%s-%u%s", stem, g_hash_table_size(reproducer->file_names), suffix);
    }
    g_hash_table_add(reproducer->file_names, name);
    g_hash_table_insert(reproducer->files, g_steal_pointer(&key), name);
    reproducer->has_failed =
        reproducer->has_failed || !write_data(reproducer->folder, name, source, &reproducer->problem);
    return name;
}

static bool read_memory(void *memory, uint64_t offset, size_t bytes, uint8_t *to, struct problem *problem)
{
    (void)problem;
    memcpy(to, (const uint8_t *)memory + offset, bytes);
    return true;
}

const char *reproducer_add_file(struct reproducer *reproducer, const char *stem, const char *suffix, const void *bytes,
                                size_t size)
{
    return reproducer_add_data(reproducer, stem, suffix,
                               &(struct data_source){hash_digest(bytes, size), size, read_memory, (void *)bytes});
}

/* Ends in a line feed. */
static GString *fill_lines(const char *text)
{
    GString *lines = g_string_new(text);
    for (char *line = lines->str, *gap = NULL; (gap = strchr(gap ? gap + 1 : line, ' '));)
        if (gap + 1 + strcspn(gap + 1, " ") - line > TEXT_COLUMNS)
            *gap = '\n', line = gap + 1;
    return g_string_append_c(lines, '\n');
}

bool reproducer_publish(struct reproducer *reproducer)
{
    g_autoptr(GString) text = fill_lines(reproducer->about->str);
    g_string_append_printf(text, "\n%s", instructions);
    g_autofree char *readme = g_strconcat("An OpenCL reproducer\n\n", text->str, NULL);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    g_autoptr(GString) source = g_string_new(NULL);
    for (char **line = lines; line[1]; line++)
        g_string_append_printf(source, "%s*%s%s\n", line == lines ? "/" : " ", **line ? " " : "", *line);
    listing_print(&reproducer->listing, g_string_append(source, " */\n"));

    struct output_folder *folder = reproducer->folder;
    struct problem *problem = &reproducer->problem;
    reproducer->has_failed = reproducer->has_failed ||
                             !output_folder_write(folder, SOURCE_NAME, source->str, source->len, problem) ||
                             !output_folder_write(folder, "README", readme, strlen(readme), problem) ||
                             !output_folder_publish(folder, problem);
    return !reproducer->has_failed;
}
