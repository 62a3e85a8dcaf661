/* What the two ways in, as an ICD and as a layer, have in common. */
#pragma once

#include "base/settings.h"
#include "icd/driver.h"

#define EXPORTED __attribute__((visibility("default")))

enum { MOST_PLATFORMS = 64 };

struct attachment {
    struct settings settings;
    bool is_in_charge; /* false if another copy of this library came first */
    bool is_tracing;
};

/* Reads the settings and starts the tracer, the first time. */
const struct attachment *attach(void);

/* The same for cltap.icd, which asks for a trace even where the mock came first and asked for none. */
const struct attachment *attach_as_driver(void);

/* The same for the mock's sake: there is a trace only if a variable or a layer asks for it. */
const struct attachment *attach_for_mock(void);
bool attach_for_kit(struct problem *problem);

/* Prepares for tracing the calls that come through the loader at that address. */
void attach_loader(uintptr_t address_in_loader);

/* Prepares for tracing a platform that the program gets, before its table is hooked. Its look_up is not needed. */
void attach_platform(const struct platform *platform);

/* Says why the program has no platform, once, though both ways in may find it. */
void attach_complain(const struct problem *problem);
