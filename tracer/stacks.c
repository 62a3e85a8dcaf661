#include "tracer/stacks.h"

#include "base/hash.h"
#include "base/module.h"
#include "trace/site.h"
#include "tracer/recording.h"
#include "tracer/tracer.h"

#include <execinfo.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { KNOWN_STACKS = 4096, OWN_FRAMES = 16, MOST_HIDDEN = 8 };

static struct module hidden[MOST_HIDDEN];
static _Atomic size_t hidden_count;

bool stacks_is_hidden(uintptr_t address)
{
    for (size_t i = 0; i < hidden_count; i++)
        if (module_contains(&hidden[i], address))
            return true;
    return false;
}

void tracer_hide_frames(uintptr_t address_in_module)
{
    pthread_mutex_lock(&recording.lock);
    struct module *module = &hidden[hidden_count];
    /* A loader that is linked into the executable cannot be told from the program. */
    if (hidden_count < MOST_HIDDEN && !stacks_is_hidden(address_in_module) && module_find(address_in_module, module) &&
        *module->path)
        hidden_count++;
    pthread_mutex_unlock(&recording.lock);
}

struct known_path {
    const struct known_path *next;
    uint64_t key;
    char *path; /* or NULL */
};

/* Kept, since to resolve one takes a system call for each of its parts. NULL if that fails. A name may lead to another
 * file when it is loaded again. */
static const char *real_path_of(const struct module *module, struct trace_value id)
{
    static const struct known_path *_Atomic latest;
    uint64_t version = id.bytes ? hash_bytes(id.bytes, id.word, 0) : module_unload_count();
    uint64_t key = hash_bytes(module->path, strlen(module->path), version);
    for (const struct known_path *known = latest; known; known = known->next)
        if (known->key == key)
            return known->path;
    struct known_path *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (struct known_path){latest, key, realpath(*module->path ? module->path : "/proc/self/exe", NULL)};
    while (!atomic_compare_exchange_weak(&latest, &made->next, made))
        continue;
    return made->path;
}

/* A frame is its module's path and build ID, and the return address as the module's file has it. */
void stacks_add_frame(struct blob *to, uintptr_t address)
{
    struct module module;
    bool is_found = module_find(address, &module);
    size_t id_size = 0;
    const uint8_t *id_bytes = module_build_id(&module, &id_size);
    struct trace_value id = {id_bytes, id_size};
    const char *path = is_found ? real_path_of(&module, id) : NULL;
    trace_value_add(to, trace_value_of_text(path ? path : module.path));
    trace_value_add(to, id);
    blob_add_varint(to, address - module.bias);
}

/* Leaves the program's frames at the start, and returns their number. */
static size_t find_frames(void *frames[OWN_FRAMES + TRACE_MAX_FRAMES])
{
    size_t found = (size_t)backtrace(frames, OWN_FRAMES + TRACE_MAX_FRAMES);
    size_t count = 0;
    size_t first = 0;
    while (first < found && !stacks_is_hidden((uintptr_t)frames[first]))
        first++; /* a sanitizer's wrapper of backtrace() comes before our own frames */
    for (size_t i = first; i < found && count < TRACE_MAX_FRAMES; i++)
        if (!stacks_is_hidden((uintptr_t)frames[i]))
            frames[count++] = frames[i];
    return count;
}

static uint64_t hash_frames(void *const *frames, size_t count)
{
    return hash_bytes(frames, count * sizeof *frames, module_unload_count()) | 1;
}

uint64_t stacks_find_site(void)
{
    enum { KNOWN_SITES = 16 };
    static _Thread_local struct {
        uint64_t hash, site;
    } known[KNOWN_SITES];
    void *frames[OWN_FRAMES + TRACE_MAX_FRAMES];
    size_t count = find_frames(frames);
    uint64_t hash = hash_frames(frames, count);
    size_t place = (hash >> 1) % KNOWN_SITES;
    if (known[place].hash != hash) {
        struct blob description = {0};
        for (size_t i = 0; i < count; i++)
            stacks_add_frame(&description, (uintptr_t)frames[i]);
        known[place].hash = hash;
        known[place].site = site_of_frames(trace_value_of_blob(&description));
        blob_free(&description);
    }
    return known[place].site;
}

void stacks_record(struct level *level)
{
    void *frames[OWN_FRAMES + TRACE_MAX_FRAMES];
    size_t count = find_frames(frames);
    uint64_t hash = hash_frames(frames, count);
    if (!level->known_stacks && !(level->known_stacks = calloc(KNOWN_STACKS, sizeof *level->known_stacks)))
        return;
    uint64_t *known = &level->known_stacks[(hash >> 1) % KNOWN_STACKS];
    struct blob description = {0};
    for (size_t i = 0; i < count && *known != hash; i++)
        stacks_add_frame(&description, (uintptr_t)frames[i]);
    trace_stream_add_stack(&level->stream, hash, *known == hash ? NULL : &description);
    *known = hash;
    blob_free(&description);
}
