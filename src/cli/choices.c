#include "cli/choices.h"

#include "base/files.h"
#include "mock/profile/built_in.h"
#include "mock/profile/profile.h"

#include <glib.h>
#include <sys/stat.h>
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
    g_autofree char *absolute = getenv(variable) ? choices_absolute_driver(getenv(variable)) : NULL;
    if (absolute)
        setenv(variable, absolute, 1);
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
    if (!is_good || g_path_is_absolute(*name))
        return is_good;
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *relative = *name;
    *name = g_build_filename(folder, relative, NULL);
    return !strchr(*name, ':') ||
           problem_set(problem, "%s has a colon in its path, and colons separate profiles; move it", *name);
}

bool choices_settle_mock(const struct settings *settings, struct problem *problem)
{
    choices_settle_driver("CLTAP_REFERENCE");
    if (!settings->profile)
        return true;
    g_auto(GStrv) names = g_strsplit(settings->profile, ":", -1);
    for (char **name = names; *name; name++)
        if (**name && !built_in_find(*name) && !settle_profile_file(name, problem))
            return false;
    g_autofree char *list = g_strjoinv(":", names);
    setenv("CLTAP_PROFILE", list, 1);
    return true;
}
