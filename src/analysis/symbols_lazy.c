/* Stands in for symbols.c, and loads it when it is needed. For one thread at a time. */
#include "analysis/symbols_library.h"

#include "base/module.h"

static const struct symbols_library *library;

/* From lib/cltap/, or from bin/ or lib/. */
static const char *find_path(void)
{
    g_autofree char *self = module_own_path();
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    return g_str_has_suffix(folder, "/cltap") ? "libcltap-symbols.so" : "../lib/cltap/libcltap-symbols.so";
}

/* One serves the whole process, so that each file is read once. NULL if there can be none. */
struct symbols *symbols_new(void)
{
    static struct symbols *symbols;
    static bool has_tried;
    if (has_tried)
        return symbols;
    has_tried = true;
    struct problem problem;
    library = module_load_beside(find_path(), 0, SYMBOLS_ENTRY, &problem);
    if (!library)
        message("%s; no source lines can be shown", problem.text);
    return symbols = library ? library->make() : NULL;
}

void symbols_free(struct symbols *symbols)
{
    (void)symbols;
}

const GArray *symbols_of_call(struct symbols *symbols, const struct trace_call *call)
{
    return symbols ? library->of_call(symbols, call) : NULL;
}

const GArray *symbols_of_frames(struct symbols *symbols, GBytes *recorded)
{
    return symbols ? library->of_frames(symbols, recorded) : NULL;
}
