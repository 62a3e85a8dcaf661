/* The reader, and every command that only reads. */
#include "harness.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *path = harness_save(data, size);
    HARNESS_RUN(dump_command, path);
    HARNESS_RUN(dump_command, path, "--json");
    HARNESS_RUN(dump_command, path, "--stable");
    HARNESS_RUN(dump_command, path, "--program", "1");
    HARNESS_RUN(summary_command, path);
    HARNESS_RUN(summary_command, path, "--json");
    HARNESS_RUN(check_command, path);
    HARNESS_RUN(export_command, path, "--format", "chrome", "-o", "-");
    HARNESS_RUN(export_command, path, "--format", "csv", "-o", "-");
    HARNESS_RUN(report_command, path, "-o", "-");
    g_assert_cmpint(HARNESS_RUN(diff_command, path, path), !=, EXIT_FOUND);
    return 0;
}
