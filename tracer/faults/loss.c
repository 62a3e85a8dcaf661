#include "tracer/faults/loss.h"

#include "tracer/faults/outcome.h"
#include "tracer/faults/tracked.h"
#include "tracer/probe.h"

/* No object has this address. */
enum { ALL_DEVICES = 1 };

/* Queries, arguments, counting and freeing go on working, so that a program can clean up. */
#define NEEDS_DEVICE                                                                                                   \
    "clEnqueue*,clFlush,clFinish,clWaitForEvents,clCreate*,*Alloc*,clBuildProgram,clCompileProgram,clLinkProgram"

static const struct {
    enum api_type_id family;
    enum api_function_id query;
    cl_uint key;
} contexts_of[] = {
    {API_TYPE_MEM, API_clGetMemObjectInfo, CL_MEM_CONTEXT},
    {API_TYPE_PROGRAM, API_clGetProgramInfo, CL_PROGRAM_CONTEXT},
    {API_TYPE_KERNEL, API_clGetKernelInfo, CL_KERNEL_CONTEXT},
    {API_TYPE_EVENT, API_clGetEventInfo, CL_EVENT_CONTEXT},
    {API_TYPE_SAMPLER, API_clGetSamplerInfo, CL_SAMPLER_CONTEXT},
};

static struct function_set needing_device;

static void choose_needing_device(void)
{
    function_set_choose(&needing_device, NEEDS_DEVICE, "clGet*", &(struct problem){""});
}

/* The call's first handle of that type, alone or in a list; or 0. */
static uint64_t first_handle(struct call *call, enum api_type_id family)
{
    for (int i = 0; i < call->function->param_count; i++) {
        const struct api_field *field = &call->function->fields[i];
        uint64_t handle = 0;
        if (field->passing == API_IN_WORD && field->type->family == &api_types[family])
            handle = call->args[i];
        if (field->passing == API_IN_MEMORY && field->type->element == &api_types[family])
            outcome_read_list(call, i, 0, &handle);
        if (handle && guest_read(&call->guest, handle, &(uint64_t){0}, sizeof handle))
            return handle;
    }
    return 0;
}

static uint64_t ask(struct call *call, enum api_function_id query, uint64_t handle, cl_uint key)
{
    return handle ? probe_number(call, (struct question){query, handle, 0, key}) : 0;
}

/* Returns true if the call names them, and false if they are those of its context, any of which may serve it. */
static bool find_devices(struct call *call, struct blob *devices)
{
    int list = api_find_param(call->function, API_TYPE_DEVICE_ARRAY);
    bool is_input = list >= 0 && call->function->fields[list].passing == API_IN_MEMORY;
    for (uint64_t i = 0, device = 0; is_input && outcome_read_list(call, list, i, &device); i++)
        blob_add(devices, &device, sizeof device);
    if (devices->size)
        return true;
    uint64_t queue = first_handle(call, API_TYPE_QUEUE);
    queue = queue ? queue : ask(call, API_clGetEventInfo, first_handle(call, API_TYPE_EVENT), CL_EVENT_COMMAND_QUEUE);
    uint64_t device =
        queue ? ask(call, API_clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) : first_handle(call, API_TYPE_DEVICE);
    if (device) {
        blob_add(devices, &device, sizeof device);
        return true;
    }
    uint64_t context = first_handle(call, API_TYPE_CONTEXT);
    for (size_t i = 0; i < COUNT_OF(contexts_of) && !context; i++)
        context = ask(call, contexts_of[i].query, first_handle(call, contexts_of[i].family), contexts_of[i].key);
    if (context)
        probe_ask(call, (struct question){API_clGetContextInfo, context, 0, CL_CONTEXT_DEVICES}, devices);
    return false;
}

static void refuse(struct call *call, const struct fault *cause)
{
    const struct api_function *function = call->function;
    bool makes_context =
        function->returned >= 0 && function->fields[function->returned].type == &api_types[API_TYPE_CONTEXT];
    cl_int usual = makes_context ? CL_DEVICE_NOT_AVAILABLE : CL_OUT_OF_RESOURCES;
    outcome_refuse(call, cause, cause->rule.error ? cause->rule.error : usual);
}

void loss_begin(struct call *call, struct fault *cause)
{
    struct blob devices = {0};
    find_devices(call, &devices);
    if (devices.size == 0)
        blob_add(&devices, &(uint64_t){ALL_DEVICES}, sizeof(uint64_t));
    faults_lock();
    for (size_t i = 0; i < devices.size / sizeof(uint64_t); i++)
        tracked_add((struct tracked){.handle = word_at(devices.bytes, i), .kind = TRACKED_DEVICE, .fault = cause});
    faults_unlock();
    blob_free(&devices);
    refuse(call, cause);
}

static struct fault *find_cause(struct call *call)
{
    struct fault *cause = tracked_copy(TRACKED_DEVICE, ALL_DEVICES).fault;
    if (cause)
        return cause;
    struct blob devices = {0};
    bool needs_all = find_devices(call, &devices);
    bool has_spare = false;
    for (size_t i = 0; i < devices.size / sizeof(uint64_t); i++) {
        struct fault *own = tracked_copy(TRACKED_DEVICE, word_at(devices.bytes, i)).fault;
        cause = cause ? cause : own;
        has_spare |= !own;
    }
    blob_free(&devices);
    return needs_all || !has_spare ? cause : NULL;
}

bool loss_intercept(struct call *call)
{
    enum { NAME = 1 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!tracked_any(TRACKED_DEVICE))
        return false;
    pthread_once(&once, choose_needing_device);
    bool asks = call->function->id == API_clGetDeviceInfo && call->args[NAME] == CL_DEVICE_AVAILABLE;
    const struct fault *cause = asks || needing_device.has[call->function->id] ? find_cause(call) : NULL;
    if (cause && asks) {
        call_answer(call, info_reply(call_query(call), &(cl_bool){CL_FALSE}, sizeof(cl_bool)));
        outcome_mark(call, INJECTION_ANSWER, cause, call->status);
    } else if (cause) {
        refuse(call, cause);
    }
    return cause != NULL;
}
