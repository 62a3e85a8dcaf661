#include "icd/installation.h"

#include "base/files.h"
#include "base/module.h"
#include "icd/vendors.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>

const struct icd tracer_icd = {"libcltap.so", "cltap.icd", "trace"};
const struct icd mock_icd = {VENDORS_MOCK_LIBRARY, "cltap-mock.icd", "mock"};

const char *const installation_parts[] = {"bin/cltap",
                                          "lib/libcltap.so",
                                          "lib/libcltap-mock.so",
                                          "lib/cltap/cltap-compiler",
                                          "lib/cltap/cltap-runner",
                                          "lib/cltap/cltap-indexer",
                                          "lib/cltap/libcltap-strict.so",
                                          "lib/cltap/libcltap-symbols.so",
                                          NULL};

char *installation_path(const char *part)
{
    g_autofree char *self = module_own_path();
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    g_autofree char *top = g_path_get_dirname(folder);
    return g_build_filename(top, part, NULL);
}

char *installation_library(const struct icd *icd, struct problem *problem)
{
    g_autofree char *part = g_build_filename("lib", icd->library, NULL);
    g_autofree char *path = installation_path(part);
    char *library = realpath(path, NULL);
    if (!library)
        problem_set(problem, "cannot find %s, which belongs beside this command: %m", path);
    else if (strpbrk(library, ":\n"))
        problem_set(problem, "loaders cannot open %s, because its path has a colon or a line break", library);
    else
        return library;
    free(library);
    return NULL;
}

char *icd_file_read(const char *path)
{
    char text[PATH_MAX];
    return file_read_start(path, text, sizeof text) < 0 ? NULL : g_strdup(g_strstrip(text));
}

bool icd_file_write(const char *path, const char *library, struct problem *problem)
{
    g_autofree char *line = g_strconcat(library, "\n", NULL);
    g_autoptr(GError) error = NULL;
    return (g_file_set_contents(path, line, -1, &error) && chmod(path, 0644) == 0) ||
           problem_set(problem, "cannot write %s: %s", path, error ? error->message : g_strerror(errno));
}

static bool names_library(const struct icd *icd, const char *folder, const char *library)
{
    g_autofree char *path = g_build_filename(folder, icd->file, NULL);
    g_autofree char *named = icd_file_read(path);
    g_autofree char *real = named ? realpath(named, NULL) : NULL;
    return g_strcmp0(real, library) == 0;
}

/* In a build or under a prefix; NULL if there is none. The path ends in a slash, as CUDA's loader adds none. */
static char *own_folder(const struct icd *icd)
{
    static const char *const places[] = {"share/cltap/vendors", "vendors"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *part = g_build_filename(places[i], icd->folder, "/", NULL);
        g_autofree char *folder = installation_path(part);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

char *installation_stale_folder(const struct icd *icd)
{
    g_autofree char *library = installation_library(icd, &(struct problem){""});
    g_autofree char *folder = own_folder(icd);
    return library && folder && !names_library(icd, folder, library) ? g_steal_pointer(&folder) : NULL;
}

/* A folder with nothing but our .icd file. It must outlast this command, as the program's children may. */
static char *find_private_folder(const struct icd *icd, const char *library, struct problem *problem)
{
    g_autofree char *own = own_folder(icd);
    if (own && names_library(icd, own, library))
        return g_steal_pointer(&own);
    /* The tree has been moved, and its .icd file names the old place. */
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, library, -1);
    g_autofree char *name = g_build_filename("vendors", hash, "/", NULL);
    g_autofree char *folder = folder_in_state(name);
    if (!folder || !folder_make(folder, 0700)) {
        problem_set(problem,
                    "cltap has been moved, and there is no home folder to write a new %s to; build or install it again",
                    icd->file);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, icd->file, NULL);
    return names_library(icd, folder, library) || icd_file_write(path, library, problem) ? g_steal_pointer(&folder)
                                                                                         : NULL;
}

/* Whether a list of libraries, or a folder of .icd files, has nothing but the tracer of some installation. */
static bool is_only_tracer(const char *value)
{
    g_autoptr(GDir) folder = g_dir_open(value, 0, NULL);
    if (!folder)
        return !strchr(value, ':') && strcmp(basename(value), tracer_icd.library) == 0;
    return g_strcmp0(g_dir_read_name(folder), tracer_icd.file) == 0 && !g_dir_read_name(folder);
}

static void replace_variable(const char *name, const char *saved_name, const char *ours)
{
    const char *value = getenv(name);
    /* Under another `cltap record`, the user's value is saved already. */
    if (value && strcmp(value, ours) != 0 && !is_only_tracer(value))
        setenv(saved_name, value, 1);
    setenv(name, ours, 1);
}

bool installation_activate_mock(struct problem *problem)
{
    g_autofree char *library = installation_library(&mock_icd, problem);
    g_autofree char *folder = library ? find_private_folder(&mock_icd, library, problem) : NULL;
    if (!folder)
        return false;
    static const char *const other_drivers[] = {"OCL_ICD_FILENAMES", "CLTAP_DRIVER", VENDORS_SAVED_FOLDER,
                                                VENDORS_SAVED_FILENAMES};
    for (size_t i = 0; i < G_N_ELEMENTS(other_drivers); i++)
        unsetenv(other_drivers[i]);
    setenv("OCL_ICD_VENDORS", folder, 1);
    return true;
}

bool installation_activate_tracer(struct problem *problem)
{
    g_autofree char *library = installation_library(&tracer_icd, problem);
    g_autofree char *folder = library ? find_private_folder(&tracer_icd, library, problem) : NULL;
    if (!folder)
        return false;
    replace_variable("OCL_ICD_VENDORS", VENDORS_SAVED_FOLDER, folder);
    /* These two are for a program that chooses its drivers by setting OCL_ICD_VENDORS itself. */
    if (getenv("OCL_ICD_FILENAMES"))
        replace_variable("OCL_ICD_FILENAMES", VENDORS_SAVED_FILENAMES, library);
    const char *others = getenv("OPENCL_LAYERS");
    g_autofree char *layers = others && *others ? g_strconcat(others, ":", library, NULL) : g_strdup(library);
    if (!others || !strstr(others, tracer_icd.library))
        setenv("OPENCL_LAYERS", layers, 1);
    return true;
}
