#include "base/blob.h"
#include "mock/profile/settle.h"

static const char *prefix_of(cl_uint key)
{
    return key == CL_DEVICE_OPENCL_C_VERSION ? "OpenCL C " : "OpenCL ";
}

static cl_version version_of(const struct draft *draft, cl_uint key)
{
    return api_version_after(profile_text(&draft->profile, key), prefix_of(key));
}

/* Keeps what the vendor wrote after the version. */
static void change_version(struct draft *draft, cl_uint key, cl_version version)
{
    if (!version_of(draft, key))
        return;
    char *digits = (char *)profile_text(&draft->profile, key) + strlen(prefix_of(key));
    digits[0] = (char)('0' + CL_VERSION_MAJOR(version));
    digits[2] = (char)('0' + CL_VERSION_MINOR(version));
}

/* OpenCL 3.0 names 1.2 here, the last language that it has in full. */
static cl_version usual_language(cl_version device)
{
    return CL_VERSION_MAJOR(device) == 2 ? OPENCL(2, 0) : (cl_version)word_min(device, OPENCL(1, 2));
}

static void settle_language(struct draft *draft)
{
    cl_version device = draft->profile.version;
    unsigned layer = draft_layer(draft, CL_DEVICE_OPENCL_C_VERSION);
    if (!layer)
        draft_set(draft, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.0 ", sizeof "OpenCL C 1.0 ");
    if (layer < draft_layer(draft, CL_DEVICE_VERSION) || version_of(draft, CL_DEVICE_OPENCL_C_VERSION) > device)
        change_version(draft, CL_DEVICE_OPENCL_C_VERSION, usual_language(device));
}

/* Of this list clinfo's output keeps only the last, so those that the language implies are added. */
static void settle_all_languages(struct draft *draft)
{
    static const cl_version languages[] = {OPENCL(1, 0), OPENCL(1, 1), OPENCL(1, 2),
                                           OPENCL(2, 0), OPENCL(3, 0), OPENCL(3, 1)};
    size_t stated_count = 0;
    const cl_name_version *stated = profile_names(&draft->profile, CL_DEVICE_OPENCL_C_ALL_VERSIONS, &stated_count);
    unsigned layer = draft_layer(draft, CL_DEVICE_OPENCL_C_ALL_VERSIONS);
    cl_version named = version_of(draft, CL_DEVICE_OPENCL_C_VERSION);
    if (!named || (layer && !stated))
        return;
    cl_name_version all[COUNT_OF(languages)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(languages) && languages[i] <= draft->profile.version; i++) {
        bool has = languages[i] == named || (languages[i] < named && languages[i] != OPENCL(2, 0)) ||
                   (languages[i] >= OPENCL(3, 0) && layer < draft_layer(draft, CL_DEVICE_VERSION));
        for (size_t j = 0; j < stated_count; j++)
            has |= stated[j].version == languages[i];
        if (has)
            all[count++] = (cl_name_version){languages[i], "OpenCL C"};
    }
    draft_set(draft, CL_DEVICE_OPENCL_C_ALL_VERSIONS, all, count * sizeof *all);
}

void settle_version_strings(struct draft *draft)
{
    unsigned platform_layer = draft_layer(draft, CL_PLATFORM_VERSION);
    unsigned device_layer = draft_layer(draft, CL_DEVICE_VERSION);
    cl_version platform = version_of(draft, CL_PLATFORM_VERSION);
    cl_version device = version_of(draft, CL_DEVICE_VERSION);
    if (device_layer > platform_layer)
        platform = device;
    else if (platform_layer > device_layer)
        device = (cl_version)word_min(device, platform);
    change_version(draft, CL_PLATFORM_VERSION, draft->profile.platform_version = platform);
    change_version(draft, CL_DEVICE_VERSION, draft->profile.version = device);
    settle_language(draft);
    settle_all_languages(draft);
}

/* An answer that repeats a string. */
struct echo {
    cl_uint key, string;
};

/* Changing only the echo would have no effect, and the user should know. */
static bool check_agreement(const struct draft *draft, struct echo echo, bool agrees, struct problem *problem)
{
    unsigned layer = draft_layer(draft, echo.key);
    if (agrees || layer < draft->layer_count || layer <= draft_layer(draft, echo.string))
        return true;
    problem_set(problem, "this follows %s; change that instead", query_of(echo.string)->name);
    return draft_blame(draft, echo.key, problem);
}

static bool echo_version(struct draft *draft, struct echo echo, struct problem *problem)
{
    cl_version version = version_of(draft, echo.string);
    bool agrees = (profile_number(&draft->profile, echo.key) & ~(uint64_t)CL_VERSION_PATCH_MASK) == version;
    if (!agrees)
        draft_set_number(draft, echo.key, version);
    return check_agreement(draft, echo, agrees, problem);
}

/* An intermediate language has its version in its name, as in SPIR-V_1.2. */
static cl_name_version name_with_version(struct echo echo, struct word word)
{
    cl_name_version entry = {0};
    memcpy(entry.name, word.start, word_min(word.length, sizeof entry.name - 1));
    char *suffix = echo.string == CL_DEVICE_IL_VERSION ? strrchr(entry.name, '_') : NULL;
    if (suffix && (entry.version = api_version_after(suffix, "_")))
        memset(suffix, 0, strlen(suffix));
    return entry;
}

static void add_once(struct blob *list, const cl_name_version *entry)
{
    for (size_t at = 0; at < list->size; at += sizeof *entry)
        if (memcmp(list->bytes + at, entry, sizeof *entry) == 0)
            return;
    blob_add(list, entry, sizeof *entry);
}

static bool echo_names(struct draft *draft, struct echo echo, struct problem *problem)
{
    size_t stated_count = 0;
    size_t used_count = 0;
    size_t word_count = 0;
    const cl_name_version *stated = profile_names(&draft->profile, echo.key, &stated_count);
    struct blob list = {0};
    for (struct word word = {profile_text(&draft->profile, echo.string), 0}; word_next(&word);) {
        if (word_count++ == DRAFT_MOST_NAMES) {
            blob_free(&list);
            problem_set(problem, "there are more than %d names", DRAFT_MOST_NAMES);
            return draft_blame(draft, echo.string, problem);
        }
        cl_name_version entry = name_with_version(echo, word);
        size_t i = 0;
        while (i < stated_count &&
               (strcmp(stated[i].name, entry.name) != 0 || (entry.version && entry.version != stated[i].version)))
            i++;
        used_count += i < stated_count;
        if (!entry.version)
            entry.version = i < stated_count ? stated[i].version : OPENCL(1, 0);
        add_once(&list, &entry);
    }
    draft->is_out_of_memory |= list.failed;
    draft_set(draft, echo.key, list.bytes, list.size);
    blob_free(&list);
    return check_agreement(draft, echo, used_count >= stated_count, problem);
}

bool settle_numeric_versions(struct draft *draft, struct problem *problem)
{
    static const struct echo echoes[] = {
        {CL_PLATFORM_NUMERIC_VERSION, CL_PLATFORM_VERSION},
        {CL_DEVICE_NUMERIC_VERSION, CL_DEVICE_VERSION},
        {CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, CL_DEVICE_OPENCL_C_VERSION},
        {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_EXTENSIONS},
        {CL_PLATFORM_EXTENSIONS_WITH_VERSION, CL_PLATFORM_EXTENSIONS},
        {CL_DEVICE_ILS_WITH_VERSION, CL_DEVICE_IL_VERSION},
        {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_BUILT_IN_KERNELS},
    };
    for (size_t i = 0; i < COUNT_OF(echoes); i++) {
        const struct api_member *query = query_of(echoes[i].key);
        bool is_removed = draft_layer(draft, echoes[i].key) && !profile_find(&draft->profile, echoes[i].key);
        if (!is_removed && query_is_offered(&draft->profile, query) &&
            !(query->type->kind == API_KIND_VERSION ? echo_version : echo_names)(draft, echoes[i], problem))
            return false;
    }
    size_t count = 0;
    cl_name_version *features = profile_names(&draft->profile, CL_DEVICE_OPENCL_C_FEATURES, &count);
    for (size_t i = 0; i < count; i++)
        if (!features[i].version)
            features[i].version = OPENCL(3, 0);
    return true;
}
