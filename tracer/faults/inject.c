#include "tracer/faults/inject.h"

#include "tracer/faults/builds.h"
#include "tracer/faults/errors.h"
#include "tracer/faults/late.h"
#include "tracer/faults/loss.h"
#include "tracer/faults/outcome.h"
#include "tracer/faults/scarcity.h"
#include "tracer/faults/tracked.h"
#include "tracer/thread.h"

#include <errno.h>

static void sleep_for(uint64_t ns)
{
    enum { NS_PER_SECOND = 1000000000 };
    struct timespec left = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static void fail(struct call *call, struct fault *fault)
{
    cl_int error = fault->rule.error;
    if (!error && fault->rule.action == FAULT_REFUSE)
        error = errors_usual(call->function);
    error = error ? error : CL_OUT_OF_RESOURCES;
    fault_count_firing(fault);
    if (fault->rule.action == FAULT_LOSE_DEVICE) {
        loss_begin(call, fault);
    } else if (fault->rule.action == FAULT_LATE) {
        late_fail(call, fault, error);
    } else {
        builds_note_refusal(call, fault, error);
        outcome_refuse(call, fault, error);
    }
}

static void carry_out(struct call *call, const struct verdict *verdict)
{
    struct fault *doom = verdict->failure && verdict->failure->rule.action == FAULT_FIRST_USE ? verdict->failure : NULL;
    if (loss_intercept(call))
        return;
    if (verdict->failure && !doom) {
        fail(call, verdict->failure);
        return;
    }
    if (builds_intercept(call) || scarcity_refuse_use(call) || late_intercept(call))
        return;
    /* An object that is made from tracked memory shares its fate. */
    if (verdict->budget || doom || (tracked_any(TRACKED_MEMORY) && fault_makes_mem(call->function))) {
        scarcity_allocate(call, verdict->budget, doom);
        return;
    }
    scarcity_count_references(call);
    outcome_pass(call);
    if (call->status == CL_SUCCESS)
        scarcity_follow_arguments(call);
}

void inject_hook(struct call *call)
{
    uintptr_t outer = call->thread->passing_frame;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    bool is_callback = call->function->is_callback;
    /* The loader or the driver has come back through one of our entry points. An outer frame that is not above ours
     * was left by a longjmp() or an exception. */
    if (!is_callback && (outer > frame || call->thread->is_probing)) {
        outcome_pass(call);
        return;
    }
    call->thread->passing_frame = is_callback ? 0 : frame;
    struct verdict verdict = faults_judge(call);
    if (verdict.delay_ns)
        sleep_for(verdict.delay_ns);
    carry_out(call, &verdict);
    if (verdict.delay && call->level && call->level->reason_size == 0)
        outcome_mark(call, INJECTION_DELAY, verdict.delay, call->status);
    call->thread->passing_frame = outer > frame ? outer : 0;
}
