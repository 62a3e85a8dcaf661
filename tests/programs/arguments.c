/* Calls with every kind of argument. The tests know what each one must be printed as. */
#include "rig.h"

static cl_mem make_image(cl_channel_type type)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    return clCreateImage(rig.context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, type}, &desc, NULL, NULL);
}

static void kinds(void)
{
    cl_int status = 0;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)rig.platform, 0};
    cl_context context =
        clCreateContextFromType(properties, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, NULL, NULL, &status);
    char answer[64];
    size_t size = 0;
    OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof answer, answer, NULL));
    OK(clGetKernelInfo(rig.add, CL_KERNEL_FUNCTION_NAME, sizeof answer, answer, &size));
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_NUMERIC_VERSION, sizeof answer, answer, NULL));
    OK(clGetMemObjectInfo(rig.buffer, CL_MEM_SIZE, 0, NULL, &size));
    CHECK(!clCreateBuffer(rig.context, CL_MEM_READ_ONLY | 0x4000000000, 0, NULL, NULL));
    cl_mem part = clCreateSubBuffer(rig.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 64}, NULL);
    OK(clEnqueueFillBuffer(rig.queue, rig.buffer, "\x01\xfe", 2, 0, 64, 0, NULL, NULL));
    cl_mem image = make_image(CL_SIGNED_INT32);
    OK(clEnqueueFillImage(rig.queue, image, (cl_int[]){1, -2, 3, 4}, (size_t[]){0, 0, 0}, (size_t[]){16, 8, 1}, 0, NULL,
                          NULL));
    cl_sampler_properties sampler[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, CL_SAMPLER_FILTER_MODE,
                                       CL_FILTER_NEAREST, 0};
    CHECK(clCreateSamplerWithProperties(rig.context, sampler, NULL) != NULL);
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id parts[4];
    OK(clCreateSubDevices(rig.device, counts, 4, parts, NULL));

    cl_event event = NULL;
    OK(rig_launch(rig.queue, NULL, &event));
    OK(rig_launch(rig.queue, &event, &event));
    OK(clWaitForEvents(1, &event));
    char *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 1024, 0);
    OK(clSetKernelArgSVMPointer(rig.add, 0, shared + 256));
    clSVMFree(rig.context, shared);
    OK(clReleaseMemObject(part));
}

static void set_arguments(const char *options)
{
    const char *source =
        "kernel void every(float a, int3 b, ulong c, char d, double e, global float *f, local int *g, sampler_t h,\n"
        "                read_only image2d_t i) {}";
    cl_kernel kernel = NULL;
    OK(clCreateKernelsInProgram(rig_build(source, options), 1, &kernel, NULL));
    cl_sampler sampler = clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    cl_mem image = make_image(CL_FLOAT);
    OK(clSetKernelArg(kernel, 0, sizeof(float), &(float){0.1F}));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int3), &(cl_int3){{1, -2, 3}}));
    OK(clSetKernelArg(kernel, 2, sizeof(cl_ulong), &(cl_ulong){123456789012}));
    OK(clSetKernelArg(kernel, 3, sizeof(char), &(char){7}));
    OK(clSetKernelArg(kernel, 4, sizeof(double), &(double){-2.0}));
    OK(clSetKernelArg(kernel, 5, sizeof(cl_mem), &rig.buffer));
    OK(clSetKernelArg(kernel, 6, 512, NULL));
    OK(clSetKernelArg(kernel, 7, sizeof(cl_sampler), &sampler));
    OK(clSetKernelArg(kernel, 8, sizeof(cl_mem), &image));
}

static void typed(void)
{
    set_arguments("-cl-kernel-arg-info");
}

static void untyped(void)
{
    set_arguments("-DNOTHING");
}

