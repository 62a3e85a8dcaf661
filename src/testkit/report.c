#include "testkit/report.h"

#include "analysis/rules/print_findings.h"
#include "base/problem.h"

#include <pthread.h>

void report_append(const struct finding *finding, GString *to)
{
    /* Source lines are read from files, and our caller holds a lock. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_ptr_array_add(list, (void *)finding);
    findings_print_text(&(struct findings){.list = list}, to);
    pthread_setcancelstate(cancel_state, NULL);
}

void report_on_stderr(const struct finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    report_append(finding, text);
    message("%s", g_strchomp(text->str));
}
