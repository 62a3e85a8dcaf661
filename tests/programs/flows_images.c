/* The ways in which an image's data goes to the device and back. Each pixel is four integers. */
#include "rig.h"

enum { WIDTH = 2, PIXEL_BYTES = 16, ROW_BYTES = WIDTH * PIXEL_BYTES, ROW_PITCH = 48, SLICE_PITCH = 144, COUNT = 72 };

static const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
static const size_t zero[3];

static const struct shape {
    cl_mem_object_type type;
    size_t region[3];
    size_t slice_pitch;
} shapes[] = {
    {CL_MEM_OBJECT_IMAGE1D, {WIDTH, 1, 1}, 0},           {CL_MEM_OBJECT_IMAGE1D_ARRAY, {WIDTH, 2, 1}, ROW_PITCH},
    {CL_MEM_OBJECT_IMAGE2D, {WIDTH, 2, 1}, 0},           {CL_MEM_OBJECT_IMAGE2D_ARRAY, {WIDTH, 2, 2}, SLICE_PITCH},
    {CL_MEM_OBJECT_IMAGE3D, {WIDTH, 2, 2}, SLICE_PITCH},
};

static cl_mem make_image(const struct shape *shape, cl_int *host)
{
    bool is_1d_array = shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc desc = {.image_type = shape->type,
                          .image_width = WIDTH,
                          .image_height = is_1d_array ? 1 : shape->region[1],
                          .image_depth = shape->region[2],
                          .image_array_size = shape->region[is_1d_array ? 1 : 2],
                          .image_row_pitch = host ? ROW_PITCH : 0,
                          .image_slice_pitch = host ? shape->slice_pitch : 0};
    cl_mem image = clCreateImage(rig.context, host ? CL_MEM_COPY_HOST_PTR : 0, &format, &desc, host, NULL);
    CHECK(image != NULL);
    return image;
}

static void add_one(cl_mem image, const size_t *region)
{
    OK(clEnqueueCopyImageToBuffer(rig.queue, image, rig.buffer, zero, region, 0, 0, NULL, NULL));
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clEnqueueCopyBufferToImage(rig.queue, rig.buffer, image, 0, zero, region, 0, NULL, NULL));
}

static void expect(cl_mem image, const struct shape *shape, cl_int first)
{
    cl_int out[COUNT] = {0};
    OK(clEnqueueReadImage(rig.queue, image, CL_FALSE, zero, shape->region, ROW_PITCH, shape->slice_pitch, out, 0, NULL,
                          NULL));
    OK(clFinish(rig.queue));
    size_t last = ((shape->region[2] - 1) * SLICE_PITCH + (shape->region[1] - 1) * ROW_PITCH) / sizeof *out;
    CHECK(rig_holds(out, 8, first) && out[8] == 0 && rig_holds(out + last, 8, first + (cl_int)last));
}

static void pitches(void)
{
    cl_int in[COUNT];
    for (const struct shape *shape = shapes; shape < shapes + sizeof shapes / sizeof *shapes; shape++) {
        rig_fill(in, COUNT, 100);
        cl_mem image = make_image(shape, in);
        add_one(image, shape->region);
        expect(image, shape, 101);
        rig_fill(in, COUNT, 200);
        OK(clEnqueueWriteImage(rig.queue, image, CL_TRUE, zero, shape->region, ROW_PITCH, shape->slice_pitch, in, 0,
                               NULL, NULL));
        add_one(image, shape->region);
        expect(image, shape, 201);
        OK(clReleaseMemObject(image));
    }
}

static void over_buffer(void)
{
    cl_int values[RIG_COUNT];
    size_t region[3] = {RIG_BYTES / PIXEL_BYTES, 1, 1};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = region[0], .buffer = rig.buffer};
    cl_mem image = clCreateImage(rig.context, 0, &format, &desc, NULL, NULL);
    rig_fill(values, RIG_COUNT, 100);
    OK(clEnqueueWriteImage(rig.queue, image, CL_TRUE, zero, region, 0, 0, values, 0, NULL, NULL));
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clEnqueueReadImage(rig.queue, image, CL_TRUE, zero, region, 0, 0, values, 0, NULL, NULL));
    CHECK(rig_holds(values, RIG_COUNT, 101));
}

/* The second column of a filled image. */
static void maps(void)
{
    const struct shape *shape = &shapes[2];
    cl_mem image = make_image(shape, NULL);
    size_t origin[3] = {1, 0, 0};
    size_t column[3] = {1, 2, 1};
    size_t pitch = 0;
    OK(clEnqueueFillImage(rig.queue, image, (cl_int[]){1, 2, 3, 4}, zero, shape->region, 0, NULL, NULL));
    for (int round = 0; round < 2; round++) {
        cl_int *pointer = clEnqueueMapImage(rig.queue, image, CL_TRUE, round ? CL_MAP_READ : CL_MAP_WRITE, origin,
                                            column, &pitch, NULL, 0, NULL, NULL, NULL);
        CHECK(pointer && rig_holds(pointer, 4, 1 + round) && rig_holds(pointer + pitch / 4, 4, round ? 101 : 1));
        if (round == 0)
            rig_fill(pointer + pitch / 4, 4, 100);
        OK(clEnqueueUnmapMemObject(rig.queue, image, pointer, 0, NULL, NULL));
        add_one(image, shape->region);
    }
    OK(clFinish(rig.queue));
}

const struct scenario scenarios[] = {{"pitches", pitches}, {"over-buffer", over_buffer}, {"maps", maps}, {0}};
