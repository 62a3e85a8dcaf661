/* What our other libraries can ask of libcltap.so. Its clGetExtensionFunctionAddress() hands out the structure by
 * name. */
#pragma once

#include "base/problem.h"
#include "tracer/faults/faults.h"
#include "tracer/listener.h"

#define TRACER_LIBRARY "libcltap.so"
#define TRACER_CONTROL_NAME "cltapTracerControl"

struct tracer_control {
    /* For the mock, while the loader at that address asks it for its platforms: arranges to see the calls. */
    void (*attach_mock)(uintptr_t address_in_loader, uintptr_t address_in_mock);

    /* For the test kit, which the rest needs first. The kit then does what CLTAP_STRICT asks. Fails if the loader
     * has started. */
    bool (*start_for_kit)(struct problem *problem);

    void (*set_listener)(struct listener *listener);

    /* Forgets the calls of this thread that a longjmp() has left. */
    void (*leave_calls)(void);

    /* Whether the code is the tracer's or a loader's. */
    bool (*is_hidden)(uintptr_t address);
    /* Appends a frame as a trace has it. */
    void (*add_frame)(struct blob *frames, uintptr_t return_address);

    __typeof__(faults_add) *faults_add;
    __typeof__(faults_clear) *faults_clear;
    __typeof__(faults_tally) *faults_tally;
};

/* For code that is linked with the tracer. */
extern const struct tracer_control tracer_control;

/* The library of the rules, and its one function. `mock_look_up` is the mock's clGetExtensionFunctionAddress(). */
#define STRICT_LIBRARY "cltap/libcltap-strict.so"
#define STRICT_ENTRY "cltap_strict_start"
typedef void strict_entry(const struct tracer_control *tracer, void *(*mock_look_up)(const char *name));
