/* The executable and the shared libraries of this process. */
#pragma once

#include "base/problem.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid while the module stays loaded. */
struct module {
    const char *path; /* as it was opened; empty for the executable */
    uintptr_t bias;   /* an address in memory, less the same address in the file */
    uintptr_t low, high;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

bool module_find(uintptr_t address, struct module *module);

static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return address >= module->low && address < module->high;
}

bool module_is_read_only(const struct module *module, uintptr_t address);

/* The first string constant that ends in `ending`, or NULL. */
const char *module_find_string(const struct module *module, const char *ending);

/* The GNU build ID, or NULL. */
const uint8_t *module_build_id(const struct module *module, size_t *size);

/* Changes when a module is unloaded, after which its addresses may mean something else. */
uint64_t module_unload_count(void);

/* The real path of the module that this code is in, to be freed; or NULL. */
char *module_own_path(void);

/* A symbol of the library at that path from this module's folder, or NULL. `flags` are added to dlopen()'s. The
 * library is never closed. */
void *module_load_beside(const char *path, int flags, const char *symbol, struct problem *problem);
