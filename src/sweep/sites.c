#include "sweep/sites.h"

#include "trace/read/reader.h"
#include "trace/site.h"
#include "tracer/faults/errors.h"

/* In an interpreter, calls from different lines of a script have the same stack. */
enum { INTERPRETED_VISITS = 16 };
static const char *const interpreters[] = {"python",  "libpython", "libffi",  "pypy",    "libpypy", "liblua",
                                           "libruby", "libjulia",  "libperl", "libR.so", "libjvm",  "libnode"};

struct place {
    uint64_t left; /* how many more of its calls are to be tried */
    uint64_t last_visit;
};

struct caller {
    const struct trace_process *process;
    uint32_t tid;
    uint64_t count;
    bool is_mixed; /* its calls come from several threads, or from callbacks */
};

struct finder {
    const struct site_choice *choice;
    GArray *sites;
    GHashTable *places; /* by the site's and the function's number */
    GHashTable *visits; /* by those and the process */
    struct caller callers[API_FUNCTION_COUNT];
};

static void clear_site(void *data)
{
    struct site *site = data;
    g_bytes_unref(site->stack);
    g_free(site->rule);
    g_free(site->detail);
    g_free(site->leaks);
    g_free(site->misuse);
    g_clear_pointer(&site->output, g_bytes_unref);
}

static bool is_interpreted(struct trace_value frames)
{
    for (struct cursor rest = trace_value_open(frames); rest.at < rest.end;) {
        struct trace_value path = site_frame_take(&rest).path;
        g_autofree char *text = g_strndup((const char *)path.bytes, path.word);
        for (size_t i = 0; text && i < COUNT_OF(interpreters); i++)
            if (g_str_has_prefix(basename(text), interpreters[i]))
                return true;
    }
    return false;
}

static uint64_t count_for_caller(struct caller *caller, const struct trace_call *call)
{
    if (caller->count == 0)
        *caller = (struct caller){.process = call->process, .tid = call->tid};
    caller->is_mixed |= caller->process != call->process || caller->tid != call->tid || call->depth > 0;
    return ++caller->count;
}

static void *key_of(const struct site *site)
{
    return word_pointer(site->id * API_FUNCTION_COUNT + site->function->id);
}

static uint64_t count_visit(struct finder *finder, const struct site *site, const struct trace_process *process)
{
    void *key = word_pointer((uintptr_t)key_of(site) * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)process);
    uint64_t visit = (uintptr_t)g_hash_table_lookup(finder->visits, key) + 1;
    g_hash_table_insert(finder->visits, key, word_pointer(visit));
    return visit;
}

static void take_call(struct finder *finder, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (!errors_usual(function) || !finder->choice->functions.has[function->id])
        return;
    struct site site = {.function = function, .ordinal = count_for_caller(&finder->callers[function->id], call)};
    GBytes *stack = g_hash_table_lookup(call->process->stacks, word_pointer(call->stack));
    if (!stack)
        return;
    struct trace_value frames = {g_bytes_get_data(stack, NULL), g_bytes_get_size(stack)};
    site.id = site_of_frames(frames);
    site.visit = count_visit(finder, &site, call->process);
    /* The program has seen such a call fail already. */
    if (!call->is_finished || trace_call_failed(call))
        return;
    struct place *place = g_hash_table_lookup(finder->places, key_of(&site));
    if (!place) {
        place = g_new0(struct place, 1);
        place->left = finder->choice->visits ? finder->choice->visits : is_interpreted(frames) ? INTERPRETED_VISITS : 1;
        g_hash_table_insert(finder->places, key_of(&site), place);
    }
    if (place->left == 0 || site.visit <= place->last_visit)
        return;
    place->left--;
    place->last_visit = site.visit;
    site.stack = g_bytes_ref(stack);
    g_array_append_val(finder->sites, site);
}

static GArray *read_sites(const char *trace, const struct site_choice *choice)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
    struct finder finder = {choice, g_array_new(false, false, sizeof(struct site)), places, visits, {{0}}};
    g_array_set_clear_func(finder.sites, clear_site);
    struct trace_reader reader;
    const struct trace_call *call = NULL;
    bool is_readable = trace_reader_init(&reader, trace, &(struct problem){""});
    while (is_readable && (call = trace_reader_next(&reader)))
        take_call(&finder, call);
    trace_reader_finish(&reader);
    for (guint i = 0; i < finder.sites->len; i++) {
        struct site *site = &g_array_index(finder.sites, struct site, i);
        site->ordinal = finder.callers[site->function->id].is_mixed ? 0 : site->ordinal;
    }
    return finder.sites;
}

static int compare_calls(const void *a_data, const void *b_data)
{
    const struct site *a = a_data;
    const struct site *b = b_data;
    return memcmp((uint64_t[]){a->function->id, a->id, a->visit, a->ordinal},
                  (uint64_t[]){b->function->id, b->id, b->visit, b->ordinal}, sizeof(uint64_t[4]));
}

/* A count reads better than a site, and still names the call after the program has been mended and built again. */
static char *make_rule(const struct site *site)
{
    const char *name = site->function->name;
    g_autofree char *start = site->function->has_status
                                 ? g_strdup_printf("%s:error=%s", name, API_NAME(STATUS, errors_usual(site->function)))
                                 : g_strdup(name);
    return site->ordinal ? g_strdup_printf("%s:when=%" G_GUINT64_FORMAT, start, site->ordinal)
                         : g_strdup_printf("%s:site=%012" G_GINT64_MODIFIER "x:when=%" G_GUINT64_FORMAT, start,
                                           site->id, site->visit);
}

GArray *sites_find(const char *trace, const char *other_trace, const struct site_choice *choice)
{
    GArray *sites = read_sites(trace, choice);
    g_autoptr(GArray) others = read_sites(other_trace, choice);
    g_array_sort(others, compare_calls);
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = &g_array_index(sites, struct site, i);
        if (!g_array_binary_search(others, site, compare_calls, NULL))
            site->ordinal = 0;
        site->rule = make_rule(site);
    }
    return sites;
}
