/* cltap-runner: runs the mock's kernels on the reference driver, in the mock's own memory. See mock/launch.h. */
#include "mock/helpers/runner.h"

#include "base/clock.h"
#include "mock/helper.h"
#include "mock/launch.h"

#include <glib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct built {
    cl_program program; /* NULL if it does not build */
    struct problem problem;
    GHashTable *kernels;
};

static GHashTable *programs; /* a binary's hash to struct built */
static uint8_t *arena;

/* The launch under way, for the thread that enforces its time limit. */
static struct {
    GMutex lock;
    cl_event event;
    uint64_t timeout_ns, started_ns;
} running;

/* The clock starts when the kernel does, since the driver compiles it first. */
static void check_time(void)
{
    g_mutex_lock(&running.lock);
    cl_int status = CL_QUEUED;
    if (running.event && !running.started_ns)
        CL.clGetEventInfo(running.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status == CL_RUNNING)
        running.started_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (running.event && running.started_ns &&
        clock_read_ns(CLOCK_MONOTONIC) - running.started_ns > running.timeout_ns) {
        fprintf(stderr, "it ran past the time limit of %g s (--kernel-timeout, CLTAP_KERNEL_TIMEOUT)\n",
                (double)running.timeout_ns / 1e9);
        _exit(1);
    }
    g_mutex_unlock(&running.lock);
}

static void set_running(cl_event event, uint64_t timeout_ns)
{
    g_mutex_lock(&running.lock);
    running.event = event;
    running.timeout_ns = timeout_ns;
    running.started_ns = 0;
    g_mutex_unlock(&running.lock);
}

/* At the program's address if that is free, so that pointers stored in SVM are good here too. */
static bool map_arena(const struct launch_request *request, struct problem *problem)
{
    if (arena)
        return true;
    void *start = mmap(word_pointer(request->arena_address), request->arena_bytes, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_NORESERVE, HELPER_SHARED_FD, 0);
    arena = start == MAP_FAILED ? NULL : start;
    close(HELPER_SHARED_FD);
    return arena || problem_set(problem, "cannot map the mock's memory: %m");
}

static cl_mem make_memory(const struct launch_argument *argument, GPtrArray *made, cl_int *status)
{
    const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
    cl_image_desc desc = argument->image;
    if (desc.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) /* pocl 3.1 crashes on that type */
        desc.image_type = CL_MEM_OBJECT_IMAGE1D;
    uint8_t *bytes = arena + argument->offset;
    cl_mem mem = argument->kind == PARAM_IMAGE
                     ? CL.clCreateImage(reference.context, flags, &argument->format, &desc, bytes, status)
                     : CL.clCreateBuffer(reference.context, flags, argument->size, bytes, status);
    if (mem)
        g_ptr_array_add(made, mem);
    return mem;
}

static cl_sampler find_sampler(const struct launch_argument *argument, cl_int *status)
{
    static cl_sampler samplers[2][CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE + 1][2];
    cl_sampler *sampler = &samplers[argument->is_normalized][argument->addressing - CL_ADDRESS_NONE]
                                   [argument->filter - CL_FILTER_NEAREST];
    if (!*sampler)
        *sampler = CL.clCreateSampler(reference.context, argument->is_normalized, argument->addressing,
                                      argument->filter, status);
    return *sampler;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, const struct launch_argument *argument,
                           const uint8_t *values, GPtrArray *made)
{
    cl_int status = CL_SUCCESS;
    void *handle = NULL;
    switch (argument->kind) {
    case PARAM_VALUE:
        return CL.clSetKernelArg(kernel, index, argument->size, values + argument->offset);
    case PARAM_LOCAL:
        return CL.clSetKernelArg(kernel, index, MAX(argument->size, 1), NULL);
    case PARAM_BUFFER:
    case PARAM_IMAGE:
        handle = argument->size ? make_memory(argument, made, &status) : NULL;
        break;
    case PARAM_SAMPLER:
        handle = find_sampler(argument, &status);
        break;
    case PARAM_PIPE:
    case PARAM_QUEUE:
        return CL_INVALID_OPERATION;
    }
    return status ? status : CL.clSetKernelArg(kernel, index, sizeof handle, &handle);
}

