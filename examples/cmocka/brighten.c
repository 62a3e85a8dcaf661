#include "brighten.h"

enum { BEST_GROUP_SIZE = 256, SMALLEST_PIECE = 64 };

static const char *source = "kernel void brighten(global uchar *pixels, uint count, uchar amount)\n"
                            "{\n"
                            "    size_t i = get_global_id(0);\n"
                            "    if (i < count)\n"
                            "        pixels[i] = add_sat(pixels[i], amount);\n"
                            "}\n";

static cl_int make_kernel(struct brightener *brightener, cl_device_id device)
{
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(brightener->context, 1, &source, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    if (status == CL_SUCCESS)
        brightener->kernel = clCreateKernel(program, "brighten", &status);
    clReleaseProgram(program);
    if (status == CL_SUCCESS)
        status = clGetKernelWorkGroupInfo(brightener->kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                          &brightener->group_size, NULL);
    if (brightener->group_size > BEST_GROUP_SIZE)
        brightener->group_size = BEST_GROUP_SIZE;
    return status;
}

cl_int brightener_open(struct brightener *brightener)
{
    *brightener = (struct brightener){0};
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int status = clGetPlatformIDs(1, &platform, NULL);
    if (status == CL_SUCCESS)
        status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    if (status == CL_SUCCESS)
        brightener->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        brightener->queue = clCreateCommandQueue(brightener->context, device, 0, &status);
    if (status == CL_SUCCESS)
        status = make_kernel(brightener, device);
    if (status != CL_SUCCESS)
        brightener_close(brightener);
    return status;
}

void brightener_close(struct brightener *brightener)
{
    if (brightener->kernel)
        clReleaseKernel(brightener->kernel);
    if (brightener->queue)
        clReleaseCommandQueue(brightener->queue);
    if (brightener->context)
        clReleaseContext(brightener->context);
    *brightener = (struct brightener){0};
}

static cl_int brighten_piece(struct brightener *brightener, cl_uchar *pixels, cl_uint count, cl_uchar amount)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(brightener->context, CL_MEM_READ_WRITE, count, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    size_t local = brightener->group_size;
    size_t global = (count + local - 1) / local * local;
    cl_event done = NULL;
    status = clEnqueueWriteBuffer(brightener->queue, buffer, CL_TRUE, 0, count, pixels, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(brightener->kernel, 0, sizeof(cl_mem), &buffer);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(brightener->kernel, 1, sizeof count, &count);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(brightener->kernel, 2, sizeof amount, &amount);
    if (status == CL_SUCCESS)
        status =
            clEnqueueNDRangeKernel(brightener->queue, brightener->kernel, 1, NULL, &global, &local, 0, NULL, &done);
    /* Only through the event do we learn of a kernel that fails as it runs. */
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(brightener->queue, buffer, CL_TRUE, 0, count, pixels, 1, &done, NULL);
    if (done)
        clReleaseEvent(done);
    clReleaseMemObject(buffer);
    return status;
}

cl_int brighten(struct brightener *brightener, cl_uchar *pixels, size_t count, cl_uchar amount)
{
    size_t piece = count < CL_UINT_MAX ? count : CL_UINT_MAX;
    for (size_t done = 0; done < count;) {
        size_t size = count - done < piece ? count - done : piece;
        cl_int status = brighten_piece(brightener, pixels + done, (cl_uint)size, amount);
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && piece / 2 >= SMALLEST_PIECE)
            piece /= 2;
        else if (status != CL_SUCCESS)
            return status;
        else
            done += size;
    }
    return CL_SUCCESS;
}