static void sources(void)
{
    /* Pieces with and without lengths, and text that a terminal or JSON would obey. */
    const char *pieces[] = {"// \"caf\xc3\xa9\" \\ \x1b[31m \xff\r\nNOT THIS",
                            "kernel void broken() { no_such_name; }\n"};
    size_t lengths[] = {strcspn(pieces[0], "N"), 0};
    cl_program broken = clCreateProgramWithSource(rig.context, 2, pieces, lengths, NULL);
    CHECK(clBuildProgram(broken, 0, NULL, "-DX=\"y\"", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);

    const char *source = "kernel void linked() {}";
    cl_program object = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(rig.context, 0, NULL, NULL, 1, &object, NULL, NULL, NULL);
    CHECK(clCloneKernel(clCreateKernel(linked, "linked", NULL), NULL) != NULL);

    enum { LARGE = 3 << 20 };
    char *large = calloc(LARGE + 1, 1);
    for (size_t i = 0; i < LARGE; i++)
        large[i] = (char)('a' + i % 23);
    cl_program program = clCreateProgramWithSource(rig.context, 1, (const char **)&large, NULL, NULL);
    OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, LARGE + 1, large, NULL)); /* an exit that needs a new chunk */
    free(large);
}

static void totals(void)
{
    static char host[1 << 20];
    cl_mem large = clCreateBuffer(rig.context, 0, sizeof host, NULL, NULL);
    cl_mem part = clCreateSubBuffer(large, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4096}, NULL);
    for (int i = 0; i < 3; i++)
        OK(clEnqueueWriteBuffer(rig.queue, large, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    size_t origin[3] = {0};
    OK(clEnqueueReadBufferRect(rig.queue, large, CL_TRUE, origin, origin, (size_t[]){10, 20, 2}, 0, 0, 0, 0, host, 0,
                               NULL, NULL));
    OK(clReleaseMemObject(large)); /* its part keeps it */
    cl_mem image = make_image(CL_FLOAT);
    OK(clEnqueueReadImage(rig.queue, image, CL_TRUE, origin, (size_t[]){4, 2, 1}, 0, 0, host, 0, NULL, NULL));
    OK(clReleaseMemObject(part));
    OK(clReleaseMemObject(clCreateBuffer(rig.context, 0, sizeof host, NULL, NULL)));
    for (int i = 0; i < 5; i++)
        OK(rig_launch(rig.queue, NULL, NULL));
    for (int i = 0; i < 2; i++)
        CHECK(clSetKernelArg(rig.add, 9, sizeof i, &i) == CL_INVALID_ARG_INDEX);
    OK(clFinish(rig.queue));
}

static void command_buffer(void)
{
    typedef struct _cl_command_buffer_khr
        *handle; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define LOOK_UP(name) clGetExtensionFunctionAddressForPlatform(rig.platform, name)
    handle (*create)(cl_uint, cl_command_queue *, void *, cl_int *) = LOOK_UP("clCreateCommandBufferKHR");
    cl_int (*record)(handle, void *, void *, cl_kernel, cl_uint, void *, size_t *, void *, cl_uint, void *, cl_uint *,
                     void *) = LOOK_UP("clCommandNDRangeKernelKHR");
    cl_int (*finalize)(handle) = LOOK_UP("clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, handle, cl_uint, void *, void *) = LOOK_UP("clEnqueueCommandBufferKHR");
    handle commands = create(1, &rig.queue, NULL, NULL);
    cl_uint point = 0;
    OK(record(commands, NULL, NULL, rig.add, 1, NULL, &(size_t){RIG_COUNT}, NULL, 0, NULL, &point, NULL));
    OK(finalize(commands));
    OK(enqueue(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    cl_int first = 0;
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    CHECK(first == 1);
}

__attribute__((always_inline)) static inline void inlined_step(void)
{
    OK(clFinish(rig.queue)); /* the stack's first line */
}

static void stack(void)
{
    for (int i = 0; i < 2; i++)
        inlined_step(); /* the stack's second line */
}

const struct scenario scenarios[] = {{"kinds", kinds},     {"typed", typed},
                                     {"untyped", untyped}, {"sources", sources},
                                     {"totals", totals},   {"command_buffer", command_buffer},
                                     {"stack", stack},     {0}};
