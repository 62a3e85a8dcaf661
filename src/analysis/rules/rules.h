/* The rules for misuse: a state machine over the calls of one process. docs/check.md says what each rule means.
 *
 * Engines take no lock, so only one may run at a time, and they make no OpenCL call. An engine owns `attached` of every
 * object that it meets, until rules_free(). It and the objects may end in either order. Objects that are older than the
 * engine count as sound, written and not leaked, so a new engine is a reset.
 *
 * From a trace, each call goes to rules_take(), in the reader's order, hidden calls included.
 *
 * Live, they go there in the order in which they return, after effects_apply(call, UINT64_MAX). But if
 * rules_is_early() says so, a call has its place before the driver or the callback is entered, with the inputs and with
 * `is_finished` false; and goes to rules_end() once it has returned. Each needs effects_apply() first.
 *
 * Of a call, the engine reads function, layout (created_fields, memory_fields), values, status,
 * is_finished, seq (only to show it), tid, depth (greater inside a callback than that of the callback itself), stack,
 * and the process's `objects` and `stacks`. Times may all be 0 live. Callbacks are calls too. What kernels do with
 * their parameters comes from the facts of the call that makes them, by way of `params` in struct object. */
#pragma once

#include "analysis/rules/findings.h"
#include "trace/read/call.h"
#include "trace/span.h"

struct rules_options {
    /* Hashes host memory as it is now. Returns false if it cannot be read: the program may have freed it. Without
     * this function, changes to the source of a non-blocking write are seen only in a trace with --hashes. */
    bool (*hash)(void *data, const struct span *span, uint64_t *hash);
    /* Optional. Told of each finding when it is first made, and not of its repeats. */
    void (*found)(void *data, const struct finding *finding);
    void *data;
    bool takes_notes; /* on failed calls and waste; needs the times of calls */
};

/* What is found goes to `findings`, which must outlive the engine. Several engines may share it. */
struct rules *rules_new(struct findings *findings, struct rules_options options);
void rules_free(struct rules *rules);

/* Whether other calls can depend on this one before it returns: a callback, a call that blocks, a flush, the
 * setting of a user event. `is_blocking` is the argument of a transfer or a map. */
bool rules_is_early(const struct api_function *function, bool is_blocking);

/* The engine may take live calls late, except when it could use the `hash` function: for a call of such a function that
 * does not block, and from then on for all calls while the second says so. */
bool rules_may_read_host(const struct api_function *function);
bool rules_watch_host(const struct rules *rules);

void rules_take(struct rules *rules, const struct trace_call *call);
void rules_end(struct rules *rules, const struct trace_call *call);

/* Calls are missing from here on, so whatever is found is only a warning. */
void rules_miss_calls(struct rules *rules);

/* Reports what was waiting for later calls to excuse it. Call it before reading the findings. */
void rules_settle(struct rules *rules);

/* Reports the objects that were made since rules_new() and that the program still holds, each only once. */
void rules_judge_leaks(struct rules *rules);
