/* Commands that the recorded program did not have: fills and maps. */
#pragma once
#include "results.h"

/* For commands that the recorded program did not have. */
static cl_command_queue own_queue(cl_context context)
{
    static cl_context owner;
    static cl_command_queue queue;
    if (context == owner)
        return queue;
    if (queue)
        CHECK(clReleaseCommandQueue(queue));
    cl_device_id devices[64];
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    CREATE(queue = clCreateCommandQueue(context, devices[0], 0, &status));
    owner = context;
    return queue;
}

static void fill_buffer(cl_context context, cl_mem buffer, size_t size)
{
    CHECK(clEnqueueFillBuffer(own_queue(context), buffer, &(char){PATTERN}, 1, 0, size, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
}

static void fill_image(cl_context context, cl_mem image, size_t pixel_bytes, size_t width, size_t height, size_t depth)
{
    cl_mem buffer = NULL;
    size_t size = pixel_bytes * width * height * depth;
    CREATE(buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status));
    fill_buffer(context, buffer, size);
    CHECK(clEnqueueCopyBufferToImage(own_queue(context), buffer, image, 0, (size_t[]){0, 0, 0},
                                     (size_t[]){width, height, depth}, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
    CHECK(clReleaseMemObject(buffer));
}

static void fill_svm(cl_context context, char *svm, size_t size)
{
    CHECK(clEnqueueSVMMemFill(own_queue(context), svm, &(char){PATTERN}, 1, size, 0, NULL, NULL));
    CHECK(clFinish(own_queue(context)));
}

static char *mapped;

static struct area map_buffer(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    CREATE(mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL, &status));
    return linear(mapped, size);
}

static struct area map_image(cl_command_queue queue, cl_mem image, cl_map_flags flags, size_t pixel_bytes, size_t width,
                             size_t height, size_t depth)
{
    cl_mem_object_type type = 0;
    size_t row_pitch = 0, slice_pitch = 0;
    CHECK(clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL));
    CREATE(mapped =
               clEnqueueMapImage(queue, image, CL_TRUE, flags, (size_t[]){0, 0, 0}, (size_t[]){width, height, depth},
                                 &row_pitch, &slice_pitch, 0, NULL, NULL, &status));
    row_pitch = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice_pitch : row_pitch;
    return pitched(mapped, pixel_bytes * width, height, depth, row_pitch, slice_pitch);
}

static void unmap(cl_command_queue queue, cl_mem memory)
{
    CHECK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static struct area map_svm(cl_command_queue queue, char *svm, cl_map_flags flags, size_t size)
{
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, flags, svm, size, 0, NULL, NULL));
    return linear(svm, size);
}

static void unmap_svm(cl_command_queue queue, char *svm)
{
    CHECK(clEnqueueSVMUnmap(queue, svm, 0, NULL, NULL));
    CHECK(clFinish(queue));
}
