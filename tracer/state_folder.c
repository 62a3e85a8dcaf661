#include "tracer/state_folder.h"

#include "base/files.h"
#include "trace/folder.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_FILES = 200, /* so that looking at them all stays quick */
    STEPS = 128,      /* a process looks again each time that it has grown by this part of the limit */
};

static char *path;
static uint64_t limit;
static uint64_t granted_bytes;

struct entry {
    const char *path;
    uint64_t bytes, changed_ns;
    bool is_live;
};

char *state_folder_make(uint64_t total_limit, struct problem *problem)
{
    limit = total_limit;
    free(path);
    path = folder_in_state("traces");
    if (!path)
        problem_set(problem, "nowhere to record: set CLTAP_OUTPUT or HOME");
    else if (!folder_make(path, 0700))
        problem_set(problem, "cannot make the folder %s: %m", path);
    else
        return path;
    return NULL;
}

static int compare_age(const void *a, const void *b)
{
    uint64_t a_ns = ((const struct entry *)a)->changed_ns;
    uint64_t b_ns = ((const struct entry *)b)->changed_ns;
    return (a_ns > b_ns) - (a_ns < b_ns);
}

static size_t list_others(const struct trace_folder *folder, const char *own_path, struct entry *entries)
{
    size_t count = 0;
    for (size_t i = 0; i < folder->count; i++) {
        const char *other = folder->paths[i];
        struct stat status;
        if (strcmp(other, own_path) == 0 || stat(other, &status) != 0)
            continue;
        bool is_live = status.st_size == 0 || trace_file_is_live(other);
        /* A live file may grow by a step before its process looks again. */
        entries[count++] =
            (struct entry){other, (uint64_t)status.st_size + (is_live ? limit / STEPS : 0),
                           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec, is_live};
    }
    qsort(entries, count, sizeof *entries, compare_age);
    return count;
}

/* Removes the oldest traces until ours fits; none if it would not fit even then. */
static bool make_room(const char *own_path, uint64_t own_bytes)
{
    struct trace_folder folder;
    trace_folder_init(&folder, path);
    struct entry *entries = calloc(folder.count + 1, sizeof *entries);
    size_t count = entries ? list_others(&folder, own_path, entries) : 0;
    uint64_t total = own_bytes;
    uint64_t live = own_bytes;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].bytes;
        live += entries[i].is_live ? entries[i].bytes : 0;
    }
    for (size_t i = 0; i < count && live <= limit && (total > limit || count - i >= MOST_FILES); i++)
        if (!entries[i].is_live && unlink(entries[i].path) == 0)
            total -= entries[i].bytes;
    free(entries);
    trace_folder_finish(&folder);
    return total <= limit;
}

static bool may_grow(const struct trace_writer *writer, uint64_t bytes, struct problem *problem)
{
    if (bytes <= granted_bytes)
        return true;
    granted_bytes = bytes + limit / STEPS;
    return make_room(writer->path, granted_bytes) ||
           problem_set(problem, "the state folder reached its size limit (CLTAP_STATE_LIMIT)");
}

void state_folder_watch(struct trace_writer *writer)
{
    granted_bytes = 0;
    writer->may_grow = may_grow;
}
