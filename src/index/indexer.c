/* cltap-indexer: replays a trace on the mock, and writes the index of its results to the shared descriptor.
 * Request: the trace; the user's list of profiles, or ""; the trace's files, which the index refers to by number.
 * Reply:   nothing. On a failure it says why, and exits. */
#include "base/files.h"
#include "index/devices.h"
#include "index/lesson.h"
#include "index/stand_ins.h"
#include "mock/helper.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The mock that learns is a plain one, whatever the program's is. */
static void clear_settings(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "CLTAP_") && strcmp(*name, "CLTAP_CACHE_LIMIT") != 0)
            unsetenv(*name);
}

/* Returns the list for the mock, to be freed; or NULL. */
static char *add_profiles(struct builder *builder, const char *trace)
{
    g_autoptr(GPtrArray) profiles = devices_of_trace(trace);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; profiles && i < profiles->len; i++) {
        const char *json = profiles->pdata[i];
        struct extent extent = builder_add_bytes(builder, json, strlen(json));
        builder_add_row(builder, INDEX_PROFILES, &extent);
        int fd = memfd_create("profile", MFD_CLOEXEC);
        if (fd < 0 || !file_write_all(fd, json, extent.size)) {
            message("cannot make the profile of a recorded device: %m");
            return NULL;
        }
        g_string_append_printf(list, "/proc/self/fd/%d:", fd);
    }
    return profiles ? g_strdup(list->str) : NULL;
}

/* Returns each real path's number, from 1. */
static GHashTable *add_files(struct builder *builder, struct cursor paths)
{
    GHashTable *numbers = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    while (cursor_size(paths)) {
        const char *path = unpack_text(&paths);
        char *real = realpath(path, NULL);
        struct stat file;
        builder_add_row(builder, INDEX_FILES, &(uint64_t){stat(path, &file) == 0 ? index_stamp(&file) : 0});
        if (real)
            g_hash_table_insert(numbers, real, word_pointer(builder->tables[INDEX_FILES]->len));
    }
    return numbers;
}

static bool add_processes(struct builder *builder, const struct plan *plan, GHashTable *numbers)
{
    bool is_added = true;
    for (guint i = 0; is_added && i < plan->surveys->len; i++) {
        const struct survey *survey = plan->surveys->pdata[i];
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, survey->path));
        is_added = number == 0 || survey->roots->len == 0 || lesson_give(builder, survey, (uint32_t)number - 1);
    }
    return is_added;
}

static bool make_index(struct builder *builder, struct cursor request)
{
    const char *trace = unpack_text(&request);
    const char *chosen = unpack_text(&request);
    g_autoptr(GHashTable) numbers = add_files(builder, request);
    struct plan plan;
    bool is_made = plan_init(&plan, trace, &(struct script_options){0}) && stand_ins_add(&plan, builder);
    g_autofree char *profiles = !is_made ? NULL : *chosen ? g_strdup(chosen) : add_profiles(builder, trace);
    is_made = profiles && setenv("CLTAP_PROFILE", profiles, 1) == 0 && add_processes(builder, &plan, numbers);
    plan_finish(&plan);
    return is_made;
}

static void answer(struct cursor request, struct blob *reply)
{
    (void)reply;
    FILE *file = fdopen(HELPER_SHARED_FD, "w");
    struct builder builder;
    if (file) {
        builder_init(&builder, file);
        if (!make_index(&builder, request))
            _exit(1);
    }
    if (!file || !builder_finish(&builder)) {
        message("cannot write the index of the trace: %m");
        _exit(1);
    }
}

int main(void)
{
    clear_settings();
    file_allow_many();
    signal(SIGXFSZ, SIG_IGN);
    helper_serve(answer, NULL);
}
