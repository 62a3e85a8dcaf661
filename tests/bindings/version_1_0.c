/* As OpenCLRaw does: the functions of OpenCL 1.0, a callback wherever one can be given, a source in lines, and lists
 * that are never NULL. Any argument adds a native kernel. */
#include "binding.h"

static void CL_CALLBACK on_error(const char *text, const void *data, size_t size, void *user_data)
{
    (void)text, (void)data, (void)size, (void)user_data;
}

static void CL_CALLBACK on_built(cl_program program, void *is_built)
{
    (void)program;
    *(_Atomic bool *)is_built = true;
}

static void CL_CALLBACK add_nine(void *args)
{
    (*(cl_int **)args)[3] += 9;
}

int main(int argc, char **argv)
{
    (void)argv;
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_context context = MAKE(clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, on_error, NULL, &status));
    cl_command_queue queue = MAKE(clCreateCommandQueue(context, device, 0, &status));
    const char *lines[] = {TRIPLE, "", NULL};
    cl_program program = MAKE(clCreateProgramWithSource(context, 2, lines, (size_t[]){strlen(TRIPLE), 0}, &status));
    _Atomic bool is_built = false;
    OK(clBuildProgram(program, 1, &device, "", on_built, &is_built));
    while (!is_built)
        continue;
    OK(clUnloadCompiler());
    cl_kernel kernel = MAKE(clCreateKernel(program, "triple", &status));
    cl_int values[4] = {1, 2, 3, 12};
    cl_mem buffer = MAKE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status));
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));

    cl_event events[3] = {(cl_event)lines};
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, values, 0, events, &events[1]) ==
          CL_INVALID_EVENT_WAIT_LIST);
    OK(clEnqueueMarker(queue, &events[0]));
    OK(clEnqueueTask(queue, kernel, 1, events, &events[1]));
    OK(clEnqueueBarrier(queue));
    const void *place = &buffer;
    OK(argc > 1
           ? clEnqueueNativeKernel(queue, add_nine, &buffer, sizeof(cl_mem), 1, &buffer, &place, 2, events, &events[2])
           : clEnqueueMarker(queue, &events[2]));
    OK(clWaitForEvents(3, events));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));

    /* pocl ends the process at the first of these, and has no address for the second. */
    char vendor[256];
    OK(clGetDeviceInfo(device, CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL));
    if (strcmp(vendor, "cltap") == 0) {
        cl_command_queue_properties old = 1;
        OK(clEnqueueWaitForEvents(queue, 3, events));
        OK(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &old));
        CHECK(old == 0);
    }
    return printf("%d %d\n", values[0], values[3]) < 0;
}
