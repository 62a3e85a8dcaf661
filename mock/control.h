/* What a test can do to the mock besides calling OpenCL. The mock's clGetExtensionFunctionAddress() hands out the
 * structure by name. Each function starts the mock if the loader has not yet, and takes its lock. */
#pragma once

#include "base/problem.h"
#include "include/cltap/stub.h"

#define MOCK_CONTROL_NAME "cltapMockControl"

/* What the mock has to step in for. All other misuse shows in the calls, and is for the rules to find. */
enum mock_misuse {
    MOCK_MISUSE_UNFLUSHED, /* it flushed a queue for a program that would have hung */
};

/* Called with the mock's lock held, so it must not call OpenCL. `text` starts with the function's name. */
typedef void mock_listener(enum mock_misuse kind, const char *text, void *user_data);

struct mock_control {
    /* Replaces the kernel's stub; NULL removes it. The name is copied. */
    bool (*set_stub)(const char *kernel, cltap_stub *stub, void *user_data, struct problem *problem);

    /* Sets one of the mock's options until the next reset, by its flag and as a user would type it: ("kernels",
     * "skip"), ("strict", "1"), ("seed", "7"), ("profile", "nvidia-h100:my.json"), ("stubs", "./stubs.so").
     * A refused value changes nothing.
     *
     * A change of profile replaces the devices; objects made on the earlier ones go on working. Platforms stay, since
     * loaders list them once: the new devices all go to the first one if they need more platforms than there are.
     * A profile that has been loaded before is not read again. */
    bool (*set_option)(const char *flag, const char *value, struct problem *problem);

    /* Goes back to how the process started: the options of the environment, the stubs of CLTAP_STUBS alone, the clock,
     * the draws from the seed. Every object but platforms and root devices is destroyed with no callback, commands that
     * have not run never do, and the devices' memory is all free. No other thread may be in an OpenCL call. */
    void (*reset)(void);

    /* Who hears of misuse under --strict; one at a time, and a reset keeps it. With NULL, the mock prints it. */
    void (*set_listener)(mock_listener *listener, void *user_data);

    /* The first command since a reset that failed for want of a result, and through no rule of OpenCL's: the trace
     * lacked it, or the reference device could not run the kernel. False if there has been none. */
    bool (*get_lack)(struct problem *lack);
};

/* For code that is linked with the mock. */
extern const struct mock_control mock_control;
