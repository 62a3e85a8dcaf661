/* `cltap doctor`: tells what applies here, then records a few calls to see that it works. */
#include "base/bom.h"
#include "base/files.h"
#include "cli/child.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/find_loader.h"
#include "icd/installation.h"
#include "icd/vendors.h"
#include "trace/folder.h"
#include "trace/read/reader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HANDLES = 64, LISTING_BYTES = 16 << 10 };

/* In this process: the checks that load drivers run in children, and report through their exit status. */
static bool has_fault;

__attribute__((format(printf, 2, 3))) static void say(const char *topic, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    printf("%-10s%s\n", topic, text);
    has_fault |= strcmp(topic, "PROBLEM") == 0;
}

/* Returns the loader that it is linked to; see find_linked_loader(). */
static char *examine_program(const char *path)
{
    say("program", "%s", path);
    struct stat status;
    if (stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                     ((status.st_mode & S_ISGID) && status.st_gid != getgid())))
        say("PROBLEM", "it is set-uid or set-gid, and such programs are never traced");
    char *linked = find_linked_loader(path);
    if (!linked)
        say("", "not linked to a loader; if it uses OpenCL, it opens one as it runs, most likely this one:");
    else if (!*linked)
        say("PROBLEM", "the dynamic linker does not find the libOpenCL that it needs");
    return linked;
}

static void examine_settings(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "CLTAP_") || g_str_has_prefix(*name, "OCL_ICD_") ||
            g_str_has_prefix(*name, "OPENCL_"))
            say("variable", "%s=%s", *name, getenv(*name));
    struct settings settings;
    struct problem problem;
    if (!settings_from_environment(&settings, &problem))
        say("PROBLEM", "%s", problem.text);
    if (!choices_settle_mock(&settings, &problem))
        say("PROBLEM", "CLTAP_PROFILE: %s", problem.text);
    if (settings.disable)
        say("PROBLEM", "CLTAP_DISABLE is set, so nothing is traced");
    g_autofree char *state = folder_in_state("traces");
    say("output", "%s",
        settings.output ? settings.output
        : state         ? state
                        : "none without CLTAP_OUTPUT, as there is no HOME");
}

/* Not a fault if there is none: the mock's kernels can be skipped. */
static int examine_reference(const void *unused)
{
    (void)unused;
    struct settings settings;
    struct problem problem;
    struct vendors vendors;
    settings_from_environment(&settings, &problem);
    if (vendors_of_reference(&vendors, settings.reference, &problem))
        say("", "its kernels run on %s", settings.reference);
    else
        say("", "it cannot run kernels (%s). Install pocl (Debian: pocl-opencl-icd), or use --kernels skip",
            problem.text);
    vendors_finish(&vendors);
    return 0;
}

/* Returns whether it is there. */
static bool examine_library(const char *topic, const struct icd *icd)
{
    struct problem problem;
    g_autofree char *library = installation_library(icd, &problem);
    say(library ? topic : "PROBLEM", "%s", library ? library : problem.text);
    g_autofree char *stale = installation_stale_folder(icd);
    g_autofree char *quoted = stale ? command_quote(stale) : NULL;
    if (stale)
        say("",
            "cltap has been moved. Before you name its own %s in OCL_ICD_VENDORS, run: cltap install%s --vendors %s",
            icd->file, icd == &mock_icd ? " --mock" : "", quoted);
    return library != NULL;
}

/* Returns whether there is a tracer to try. */
static bool examine_installation(void)
{
    bool has_tracer = examine_library("library", &tracer_icd);
    if (examine_library("mock", &mock_icd))
        child_isolate(examine_reference, NULL);
    for (const char *const *part = installation_parts; *part; part++) {
        g_autofree char *path = installation_path(*part);
        bool is_library = path_has_suffix(path, ".so");
        if (g_str_has_prefix(*part, "lib/cltap/") && access(path, is_library ? R_OK : X_OK) != 0)
            say("PROBLEM", "the mock cannot %s %s: %m", is_library ? "load" : "run", path);
    }
    return has_tracer;
}

