#include "testkit/strict.h"

#include "analysis/symbols.h"
#include "icd/ledger.h"
#include "testkit/feed.h"
#include "testkit/report.h"

#include <sys/mman.h>
#include <unistd.h>

static bool is_started;
static struct ledger *ledger; /* NULL without the command */
static struct ledger_seat *seat;
static _Atomic uint32_t own_flag;
static _Atomic uint32_t *has_misuse = &own_flag;

static void report(void *data, const struct finding *finding)
{
    (void)data;
    if (finding->is_error)
        *has_misuse = true;
    /* A leak's count and objects are not whole yet. */
    if (finding->rule != RULE_LEAK)
        report_on_stderr(finding);
}

static void count_creation(void *data, const struct api_type *type, uint64_t handle)
{
    const struct object *object = objects_find(data, type, handle, true);
    if (object && feed_is_owed(object))
        seat->owed[object->type - api_types]++;
}

static void count_release(void *data, const struct api_type *type, uint64_t handle)
{
    const struct object *object = objects_find(data, type, handle, false);
    if (object && object->references == object->refusals && !object->is_implicit &&
        seat->owed[object->type - api_types] > 0)
        seat->owed[object->type - api_types]--;
}

/* For the command to judge, should this process leave by _exit(). */
static void count_objects(const struct trace_call *call)
{
    if (!seat && !(call->layout->created_fields && (seat = ledger_take_seat(ledger))))
        return;
    struct objects *objects = &call->process->objects;
    trace_call_visit_created(call, count_creation, objects);
    trace_call_visit_given_up(call, count_release, objects);
}

void strict_forget_objects(void)
{
    if (seat)
        memset(seat->owed, 0, sizeof seat->owed);
}

void strict_leave_parent(void)
{
    seat = NULL;
}

static void judge_leaks(void)
{
    feed_settle();
    if (feed.rules)
        rules_judge_leaks(feed.rules);
    for (size_t i = 0; feed.findings.list && i < feed.findings.list->len; i++) {
        const struct finding *finding = feed.findings.list->pdata[i];
        if (finding->rule == RULE_LEAK)
            report_on_stderr(finding);
    }
    feed.count = NULL;
    if (seat)
        seat->pid = 0;
}

static void judge(int status, void *data)
{
    (void)data;
    if (feed_lock_at_exit()) {
        judge_leaks();
        feed_unlock();
    }
    /* Under the command, the program's processes see each other end as they would have. glibc lets a handler call
     * exit(): it goes on with the other handlers, flushes the streams, and ends with the later status. */
    if (!ledger && *has_misuse && (status & 0xff) == 0)
        exit(EXIT_MISUSE);
}

/* The program's handlers have run by now, but other libraries' destructors may follow ours. A handler that is added
 * now comes after them all, and learns the status. */
__attribute__((destructor)) static void await_end(void)
{
    /* A child of a raw clone() has its parent's objects. */
    if (is_started && feed.process.file.header.pid == (uint32_t)getpid())
        on_exit(judge, NULL);
}

/* To load a library after the destructors would construct anew those that it needs. */
static void prepare_source_lines(void)
{
    if (feed_lock_at_exit()) {
        symbols_free(symbols_new());
        feed_unlock();
    }
}

void strict_start(void)
{
    is_started = true;
    atexit(prepare_source_lines);
    ledger = ledger_join();
    if (ledger) {
        has_misuse = &ledger->has_misuse;
        feed.count = count_objects;
    } else {
        /* So that at least the children of a fork count. */
        void *shared = mmap(NULL, sizeof *has_misuse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        has_misuse = shared == MAP_FAILED ? has_misuse : shared;
    }
    feed.found = report;
    feed.forked = strict_leave_parent;
    feed.takes_stacks = true;
}
