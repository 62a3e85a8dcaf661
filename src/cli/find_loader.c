#include "cli/find_loader.h"

#include <dlfcn.h>
#include <glib.h>
#include <sys/auxv.h>

char *find_linked_loader(const char *program_path)
{
    struct module linker;
    g_autofree char *listing = NULL;
    g_autofree char *program = realpath(program_path, NULL); /* the kernel, too, takes $ORIGIN from the real path */
    if (!program || !module_find(getauxval(AT_BASE), &linker))
        return NULL;
    char *argv[] = {(char *)linker.path, program, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", true);
    char *verify_argv[] = {(char *)linker.path, "--verify", program, NULL};
    int status = -1;
    /* Without this check, which ldd makes too, the dynamic linker would run a static program. */
    g_spawn_sync(NULL, verify_argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status, NULL);
    if (status != 0 ||
        !g_spawn_sync(NULL, argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL, NULL))
        return NULL;
    g_autoptr(GRegex) line =
        g_regex_new("^\\s*(?:libOpenCL\\S* => (?:not found|(.+) \\(0x)|(/.*/libOpenCL[^/]*) \\(0x)",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(line, listing, 0, &match))
        return NULL;
    int last = g_match_info_get_match_count(match) - 1;
    return last > 0 ? g_match_info_fetch(match, last) : g_strdup("");
}

void *find_loader_open(const char *linked_loader, struct loader *loader, struct problem *problem)
{
    void *handle = dlopen(linked_loader && *linked_loader ? linked_loader : LOADER_SONAME, RTLD_LAZY | RTLD_LOCAL);
    void *entry = handle ? dlsym(handle, "clGetPlatformIDs") : NULL;
    if (!entry) {
        problem_set(problem, "no ICD loader opens (Debian: ocl-icd-libopencl1): %s", dlerror());
        return NULL;
    }
    loader_inspect(loader, (uintptr_t)entry);
    return handle;
}
