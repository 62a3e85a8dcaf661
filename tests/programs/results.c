/* Programs whose results a replay must judge rightly, and ones that it must refuse. */
#include "rig.h"

#include <signal.h>
#include <unistd.h>

static cl_kernel kernel_of(const char *source, const char *options)
{
    cl_kernel kernel = NULL;
    OK(clCreateKernelsInProgram(rig_build(source, options), 1, &kernel, NULL));
    return kernel;
}

static cl_mem new_buffer(void)
{
    return clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL);
}

static void run(cl_kernel kernel, size_t count, cl_mem first, cl_mem second)
{
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
    if (second)
        OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &second));
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
}

static void read_back(cl_mem buffer)
{
    cl_int values[RIG_COUNT];
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

/* program#2 writes buffer#2, which is copied to buffer#3 and read twice. Its options hide its parameters. */
static void halves(void)
{
    cl_kernel kernel = kernel_of("kernel void halves(global const int *in, global float *out)"
                                 "{ out[get_global_id(0)] = get_global_id(0) + 0.5f; }",
                                 "-w");
    cl_mem out = new_buffer();
    cl_mem copy = new_buffer();
    run(kernel, RIG_COUNT, rig.buffer, out);
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clEnqueueCopyBuffer(rig.queue, out, copy, 0, 0, RIG_BYTES, 0, NULL, NULL));
    read_back(copy);
    read_back(out);
}

/* Leaves other bytes than zeros where the driver's next buffers will be. */
static void litter(void)
{
    cl_mem buffers[8];
    for (size_t i = 0; i < 8; i++) {
        buffers[i] = new_buffer();
        OK(clEnqueueFillBuffer(rig.queue, buffers[i], &(cl_int){0x01020304}, 4, 0, RIG_BYTES, 0, NULL, NULL));
    }
    OK(clFinish(rig.queue));
    for (size_t i = 0; i < 8; i++)
        OK(clReleaseMemObject(buffers[i]));
}

/* Reads 256 bytes, of which a kernel has written 64. */
static void unwritten(void)
{
    litter();
    cl_mem out = new_buffer();
    run(kernel_of("kernel void some(global int *out) { out[get_global_id(0)] = 7; }", ""), RIG_COUNT / 4, out, NULL);
    read_back(out);
}

/* The same, but a second kernel computes on all of it. */
static void derived(void)
{
    litter();
    cl_mem in = new_buffer();
    cl_mem out = new_buffer();
    run(kernel_of("kernel void some(global int *out) { out[get_global_id(0)] = 7; }", ""), RIG_COUNT / 4, in, NULL);
    run(kernel_of("kernel void triple(global const int *in, global int *out)"
                  "{ out[get_global_id(0)] = 3 * in[get_global_id(0)] + 1; }",
                  ""),
        RIG_COUNT, in, out);
    read_back(out);
}

