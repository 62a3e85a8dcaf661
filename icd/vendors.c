#include "icd/vendors.h"

#include "base/bom.h"
#include "base/files.h"
#include "base/module.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_library(struct vendors *vendors, const struct loader *loader, const char *origin, const char *library)
{
    struct driver driver = {.origin = strdup(origin), .library = strdup(library)};
    struct driver *larger =
        driver.origin && driver.library ? reallocarray(vendors->drivers, vendors->count + 1, sizeof driver) : NULL;
    if (!larger) {
        driver_finish(&driver);
        return;
    }
    driver_open(&driver, loader);
    /* ocl-icd lists a library as often as it is named; the others, once. */
    for (size_t i = 0; i < vendors->count && !loader->is_ocl_icd; i++)
        if (larger[i].handle == driver.handle)
            driver.platform_count = 0;
    vendors->drivers = larger;
    vendors->drivers[vendors->count++] = driver;
}

/* As strict as the loader is: a driver that the program would not have had must not appear. Returns whether the
 * library opens. */
static bool add_icd_file(struct vendors *vendors, const struct loader *loader, const char *path)
{
    char text[PATH_MAX];
    ssize_t size = file_read_start(path, text, sizeof text);
    if (loader->is_ocl_icd)
        text[strcspn(text, "\n")] = '\0';
    else if (size > 0 && text[size - 1] == '\n')
        text[size - 1] = '\0';
    size_t count_before = vendors->count;
    if (size >= 0)
        add_library(vendors, loader, path, text);
    return vendors->count > count_before && vendors->drivers[count_before].handle;
}

static bool add_in_folder(struct vendors *vendors, const struct loader *loader, const char *folder, const char *name)
{
    char *path = path_format("%s%s%s", folder, loader->omits_slash ? "" : "/", name);
    bool added = path && add_icd_file(vendors, loader, path);
    free(path);
    return added;
}

/* `value` is that of OCL_ICD_VENDORS, or NULL. */
static void add_vendors(struct vendors *vendors, const struct loader *loader, const char *value)
{
    bool is_default = !value || (!*value && loader->is_ocl_icd);
    bool may_be_file = loader->is_ocl_icd && !is_default;
    value = is_default ? loader_default_folder(loader) : value;
    DIR *folder = opendir(value);
    if (folder) {
        for (const struct dirent *entry = NULL; (entry = readdir(folder));)
            if (path_has_suffix(entry->d_name, ".icd") || (!loader->is_ocl_icd && strcmp(entry->d_name, ".icd") == 0))
                add_in_folder(vendors, loader, value, entry->d_name);
        closedir(folder);
    } else if (may_be_file && path_has_suffix(value, ".icd")) {
        if (strchr(value, '/') || !add_in_folder(vendors, loader, loader_default_folder(loader), value))
            add_icd_file(vendors, loader, value);
    } else if (may_be_file) {
        add_library(vendors, loader, "OCL_ICD_VENDORS", value);
    }
}

static void add_filenames(struct vendors *vendors, const struct loader *loader, const char *value)
{
    char *copy = loader->reads_filenames && value ? strdup(value) : NULL;
    char *rest = NULL;
    for (char *name = copy ? strtok_r(copy, ":", &rest) : NULL; name; name = strtok_r(NULL, ":", &rest))
        add_library(vendors, loader, "OCL_ICD_FILENAMES", name);
    free(copy);
}

void vendors_of_loader(struct vendors *vendors, const struct loader *loader)
{
    *vendors = (struct vendors){0};
    add_filenames(vendors, loader, secure_getenv("OCL_ICD_FILENAMES"));
    add_vendors(vendors, loader, secure_getenv("OCL_ICD_VENDORS"));
}

static bool added_only_cltap(const struct vendors *vendors, size_t count_before)
{
    for (size_t i = count_before; i < vendors->count; i++)
        if (!vendors->drivers[i].is_cltap)
            return false;
    return vendors->count > count_before;
}

/* A folder that has nothing but cltap stands for the one that the loader would have read otherwise. */
static void add_usual(struct vendors *vendors, const struct loader *loader)
{
    add_filenames(vendors, loader, secure_getenv("OCL_ICD_FILENAMES"));
    /* If the program has put its own list in place of ours, it would have replaced the user's. */
    if (vendors->count == 0 || vendors_find_cltap(vendors))
        add_filenames(vendors, loader, secure_getenv(VENDORS_SAVED_FILENAMES));
    const char *values[] = {secure_getenv("OCL_ICD_VENDORS"), secure_getenv(VENDORS_SAVED_FOLDER), NULL,
                            loader->built_in_folder};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        size_t count_before = vendors->count;
        add_vendors(vendors, loader, values[i]);
        if (!added_only_cltap(vendors, count_before))
            return;
    }
}

static void add_chosen_library(struct vendors *vendors, const struct loader *loader, const char *origin,
                               const char *library)
{
    struct loader lenient = *loader;
    lenient.takes_any = true;
    add_library(vendors, &lenient, origin, library);
}

/* A file that the user names is read as people save it, whatever a loader would make of it. */
static bool add_chosen_file(struct vendors *vendors, const struct loader *loader, const char *path,
                            struct problem *problem)
{
    char text[PATH_MAX];
    char *in_folder = strchr(path, '/') ? NULL : path_format("%s/%s", loader_default_folder(loader), path);
    bool is_read = file_read_start(path, text, sizeof text) >= 0 ||
                   (in_folder && file_read_start(in_folder, text, sizeof text) >= 0) ||
                   problem_set(problem, "cannot read %s: %m", path);
    free(in_folder);
    if (!is_read)
        return false;
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return problem_set(problem, "%s is in UTF-16; save it as UTF-8", path);
    char *name = text + bom_bytes(text, SIZE_MAX);
    name += strspn(name, " \t\r\n");
    size_t length = strcspn(name, "\r\n");
    while (length > 0 && strchr(" \t", name[length - 1]))
        length--;
    name[length] = '\0';
    add_chosen_library(vendors, loader, path, name);
    return true;
}

