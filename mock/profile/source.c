#include "mock/profile/source.h"

#include "base/bom.h"
#include "base/files.h"
#include "base/suggestion.h"
#include "mock/profile/built_in.h"
#include "mock/profile/clinfo.h"
#include "mock/profile/value.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_MEBIBYTES = 4, CHUNK_BYTES = 16 << 10 };

/* Jansson stops after the repeated key, and names it only if it is short. */
static bool refuse_repeated_key(const char *text, const json_error_t *error, struct problem *problem)
{
    const char *end = memrchr(text, '"', (size_t)error->position);
    const char *quote = end ? memrchr(text, '"', (size_t)(end - text)) : NULL;
    return problem_set(problem, "%.*s: this key is given twice (line %d)", quote ? (int)(end - quote - 1) : 0,
                       quote ? quote + 1 : "", error->line);
}

static bool parse(struct source *source, const char *text, size_t size, struct problem *problem)
{
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        return problem_set(problem, "it is in UTF-16; save it as UTF-8");
    size_t mark = bom_bytes(text, size);
    text += mark;
    size -= mark;
    json_error_t error;
    source->json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    if (!source->json && json_error_code(&error) == json_error_duplicate_key) {
        json_error_t later;
        source->json = json_loadb(text, size, 0, &later);
        if (source->json)
            return clinfo_is_output(source->json) || refuse_repeated_key(text, &error, problem);
        error = later;
    }
    if (!source->json)
        return problem_set(problem, "line %d, column %d: not valid JSON: %s", error.line, error.column, error.text);
    return json_is_object(source->json) || value_refuse(source->json, "one JSON object", problem);
}

static bool is_cycle(const struct source *source)
{
    for (const struct source *each = source->extender; each; each = each->extender)
        if (each->file.st_dev == source->file.st_dev && each->file.st_ino == source->file.st_ino)
            return true;
    return false;
}

/* The file may be a pipe. */
static bool read_and_parse(struct source *source, FILE *file, struct problem *problem)
{
    struct blob text = {0};
    while (text.size <= (size_t)MOST_MEBIBYTES << 20 && blob_reserve(&text, CHUNK_BYTES) && !feof(file) &&
           !ferror(file))
        text.size += fread(text.bytes + text.size, 1, CHUNK_BYTES, file);
    bool ok = false;
    if (ferror(file) || text.failed)
        problem_set(problem, "cannot read it: %m");
    else if (text.size > (size_t)MOST_MEBIBYTES << 20)
        problem_set(problem, "it is over %d MiB, which no profile is", MOST_MEBIBYTES);
    else
        ok = parse(source, (const char *)text.bytes, text.size, problem);
    blob_free(&text);
    return ok || problem_place(problem, source->name);
}

static bool blame_extender(const struct source *source, struct problem *problem)
{
    if (source->extender) {
        problem_place(problem, "extends");
        problem_place(problem, source->extender->name);
    }
    return false;
}

static bool refuse_missing(const struct source *source, const char *name, struct problem *problem)
{
    if (errno != ENOENT || strchr(name, '/'))
        return problem_set(problem, "cannot read %s: %m", source->name);
    struct suggestion suggestion = {.typed = name};
    for (const struct embedded_file *each = built_in_profiles; each->name; each++)
        suggestion_consider(&suggestion, each->name);
    return problem_set(problem, "there is no built-in profile %s, and no file %s%s", name, source->name,
                       suggestion.text[0] ? suggestion.text : "; `cltap profile list` shows the built-in ones");
}

const struct embedded_file *built_in_find(const char *name)
{
    for (const struct embedded_file *each = built_in_profiles; each->name; each++)
        if (strcasecmp(each->name, name) == 0)
            return each;
    return NULL;
}

bool source_init(struct source *source, const char *name, const struct source *extender, struct problem *problem)
{
    *source = (struct source){.extender = extender};
    const struct embedded_file *built_in = built_in_find(name);
    const char *slash = extender && *name != '/' ? strrchr(extender->name, '/') : NULL;
    source->name = built_in ? strdup(built_in->name)
                   : slash  ? path_format("%.*s/%s", (int)(slash - extender->name), extender->name, name)
                            : strdup(name);
    if (!source->name)
        return problem_set(problem, "out of memory");
    if (built_in)
        return parse(source, built_in->text, strlen(built_in->text), problem) || problem_place(problem, name);
    FILE *file = fopen(source->name, "re");
    if (!file)
        return refuse_missing(source, name, problem) || blame_extender(source, problem);
    bool ok = fstat(fileno(file), &source->file) == 0 && is_cycle(source)
                  ? problem_set(problem, "%s leads back here, in a cycle", name) || blame_extender(source, problem)
                  : read_and_parse(source, file, problem);
    fclose(file);
    return ok;
}

bool source_init_text(struct source *source, const char *name, const char *text, size_t size, struct problem *problem)
{
    *source = (struct source){.name = strdup(name)};
    return source->name ? parse(source, text, size, problem) || problem_place(problem, name)
                        : problem_set(problem, "out of memory");
}

void source_finish(struct source *source)
{
    free(source->name);
    json_decref(source->json);
}
