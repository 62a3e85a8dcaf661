#include "base/files.h"
#include "cli/command.h"
#include "cli/installation.h"
#include "icd/loader.h"

#include <errno.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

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
    umask(022); /* every user's loader reads the folder */
    bool has_folder = folder_make(folder, 0755) || problem_set(&problem, "cannot make the folder %s: %m", folder);
    if (!has_folder || !icd_file_write(path, library, &problem))
        return refuse_with_hint(&problem, folder);
    message("installed %s: programs whose loader reads that folder %s", path,
            icd == &mock_icd ? "have the mock's device until `cltap uninstall --mock`"
                             : "are traced until `cltap uninstall`");
    struct stat status;
    if (geteuid() == 0 && stat(library, &status) == 0 && status.st_uid != 0)
        message("root's programs will load %s too, which belongs to user %u; on a shared machine, use `scons install` "
                "first",
                library, status.st_uid);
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
    .example = "sudo cltap install",
    .options = options,
    .run = run_install,
};

const struct command uninstall_command = {
    .name = "uninstall",
    .operands = "[--mock] [--vendors DIR]",
    .purpose = "Remove that file again",
    .example = "sudo cltap uninstall",
    .options = options,
    .run = run_uninstall,
};
