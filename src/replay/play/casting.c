#include "replay/play/casting.h"

#include "replay/play/lacks.h"

/* From the most important down. */
enum { FITS = 64, SAME_DEVICE = 32, IS_REAL = 16, SAME_NAME = 8, IS_FREE = 4, SAME_PLATFORM = 2, SAME_TYPE = 1 };

struct candidate {
    cl_device_id device;
    unsigned score;
    GString *lacks;
};

static bool is_same_platform(const struct stage *stage, const struct recorded_root *platform)
{
    char name[1024];
    return strcmp(platform_text(&stage->platform, CL_PLATFORM_NAME, name, sizeof name), platform->name) == 0 &&
           platform_is_mock(&stage->platform) == platform->is_mock;
}

static struct candidate judge(struct stage *stage, cl_device_id device, const struct recorded_root *recorded,
                              bool is_free)
{
    g_autofree char *name = stage_ask(stage, device, CL_DEVICE_NAME, NULL);
    g_autofree char *version = stage_ask(stage, device, CL_DRIVER_VERSION, NULL);
    bool has_platform = is_same_platform(stage, recorded->platform);
    bool has_name = strcmp(name, recorded->name) == 0;
    bool is_same = has_platform && has_name && strcmp(version, recorded->driver_version) == 0;
    struct candidate candidate = {device, 0, g_string_new("")};
    /* A mock of the same name may have another profile. */
    if (!is_same || recorded->platform->is_mock)
        lacks_list(candidate.lacks, &recorded->platform->needs, stage, device, has_platform);
    candidate.score =
        (candidate.lacks->len == 0) * FITS + is_same * SAME_DEVICE + !platform_is_mock(&stage->platform) * IS_REAL +
        has_name * SAME_NAME + is_free * IS_FREE + has_platform * SAME_PLATFORM +
        !!(stage_number(stage, device, CL_DEVICE_TYPE) & recorded->type & ~(uint64_t)CL_DEVICE_TYPE_DEFAULT) *
            SAME_TYPE;
    return candidate;
}

static void clear_candidate(void *candidate)
{
    g_string_free(((struct candidate *)candidate)->lacks, true);
}

static bool is_taken(const GArray *chosen, cl_device_id device)
{
    for (guint i = 0; i < chosen->len; i++)
        if (g_array_index(chosen, struct candidate, i).device == device)
            return true;
    return false;
}

/* One for each of the recorded devices. A platform with fewer has one stand for several. */
static GArray *choose_devices(struct stage *stage, const GPtrArray *recorded, unsigned *worst)
{
    GArray *chosen = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_clear_func(chosen, clear_candidate);
    *worst = UINT_MAX;
    for (guint i = 0; i < recorded->len; i++) {
        struct candidate best = {0};
        for (guint j = 0; j < stage->devices->len; j++) {
            cl_device_id device = stage->devices->pdata[j];
            struct candidate each = judge(stage, device, recorded->pdata[i], !is_taken(chosen, device));
            bool is_better = !best.lacks || each.score > best.score;
            if (best.lacks)
                clear_candidate(is_better ? &best : &each);
            best = is_better ? each : best;
        }
        *worst = MIN(*worst, best.score);
        g_array_append_val(chosen, best);
    }
    return chosen;
}

static char *plain_name(const struct stage *stage, cl_device_id device)
{
    g_autofree char *name = stage_ask(stage, device, CL_DEVICE_NAME, NULL);
    return layout_plain_name(trace_value_of_text(name));
}

static bool settle(struct casting *casting, const struct survey *survey, struct stage *stage, const GPtrArray *recorded,
                   const GArray *chosen)
{
    for (guint i = 0; i < chosen->len; i++) {
        const struct candidate *each = &g_array_index(chosen, struct candidate, i);
        const struct recorded_root *device = recorded->pdata[i];
        g_autofree char *name = plain_name(stage, each->device);
        if (!(each->score & FITS)) {
            message("cannot replay %s on %s, which lacks:", survey->title, name);
            g_printerr("%s\n", each->lacks->str + 1);
            return false;
        }
        g_hash_table_insert(casting->handles, word_pointer(device->handle), each->device);
        g_hash_table_insert(casting->handles, word_pointer(device->platform->handle), stage);
        casting->is_same &= (each->score & SAME_DEVICE) != 0;
        casting->is_foreign |= !(each->score & SAME_PLATFORM);
        if (!strstr(casting->names->str, name))
            g_string_append_printf(casting->names, "%s%s", casting->names->len ? " and " : "", name);
    }
    return true;
}

static bool cast_platform(struct casting *casting, const struct survey *survey, const struct recorded_root *platform)
{
    g_autoptr(GPtrArray) recorded = g_ptr_array_new();
    for (guint i = 0; i < survey->roots->len; i++)
        if (((struct recorded_root *)survey->roots->pdata[i])->platform == platform)
            g_ptr_array_add(recorded, survey->roots->pdata[i]);
    g_autoptr(GArray) best = NULL;
    struct stage *best_stage = NULL;
    unsigned best_score = 0;
    for (guint i = 0; i < casting->stages->len && recorded->len > 0; i++) {
        struct stage *stage = casting->stages->pdata[i];
        unsigned score = 0;
        g_autoptr(GArray) chosen = stage->devices->len ? choose_devices(stage, recorded, &score) : NULL;
        if (!chosen || (best && score <= best_score))
            continue;
        g_clear_pointer(&best, g_array_unref);
        best = g_steal_pointer(&chosen);
        best_stage = stage;
        best_score = score;
    }
    if (!best && recorded->len > 0)
        message("cannot replay %s: the driver has no device", survey->title);
    return best ? settle(casting, survey, best_stage, recorded, best) : recorded->len == 0;
}

bool casting_init(struct casting *casting, const struct survey *survey, const char *driver)
{
    *casting = (struct casting){.stages = g_ptr_array_new_with_free_func(stage_free),
                                .handles = g_hash_table_new(NULL, NULL),
                                .names = g_string_new(""),
                                .is_same = true};
    struct loader loader = LOADER_ASSUMED;
    loader.is_ocl_icd = true; /* so that the variables work in the ways of both loaders */
    struct problem problem;
    if (!vendors_wanted(&casting->vendors, &loader, driver, &problem)) {
        message("%s", problem.text);
        return false;
    }
    for (size_t i = 0; i < casting->vendors.count; i++)
        for (size_t j = 0; j < casting->vendors.drivers[i].platform_count; j++)
            g_ptr_array_add(casting->stages, stage_new(&casting->vendors.drivers[i].platforms[j]));
    for (guint i = 0; i < survey->roots->len; i++)
        if (!((struct recorded_root *)survey->roots->pdata[i])->platform &&
            !cast_platform(casting, survey, survey->roots->pdata[i]))
            return false;
    return true;
}

void casting_finish(struct casting *casting)
{
    g_string_free(casting->names, true);
    g_hash_table_unref(casting->handles);
    g_ptr_array_unref(casting->stages);
    vendors_finish(&casting->vendors);
}
