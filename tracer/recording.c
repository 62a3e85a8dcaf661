#include "tracer/recording.h"

#include "api/function_set.h"
#include "trace/stream.h"
#include "tracer/output.h"

#include <unistd.h>

struct recording recording = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const struct settings *settings;
static struct function_set chosen;
static struct trace_writer writer;
static enum { NOT_YET, OPEN, FAILED } state;

/* Readers need some calls to name objects, and we need callbacks to tell the calls inside them from echoes. */
static bool is_needed(const struct api_function *function)
{
    bool creates = false;
    for (size_t i = 0; i < function->field_count; i++)
        creates |= function->fields[i].creates && function->fields[i].passing != API_OUT_EVENT;
    return creates || function->retains || function->releases || function->freed >= 0 || function->is_callback;
}

static void set_mode(size_t id, enum recording_mode mode)
{
    /* Another thread may be changing the extras. */
    recording.modes[id] &= RECORDING_EXTRAS;
    recording.modes[id] |= mode | (recording.data ? RECORDING_WITH_DATA : 0);
}

static void set_extra(enum recording_mode extra, bool is_on)
{
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++) {
        if (is_on)
            recording.modes[i] |= extra;
        else
            recording.modes[i] &= (uint8_t)~extra;
    }
}

void recording_set_faults(bool has_faults)
{
    set_extra(RECORDING_WITH_FAULTS, has_faults);
}

void recording_listen(bool listens)
{
    recording.listens = listens;
    set_extra(RECORDING_WITH_LISTENER, listens);
}

static void switch_on(void)
{
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++)
        set_mode(i, chosen.has[i]                                    ? RECORDING_ON
                    : recording.data || is_needed(&api_functions[i]) ? RECORDING_HIDDEN
                                                                     : RECORDING_OFF);
}

static void switch_off(void)
{
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++)
        set_mode(i, RECORDING_OFF);
}

void recording_init(const struct settings *chosen_settings)
{
    settings = chosen_settings;
    state = settings->no_trace ? FAILED : NOT_YET;
    if (settings->no_trace)
        return;
    struct problem problem;
    if (!function_set_choose(&chosen, settings->only, settings->skip, &problem)) {
        message("CLTAP_ONLY or CLTAP_SKIP: %s; nothing is recorded", problem.text);
        state = FAILED;
        return;
    }
    recording.stacks = settings->stacks;
    recording.device_times = !settings->no_device_times;
    recording.data = settings->data || settings->hashes; /* both write notes */
    switch_on();
}

static void open_file(void)
{
    struct problem problem;
    if (output_open(&writer, settings, &problem)) {
        writer.on_stop = switch_off;
        state = OPEN;
        return;
    }
    message("%s; the program runs untraced", problem.text);
    state = FAILED;
    switch_off();
}

struct trace_writer *recording_writer(void)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&recording.lock);
    if (state == NOT_YET)
        open_file();
    struct trace_writer *result = state == OPEN ? &writer : NULL;
    pthread_mutex_unlock(&recording.lock);
    pthread_setcancelstate(cancel_state, NULL);
    return result;
}

void recording_restart(void)
{
    if (state != OPEN)
        return;
    trace_writer_disown(&writer);
    state = NOT_YET;
    switch_on();
}

/* Calls may still follow, from later destructors and other threads. They are recorded without a checksum. */
__attribute__((destructor)) static void seal_at_exit(void)
{
    /* A child made by a raw clone() has the writer but not its mappings. */
    if (state == OPEN && writer.pid == getpid())
        trace_streams_seal(&writer);
}
