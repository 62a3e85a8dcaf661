/* The path of every call. call.c compiles it once for all functions; the generated thunks compile it again
 * for each function that the description marks `hot`. */
#pragma once

#include "tracer/callbacks.h"
#include "tracer/commands.h"
#include "tracer/data/capture.h"
#include "tracer/faults/inject.h"
#include "tracer/listener_inline.h"
#include "tracer/reasons.h"
#include "tracer/record.h"
#include "tracer/recording.h"
#include "tracer/stacks.h"
#include "tracer/thunks.h"

#include <errno.h>

ALWAYS_INLINE void call_mark_end(struct call *call)
{
    if (LIKELY(call->level && call->needs_times))
        call->end_ns = clock_now_ns(&call->thread->clock, false);
}

ALWAYS_INLINE void call_forward_inline(struct call *call, const struct api_function *function, api_invoker invoke)
{
    call->errcode = CALL_UNSET_ERRCODE;
    errno = call->program_errno;
    call->result = invoke(call->binding->target, call->sent);
    call->program_errno = errno;
    call_mark_end(call);
    if (function->returned < 0)
        call->status = function->has_status ? (cl_int)call->result : CL_SUCCESS;
    else
        call->status = call->errcode == CALL_UNSET_ERRCODE ? CL_SUCCESS : call->errcode;
    if (UNLIKELY(call_has_failed(call, function)))
        reasons_fetch(call->level, function, call->binding->target, call->args);
}

/* Returns false for a call that is recorded already and only has to be passed on. */
ALWAYS_INLINE bool call_find_level(struct call *call, const struct api_function *function, uintptr_t frame)
{
    struct level *level = call->thread->first;
    if (UNLIKELY(!level || level->in_flight)) {
        bool is_echo = false;
        level = thread_find_level(function, frame, &is_echo);
        if (!level)
            return !is_echo;
    }
    level->in_flight = function;
    level->frame = frame;
    call->level = level;
    if (UNLIKELY(recording.stacks))
        stacks_record(level);
    return true;
}

ALWAYS_INLINE void call_substitute(struct call *call, const struct api_function *function, bool wants_event)
{
    EACH_FIELD (int i = 0; i < function->param_count; i++)
        call->sent[i] = call->args[i];
    EACH_FIELD (int i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        uint64_t arg = call->args[i];
        if (field->passing == API_OUT_STATUS)
            call->sent[i] = (uintptr_t)&call->errcode;
        if (field->passing == API_OUT_EVENT && (arg || (wants_event && !function->needs_event)))
            call->sent[i] = (uintptr_t)&call->event;
        /* Only beside a list: to give neither is an error that the program must get. */
        if (field->passing == API_OUT && field->written >= 0 && arg && !call->args[field->written])
            call->sent[field->written] = (uintptr_t)&call->written;
        if (field->passing == API_IN_CALLBACK && arg)
            callback_wrap(call, i);
    }
}

ALWAYS_INLINE void call_hand_back(struct call *call, const struct api_function *function)
{
    EACH_FIELD (int i = 0; i < function->param_count; i++) {
        enum api_passing passing = function->fields[i].passing;
        if (passing == API_OUT_STATUS && call->args[i] && call->errcode != CALL_UNSET_ERRCODE)
            *(cl_int *)call_pointer(call, i) = call->errcode;
        if (passing == API_OUT_EVENT && call->event == CALL_UNSET_EVENT)
            call->event = NULL;
        else if (passing == API_OUT_EVENT && call->args[i])
            *(cl_event *)call_pointer(call, i) = call->event;
    }
    if (call->closure && call->status != CL_SUCCESS)
        callback_cancel(call->closure);
}

ALWAYS_INLINE void call_init(struct call *call, const struct api_function *function, uintptr_t frame)
{
    struct thread *thread = call->thread;
    if (UNLIKELY(frame < thread->stack_low) && thread->knows_only_top)
        thread_find_stack(thread);
    /* On a coroutine's stack, we know nothing about what lies above us. */
    bool on_own_stack = frame >= thread->stack_low && frame < thread->stack_high;
    call->function = function;
    call->guest = (struct guest){frame, on_own_stack ? thread->stack_high : 0, 0};
    call->start_ns = call->end_ns = call->times = 0;
    call->event = CALL_UNSET_EVENT;
    call->written = UINT64_MAX;
    call->closure = NULL;
    call->hooked = call->facts = (struct blob){0};
}

