#include "tracer/faults/scarcity.h"

#include "tracer/faults/outcome.h"
#include "tracer/faults/tracked.h"
#include "tracer/probe.h"

static cl_int error_of(const struct fault *fault, const struct api_function *function)
{
    if (fault->rule.error)
        return fault->rule.error;
    return fault_makes_mem(function) ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
}

/* Needs the lock. Returns false if it does not fit. */
static bool charge(struct tracked *memory)
{
    struct fault *budget = memory->budget;
    if (!budget || memory->is_charged)
        return true;
    memory->is_charged = memory->bytes <= budget->rule.budget_bytes - budget->used_bytes;
    budget->used_bytes += memory->is_charged ? memory->bytes : 0;
    return memory->is_charged;
}

/* Needs the lock. */
static void refund(const struct tracked *memory)
{
    if (memory->is_charged)
        memory->budget->used_bytes -= word_min(memory->bytes, memory->budget->used_bytes);
}

static bool admit(struct call *call, struct tracked *memory)
{
    if (!memory->budget || memory->budget->rule.action == FAULT_FIRST_USE)
        return true;
    faults_lock();
    bool fits = charge(memory);
    faults_unlock();
    if (fits)
        return true;
    if (memory->handle)
        call_next(call)->clReleaseMemObject(word_pointer(memory->handle));
    blob_free(&call->facts);
    fault_count_firing(memory->budget);
    outcome_refuse(call, memory->budget, error_of(memory->budget, call->function));
    return false;
}

static uint64_t ask_memory(const struct call *call, cl_uint key)
{
    return probe_number(call, (struct question){API_clGetMemObjectInfo, call->result, 0, key});
}

void scarcity_allocate(struct call *call, struct fault *budget, struct fault *doom)
{
    const struct api_function *function = call->function;
    struct tracked memory = {.kind = TRACKED_MEMORY, .fault = doom, .references = 1, .budget = budget};
    bool knows_size = function->extent >= 0;
    memory.bytes = knows_size ? call->args[function->extent] : 0;
    if (knows_size && !admit(call, &memory))
        return;
    outcome_pass(call);
    memory.handle = call->result;
    /* Only the driver knows what an image takes. One that is part of another object takes nothing. */
    if (!knows_size && memory.handle) {
        memory.parent = ask_memory(call, CL_MEM_ASSOCIATED_MEMOBJECT);
        memory.bytes = memory.parent ? 0 : ask_memory(call, CL_MEM_SIZE);
        if (!admit(call, &memory))
            return;
    }
    faults_lock();
    struct tracked *parent = tracked_find(TRACKED_MEMORY, memory.parent);
    memory.parent = parent ? memory.parent : 0;
    if (!memory.handle || !(budget || doom || parent) || !tracked_add(memory))
        refund(&memory);
    else if (parent)
        parent->references++;
    faults_unlock();
}

/* Needs the lock. Returns the rule that keeps the memory from being used, or NULL. */
static struct fault *use(uint64_t handle)
{
    for (struct tracked *memory = NULL; (memory = tracked_find(TRACKED_MEMORY, handle)); handle = memory->parent) {
        if (memory->fault)
            return memory->fault;
        if (!charge(memory))
            return memory->budget;
    }
    return NULL;
}

static struct fault *use_param(struct call *call, int param)
{
    const struct api_field *field = &call->function->fields[param];
    const struct api_type *mem = &api_types[API_TYPE_MEM];
    if (field->type->family == mem)
        return use(call->args[param]);
    struct fault *cause = NULL;
    bool is_list = field->type->element && field->type->element->family == mem;
    for (uint64_t i = 0, handle = 0; is_list && !cause && outcome_read_list(call, param, i, &handle); i++)
        cause = use(handle);
    const struct tracked *kernel =
        param == call->function->kernel ? tracked_find(TRACKED_KERNEL, call->args[param]) : NULL;
    for (size_t i = 0; kernel && !cause && i < kernel->arguments.size / sizeof(uint64_t); i++)
        cause = use(word_at(kernel->arguments.bytes, i));
    return cause;
}

bool scarcity_refuse_use(struct call *call)
{
    const struct api_function *function = call->function;
    if (!tracked_any(TRACKED_MEMORY) || (function->event < 0 && api_find_param(function, API_TYPE_SYNC_POINT) < 0))
        return false;
    struct fault *cause = NULL;
    faults_lock();
    for (int i = 0; i < function->param_count && !cause; i++)
        cause = use_param(call, i);
    faults_unlock();
    if (cause) {
        fault_count_firing(cause);
        outcome_refuse(call, cause, cause->rule.error ? cause->rule.error : CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    return cause != NULL;
}

/* Needs the lock. */
static void release(uint64_t handle)
{
    for (struct tracked *memory = NULL; (memory = tracked_find(TRACKED_MEMORY, handle)) && --memory->references == 0;) {
        handle = memory->parent;
        refund(memory);
        tracked_remove(memory->handle);
    }
}

void scarcity_count_references(struct call *call)
{
    const struct api_function *function = call->function;
    if (!tracked_any(TRACKED_MEMORY) || !(function->retains || function->releases || function->freed >= 0))
        return;
    faults_lock();
    struct tracked *retained = function->retains ? tracked_find(TRACKED_MEMORY, call->args[0]) : NULL;
    if (retained)
        retained->references++;
    if (function->releases)
        release(call->args[0]);
    for (uint64_t i = 0, address = 0; function->freed >= 0 && call_freed_address(call, i, &address); i++)
        release(address);
    faults_unlock();
}

static struct tracked *find_or_add_kernel(uint64_t handle)
{
    struct tracked *kernel = tracked_find(TRACKED_KERNEL, handle);
    return kernel ? kernel : tracked_add((struct tracked){.handle = handle, .kind = TRACKED_KERNEL});
}

static void set_argument(struct call *call)
{
    enum { KERNEL, INDEX, SIZE, VALUE };
    uint64_t handle = 0;
    if (call->args[SIZE] == sizeof handle)
        guest_read(&call->guest, call->args[VALUE], &handle, sizeof handle);
    handle = tracked_find(TRACKED_MEMORY, handle) ? handle : 0;
    struct tracked *kernel =
        handle ? find_or_add_kernel(call->args[KERNEL]) : tracked_find(TRACKED_KERNEL, call->args[KERNEL]);
    size_t offset = (cl_uint)call->args[INDEX] * sizeof handle;
    while (handle && kernel && kernel->arguments.size <= offset && !kernel->arguments.failed)
        blob_add(&kernel->arguments, &(uint64_t){0}, sizeof handle);
    if (kernel && offset < kernel->arguments.size)
        memcpy(kernel->arguments.bytes + offset, &handle, sizeof handle);
}

static void copy_arguments(struct call *call)
{
    const struct tracked *source = tracked_find(TRACKED_KERNEL, call->args[0]);
    struct tracked *copy = source ? find_or_add_kernel(call->result) : NULL;
    if (copy)
        blob_add(&copy->arguments, source->arguments.bytes, source->arguments.size);
}

void scarcity_follow_arguments(struct call *call)
{
    enum api_function_id id = call->function->id;
    if ((id != API_clSetKernelArg && id != API_clCloneKernel) ||
        !(tracked_any(TRACKED_MEMORY) || tracked_any(TRACKED_KERNEL)))
        return;
    faults_lock();
    (id == API_clSetKernelArg ? set_argument : copy_arguments)(call);
    faults_unlock();
}