static void examine_driver(const struct driver *driver)
{
    g_autofree char *library = g_strescape(driver->library, NULL);
    say("driver", "%s: %s", driver->origin, library);
    char name[256];
    char version[256];
    for (const struct platform *platform = driver->platforms; platform < driver->platforms + driver->platform_count;
         platform++)
        say("", "%s, %s", platform_text(platform, CL_PLATFORM_NAME, name, sizeof name),
            platform_text(platform, CL_PLATFORM_VERSION, version, sizeof version));
    g_autofree char *trimmed = g_strstrip(g_strdup(driver->library));
    if (!driver->handle && (strcmp(trimmed, driver->library) != 0 || bom_bytes(trimmed, SIZE_MAX)))
        say("PROBLEM", "loaders take a CR, a space, a blank line or a BOM in this file for part of the name");
    else if (driver->failure && !driver->is_cltap)
        say(driver->handle ? "" : "PROBLEM", "not used: %s", driver->failure);
}

static void examine_route(const struct loader *loader, const struct vendors *own)
{
    const struct driver *ours = vendors_find_cltap(own);
    const char *icd_file = ours ? ours->origin : NULL;
    const char *layers = getenv("OPENCL_LAYERS");
    bool is_layer = layers && strstr(layers, "libcltap");
    say("route", "%s",
        loader->has_layers ? "cltap runs as a layer of the loader, and sees every call"
                           : "cltap hooks the drivers' tables; calls that the loader answers itself, such as "
                             "clGetPlatformIDs, are not seen");
    if (icd_file || (is_layer && loader->has_layers))
        say("", "every program is traced here, through %s", icd_file ? icd_file : "OPENCL_LAYERS");
    else
        say("", "programs are traced only under `cltap record`");
    const char *folder = getenv("OCL_ICD_VENDORS");
    if (!loader->is_ocl_icd && folder && g_file_test(folder, G_FILE_TEST_IS_REGULAR))
        say("PROBLEM", "this loader takes only a folder in OCL_ICD_VENDORS; name a library in OCL_ICD_FILENAMES");
    else if (loader->omits_slash && folder && !g_str_has_suffix(folder, "/") && !icd_file)
        say("PROBLEM", "this loader finds no file in OCL_ICD_VENDORS unless that ends in a slash");
    if (is_layer && !loader->has_layers && !icd_file)
        say("PROBLEM", "OPENCL_LAYERS names cltap, but this loader has no layers");
    if (icd_file && loader->is_ocl_icd && !loader->has_layers && !own->drivers[own->count - 1].is_cltap)
        say("PROBLEM",
            "beside other .icd files, ours adds an empty platform under this old ocl-icd; use `cltap record`");
}

static int examine_loader(const void *linked_loader)
{
    struct loader loader;
    struct problem problem;
    if (!find_loader_open(linked_loader, &loader, &problem)) {
        say("PROBLEM", "%s", problem.text);
        return EXIT_USAGE;
    }
    if (!module_find_string(&loader.module, "OCL_ICD_VENDORS")) {
        say("PROBLEM", "%s does not read OCL_ICD_VENDORS: it is a driver, a wrapper or a very old loader",
            loader.module.path);
        return EXIT_FOUND;
    }
    say("loader", "%s: %s, %s layers", loader.module.path,
        loader.is_ocl_icd ? "ocl-icd" : "Khronos' or derived from it", loader.has_layers ? "with" : "without");
    struct vendors own;
    struct vendors wanted;
    vendors_of_loader(&own, &loader);
    const char *choice = getenv("CLTAP_DRIVER");
    bool has_platform = vendors_wanted(&wanted, &loader, choice && *choice ? choice : NULL, &problem);
    for (size_t i = 0; i < wanted.count; i++)
        examine_driver(&wanted.drivers[i]);
    if (!has_platform)
        say("PROBLEM", "%.*s", (int)strcspn(problem.text, choice ? "" : ";"), problem.text);
    examine_route(&loader, &own);
    return !has_platform ? EXIT_USAGE : has_fault ? EXIT_FOUND : 0;
}

struct trial {
    const char *linked_loader;
    const char *folder; /* NULL for the untraced run */
    char *listing;      /* shared with the parent */
};