/* `capture` is NULL without --data, and `heard` without a listener, which leaves nothing of them in those copies. */
ALWAYS_INLINE uint64_t call_run_in_mode(const struct api_function *function, api_invoker invoke, call_hook hook,
                                        const struct binding *binding, const uint64_t *args, enum recording_mode mode,
                                        struct capture *capture, struct hearing *heard)
{
    struct call call; /* not zeroed as a whole, which would cost a tenth of a quick call */
    call.program_errno = errno;
    call.binding = binding;
    call.invoke = invoke;
    call.args = args;
    call.thread = thread_self();
    call.level = NULL;
    call.needs_times = !heard || mode != RECORDING_OFF || capture;
    if (function->collects)
        commands_collect();

    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (LIKELY(mode != RECORDING_OFF || heard) && UNLIKELY(!call_find_level(&call, function, frame))) {
        errno = call.program_errno;
        return invoke(binding->target, args);
    }
    struct level *level = call.level;
    call_init(&call, function, frame);
    if (capture)
        capture_begin(capture, &call);
    struct listener *listener = heard ? listener_begin(heard, &call, function, level) : NULL;
    if (LIKELY(call.level) && (!heard || mode != RECORDING_OFF) &&
        UNLIKELY(!record_entry(&call, function, mode == RECORDING_HIDDEN, capture ? call.start_ns : 0))) {
        call.level = heard ? level : NULL;
        mode = heard ? RECORDING_OFF : mode;
    }

    struct queue *queue = NULL;
    bool is_timed = function->event >= 0 && call.level && mode == RECORDING_ON && commands_will_time(&call, &queue);
    call_substitute(&call, function, is_timed || (capture && capture->wants_event));
    if (hook)
        hook(&call);
    else
        call_forward_inline(&call, function, invoke);
    if (capture)
        capture_end(capture, &call, is_timed);
    if (is_timed && call_has_event(&call))
        commands_add(&call, queue);
    call_hand_back(&call, function);

    if (LIKELY(call.level) && (!heard || mode != RECORDING_OFF))
        record_exit(&call, function, mode == RECORDING_HIDDEN, hook == inject_hook);
    if (listener)
        listener_end(listener, heard, &call, function, level);
    if (LIKELY(level))
        level->in_flight = NULL;
    if (hook) {
        blob_free(&call.hooked);
        blob_free(&call.facts);
    }
    if (function->waits || (function->blocking >= 0 && args[function->blocking]))
        commands_collect();
    errno = call.program_errno;
    return call.result;
}

/* Whether a call that nothing records has no other work for us, and gives only a status. */
ALWAYS_INLINE bool call_is_plain(const struct api_function *function, call_hook hook)
{
    bool has_callback = false;
    EACH_FIELD (int i = 0; i < function->param_count; i++)
        has_callback |= function->fields[i].passing == API_IN_CALLBACK;
    return !hook && !has_callback && !function->collects && !function->waits && function->blocking < 0 &&
           function->has_status && function->returned < 0;
}

ALWAYS_INLINE uint64_t call_pass_on(const struct api_function *function, api_invoker invoke,
                                    const struct binding *binding, const uint64_t *args)
{
    uint64_t result = invoke(binding->target, args);
    if (UNLIKELY((cl_int)result != CL_SUCCESS))
        reasons_fetch(NULL, function, binding->target, args);
    return result;
}

/* The test kit's usual case: a listener, and nothing else. */
ALWAYS_INLINE uint64_t call_run_heard(const struct api_function *function, api_invoker invoke, call_hook hook,
                                      const struct binding *binding, const uint64_t *args)
{
    struct hearing heard;
    return call_run_in_mode(function, invoke, hook, binding, args, RECORDING_OFF, NULL, &heard);
}

/* `run_heard` is the function's own copy of the above, or NULL. */
ALWAYS_INLINE uint64_t call_run_inline(const struct api_function *function, api_invoker invoke, call_hook hook,
                                       uint64_t (*run_heard)(const struct binding *, const uint64_t *),
                                       const struct binding *binding, const uint64_t *args)
{
    enum recording_mode mode = atomic_load_explicit(&recording.modes[function->id], memory_order_relaxed);
    if (UNLIKELY(mode != RECORDING_ON && mode != RECORDING_HIDDEN)) {
        if (run_heard && mode == RECORDING_WITH_LISTENER)
            return run_heard(binding, args);
        if (mode != RECORDING_OFF)
            return call_run_with_extras(function->id, binding, args, mode);
        if (call_is_plain(function, hook))
            return call_pass_on(function, invoke, binding, args);
    }
    return call_run_in_mode(function, invoke, hook, binding, args, mode, NULL, NULL);
}
