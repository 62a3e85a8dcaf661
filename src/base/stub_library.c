#include "base/stub_library.h"

#include "base/files.h"
#include "base/words.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#define PREFIX "cltap_stub_"

/* Some dynamic linkers relocate the entries in place, and some do not. */
static const void *find_table(const struct link_map *map, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return word_pointer(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
    return NULL;
}

/* Only the hash tables tell. In GNU's, the last symbol ends the chain that starts last. */
static size_t count_symbols(const struct link_map *map)
{
    const uint32_t *classic = find_table(map, DT_HASH);
    const uint32_t *gnu = find_table(map, DT_GNU_HASH);
    if (classic || !gnu)
        return classic ? classic[1] : 0;
    const uint32_t *buckets = gnu + 4 + gnu[2] * (sizeof(ElfW(Addr)) / sizeof *gnu);
    const uint32_t *chains = buckets + gnu[0];
    size_t last = 0;
    for (size_t i = 0; i < gnu[0]; i++)
        last = word_max(last, buckets[i]);
    while (last >= gnu[1] && !(chains[last - gnu[1]] & 1))
        last++;
    return last + 1;
}

static void *open_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    /* Kernels have the mathematical functions built in, so their stubs should not need -lm. */
    if (!library && dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL))
        library = dlopen(path, RTLD_NOW);
    return library;
}

static bool load(const char *path, stub_library_visitor *visit, void *data, struct problem *problem)
{
    void *library = open_library(path);
    struct link_map *map = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return problem_set(problem, "cannot load the stubs: %s%s", dlerror(),
                           path_has_suffix(path, ".c") ? "; build a library with `cc -shared -fPIC`" : "");
    const ElfW(Sym) *symbols = find_table(map, DT_SYMTAB);
    const char *names = find_table(map, DT_STRTAB);
    bool has_stub = false;
    for (size_t i = 0, count = symbols && names ? count_symbols(map) : 0; i < count; i++) {
        const char *name = names + symbols[i].st_name;
        bool is_stub = symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) != STT_OBJECT &&
                       strncmp(name, PREFIX, strlen(PREFIX)) == 0;
        cltap_stub *stub = is_stub ? (cltap_stub *)dlsym(library, name) : NULL;
        if (stub && visit && !visit(name + strlen(PREFIX), stub, data, problem))
            return false;
        has_stub |= stub != NULL;
    }
    return has_stub || problem_set(problem,
                                   "%s has no stub: it exports no function named " PREFIX
                                   "KERNEL, such as CLTAP_STUB(KERNEL) of <cltap/stub.h> defines",
                                   path);
}

bool stub_libraries_load(const char *list, stub_library_visitor *visit, void *data, struct problem *problem)
{
    bool ok = true;
    for (size_t length = 0; ok && list && *(list += strspn(list, ":")); list += length) {
        length = strcspn(list, ":");
        /* Without a slash, dlopen() would look everywhere but in the working folder. */
        char *path = path_format("%s%.*s", memchr(list, '/', length) ? "" : "./", (int)length, list);
        ok = path ? load(path, visit, data, problem) : problem_set(problem, "out of memory");
        free(path);
    }
    return ok;
}
