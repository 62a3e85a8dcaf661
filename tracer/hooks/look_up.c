/* Address look-ups. A pointer from the driver would bypass us, so the program gets one of our entry points. */
#include "tracer/hooks/hooks.h"

#include "tracer/probe.h"
#include "tracer/tracer.h"

enum { MOST_DEVICES = 64 };

/* The revision of an extension on the first device that has it. Adds it to the call's facts. */
static bool find_revision(struct call *call, cl_platform_id platform, const char *extension, cl_version *version)
{
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = 0;
    if (call_next(call)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count) != CL_SUCCESS)
        return false;
    struct blob answer = {0};
    bool found = false;
    for (size_t i = 0; i < word_min(count, MOST_DEVICES) && !found; i++) {
        struct question question = {API_clGetDeviceInfo, (uintptr_t)devices[i], 0, CL_DEVICE_EXTENSIONS_WITH_VERSION};
        probe_ask(call, question, &answer);
        const cl_name_version *entry = api_find_versioned(answer.bytes, answer.size, extension);
        found = entry != NULL;
        if (found) {
            *version = entry->version;
            trace_fact_add(
                &call->facts,
                (struct trace_fact){question.handle, question.key, 0, {(const uint8_t *)entry, sizeof *entry}});
        }
    }
    blob_free(&answer);
    return found;
}

/* NULL if we do not know the signature that this driver's function has. */
static const struct api_function *choose_function(struct call *call, const char *name)
{
    const struct api_function *function = api_find_function(name, NULL);
    if (!function || !function->revision.extension)
        return function && !function->is_callback && function->id != API_data_note ? function : NULL;
    bool has_platform = call->function->param_count == 2;
    cl_platform_id platform = has_platform ? call_pointer(call, 0) : NULL;
    /* Found by name alone, it is the default platform's only if that one gives the same. */
    if (!has_platform &&
        (!call_next(call)->clGetPlatformIDs ||
         (uintptr_t)call_next(call)->clGetExtensionFunctionAddressForPlatform(NULL, name) != call->result))
        return NULL;
    cl_version version = 0;
    return find_revision(call, platform, function->revision.extension, &version) ? api_find_revision(name, version)
                                                                                 : NULL;
}

void hook_look_up(struct call *call)
{
    call_forward(call);
    const char *name = call_pointer(call, call->function->param_count - 1);
    if (!call->result || !name)
        return;
    const struct api_function *function = choose_function(call, name);
    if (function)
        call->result = (uintptr_t)tracer_wrap(function->id, word_pointer(call->result), call->binding->next);
    else
        trace_fact_add(&call->facts, (struct trace_fact){.key = TRACE_FACT_UNTRACED});
}
