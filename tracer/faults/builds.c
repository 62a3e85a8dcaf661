#include "tracer/faults/builds.h"

#include "tracer/faults/outcome.h"
#include "tracer/faults/tracked.h"

#include <stdio.h>

enum { PROGRAM, DEVICE, NAME };

/* The position of the callback, if the function builds its first parameter; else -1. */
static int find_callback(const struct api_function *function)
{
    return function->returned < 0 ? api_find_param(function, API_TYPE_BUILD_CALLBACK) : -1;
}

void builds_note_refusal(struct call *call, struct fault *cause, cl_int error)
{
    int callback = find_callback(call->function);
    if (callback < 0 || !call->args[PROGRAM])
        return;
    faults_lock();
    tracked_add((struct tracked){.handle = call->args[PROGRAM], .kind = TRACKED_PROGRAM, .fault = cause});
    faults_unlock();
    /* With any other error, the build never began. */
    if (call->sent[callback] && (error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE))
        api_invokers[API_build_callback](word_pointer(call->sent[callback]),
                                         (uint64_t[]){call->args[PROGRAM], call->sent[callback + 1]});
}

bool builds_intercept(struct call *call)
{
    if (!tracked_any(TRACKED_PROGRAM))
        return false;
    if (find_callback(call->function) >= 0) {
        faults_lock();
        if (tracked_find(TRACKED_PROGRAM, call->args[PROGRAM]))
            tracked_remove(call->args[PROGRAM]);
        faults_unlock();
    }
    bool asks = call->function->id == API_clGetProgramBuildInfo &&
                (call->args[NAME] == CL_PROGRAM_BUILD_LOG || call->args[NAME] == CL_PROGRAM_BUILD_STATUS);
    const struct fault *cause = asks ? tracked_copy(TRACKED_PROGRAM, call->args[PROGRAM]).fault : NULL;
    if (!cause)
        return false;
    char log[FAULT_LONGEST_RULE + 64];
    snprintf(log, sizeof log, "error: cltap made this build fail, by the rule %s\n", cause->rule.text);
    call_answer(call, call->args[NAME] == CL_PROGRAM_BUILD_LOG
                          ? info_reply_text(call_query(call), log)
                          : info_reply(call_query(call), &(cl_build_status){CL_BUILD_ERROR}, sizeof(cl_build_status)));
    outcome_mark(call, INJECTION_ANSWER, cause, call->status);
    return true;
}