/* Twice reads 2 MiB, sends them to another buffer and reads that. The first time, a kernel has written only half. */
static void relayed(void)
{
    static cl_int values[1 << 19];
    cl_kernel kernel =
        kernel_of("kernel void count(global int *out) { out[get_global_id(0)] = get_global_id(0); }", "");
    cl_mem out = clCreateBuffer(rig.context, 0, sizeof values, NULL, NULL);
    cl_mem copy = clCreateBuffer(rig.context, 0, sizeof values, NULL, NULL);
    for (size_t count = 1 << 18; count <= 1 << 19; count *= 2) {
        run(kernel, count, out, NULL);
        OK(clEnqueueReadBuffer(rig.queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(rig.queue, copy, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig.queue, copy, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    }
}

/* Behind a large read runs a kernel that ends only if the last number is right, and a blocking write waits for it. */
static void spinning(void)
{
    static cl_int values[1 << 19];
    cl_mem out = clCreateBuffer(rig.context, 0, sizeof values, NULL, NULL);
    run(kernel_of("kernel void set(global int *out) { out[get_global_id(0)] = 7; }", ""), 1 << 19, out, NULL);
    cl_event read = NULL;
    OK(clEnqueueReadBuffer(rig.queue, out, CL_FALSE, 0, sizeof values, values, 0, NULL, &read));
    run(kernel_of("kernel void spin(global volatile int *in) { while (in[0] != 7) in[1]++; }", ""), 1, out, NULL);
    OK(clWaitForEvents(1, &read));
    OK(clEnqueueWriteBuffer(rig.queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

/* A large read of integers whose writer is not known. The very next call takes them for real numbers. */
static void retyped(void)
{
    static cl_int values[1 << 19];
    cl_mem out = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    run(kernel_of("kernel void set(global const int *out) { *(global int *)out = 7; }", ""), 1, out, NULL);
    cl_kernel next = kernel_of("kernel void next(global float *in) {}", "");
    OK(clSetKernelArg(next, 0, sizeof(cl_mem), &out));
    OK(clEnqueueReadBuffer(rig.queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(rig.queue, next, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(rig.queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

/* The address of its buffer is another in each run. */
static void unsteady(void)
{
    cl_mem out = new_buffer();
    run(kernel_of("kernel void where(global ulong *out) { out[get_global_id(0)] = (ulong)out; }", ""), RIG_COUNT / 2,
        out, NULL);
    read_back(out);
}

static void derived_then_unsteady(void)
{
    derived();
    unsteady();
}

/* The kernel has the even bytes of fine-grained memory, and the host the odd ones. */
static void shared_words(void)
{
    cl_kernel kernel =
        kernel_of("kernel void evens(global char *out) { out[2 * get_global_id(0)] = 1; }", getenv("BUILD_OPTIONS"));
    char *bytes = clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, RIG_BYTES, 0);
    OK(clSetKernelArgSVMPointer(kernel, 0, memset(bytes, 0, RIG_BYTES)));
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, &(size_t){RIG_BYTES / 2}, NULL, 0, NULL, NULL));
    for (size_t i = 1; i < RIG_BYTES; i += 2)
        bytes[i] = 2;
    OK(clFinish(rig.queue));
}

/* Two ULPs off where pocl's own macro is not defined, as on the mock. */
static cl_kernel step2(void)
{
    return kernel_of("kernel void step2(global float *out) {\n"
                     "  out[get_global_id(0)] = 1;\n"
                     "#ifndef POCL_DEVICE_ADDRESS_BITS\n"
                     "  if (get_global_id(0) == 5) out[5] = as_float(as_int(1.0f) + 2);\n"
                     "#endif\n"
                     "}",
                     "");
}

/* A command of another queue waits to the end. */
static void two_ways_gated(void)
{
    cl_event never = clCreateUserEvent(rig.context, NULL);
    OK(clEnqueueMarkerWithWaitList(clCreateCommandQueue(rig.context, rig.device, 0, NULL), 1, &never, NULL));
    cl_mem out = new_buffer();
    run(step2(), RIG_COUNT, out, NULL);
    read_back(out);
}

/* Nothing reads the output of the third launch. */
static void two_ways(void)
{
    cl_kernel kernel = step2();
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(rig_launch(rig.queue, NULL, NULL));
    run(kernel, RIG_COUNT, new_buffer(), NULL);
    OK(rig_launch(rig.queue, NULL, NULL));
    read_back(rig.buffer);
}

/* The test supplies the headers. */
static void included(void)
{
    cl_mem out = new_buffer();
    run(kernel_of("#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n#include <first.h>\n#include QUOTE(FOLDER/second.h)\n"
                  "kernel void sum(global int *out) { out[get_global_id(0)] = FIRST + SECOND; }",
                  getenv("BUILD_OPTIONS")),
        RIG_COUNT, out, NULL);
    read_back(out);
}

static void quoted(void)
{
    static const char *const options[] = {"-I \"near\"", "-I\"near by\"", "\"-Inear\"", "-Inear\\ by"};
    const char *source = "#include <first.h>";
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL), 0, NULL, options[i], NULL, NULL);
}

/* Like a program with a cache of kernels: the first run saves a binary, and later ones load it. */
static void cached(void)
{
    static unsigned char binary[4 << 20];
    unsigned char *binaries[] = {binary};
    size_t size = 0;
    FILE *file = fopen("kernel.bin", "rb");
    cl_program program = NULL;
    if (file) {
        size = fread(binary, 1, sizeof binary, file);
        program =
            clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, (const unsigned char **)binaries, NULL, NULL);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    } else {
        program = rig_build("kernel void set(global int *out) { out[get_global_id(0)] = VALUE; }", "-DVALUE=42");
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(size <= sizeof binary);
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
        file = fopen("kernel.bin", "wb");
        CHECK(file && fwrite(binary, 1, size, file) == size);
    }
    CHECK(fclose(file) == 0);
    run(clCreateKernel(program, "set", NULL), RIG_COUNT, rig.buffer, NULL);
    read_back(rig.buffer);
}

static void failures(void)
{
    cl_int values[RIG_COUNT + 1];
    CHECK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) ==
          CL_INVALID_VALUE);
    CHECK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, values, 0, NULL, NULL) == CL_INVALID_VALUE);
    CHECK(clCreateBuffer(rig.context, 0, 64 << 20, NULL, NULL) != NULL || getenv("CLTAP_PROFILE"));
    read_back(rig.buffer);
}

static void sub_devices(void)
{
    static cl_device_id parts[2];
    OK(clCreateSubDevices(rig.device, (cl_device_partition_property[]){CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0}, 2,
                          parts, NULL));
}

/* Takes 2 MiB of global memory, and 20,000 bytes of local memory that only its source shows. */
static void roomy(void)
{
    static cl_int values[512 << 10];
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_kernel kernel = kernel_of("kernel void roomy(global int *out)"
                                 "{ local int all[5000]; all[get_local_id(0)] = 1; out[0] = all[0]; }",
                                 "");
    for (int i = 0; i < 3; i++)
        run(kernel, 1, buffer, NULL);
    read_back(buffer);
}

static void CL_CALLBACK do_nothing(void *args)
{
    (void)args;
}

static void native(void)
{
    read_back(rig.buffer);
    OK(clEnqueueNativeKernel(rig.queue, do_nothing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void system_svm(void)
{
    static cl_int values[RIG_COUNT];
    OK(clSetKernelArgSVMPointer(rig.add, 0, values));
}

static void svm_atomics(void)
{
    CHECK(clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, RIG_BYTES, 0) != NULL);
}

static void killed(void)
{
    OK(rig_launch(rig.queue, NULL, NULL));
    read_back(rig.buffer);
    cl_event never = clCreateUserEvent(rig.context, NULL);
    OK(rig_launch(rig.queue, &never, NULL));
    alarm(1);
    clFinish(rig.queue);
}

static void killed_after_map(void)
{
    OK(rig_launch(rig.queue, NULL, NULL));
    CHECK(clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, RIG_BYTES, 0, NULL, NULL, NULL));
    raise(SIGKILL);
}

static void queue_with_properties(void)
{
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    rig.queue = clCreateCommandQueueWithProperties(rig.context, rig.device, properties, NULL);
    OK(rig_launch(rig.queue, NULL, NULL));
    read_back(rig.buffer);
}

const struct scenario scenarios[] = {
    {"halves", halves},
    {"unwritten", unwritten},
    {"derived", derived},
    {"relayed", relayed},
    {"spinning", spinning},
    {"retyped", retyped},
    {"unsteady", unsteady},
    {"derived_then_unsteady", derived_then_unsteady},
    {"shared_words", shared_words},
    {"two_ways", two_ways},
    {"two_ways_gated", two_ways_gated},
    {"included", included},
    {"quoted", quoted},
    {"cached", cached},
    {"failures", failures},
    {"sub_devices", sub_devices},
    {"queue_with_properties", queue_with_properties},
    {"roomy", roomy},
    {"native", native},
    {"system_svm", system_svm},
    {"svm_atomics", svm_atomics},
    {"killed", killed},
    {"killed_after_map", killed_after_map},
    {0},
};