static void release_memory(void *mem)
{
    CL.clReleaseMemObject(mem);
}

static bool launch(cl_kernel kernel, const struct launch_request *request, struct cursor arguments,
                   const uint8_t *values, struct problem *problem)
{
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(release_memory);
    for (cl_uint i = 0; cursor_size(arguments); i++) {
        struct launch_argument argument;
        memcpy(&argument, cursor_take(&arguments, sizeof argument), sizeof argument);
        cl_int status = set_argument(kernel, i, &argument, values, made);
        g_autofree char *step = status ? g_strdup_printf("argument %u", i) : NULL;
        if (!reference_check(status, step, problem))
            return false;
    }
    const struct launch_range *range = &request->range;
    cl_event event = NULL;
    if (!reference_check(CL.clEnqueueNDRangeKernel(reference.queue, kernel, range->dimensions, range->offset,
                                                   range->global, range->local, 0, NULL, &event),
                         "the launch", problem))
        return false;
    set_running(event, request->timeout_ns);
    cl_int status = CL.clWaitForEvents(1, &event);
    set_running(NULL, 0);
    CL.clReleaseEvent(event);
    return reference_check(status, "the kernel", problem);
}

static struct built *build(uint64_t hash, struct cursor bytes)
{
    struct built *built = g_new0(struct built, 1);
    struct binary *binary = binary_read(bytes);
    problem_set(&built->problem, "the program's binary is damaged");
    built->program = binary ? reference_build(binary, &built->problem) : NULL;
    built->kernels = g_hash_table_new(g_str_hash, g_str_equal);
    binary_drop(binary);
    g_hash_table_insert(programs, word_pointer(hash), built);
    return built;
}

static cl_kernel find_kernel(const struct built *built, const char *name, struct problem *problem)
{
    if (!built->program) {
        *problem = built->problem;
        return NULL;
    }
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = g_hash_table_lookup(built->kernels, name);
    if (kernel)
        return kernel;
    kernel = CL.clCreateKernel(built->program, name, &status);
    if (!kernel) { /* pocl renames a kernel that has the name of a built-in function */
        g_autofree char *renamed = g_strconcat("_cl_", name, NULL);
        kernel = CL.clCreateKernel(built->program, renamed, NULL);
    }
    if (kernel)
        g_hash_table_insert(built->kernels, g_strdup(name), kernel);
    else
        reference_check(status, "making the kernel", problem);
    return kernel;
}

/* The program may have pointed its stdout elsewhere since we started, so the mock does the writing. */
static void pack_printed(struct blob *reply)
{
    off_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    g_autofree char *text = size > 0 ? g_malloc((size_t)size) : NULL;
    ssize_t got = text ? pread(STDOUT_FILENO, text, (size_t)size, 0) : 0;
    pack_bytes(reply, text, (size_t)MAX(got, 0));
    if (text && ftruncate(STDOUT_FILENO, 0) == 0)
        lseek(STDOUT_FILENO, 0, SEEK_SET);
}

static void answer(struct cursor rest, struct blob *reply)
{
    struct launch_request request;
    memcpy(&request, cursor_take(&rest, sizeof request), sizeof request);
    const char *name = unpack_text(&rest);
    struct cursor arguments = unpack_span(&rest);
    struct cursor values = unpack_span(&rest);
    struct problem problem;
    bool ok = map_arena(&request, &problem) && reference_open(&problem);
    const struct built *built = g_hash_table_lookup(programs, word_pointer(request.binary_hash));
    if (ok && !built && cursor_size(rest) == 0) {
        pack_number(reply, LAUNCH_NEEDS_BINARY);
        return;
    }
    cl_kernel kernel = ok ? find_kernel(built ? built : build(request.binary_hash, rest), name, &problem) : NULL;
    ok = kernel && launch(kernel, &request, arguments, values.at, &problem);
    pack_number(reply, ok ? LAUNCH_DONE : LAUNCH_FAILED);
    if (ok)
        pack_printed(reply);
    else
        pack_text(reply, problem.text);
}

int main(void)
{
    programs = g_hash_table_new(NULL, NULL);
    dup2(memfd_create("printed", MFD_CLOEXEC), STDOUT_FILENO);
    helper_serve(answer, check_time);
}
