#include "base/files.h"
#include "cli/command.h"
#include "icd/installation.h"
#include "icd/loader.h"

#include <errno.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPIES "/var/lib/cltap"

struct install_options {
    const char *folder;
    bool is_mock;
};

static const struct setting options[] = {
    OPTION(struct install_options, folder, text, "vendors", "DIR",
           "the loader's folder (default: " LOADER_USUAL_FOLDER ")"),
    OPTION(struct install_options, is_mock, flag, "mock", NULL,
           "the mock's file, cltap-mock.icd, in place of the tracer's"),
    {0},
};

/* The path of our file in the chosen folder, to be freed; NULL if a file that is not ours has that name. */
static char *choose_path(const struct command *command, int argc, char **argv, const struct icd **icd)
{
    struct install_options chosen = {.folder = LOADER_USUAL_FOLDER};
    command_parse(command, argc, argv, &chosen);
    *icd = chosen.is_mock ? &mock_icd : &tracer_icd;
    g_autofree char *path = g_build_filename(chosen.folder, (*icd)->file, NULL);
    g_autofree char *named = icd_file_read(path);
    if (!named || g_str_has_suffix(named, (*icd)->library))
        return g_steal_pointer(&path);
    message("%s does not name %s, so it is not ours and stays as it is", path, (*icd)->library);
    return NULL;
}

static int refuse_with_hint(const struct problem *problem, const char *folder)
{
    bool needs_root = access(folder, W_OK) != 0 && geteuid() != 0;
    message("%s%s", problem->text, needs_root ? "; use sudo, or choose a folder with --vendors" : "");
    return EXIT_USAGE;
}

/* Where the libraries are copied for an .icd file at this path, to be freed; NULL unless every program reads it. */
static char *copy_folder(const char *path, const struct icd *icd)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    return strcmp(folder, LOADER_USUAL_FOLDER) == 0 ? g_build_filename(COPIES, icd->folder, NULL) : NULL;
}

static void remove_copy(const char *top)
{
    folder_remove(top);
    rmdir(COPIES);
}

/* Whether every user can load the file, and none but root can put another in its place. */
static bool suits_everyone(const char *file)
{
    g_autofree char *path = g_strdup(file);
    for (bool is_top = false; !is_top;) {
        struct stat status;
        if (stat(path, &status) != 0 || status.st_uid != 0 ||
            !(status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)))
            return false;
        bool is_open = (status.st_mode & S_IWOTH) || ((status.st_mode & S_IWGRP) && status.st_gid != 0);
        if (is_open && !(status.st_mode & S_ISVTX))
            return false;
        is_top = strcmp(path, "/") == 0;
        g_autofree char *child = path;
        path = g_path_get_dirname(child);
    }
    return true;
}

static bool copy_part(const char *part, const char *top, struct problem *problem)
{
    g_autofree char *from = installation_path(part);
    g_autofree char *to = g_build_filename(top, part, NULL);
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *content = NULL;
    gsize size = 0;
    g_autoptr(GError) error = NULL;
    return (g_file_get_contents(from, &content, &size, &error) && folder_make(folder, 0755) &&
            g_file_set_contents_full(to, content, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0755, &error)) ||
           problem_set(problem, "cannot copy %s to %s: %s", from, to, error ? error->message : g_strerror(errno));
}

/* Returns the library's copy, to be freed; or NULL. */
static char *copy_tree(const char *top, const struct icd *icd, struct problem *problem)
{
    for (const char *const *part = installation_parts; *part; part++)
        if (!copy_part(*part, top, problem))
            return NULL;
    message("this build is in a user's folder, so programs get a copy in %s; install again after a new build", top);
    return g_build_filename(top, "lib", icd->library, NULL);
}

static int run_install(int argc, char **argv)
{
    const struct icd *icd = NULL;
    g_autofree char *path = choose_path(&install_command, argc, argv, &icd);
    if (!path)
        return EXIT_USAGE;
    struct problem problem;
    g_autofree char *library = installation_library(icd, &problem);
    if (!library)
        return command_refuse(&problem);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *top = copy_folder(path, icd);
    g_autofree char *copy = NULL;
    umask(022); /* every user's loader reads the folder */
    bool ok = folder_make(folder, 0755) || problem_set(&problem, "cannot make the folder %s: %m", folder);
    if (ok && top && geteuid() == 0 && !suits_everyone(library))
        ok = (copy = copy_tree(top, icd, &problem)) != NULL;
    if (!ok || !icd_file_write(path, copy ? copy : library, &problem))
        return refuse_with_hint(&problem, folder);
    if (top && !copy && !g_str_has_prefix(library, top))
        remove_copy(top);
    message("installed %s: programs whose loader reads that folder %s", path,
            icd == &mock_icd ? "have the mock's device until `cltap uninstall --mock`"
                             : "are traced until `cltap uninstall`");
    return 0;
}

static int run_uninstall(int argc, char **argv)
{
    const struct icd *icd = NULL;
    g_autofree char *path = choose_path(&uninstall_command, argc, argv, &icd);
    if (!path)
        return EXIT_USAGE;
    bool is_removed = unlink(path) == 0;
    if (is_removed || errno == ENOENT) {
        message(is_removed ? "removed %s" : "there is no %s", path);
        g_autofree char *top = copy_folder(path, icd);
        if (top)
            remove_copy(top);
        return 0;
    }
    struct problem problem;
    problem_set(&problem, "cannot remove %s: %m", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return refuse_with_hint(&problem, folder);
}

const struct command install_command = {
    .name = "install",
    .operands = "[--mock] [--vendors DIR]",
    .purpose = "Trace every OpenCL program, or give it the mock, by a file beside the drivers' files",
    .page = "installing.md",
    .example = "sudo cltap install",
    .options = options,
    .run = run_install,
};

const struct command uninstall_command = {
    .name = "uninstall",
    .operands = "[--mock] [--vendors DIR]",
    .purpose = "Remove what `cltap install` wrote",
    .page = "installing.md",
    .example = "sudo cltap uninstall",
    .options = options,
    .run = run_uninstall,
};