static int list_platforms(const void *data)
{
    const struct trial *trial = data;
    struct problem problem;
    struct loader loader;
    if (vendors_means_mock(getenv("CLTAP_DRIVER")) && !installation_activate_mock(&problem))
        return command_refuse(&problem);
    for (const struct setting *setting = setting_table; setting->parse; setting++)
        if (!setting_is_for_mock(setting))
            unsetenv(setting->variable);
    setenv(trial->folder ? "CLTAP_OUTPUT" : "CLTAP_DISABLE", trial->folder ? trial->folder : "1", 1);
    void *handle = !trial->folder || installation_activate_tracer(&problem)
                       ? find_loader_open(trial->linked_loader, &loader, &problem)
                       : NULL;
    if (!handle)
        return command_refuse(&problem);
    cl_icd_dispatch api = {.clGetPlatformInfo = dlsym(handle, "clGetPlatformInfo"),
                           .clGetDeviceIDs = dlsym(handle, "clGetDeviceIDs")};
    api.clGetPlatformIDs = dlsym(handle, "clGetPlatformIDs");
    cl_platform_id platforms[MOST_HANDLES];
    cl_uint count = 0;
    api.clGetPlatformIDs(MOST_HANDLES, platforms, &count);
    for (size_t i = 0; i < MIN(count, MOST_HANDLES); i++) {
        char name[128];
        cl_uint devices = 0;
        platform_text(&(struct platform){.id = platforms[i], .get_info = api.clGetPlatformInfo}, CL_PLATFORM_NAME, name,
                      sizeof name);
        api.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &devices);
        size_t used = strlen(trial->listing);
        snprintf(trial->listing + used, LISTING_BYTES - used, "%s%s (%u device%s)", i ? ", " : "", name, devices,
                 devices == 1 ? "" : "s");
    }
    return 0;
}

static uint64_t count_and_remove(const char *path)
{
    struct trace_reader reader;
    struct problem problem;
    uint64_t calls = 0;
    for (bool is_open = trace_reader_init(&reader, path, &problem); is_open && trace_reader_next(&reader);)
        calls++;
    trace_reader_finish(&reader);
    struct trace_folder folder;
    trace_folder_init(&folder, path);
    for (size_t i = 0; i < folder.count; i++)
        unlink(folder.paths[i]);
    trace_folder_finish(&folder);
    rmdir(path);
    return calls;
}

static void try_recording(const char *linked_loader)
{
    char *plain = mmap(NULL, (size_t)2 * LISTING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_autofree char *folder = plain == MAP_FAILED ? NULL : g_dir_make_tmp("cltap-doctor-XXXXXX", NULL);
    if (!folder) {
        say("PROBLEM", "cannot make a folder in %s to try a recording", g_get_tmp_dir());
        return;
    }
    char *traced = plain + LISTING_BYTES;
    bool have_run = child_isolate(list_platforms, &(struct trial){linked_loader, NULL, plain}) == 0 &&
                    child_isolate(list_platforms, &(struct trial){linked_loader, folder, traced}) == 0;
    uint64_t calls = count_and_remove(folder);
    if (!have_run || calls == 0)
        say("PROBLEM", "a trial recording %s", have_run ? "caught no call" : "failed");
    else if (strcmp(plain, traced) != 0)
        say("PROBLEM", "the platforms are [%s] without cltap, but [%s] with it", plain, traced);
    else
        say("trial", "recorded %" G_GUINT64_FORMAT " calls; the platforms are the same as without cltap: %s", calls,
            traced);
}

static int run_doctor(int argc, char **argv)
{
    const char *program = command_parse(&doctor_command, argc, argv, NULL)[0];
    g_autofree char *path = program ? g_find_program_in_path(program) : NULL;
    if (program && !path) {
        message("no program is named %s", program);
        return EXIT_USAGE;
    }
    bool has_tracer = examine_installation();
    g_autofree char *linked = path ? examine_program(path) : NULL;
    examine_settings();
    int status = child_isolate(examine_loader, linked);
    if (has_tracer && (status == 0 || status == EXIT_FOUND))
        try_recording(linked);
    has_fault |= status != 0;
    puts(has_fault ? "Something is wrong: see above." : "Nothing is wrong.");
    return has_fault ? EXIT_FOUND : 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[PROGRAM]",
    .purpose = "Tell which loader, drivers and route apply, and what is wrong",
    .page = "tracing.md",
    .example = "cltap doctor darktable",
    .most_operands = 1,
    .run = run_doctor,
};
