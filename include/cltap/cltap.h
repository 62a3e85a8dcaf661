/* cltap's test kit. A program that is linked with it, or loads it before its first OpenCL call, has the mock for its
 * one driver. Build with `pkg-config --cflags --libs cltap`; docs/testing.md is the manual.
 *
 * A function that returns false, or NULL for a bad argument, leaves the reason for cltap_error(). Whatever is returned
 * by pointer belongs to the kit, and lasts until cltap_reset(). Any thread may call. Structures only grow at the end.
 */
#ifndef CLTAP_CLTAP_H
#define CLTAP_CLTAP_H

#include "stub.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Why this thread's last request failed; empty if none has. Lasts until the next failure. */
const char *cltap_error(void);

/* ---- Arranging ---- */

/* Starts a test: destroys every OpenCL object but the platforms and their devices, and forgets the options, stubs,
 * fault rules, calls and misuse. No other thread may be in an OpenCL call. */
bool cltap_reset(void);

/* Sets an option of `cltap mock` as a user would type it, such as ("profile", "nvidia-h100"), ("kernels", "skip"),
 * ("strict", "1") or ("seed", "7"). The kit adds "log" and "rules", which are "1" until a test sets them to "0". */
bool cltap_set(const char *option, const char *value);

/* Has a function called in place of a kernel; NULL removes it. */
bool cltap_set_stub(const char *kernel, cltap_stub *stub, void *user_data);

/* Adds fault rules, such as "clCreateBuffer:error=CL_OUT_OF_RESOURCES:when=2". They count calls from now on. */
bool cltap_fail(const char *rules);

/* Forgets the calls and launches so far, such as those of a test's set-up. */
void cltap_forget_calls(void);

/* ---- Reading back ---- */

struct cltap_value {
    const char *name; /* the parameter's, as in the specification */
    const char *text; /* as `cltap dump` prints it */
    /* A number, flags, a handle, or a pointer that was not followed. With `data`, its first 8 bytes. */
    uint64_t number;
    const void *data; /* a copy of the list, text or value that a pointer led to, and a NUL; or NULL */
    size_t size;
};

struct cltap_call {
    uint64_t number;      /* from 1 after a reset */
    const char *function; /* a callback into the program is a call too, such as "event_callback" */
    const char *line;     /* as `cltap dump` prints it, without times */
    int32_t status;
    bool is_injected;
    const char *reason; /* why the mock rejected it, or NULL */
    size_t argument_count;
    const struct cltap_value *arguments;
    struct cltap_value returned; /* a new object or a pointer; zeros if there is only a status */

    /* Both are NULL unless it is a launch that was accepted. Here, only a value has `data`, an SVM pointer is in
     * `handle`, images and samplers are not described, and a local size that the program did not give is 0. */
    const struct cltap_launch *launch;
    const char *launch_line; /* such as "scale(data=buffer#1, factor=2.0) global=[64]" */
};

/* `functions` has names, globs and groups, such as "clFinish,clEnqueue*,%memory"; NULL means all. If that is bad, or
 * the log is not whole, a count is -1. Past the last item, the others give NULL. */
long cltap_call_count(const char *functions);
const struct cltap_call *cltap_get_call(const char *functions, size_t index);

/* The accepted launches of one kernel, or with NULL of all. */
long cltap_launch_count(const char *kernel);
const struct cltap_call *cltap_get_launch(const char *kernel, size_t index);

struct cltap_object {
    const char *name, *type; /* such as "kernel#1<scale>" and "kernel" */
    void *handle;
    uint64_t references; /* the program's */
    size_t size;         /* of memory */
};

/* What the program has made and not released: of one type, such as "buffer", or with NULL of all. */
long cltap_object_count(const char *type);
const struct cltap_object *cltap_get_object(const char *type, size_t index);

struct cltap_misuse {
    const char *rule; /* such as "use-after-release" */
    const char *text; /* lines that name the calls, objects and source lines */
    uint64_t count;   /* how often it happened */
};

/* Leaks are not among these: only cltap_check_clean() takes an object that is live for one. */
long cltap_misuse_count(void);
const struct cltap_misuse *cltap_get_misuse(size_t index);

/* ---- Checking. After false, cltap_error() also shows what did happen. ---- */

/* There is no misuse, no live object, no fault rule that never fired, no launch that nothing could carry out, and no
 * request above that failed without a look at cltap_error(). */
bool cltap_check_clean(void);

/* Runs `work` as it is, and then once for each of its OpenCL calls, which fails; each run must end clean. A reset comes
 * before each, so `work` sets its own options and stubs, and makes all of its objects. */
bool cltap_check_faults(void (*work)(void *user_data), void *user_data);

bool cltap_check_calls(const char *functions, size_t count);
bool cltap_check_launches(const char *kernel, size_t count);

/* These happened in this order, whatever came between. Blanks separate the steps; each is a set of functions, or
 * kernel=NAME for a launch: "clEnqueueWrite* kernel=scale clFinish". */
bool cltap_check_order(const char *steps);

/* An argument of the kernel's launch number `launch`, from 0, was what clSetKernelArg() sets with this size and value:
 * the address of a handle for memory or a sampler, or of the pointer for SVM; NULL for local memory. */
bool cltap_check_argument(const char *kernel, size_t launch, size_t index, size_t size, const void *value);

/* That launch had these work sizes. With NULL for `local`, any will do. */
bool cltap_check_sizes(const char *kernel, size_t launch, size_t dimensions, const size_t *global, const size_t *local);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
