/* This process's recording: what is recorded, and to which file. */
#pragma once

#include "base/settings.h"
#include "trace/writer.h"

enum recording_mode {
    RECORDING_OFF,
    RECORDING_ON,
    RECORDING_HIDDEN,        /* filtered out, but needed to make sense of the others */
    RECORDING_WITH_DATA = 4, /* added to one of those */
    RECORDING_WITH_FAULTS = 8,
    RECORDING_WITH_LISTENER = 64,
    RECORDING_EXTRAS = RECORDING_WITH_DATA | RECORDING_WITH_FAULTS | RECORDING_WITH_LISTENER,
};

struct recording {
    _Atomic uint8_t modes[API_FUNCTION_COUNT];
    bool stacks, device_times, data;
    _Atomic bool listens;
    pthread_mutex_t lock; /* guards all of the tracer's rarely changed state, except the queues */
};

extern struct recording recording;

void recording_init(const struct settings *settings);

/* Whether calls go through inject_hook(), be they recorded or not. */
void recording_set_faults(bool has_faults);
void recording_listen(bool listens);

/* Creates the file at first use. NULL if there is none, and the user has been told. */
struct trace_writer *recording_writer(void);

/* In the child of a fork: its calls go to a file of its own. */
void recording_restart(void);
