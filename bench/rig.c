#include "bench/rig.h"

static const char *source = "kernel void add(global uint *out, global const uint *in, uint k)"
                            "{ size_t i = get_global_id(0); out[i] = in[i] + k; }";
cl_device_id rig_device;
bool rig_checks;

void rig_find_device(void)
{
    cl_platform_id platform = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &rig_device, NULL));
    rig_checks = !getenv("LOAD_UNCHECKED");
}

void rig_round_trip(struct rig *rig, cl_uint k)
{
    cl_uint last = rig->host[rig->n - 1];
    OK(clEnqueueWriteBuffer(rig->queue, rig->in, CL_TRUE, 0, rig->n * 4, rig->host, 0, NULL, NULL));
    rig_launch(rig, k, NULL);
    OK(clEnqueueReadBuffer(rig->queue, rig->out, CL_TRUE, 0, rig->n * 4, rig->host, 0, NULL, NULL));
    OK(rig_checks && rig->host[rig->n - 1] != last + k);
}

struct rig rig_init(size_t n, cl_command_queue_properties flags)
{
    cl_int status = CL_SUCCESS;
    struct rig rig = {.n = n, .host = malloc(n * 4)};
    for (size_t i = 0; i < n; i++)
        rig.host[i] = (cl_uint)random() * 2654435761U;
    rig.context = clCreateContext(NULL, 1, &rig_device, NULL, NULL, &status);
    OK(status);
    rig.queue = clCreateCommandQueue(rig.context, rig_device, flags, &status);
    OK(status);
    rig.program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
    OK(status);
    OK(clBuildProgram(rig.program, 1, &rig_device, "", NULL, NULL));
    rig.kernel = clCreateKernel(rig.program, "add", &status);
    OK(status);
    rig.in = clCreateBuffer(rig.context, CL_MEM_READ_ONLY, n * 4, NULL, &status);
    OK(status);
    rig.out = clCreateBuffer(rig.context, CL_MEM_WRITE_ONLY, n * 4, NULL, &status);
    OK(status);
    rig_round_trip(&rig, 1);
    return rig;
}

void rig_finish(struct rig *rig)
{
    OK(clReleaseMemObject(rig->in));
    OK(clReleaseMemObject(rig->out));
    OK(clReleaseKernel(rig->kernel));
    OK(clReleaseProgram(rig->program));
    OK(clReleaseCommandQueue(rig->queue));
    OK(clReleaseContext(rig->context));
    free(rig->host);
}
