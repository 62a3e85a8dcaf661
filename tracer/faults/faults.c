#include "tracer/faults/faults.h"

#include "tracer/faults/tracked.h"
#include "tracer/faults/verdict.h"
#include "tracer/probe.h"
#include "tracer/stacks.h"

#include <fnmatch.h>
#include <unistd.h>

/* A test must not pass because its rule was mistyped, and a library cannot end the program. */
#define NO_DEVICE_RULE "clGetPlatformIDs,clGetDeviceIDs,clCreateContextFromType:error=CL_PLATFORM_NOT_FOUND_KHR"

enum { NEEDS_JUDGING = 1, NEEDS_KERNEL = 2, NEEDS_SITE = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fault faults[FAULT_MOST_RULES];
static unsigned count;
static _Atomic uint8_t needs[API_FUNCTION_COUNT];

/* The first rules are those of the variable. Without a command to count for us, this process reports on them. */
static unsigned inherited_count, reported_count;
static pid_t reporter;

void faults_lock(void)
{
    pthread_mutex_lock(&lock);
}

void faults_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void note_needs(const struct fault_rule *rule)
{
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++)
        if (rule->functions.has[i])
            needs[i] |= NEEDS_JUDGING | (*rule->kernel ? NEEDS_KERNEL : 0) | (rule->site ? NEEDS_SITE : 0);
}

static void add_rule(const struct fault_rule *rule)
{
    faults[count++] = (struct fault){.rule = *rule};
    note_needs(rule);
}

bool faults_add(const char *rules, struct problem *problem)
{
    faults_lock();
    bool ok = fault_rules_check(rules, FAULT_MOST_RULES - count, problem);
    for (struct fault_rule rule; ok && fault_rule_read(&rules, &rule, problem) == FAULT_READ;)
        add_rule(&rule);
    recording_set_faults(count > 0);
    faults_unlock();
    return ok;
}

void faults_clear(void)
{
    faults_lock();
    if (count > 0) {
        recording_set_faults(inherited_count > 0);
        for (size_t i = 0; i < API_FUNCTION_COUNT; i++)
            needs[i] = 0;
        tracked_clear();
    }
    for (count = 0; count < inherited_count; count++)
        note_needs(&faults[count].rule);
    this_thread.passing_frame = 0; /* a failed test may have jumped out of a call */
    faults_unlock();
}

bool faults_tally(unsigned index, struct fault_tally *tally)
{
    faults_lock();
    bool exists = index < count;
    if (exists)
        *tally = (struct fault_tally){faults[index].rule.text, faults[index].own.matched, faults[index].own.fired};
    faults_unlock();
    return exists;
}

void faults_init(const char *rules)
{
    pthread_atfork(faults_lock, faults_unlock, faults_unlock);
    struct problem problem;
    if (!rules)
        return;
    if (!faults_add(rules, &problem)) {
        message("CLTAP_FAIL: %s; the program gets no device", problem.text);
        faults_add(NO_DEVICE_RULE, &problem);
        inherited_count = count;
        return;
    }
    inherited_count = count;
    struct tally *tally = tally_join(rules);
    for (unsigned i = 0; tally && i < count; i++)
        faults[i].shared = &tally->rows[i];
    reported_count = tally ? 0 : count;
    reporter = getpid();
}

__attribute__((destructor)) static void report_at_exit(void)
{
    for (unsigned i = 0; i < reported_count && reporter == getpid(); i++)
        tally_report(&faults[i].rule, &faults[i].own);
}

void fault_count_firing(struct fault *fault)
{
    fault->own.fired++;
    if (fault->shared)
        fault->shared->fired++;
}

static void find_kernel_name(struct call *call, struct blob *name)
{
    int param = fault_kernel_param(call->function);
    uint64_t arg = call->args[param];
    if (call->function->fields[param].passing == API_IN_STRING) {
        struct trace_value text = guest_string(&call->guest, arg);
        blob_add(name, text.bytes, text.bytes ? text.word : 0);
    } else if (guest_read(&call->guest, arg, &(uint64_t){0}, sizeof(uint64_t))) {
        probe_ask(call, (struct question){API_clGetKernelInfo, arg, 0, CL_KERNEL_FUNCTION_NAME}, name);
    }
}

static void consider(struct fault *fault, struct verdict *verdict)
{
    const struct fault_rule *rule = &fault->rule;
    if (fault->shared)
        fault->shared->matched++;
    if (!fault_rule_hits(rule, ++fault->own.matched))
        return;
    struct fault **place = rule->has_budget                   ? &verdict->budget
                           : rule->action == FAULT_ONLY_DELAY ? &verdict->delay
                                                              : &verdict->failure;
    *place = *place ? *place : fault;
    verdict->delay_ns += rule->delay_ns;
    if (rule->action == FAULT_ONLY_DELAY)
        fault_count_firing(fault);
}

struct verdict faults_judge(struct call *call)
{
    enum api_function_id id = call->function->id;
    unsigned needed = needs[id];
    struct verdict verdict = {0};
    if (!needed)
        return verdict;
    struct blob name = {0};
    if (needed & NEEDS_KERNEL)
        find_kernel_name(call, &name);
    const char *kernel = name.size ? blob_as_text(&name) : NULL;
    uint64_t site = needed & NEEDS_SITE ? stacks_find_site() : 0;
    faults_lock();
    for (struct fault *fault = faults; fault < faults + count; fault++) {
        const struct fault_rule *rule = &fault->rule;
        if (rule->functions.has[id] && (!rule->site || rule->site == site) &&
            (!*rule->kernel || (kernel && fnmatch(rule->kernel, kernel, 0) == 0)))
            consider(fault, &verdict);
    }
    faults_unlock();
    blob_free(&name);
    return verdict;
}
