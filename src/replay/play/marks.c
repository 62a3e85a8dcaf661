#include "replay/play/marks.h"

#include "replay/play/run.h"

#include <unistd.h>

int marks_open(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int marks = g_file_open_tmp("cltap-marks-XXXXXX", &path, &error);
    if (marks < 0)
        message("cannot make a scratch file: %s", error->message);
    else
        unlink(path);
    return marks;
}

bool marks_put(int marks, uint64_t check, struct mark mark, struct problem *problem)
{
    return (!mark.hash && !mark.excused_bytes) ||
           pwrite(marks, &mark, sizeof mark, (off_t)(check * sizeof mark)) == sizeof mark ||
           problem_set(problem, "the scratch file cannot be written: %m");
}

struct mark marks_get(int marks, uint64_t check)
{
    struct mark mark;
    return pread(marks, &mark, sizeof mark, (off_t)(check * sizeof mark)) == sizeof mark ? mark : (struct mark){0};
}
