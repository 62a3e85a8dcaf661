#include "cli/choices.h"

#include "base/files.h"
#include "base/stub_library.h"
#include "cli/child.h"
#include "icd/vendors.h"
#include "mock/profile/built_in.h"
#include "mock/profile/profile.h"
#include "trace/data_files.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

char *choices_absolute_driver(const char *driver)
{
    bool is_path = strchr(driver, '/') ||
                   ((strstr(driver, ".so") || path_has_suffix(driver, ".icd")) && access(driver, R_OK) == 0);
    char *absolute = is_path && !g_path_is_absolute(driver) ? realpath(driver, NULL) : NULL;
    return absolute ? absolute : g_strdup(driver);
}

void choices_settle_driver(const char *variable)
{
    const char *driver = getenv(variable);
    g_autofree char *absolute = driver ? choices_absolute_driver(driver) : NULL;
    if (absolute)
        setenv(variable, absolute, 1);
}

bool choices_imply_mock(const char *option, const char **driver, struct problem *problem)
{
    if (!option)
        return true;
    *driver = *driver ? *driver : VENDORS_MOCK;
    /* Its library, its .icd file and its platform have the word too. */
    g_autofree char *name = g_path_get_basename(*driver);
    return strcasestr(name, VENDORS_MOCK) ||
           problem_set(problem, "--%s is an option of the mock, but --driver names another", option);
}

/* Replaces `*name`, which is in a list of `what`. */
static bool make_absolute(char **name, const char *what, struct problem *problem)
{
    if (g_path_is_absolute(*name))
        return true;
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *relative = *name;
    *name = g_build_filename(folder, relative, NULL);
    return !strchr(*name, ':') ||
           problem_set(problem, "%s has a colon in its path, and colons separate %s; move it", *name, what);
}

/* Replaces `*name`. Links are not followed: a profile is named after its file, and extends files beside it. */
static bool settle_profile_file(char **name, struct problem *problem)
{
    struct stat status;
    if (stat(*name, &status) == 0 && S_ISFIFO(status.st_mode))
        return problem_set(problem, "%s is a pipe, but each process reads the profile anew; save it to a file", *name);
    struct profiles profiles = {0};
    bool is_good = profiles_add(&profiles, *name, problem);
    profiles_finish(&profiles);
    return is_good && make_absolute(name, "profiles", problem);
}

/* In a child, so that the libraries' constructors and destructors are seen to run only in the program. */
static bool check_stubs(const char *list, struct problem *problem)
{
    struct problem *found = mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (found == MAP_FAILED)
        return problem_set(problem, "out of memory");
    problem_set(found, "cannot load the stubs: %s ends the process that loads it", list);
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        if (stub_libraries_load(list, NULL, NULL, found))
            found->text[0] = '\0';
        _exit(0);
    }
    if (child < 0)
        problem_set(found, "cannot check the stubs: %s", g_strerror(errno));
    else
        waitpid(child, NULL, 0);
    *problem = *found;
    munmap(found, sizeof *found);
    return !problem->text[0];
}

static bool settle_stubs(const char *list, struct problem *problem)
{
    g_auto(GStrv) paths = g_strsplit(list, ":", -1);
    for (char **path = paths; *path; path++)
        if (**path && !make_absolute(path, "libraries", problem))
            return false;
    g_autofree char *absolute = g_strjoinv(":", paths);
    setenv("CLTAP_STUBS", absolute, 1);
    return check_stubs(absolute, problem);
}

static bool settle_trace(const char *path, const char *output, struct problem *problem)
{
    g_autofree char *absolute = data_files_resolve(path, problem);
    struct trace_folder files = {0};
    struct blob identity = {0};
    bool is_good = absolute && data_files_list(&files, absolute, &identity, problem);
    g_autofree char *written = output ? realpath(output, NULL) : NULL;
    g_autofree char *folder = is_good ? g_path_get_dirname(files.paths[0]) : NULL;
    if (is_good && g_strcmp0(written, folder) == 0)
        is_good = problem_set(problem, "%s gives the results, so this run cannot be recorded into it", output);
    trace_folder_finish(&files);
    blob_free(&identity);
    if (is_good)
        setenv("CLTAP_KERNELS", absolute, 1);
    return is_good;
}

static int start_mock(const void *data)
{
    (void)data;
    struct loader loader = LOADER_ASSUMED;
    struct vendors vendors;
    struct problem problem;
    unsetenv("CLTAP_STUBS");
    return !vendors_wanted(&vendors, &loader, VENDORS_MOCK, &problem);
}

bool choices_can_serve(void)
{
    return child_isolate(start_mock, NULL) == 0;
}

bool choices_settle_mock(const struct settings *settings, struct problem *problem)
{
    choices_settle_driver("CLTAP_REFERENCE");
    if (settings->kernels.trace && !settle_trace(settings->kernels.trace, settings->output, problem))
        return false;
    if (settings->stubs && !settle_stubs(settings->stubs, problem))
        return false;
    if (settings->empty_platform) /* ocl-icd would put it last */
        setenv("OCL_ICD_PLATFORM_SORT", "none", 0);
    if (!settings->profile)
        return true;
    g_auto(GStrv) names = g_strsplit(settings->profile, ":", -1);
    for (char **name = names; *name; name++)
        if (**name && !built_in_find(*name) && !settle_profile_file(name, problem))
            return false;
    g_autofree char *list = g_strjoinv(":", names);
    setenv("CLTAP_PROFILE", list, 1);
    /* Together they may be too many. */
    struct profiles all = {0};
    bool is_good = !strchr(list, ':') || profiles_load(&all, list, problem);
    profiles_finish(&all);
    return is_good;
}
