#include "tracer/data/includes.h"

#include "base/directives.h"
#include "base/files.h"
#include "base/option_words.h"
#include "tracer/data/macros.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_FILES = 4096,
    MAX_FILE_BYTES = 64 << 20,
    MAX_ALL_BYTES = 256 << 20,
    MAX_LOOK_UPS = 1 << 19,
    MAX_COMPUTED = 4096,
};

/* An #include whose name comes from macros. */
struct computed {
    char *operand;
    const char *includer;
};

struct search {
    const struct build_input *input;
    include_visitor visit;
    void *data;
    struct blob folders;  /* of char *, owned: the working directory, and those of the options */
    struct blob files;    /* of char *, owned: those found, as a compiler would spell them, since .. follows links */
    struct blob computed; /* of struct computed */
    void *paths;          /* a tree of the files' simplified paths */
    struct macros macros;
    const char *includer; /* one of `files`; NULL for a source, which has no folder */
    size_t files_read, bytes_found, look_ups;
};

static size_t list_count(const struct blob *list)
{
    return list->size / sizeof(char *);
}

static const char *list_at(const struct blob *list, size_t index)
{
    return ((char **)list->bytes)[index];
}

/* Takes the text, which may be NULL. */
static void list_add(struct blob *list, char *text)
{
    if (!text || !blob_reserve(list, sizeof text)) {
        free(text);
        return;
    }
    ((char **)list->bytes)[list_count(list)] = text;
    list->size += sizeof text;
}

