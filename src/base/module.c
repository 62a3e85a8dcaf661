#include "base/module.h"

#include "base/files.h"
#include "base/words.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

struct search {
    uintptr_t address;
    struct module *module;
};

static int try_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct module module = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0, info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *segment = &module.segments[i];
        if (segment->p_type == PT_LOAD) {
            module.low = word_min(module.low, module.bias + segment->p_vaddr);
            module.high = word_max(module.high, module.bias + segment->p_vaddr + segment->p_memsz);
        }
    }
    if (!module_contains(&module, search->address))
        return 0;
    *search->module = module;
    return 1;
}

bool module_find(uintptr_t address, struct module *module)
{
    *module = (struct module){.path = ""};
    return dl_iterate_phdr(try_module, &(struct search){address, module});
}

static bool is_constant(const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R;
}

bool module_is_read_only(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if ((is_constant(segment) || segment->p_type == PT_GNU_RELRO) &&
            address - (module->bias + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

/* Not memmem(): a sanitizer in the program would take the scan for an overflow of its globals. */
__attribute__((no_sanitize("address"))) static const char *find_in_segment(const char *start, size_t size,
                                                                           const char *ending)
{
    size_t length = strlen(ending);
    /* Horspool's: the next possible match has the last of its kind where this byte is. */
    uint16_t places[UCHAR_MAX + 1] = {0};
    for (size_t i = 0; i < length; i++)
        places[(uint8_t)ending[i]] = (uint16_t)(i + 1);
    for (size_t end = length; end < size; end += length + 1 - places[(uint8_t)start[end]]) {
        size_t matched = 0;
        while (matched <= length && start[end - matched] == ending[length - matched])
            matched++;
        if (matched > length) {
            const char *string = start + end - length;
            while (string > start && (!isascii(string[-1]) || isprint(string[-1])))
                string--;
            return string;
        }
    }
    return NULL;
}

const char *module_find_string(const struct module *module, const char *ending)
{
    const char *found = NULL;
    /* Constants follow the code, so the search is shortest from the end. */
    for (size_t i = module->segment_count; i-- > 0 && !found;) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (is_constant(segment))
            found = find_in_segment(word_pointer(module->bias + segment->p_vaddr), segment->p_filesz, ending);
    }
    return found;
}

const uint8_t *module_build_id(const struct module *module, size_t *size)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_align != 4)
            continue;
        const uint8_t *start = word_pointer(module->bias + segment->p_vaddr);
        struct cursor notes = {start, start + segment->p_filesz};
        for (const ElfW(Nhdr) * note; (note = (const void *)cursor_take(&notes, sizeof *note));) {
            const uint8_t *owner = cursor_take(&notes, (note->n_namesz + 3UL) & ~3UL);
            const uint8_t *content = cursor_take(&notes, (note->n_descsz + 3UL) & ~3UL);
            if (owner && content && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                memcmp(owner, "GNU", 4) == 0) {
                *size = note->n_descsz;
                return content;
            }
        }
    }
    *size = 0;
    return NULL;
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_subs;
    return 1;
}

uint64_t module_unload_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(read_unload_count, &count);
    return count;
}

char *module_own_path(void)
{
    struct module self;
    module_find((uintptr_t)module_own_path, &self);
    return realpath(*self.path ? self.path : "/proc/self/exe", NULL);
}

void *module_load_beside(const char *path, int flags, const char *symbol, struct problem *problem)
{
    char *self = module_own_path();
    char *whole = self ? path_format("%.*s%s", (int)(basename(self) - self), self, path) : NULL;
    void *library = whole ? dlopen(whole, RTLD_NOW | RTLD_LOCAL | flags) : NULL;
    void *found = library ? dlsym(library, symbol) : NULL;
    const char *failure = dlerror(); /* which is not the program's to find */
    if (!found)
        problem_set(problem, "cannot load %s: %s", path, failure ? failure : "cltap's own folder cannot be found");
    free(whole);
    free(self);
    return found;
}