bool vendors_means_mock(const char *choice)
{
    return choice && strcasecmp(choice, VENDORS_MOCK) == 0;
}

static bool add_mock(struct vendors *vendors, const struct loader *loader, struct problem *problem)
{
    /* From libcltap.so, from the command, and from the mock's helpers. */
    static const char *const ways[] = {"", "../lib/", "../"};
    char *self = module_own_path();
    const char *folder = self ? dirname(self) : NULL;
    bool is_found = false;
    for (size_t i = 0; folder && i < sizeof ways / sizeof *ways && !is_found; i++) {
        char *path = path_format("%s/%s" VENDORS_MOCK_LIBRARY, folder, ways[i]);
        is_found = path && access(path, F_OK) == 0;
        if (is_found)
            add_library(vendors, loader, "CLTAP_DRIVER", path);
        free(path);
    }
    free(self);
    return is_found || problem_set(problem, "cannot find " VENDORS_MOCK_LIBRARY ", which belongs beside libcltap.so");
}

/* "pocl" is no part of "Portable Computing Language", so the vendor and the suffix count as the name too. */
static bool is_named(const struct platform *platform, const char *part)
{
    static const cl_platform_info names[] = {CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_ICD_SUFFIX_KHR};
    char text[256];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasestr(platform_text(platform, names[i], text, sizeof text), part))
            return true;
    return false;
}

static bool keep_named(struct vendors *vendors, const char *part, struct problem *problem)
{
    char others[512] = "";
    for (struct driver *driver = vendors->drivers; driver < vendors->drivers + vendors->count; driver++) {
        size_t kept = 0;
        for (const struct platform *each = driver->platforms; each < driver->platforms + driver->platform_count;
             each++) {
            char name[128];
            size_t used = strlen(others);
            if (is_named(each, part))
                driver->platforms[kept++] = *each;
            else
                snprintf(others + used, sizeof others - used, "%s'%s'", used ? ", " : "",
                         platform_text(each, CL_PLATFORM_NAME, name, sizeof name));
        }
        driver->platform_count = kept;
    }
    return vendors_platform_count(vendors) > 0 ||
           problem_set(problem,
                       "no platform has '%s' in its name; there %s%s. A driver's library or .icd file works too", part,
                       *others ? "is " : "is none", others);
}

bool vendors_wanted(struct vendors *vendors, const struct loader *loader, const char *choice, struct problem *problem)
{
    *vendors = (struct vendors){0};
    if (vendors_means_mock(choice)) {
        if (!add_mock(vendors, loader, problem))
            return false;
    } else if (choice && path_has_suffix(choice, ".icd")) {
        if (!add_chosen_file(vendors, loader, choice, problem))
            return false;
    } else if (choice && (strchr(choice, '/') || strstr(choice, ".so"))) {
        add_chosen_library(vendors, loader, "CLTAP_DRIVER", choice);
    } else {
        add_usual(vendors, loader);
        if (choice)
            return keep_named(vendors, choice, problem);
        return vendors_platform_count(vendors) > 0 ||
               problem_set(problem, "no OpenCL driver was found. pocl runs on any processor (Debian: pocl-opencl-icd), "
                                    "and `cltap mock -- PROGRAM` stands in for a GPU; `cltap doctor` tells more");
    }
    return vendors_platform_count(vendors) > 0 ||
           problem_set(problem, "cannot use the driver %s: %s", choice,
                       vendors->count && vendors->drivers->failure ? vendors->drivers->failure : "out of memory");
}

bool vendors_of_reference(struct vendors *vendors, const char *choice, struct problem *problem)
{
    unsetenv("OCL_ICD_VENDORS");
    unsetenv("OCL_ICD_FILENAMES");
    unsetenv("OPENCL_VENDOR_PATH");
    struct loader loader = LOADER_ASSUMED;
    /* Another driver may keep its own copy of CL_MEM_USE_HOST_PTR memory, and the kernels' results in it. */
    return vendors_wanted(vendors, &loader, choice, problem) &&
           (keep_named(vendors, "pocl", problem) ||
            problem_set(problem, "it must be pocl, and %s is another driver", choice));
}

void vendors_finish(struct vendors *vendors)
{
    for (size_t i = 0; i < vendors->count; i++)
        driver_finish(&vendors->drivers[i]);
    free(vendors->drivers);
    *vendors = (struct vendors){0};
}

size_t vendors_platform_count(const struct vendors *vendors)
{
    size_t count = 0;
    for (size_t i = 0; i < vendors->count; i++)
        count += vendors->drivers[i].platform_count;
    return count;
}

const struct platform *vendors_find_platform(const struct vendors *vendors, cl_platform_id id)
{
    for (size_t i = 0; i < vendors->count; i++)
        for (size_t j = 0; j < vendors->drivers[i].platform_count; j++)
            if (vendors->drivers[i].platforms[j].id == id)
                return &vendors->drivers[i].platforms[j];
    return NULL;
}

const struct driver *vendors_find_cltap(const struct vendors *vendors)
{
    for (size_t i = vendors->count; i-- > 0;)
        if (vendors->drivers[i].is_cltap)
            return &vendors->drivers[i];
    return NULL;
}