static void list_free(struct blob *list)
{
    for (size_t i = 0; i < list_count(list); i++)
        free((char *)list_at(list, i));
    blob_free(list);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* To be freed; or NULL. */
static char *simplified(const char *spelling)
{
    char *path = strdup(spelling);
    if (path)
        path_simplify(path);
    return path;
}

/* Merely to open a device can have effects, so the kind of file is asked first. */
static bool is_wanted(struct search *search, const char *spelling, const char *path)
{
    struct stat status;
    if (tfind(path, &search->paths, compare_paths) || stat(spelling, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_FILE_BYTES || search->bytes_found + (size_t)status.st_size > MAX_ALL_BYTES)
        return false;
    search->bytes_found += (size_t)status.st_size;
    return true;
}

static bool has_room(const struct search *search)
{
    return search->look_ups < MAX_LOOK_UPS && list_count(&search->files) < MAX_FILES;
}

static void look_in(struct search *search, const char *folder, size_t folder_length, const char *name, size_t length)
{
    search->look_ups++;
    if (!has_room(search) || folder_length + length >= PATH_MAX)
        return;
    char *spelling = path_format("%.*s/%.*s", (int)folder_length, folder, (int)length, name);
    char *path = spelling ? simplified(spelling) : NULL;
    if (path && is_wanted(search, spelling, path) && tsearch(path, &search->paths, compare_paths)) {
        list_add(&search->files, spelling);
        return;
    }
    free(spelling);
    free(path);
}

/* Drivers search in different orders, so no find ends the search. */
static void look_for(struct search *search, const char *name, size_t length, const char *includer)
{
    if (*name == '/') {
        look_in(search, "", 0, name + 1, length - 1);
        return;
    }
    if (includer)
        look_in(search, includer, (size_t)(strrchr(includer, '/') - includer), name, length);
    for (size_t i = 0; i < list_count(&search->folders) && has_room(search); i++)
        look_in(search, list_at(&search->folders, i), strlen(list_at(&search->folders, i)), name, length);
}

static void follow_literal(void *data, const char *operand)
{
    struct search *search = data;
    size_t length = directive_file_length(operand);
    if (length)
        look_for(search, operand + 1, length, *operand == '"' ? search->includer : NULL);
}

static void follow(struct search *search, const char *operand)
{
    if (!identifier_length(operand)) {
        follow_literal(search, operand);
    } else if (search->computed.size < MAX_COMPUTED * sizeof(struct computed) &&
               blob_reserve(&search->computed, sizeof(struct computed))) {
        struct computed *computed = (struct computed *)(search->computed.bytes + search->computed.size);
        *computed = (struct computed){strndup(operand, PATH_MAX), search->includer};
        search->computed.size += computed->operand ? sizeof *computed : 0;
    }
}

static void scan(struct search *search, const char *text, size_t bytes)
{
    if (!bytes)
        return;
    struct directives directives = {.at = text, .end = text + bytes};
    for (const char *line = NULL; (line = directives_next(&directives));) {
        const char *definition = directive_operand(line, "define");
        if (definition)
            macros_define(&search->macros, definition);
        for (const char *operand = NULL; has_room(search) && (operand = directive_next_file(line, operand));)
            follow(search, operand);
    }
    blob_free(&directives.line);
}

/* Reading one may find more. */
static void read_files(struct search *search)
{
    while (search->files_read < list_count(&search->files)) {
        search->includer = list_at(&search->files, search->files_read++);
        struct blob content = {0};
        char *path = simplified(search->includer);
        if (path && file_read_all(search->includer, &content)) {
            search->visit(search->data, path, &content);
            scan(search, (const char *)content.bytes, content.size);
        }
        free(path);
        blob_free(&content);
    }
}

/* A file that a macro names may define more, so this goes on until nothing is new. */
static void follow_all(struct search *search)
{
    do {
        read_files(search);
        for (size_t i = 0; i < search->computed.size / sizeof(struct computed); i++) {
            const struct computed *computed = (struct computed *)search->computed.bytes + i;
            search->includer = computed->includer;
            macros_expand(&search->macros, computed->operand, follow_literal, search);
        }
    } while (search->files_read < list_count(&search->files));
}

static void define_as(struct search *search, const char *option, const char *value, size_t value_length)
{
    char *definition = path_format("%.*s %.*s", (int)strcspn(option, "="), option, (int)value_length, value);
    if (definition)
        macros_define(&search->macros, definition);
    free(definition);
}

/* Some drivers take the quotes off a value, some only single ones, and some none. */
static void define_option(struct search *search, const char *option, const struct option_words *words)
{
    const char *value = strchr(option, '=');
    value = value ? value + 1 : "1";
    define_as(search, option, value, strlen(value));
    const char *written = memchr(words->written, '=', (size_t)(words->rest - words->written));
    if (!written)
        return;
    size_t length = (size_t)(words->rest - ++written);
    size_t quotes = length > 1 && *written == '\'';
    define_as(search, option, written + quotes, length - 2 * quotes);
}

static const char *folder_option(struct option_words *words)
{
    static const char *const names[] = {"-I", "-isystem", "-iquote", "-idirafter"};
    const char *value = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !value; i++)
        value = option_words_value(words, names[i]);
    return value;
}

static void read_options(struct search *search)
{
    const char *folder = search->input->folder;
    struct option_words words = {.rest = search->input->options};
    struct blob forced = {0};
    list_add(&search->folders, strdup(folder));
    for (const char *value = NULL; option_words_next(&words);) {
        if ((value = folder_option(&words)))
            list_add(&search->folders, *value == '/' ? strdup(value) : path_format("%s/%s", folder, value));
        else if ((value = option_words_value(&words, "-D")))
            define_option(search, value, &words);
        else if ((value = option_words_value(&words, "-include")) || (value = option_words_value(&words, "-imacros")))
            list_add(&forced, strdup(value));
    }
    /* Only now are all folders known. */
    for (size_t i = 0; i < list_count(&forced); i++)
        look_for(search, list_at(&forced, i), strlen(list_at(&forced, i)), NULL);
    list_free(&forced);
    blob_free(&words.word);
}

static void search_finish(struct search *search)
{
    for (size_t i = 0; i < search->computed.size / sizeof(struct computed); i++)
        free(((struct computed *)search->computed.bytes)[i].operand);
    blob_free(&search->computed);
    list_free(&search->folders);
    list_free(&search->files);
    tdestroy(search->paths, free);
    macros_finish(&search->macros);
}

void includes_find(const struct build_input *input, include_visitor visit, void *data)
{
    int saved_errno = errno;
    struct search search = {.input = input, .visit = visit, .data = data};
    read_options(&search);
    if (list_count(&search.files) || directives_may_include(input->source, input->source_bytes) ||
        directives_may_include(input->headers, input->headers_bytes)) {
        scan(&search, input->source, input->source_bytes);
        scan(&search, input->headers, input->headers_bytes);
        follow_all(&search);
    }
    search_finish(&search);
    errno = saved_errno;
}
