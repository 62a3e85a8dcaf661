#include "harness.h"

#include "base/files.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <unistd.h>

/* As if the modules of recorded stacks were gone. Their debug information is libdw's to parse, which takes most of a
 * second for each input. */
void *without_module(void) __asm__("__wrap_dwfl_report_elf");

void *without_module(void)
{
    return NULL;
}

/* GLib's fatal errors raise SIGTRAP, on which libFuzzer would end without saving the input. */
static void on_trap(int number)
{
    (void)number;
    abort();
}

static void remove_folder(void)
{
    folder_remove(harness_folder());
}

const char *harness_folder(void)
{
    static char *folder;
    if (!folder) {
        folder = g_dir_make_tmp("cltap-fuzz-XXXXXX", NULL);
        g_assert_nonnull(folder);
        atexit(remove_folder);
        signal(SIGTRAP, on_trap);
    }
    return folder;
}

char *harness_save(const uint8_t *data, size_t size)
{
    static char *path;
    if (!path)
        path = g_build_filename(harness_folder(), "input", NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    g_assert_true(fd >= 0 && file_write_all(fd, data, size) && ftruncate(fd, (off_t)size) == 0);
    close(fd);
    return path;
}

int harness_run(const struct command *command, char **argv)
{
    optind = 0; /* makes getopt start afresh */
    int status = command->run((int)g_strv_length(argv), argv);
    g_assert_true(status == 0 || status == EXIT_FOUND || status == EXIT_USAGE);
    return status;
}
