/* The start and the end of a reproducer. The build embeds the files of this folder, each of which includes the one
 * before it; they are no part of cltap's own code.
 *
 * Blank lines divide them into paragraphs. The first of each file is dropped, and the second of checks.h is always
 * copied. Each of the others defines one name, uses only those before it, and is copied if the reproducer needs it. So
 * no variable, parameter or member may have a paragraph's name. */
#include "commands.h"

/* Goes to the folder of a file, if this source is there. */
static bool enter_folder_of(const char *file)
{
    const char *slash = strrchr(file, '/');
    int length = slash ? (int)(slash + 1 - file) : 0;
    char path[4096];
    snprintf(path, sizeof path, "%.*sreproducer.c", length, file);
    if (access(path, F_OK) != 0)
        return false;
    snprintf(path, sizeof path, "%.*s.", length, file);
    return chdir(path) == 0;
}

static void set_up(int argc, char **argv)
{
    if (argc > 3 || (argc > 1 && *argv[1] == '-')) {
        printf("usage: %s [PLATFORM [DEVICE]]\nEach is a part of a name, or a number from 0.\n", argv[0]);
        exit(2);
    }
    wanted_platform = argc > 1 ? argv[1] : NULL;
    wanted_device = argc > 2 ? argv[2] : NULL;
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    /* The loader's settings may be relative paths. */
    clGetPlatformIDs(0, NULL, &(cl_uint){0});
    if (!enter_folder_of(argv[0]) && !enter_folder_of(__FILE__) && !enter_folder_of(""))
        fail("run this program in the folder of its source, or put it there");
}

static int report(void)
{
    printf("PASSED: every status and %lu result%s as expected\n", result_count, result_count == 1 ? "" : "s");
    if (unwritten_bytes > 0)
        printf("%lu bytes were never written, and did not count\n", unwritten_bytes);
    return 0;
}
