#include "icd/patch.h"

#include "base/problem.h"
#include "base/words.h"
#include "icd/attach.h"
#include "tracer/tracer.h"

#include <execinfo.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TABLES = 8, MOST_FRAMES = 32 };

struct patch {
    union api_dispatch *table;
    cl_platform_id managed; /* in place of a table: the platform for which the loader makes one */
    union api_dispatch original, traced;
};

static struct patch patches[MOST_TABLES];
static _Atomic size_t patch_count;

/* Nothing tells an ICD that the loader's start-up is over. But until then, this return address is on this
 * thread's stack: that of the loader's call to pthread_once(), or else its outermost. */
static _Thread_local void *start_up_frame;

void patch_note_start_up(const struct loader *loader)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    bool has_left = false;
    start_up_frame = NULL;
    for (int i = 0; i < count; i++) {
        if (!module_contains(&loader->module, (uintptr_t)frames[i])) {
            has_left = start_up_frame != NULL;
            continue;
        }
        start_up_frame = frames[i];
        if (has_left)
            return;
    }
}

static bool is_starting_up(void)
{
    void *frames[MOST_FRAMES];
    int count = start_up_frame ? backtrace(frames, MOST_FRAMES) : 0;
    for (int i = 0; i < count; i++)
        if (frames[i] == start_up_frame)
            return true;
    start_up_frame = NULL;
    return false;
}

static struct patch *find_patch(cl_platform_id platform)
{
    for (size_t i = 0; i < patch_count; i++)
        if (platform && (patches[i].managed == platform || patches[i].table == platform_table(platform)))
            return &patches[i];
    return NULL;
}

/* A loader that passes a NULL platform on means its first. */
static const cl_icd_dispatch *table_for(cl_platform_id platform)
{
    const struct patch *patch = find_patch(platform) ? find_patch(platform) : &patches[0];
    return is_starting_up() ? &patch->original.cl : &patch->traced.cl;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value,
                                size_t *size_ret)
{
    return table_for(platform)->clGetPlatformInfo(platform, name, capacity, value, size_ret);
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                             cl_uint *count_ret)
{
    return table_for(platform)->clGetDeviceIDs(platform, type, capacity, devices, count_ret);
}

/* A table ends where the driver's headers ended, and all we know of those is the platform's version. */
static size_t count_slots(const struct platform *platform)
{
    char version[512];
    return api_slot_count(api_parse_version(platform_text(platform, CL_PLATFORM_VERSION, version, sizeof version)));
}

static bool protect(void *start, size_t bytes, int protection)
{
    size_t offset = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    return mprotect((char *)start - offset, offset + bytes, protection) == 0;
}

static void *entry_for(const struct patch *patch, size_t slot)
{
    if (slot == API_SLOT(clGetPlatformInfo))
        return get_platform_info;
    return slot == API_SLOT(clGetDeviceIDs) ? (void *)get_device_ids : patch->traced.slots[slot];
}

static void write_table(struct patch *patch, size_t slots)
{
    struct module module;
    void **table = patch->table->slots;
    bool is_read_only = module_find((uintptr_t)table, &module) && module_is_read_only(&module, (uintptr_t)table);
    if (!protect(table, slots * sizeof *table, PROT_READ | PROT_WRITE)) {
        message("cannot hook the table of %s, so its calls are not traced: %m", module.path);
        return;
    }
    for (size_t i = 0; i < slots; i++)
        if (entry_for(patch, i))
            table[i] = entry_for(patch, i);
    if (is_read_only)
        protect(table, slots * sizeof *table, PROT_READ);
}

driver_look_up patch_platform(const struct platform *platform, const struct loader *loader)
{
    struct patch *patch = find_patch(platform->id);
    if (!patch && patch_count == MOST_TABLES) {
        message("there are more than %d drivers; the further ones are not traced", MOST_TABLES);
        return platform->look_up;
    }
    if (!patch) {
        size_t slots = count_slots(platform);
        attach_platform(platform);
        patch = &patches[patch_count];
        if (loader->has_icd2 && platform_is_icd2(platform->id)) {
            patch->managed = platform->id;
            platform_fill_table(platform, CL_UINT_MAX, &patch->original);
        } else {
            patch->table = platform_table(platform->id);
            memcpy(patch->original.slots, patch->table, slots * sizeof(void *));
        }
        /* Loaders answer these two themselves, and cl_khr_icd 2.0 keeps its tags there. */
        patch->original.slots[API_SLOT(clGetPlatformIDs)] = patch->original.slots[API_SLOT(clUnloadCompiler)] = NULL;
        tracer_wrap_table(&patch->original, &patch->traced);
        patch_count++;
        if (patch->table)
            write_table(patch, slots);
    }
    return tracer_wrap(API_clGetExtensionFunctionAddress, platform->look_up, &patch->original);
}

void *patch_function(cl_platform_id platform, const char *name)
{
    const struct patch *patch = find_patch(platform);
    const struct api_function *function = api_find_function(name, NULL);
    return patch && function && function->slot >= 0 ? entry_for(patch, (size_t)function->slot) : NULL;
}
