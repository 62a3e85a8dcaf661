/* Images, samplers and pipes, on profiles/rich.json. */
#include "tests/mock/fixture.h"

#include <math.h>

static const cl_image_format bytes_format = {CL_R, CL_UNSIGNED_INT8};
static const cl_image_format rgba_format = {CL_RGBA, CL_UNORM_INT8};

#define DESC(type, ...) ((cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE##type, __VA_ARGS__})
#define SQUARE(side) DESC(2D, .image_width = (side), .image_height = (side))

static cl_mem make(cl_mem_flags flags, cl_image_format format, cl_image_desc desc, void *host)
{
    return clCreateImage(f.context, flags, &format, &desc, host, &f.status);
}

/* One byte a pixel, made from host memory in which each byte is its own offset. */
static const struct layout {
    cl_mem_object_type type;
    size_t height, depth, layers, row_pitch, slice_pitch;
    size_t origin[3], region[3];
    const char *pixels; /* of that region */
} layouts[] = {
    {CL_MEM_OBJECT_IMAGE1D, 0, 0, 0, 8, 0, {1, 0, 0}, {2, 1, 1}, "\1\2"},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, 3, 8, 16, {1, 1, 0}, {2, 2, 1}, "\21\22\41\42"},
    {CL_MEM_OBJECT_IMAGE2D, 3, 0, 0, 8, 0, {1, 1, 0}, {2, 2, 1}, "\11\12\21\22"},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, 0, 3, 8, 64, {1, 1, 1}, {2, 2, 2}, "\111\112\121\122\211\212\221\222"},
    {CL_MEM_OBJECT_IMAGE3D, 3, 3, 0, 8, 64, {1, 1, 1}, {2, 2, 2}, "\111\112\121\122\211\212\221\222"},
};

static cl_mem make_layout(const struct layout *layout, cl_mem_flags flags, uint8_t host[192])
{
    cl_image_desc desc = {.image_type = layout->type,
                          .image_width = 4,
                          .image_height = layout->height,
                          .image_depth = layout->depth,
                          .image_array_size = layout->layers,
                          .image_row_pitch = layout->row_pitch,
                          .image_slice_pitch = layout->slice_pitch};
    fixture_count(host, 192);
    return fixture_keep(make(flags, bytes_format, desc, host));
}

static void assert_pixels(cl_mem image, const size_t *origin, const size_t *region, const void *pixels, size_t size)
{
    uint8_t read[64];
    OK(clEnqueueReadImage(f.queue, image, CL_TRUE, origin, region, 0, 0, read, NO_EVENTS));
    assert_memory_equal(read, pixels, size);
}

static void every_type_is_read_copied_and_described(void **state)
{
    (void)state;
    uint8_t host[192];
    cl_mem buffer = fixture_buffer(0, 16);
    EACH_ROW (row, layouts) {
        size_t size = strlen(row->pixels);
        cl_mem image = make_layout(row, CL_MEM_COPY_HOST_PTR, host);
        cl_mem other = make_layout(row, CL_MEM_USE_HOST_PTR, host);
        assert_pixels(image, row->origin, row->region, row->pixels, size);
        assert_pixels(other, row->origin, row->region, row->pixels, size);
        OK(clEnqueueCopyImage(f.queue, image, other, row->origin, ORIGIN, row->region, NO_EVENTS));
        OK(clEnqueueCopyImageToBuffer(f.queue, other, buffer, ORIGIN, row->region, 0, NO_EVENTS));
        assert_holds(buffer, row->pixels, size);
        OK(clEnqueueCopyBufferToImage(f.queue, fixture_buffer(0, 16), image, 3, row->origin, row->region, NO_EVENTS));
        assert_pixels(image, row->origin, row->region, "\3\4\5\6\7\10\11\12", size);
        assert_info(clGetMemObjectInfo, image, CL_MEM_TYPE, cl_mem_object_type, row->type);
        assert_info(clGetImageInfo, image, CL_IMAGE_WIDTH, size_t, 4);
        assert_info(clGetImageInfo, image, CL_IMAGE_HEIGHT, size_t, row->height);
        assert_info(clGetImageInfo, image, CL_IMAGE_DEPTH, size_t, row->depth);
        assert_info(clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE, size_t, row->layers);
        assert_info(clGetImageInfo, other, CL_IMAGE_SLICE_PITCH, size_t, row->slice_pitch);
    }
}

static void every_type_is_written_mapped_and_filled(void **state)
{
    (void)state;
    uint8_t host[192];
    uint8_t source[192];
    fixture_count(source, sizeof source);
    EACH_ROW (row, layouts) {
        size_t size = strlen(row->pixels);
        size_t first = (uint8_t)row->pixels[0];
        cl_mem image = make_layout(row, CL_MEM_USE_HOST_PTR, host);
        OK(clEnqueueFillImage(f.queue, image, (cl_uint[4]){'x'}, row->origin, row->region, NO_EVENTS));
        size_t pitch[2];
        void *mapped = clEnqueueMapImage(f.queue, image, CL_TRUE, CL_MAP_READ, row->origin, row->region, &pitch[0],
                                         &pitch[1], NO_EVENTS, NULL);
        assert_ptr_equal(mapped, host + first);
        assert_int_equal(pitch[1], row->slice_pitch);
        for (size_t i = 1; i < sizeof host; i++)
            assert_int_equal(host[i], memchr(row->pixels, (int)i, size) ? 'x' : i);
        OK(clEnqueueUnmapMemObject(f.queue, image, mapped, NO_EVENTS));
        OK(clEnqueueWriteImage(f.queue, image, CL_TRUE, row->origin, row->region, row->row_pitch, row->slice_pitch,
                               source + first, NO_EVENTS));
        assert_pixels(image, row->origin, row->region, row->pixels, size);
    }
}

static void fills_convert_as_write_image_does(void **state)
{
    (void)state;
    static const struct {
        cl_image_format format;
        union {
            float reals[4];
            int32_t integers[4];
        } color;
        size_t size;
        const char *pixel;
    } cases[] = {
        {{CL_RGBA, CL_UNORM_INT8}, {{-1, 0.5F, 2, NAN}}, 4, "\x00\x80\xFF\x00"},
        {{CL_BGRA, CL_UNORM_INT8}, {{1, 0.2F, 0, 0.4F}}, 4, "\x00\x33\xFF\x66"},
        {{CL_ARGB, CL_UNORM_INT8}, {{1, 0.2F, 0, 0.4F}}, 4, "\x66\xFF\x33\x00"},
        {{CL_sRGBA, CL_UNORM_INT8}, {{0.5F, 0.001F, 1, 0.5F}}, 4, "\xBC\x03\xFF\x80"},
        {{CL_RGBA, CL_SNORM_INT8}, {{-2, -0.5F, 0, 1}}, 4, "\x81\xC0\x00\x7F"},
        {{CL_RGBA, CL_SIGNED_INT8}, {.integers = {-200, -3, 3, 200}}, 4, "\x80\xFD\x03\x7F"},
        {{CL_RA, CL_UNSIGNED_INT16}, {.integers = {70000, 1, 2, 3}}, 4, "\xFF\xFF\x03\x00"},
        {{CL_RA, CL_HALF_FLOAT}, {{1, 0, 0, -2}}, 4, "\x00\x3C\x00\xC0"},
        {{CL_DEPTH, CL_FLOAT}, {{0.5F}}, 4, "\x00\x00\x00\x3F"},
        {{CL_RGB, CL_UNORM_SHORT_565}, {{1, 0, 0.1F}}, 2, "\x03\xF8"},
        {{CL_RGB, CL_UNORM_INT_101010}, {{1, 0, 0}}, 4, "\x00\x00\xF0\x3F"},
    };
    EACH_ROW (row, cases) {
        cl_mem image = fixture_keep(make(0, row->format, SQUARE(3), NULL));
        assert_info(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, size_t, row->size);
        OK(clEnqueueFillImage(f.queue, image, &row->color, ORIGIN, XYZ(3, 3, 1), NO_EVENTS));
        assert_pixels(image, XYZ(2, 2, 0), XYZ(1, 1, 1), row->pixel, row->size);
    }
}

static void creation_is_checked(void **state)
{
    (void)state;
    static uint8_t host[256];
    const struct {
        cl_image_format format;
        cl_image_desc desc;
        void *host;
        cl_int status;
    } cases[] = {
        {{CL_BGRA, CL_FLOAT}, SQUARE(2), NULL, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
        {{CL_RGBA, CL_UNORM_SHORT_565}, SQUARE(2), NULL, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
        {{0, CL_FLOAT}, SQUARE(2), NULL, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR},
        {{CL_RG, CL_FLOAT}, SQUARE(2), NULL, CL_IMAGE_FORMAT_NOT_SUPPORTED},
        {rgba_format, SQUARE(0), NULL, CL_INVALID_IMAGE_SIZE},
        {rgba_format, {.image_type = CL_MEM_OBJECT_BUFFER, .image_width = 1}, NULL, CL_INVALID_IMAGE_DESCRIPTOR},
        {rgba_format, DESC(1D, .image_width = 2, .num_samples = 1), NULL, CL_INVALID_IMAGE_DESCRIPTOR},
        {rgba_format, DESC(1D, .image_width = 2, .image_row_pitch = 8), NULL, CL_INVALID_IMAGE_DESCRIPTOR},
        {rgba_format, DESC(1D, .image_width = 2, .image_row_pitch = 4), host, CL_INVALID_IMAGE_DESCRIPTOR},
        {rgba_format, DESC(1D, .image_width = 2, .image_row_pitch = 9), host, CL_INVALID_IMAGE_DESCRIPTOR},
        {rgba_format, DESC(1D_BUFFER, .image_width = 2), NULL, CL_INVALID_IMAGE_DESCRIPTOR},
    };
    EACH_ROW (row, cases)
        REFUSES(row->status, make(row->host ? CL_MEM_COPY_HOST_PTR : 0, row->format, row->desc, row->host));
    REFUSES(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage(f.context, 0, &rgba_format, NULL, NULL, &f.status));
    REFUSES(CL_INVALID_IMAGE_SIZE, clCreateImage2D(f.context, 0, &rgba_format, 2, 2, 8, NULL, &f.status));
    REFUSES(CL_INVALID_IMAGE_SIZE, clCreateImage3D(f.context, 0, &rgba_format, 2, 2, 1, 0, 0, NULL, &f.status));
    cl_mem old = fixture_keep(clCreateImage3D(f.context, 0, &rgba_format, 2, 3, 4, 0, 0, NULL, NULL));
    assert_info(clGetImageInfo, old, CL_IMAGE_DEPTH, size_t, 4);
}

static void sizes_stop_at_the_profiles_limits(void **state)
{
    (void)state;
    static const struct {
        cl_mem_object_type type;
        size_t limits[4];
    } cases[] = {
        {CL_MEM_OBJECT_IMAGE1D, {100}},        {CL_MEM_OBJECT_IMAGE1D_ARRAY, {100, 0, 0, 5}},
        {CL_MEM_OBJECT_IMAGE2D, {100, 50}},    {CL_MEM_OBJECT_IMAGE2D_ARRAY, {100, 50, 0, 5}},
        {CL_MEM_OBJECT_IMAGE3D, {30, 20, 10}},
    };
    EACH_ROW (row, cases) {
        for (size_t over = 0; over <= 4; over++) {
            cl_image_desc desc = {.image_type = row->type,
                                  .image_width = row->limits[0] + (over == 0),
                                  .image_height = row->limits[1] + (over == 1),
                                  .image_depth = row->limits[2] + (over == 2),
                                  .image_array_size = row->limits[3] + (over == 3)};
            if (over < 4 && row->limits[over])
                REFUSES(CL_INVALID_IMAGE_SIZE, make(0, bytes_format, desc, NULL));
            else
                fixture_keep(make(0, bytes_format, desc, NULL));
        }
    }
}

static void formats_depend_on_type_and_access(void **state)
{
    (void)state;
    static const struct {
        cl_mem_object_type type;
        cl_mem_flags flags;
        cl_uint count;
    } cases[] = {
        {CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY, 13},
        {CL_MEM_OBJECT_IMAGE2D, CL_MEM_WRITE_ONLY, 12},
        {CL_MEM_OBJECT_IMAGE1D, CL_MEM_READ_ONLY, 11},
    };
    EACH_ROW (row, cases) {
        cl_image_format formats[16];
        cl_uint count = 0;
        OK(clGetSupportedImageFormats(f.context, row->flags, row->type, 16, formats, &count));
        assert_int_equal(count, row->count);
        for (size_t i = 0; i < count; i++)
            fixture_keep(make(row->flags, formats[i],
                              (cl_image_desc){.image_type = row->type, .image_width = 1, .image_height = 1}, NULL));
    }
    REFUSES(CL_IMAGE_FORMAT_NOT_SUPPORTED,
            make(CL_MEM_WRITE_ONLY, (cl_image_format){CL_LUMINANCE, CL_FLOAT}, SQUARE(1), NULL));
    assert_reason("CL_LUMINANCE CL_FLOAT");
}

static void transfers_are_checked(void **state)
{
    (void)state;
    static const size_t outside[][2][3] = {
        {{0, 0, 0}, {5, 1, 1}}, {{0, 3, 0}, {1, 2, 1}}, {{0, 0, 1}, {1, 1, 1}},
        {{0, 0, 0}, {1, 1, 2}}, {{0, 0, 0}, {1, 0, 1}}, {{SIZE_MAX, 0, 0}, {2, 1, 1}},
    };
    cl_mem image = fixture_keep(make(0, rgba_format, SQUARE(4), NULL));
    cl_mem other = fixture_keep(make(CL_MEM_HOST_NO_ACCESS, bytes_format, SQUARE(4), NULL));
    const size_t *two = XYZ(2, 2, 1);
    uint8_t host[64] = {0};
    EACH_ROW (row, outside)
        REJECTS(CL_INVALID_VALUE,
                clEnqueueReadImage(f.queue, image, CL_TRUE, (*row)[0], (*row)[1], 0, 0, host, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueReadImage(f.queue, image, CL_TRUE, ORIGIN, two, 7, 0, host, NO_EVENTS));
    REJECTS(CL_INVALID_OPERATION, clEnqueueReadImage(f.queue, other, CL_TRUE, ORIGIN, two, 0, 0, host, NO_EVENTS));
    REJECTS(CL_IMAGE_FORMAT_MISMATCH, clEnqueueCopyImage(f.queue, image, other, ORIGIN, ORIGIN, two, NO_EVENTS));
    REJECTS(CL_MEM_COPY_OVERLAP, clEnqueueCopyImage(f.queue, image, image, ORIGIN, XYZ(1, 1, 0), two, NO_EVENTS));
    OK(clEnqueueCopyImage(f.queue, image, image, ORIGIN, XYZ(2, 0, 0), two, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE,
            clEnqueueCopyImageToBuffer(f.queue, image, fixture_buffer(0, 16), ORIGIN, two, 1, NO_EVENTS));
    REFUSES(CL_INVALID_VALUE,
            clEnqueueMapImage(f.queue, image, CL_TRUE, CL_MAP_READ, ORIGIN, two, NULL, NULL, NO_EVENTS, &f.status));
}

static void images_share_the_bytes_of_buffers(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 32);
    cl_mem line = fixture_keep(make(0, rgba_format, DESC(1D_BUFFER, .image_width = 8, .buffer = buffer), NULL));
    cl_image_desc desc = DESC(2D, .image_width = 2, .image_height = 2, .image_row_pitch = 16, .buffer = buffer);
    cl_mem plane = fixture_keep(make(0, rgba_format, desc, NULL));
    OK(clEnqueueWriteBuffer(f.queue, buffer, CL_TRUE, 20, 2, "ab", NO_EVENTS));
    assert_pixels(line, XYZ(5, 0, 0), XYZ(1, 1, 1), "ab\26\27", 4);
    assert_pixels(plane, XYZ(1, 1, 0), XYZ(1, 1, 1), "ab\26\27", 4);
    assert_info(clGetImageInfo, line, CL_IMAGE_BUFFER, cl_mem, buffer);
    REFUSES(CL_INVALID_IMAGE_DESCRIPTOR,
            make(0, rgba_format, DESC(1D_BUFFER, .image_width = 9, .buffer = buffer), NULL));
    desc.image_row_pitch = 12;
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, make(0, rgba_format, desc, NULL));
    static _Alignas(16) uint8_t host[48];
    desc.image_row_pitch = 16;
    desc.buffer = fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 32, host + 4, NULL));
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, make(0, rgba_format, desc, NULL));
}

static void images_of_images_need_a_compatible_order(void **state)
{
    (void)state;
    cl_image_desc desc = SQUARE(1);
    desc.buffer = fixture_keep(make(CL_MEM_COPY_HOST_PTR, rgba_format, desc, "abcd"));
    cl_mem view = fixture_keep(make(0, (cl_image_format){CL_sRGBA, CL_UNORM_INT8}, desc, NULL));
    assert_pixels(view, ORIGIN, XYZ(1, 1, 1), "abcd", 4);
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, make(0, (cl_image_format){CL_BGRA, CL_UNORM_INT8}, desc, NULL));
    REFUSES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, make(0, (cl_image_format){CL_RGBA, CL_SNORM_INT8}, desc, NULL));
}

static void samplers_keep_their_properties(void **state)
{
    (void)state;
    const cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler_properties answer[3];
    cl_sampler sampler = clCreateSamplerWithProperties(f.context, list, NULL);
    assert_info(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE, cl_filter_mode, CL_FILTER_LINEAR);
    assert_info(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE, cl_addressing_mode, CL_ADDRESS_CLAMP);
    assert_info(clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS, cl_bool, CL_TRUE);
    OK(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES, sizeof answer, answer, NULL));
    assert_memory_equal(answer, list, sizeof list);
    OK(clReleaseSampler(sampler));
    static const cl_sampler_properties wrong[][5] = {
        {CL_SAMPLER_FILTER_MODE, CL_ADDRESS_CLAMP},
        {CL_SAMPLER_ADDRESSING_MODE, CL_FILTER_LINEAR},
        {CL_SAMPLER_CONTEXT, 1},
        {CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE},
    };
    EACH_ROW (row, wrong)
        REFUSES(CL_INVALID_VALUE, clCreateSamplerWithProperties(f.context, *row, &f.status));
}

static void pipes_are_made_and_checked(void **state)
{
    (void)state;
    cl_mem pipe = fixture_keep(clCreatePipe(f.context, 0, 64, 3, NULL, NULL));
    assert_info(clGetPipeInfo, pipe, CL_PIPE_PACKET_SIZE, cl_uint, 64);
    assert_info(clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS, cl_uint, 3);
    assert_info(clGetMemObjectInfo, pipe, CL_MEM_FLAGS, cl_mem_flags, 0);
    REFUSES(CL_INVALID_PIPE_SIZE, clCreatePipe(f.context, 0, 65, 3, NULL, &f.status));
    REFUSES(CL_INVALID_PIPE_SIZE, clCreatePipe(f.context, 0, 4, 0, NULL, &f.status));
    REFUSES(CL_INVALID_VALUE, clCreatePipe(f.context, CL_MEM_READ_ONLY, 4, 3, NULL, &f.status));
    REFUSES(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreatePipe(f.context, 0, 64, 1 << 25, NULL, &f.status));
    REJECTS(CL_INVALID_MEM_OBJECT, clEnqueueFillBuffer(f.queue, pipe, "a", 1, 0, 1, NO_EVENTS));
}

static void queries_give_the_pitches_of_copied_memory(void **state)
{
    (void)state;
    uint8_t host[64] = {0};
    cl_image_desc desc =
        DESC(1D_ARRAY, .image_width = 4, .image_array_size = 2, .image_row_pitch = 8, .image_slice_pitch = 16);
    for (size_t copies = 0; copies < 2; copies++) {
        cl_mem image =
            fixture_keep(make(copies ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR, bytes_format, desc, host));
        assert_info(clGetImageInfo, image, CL_IMAGE_ROW_PITCH, size_t, 8);
        assert_info(clGetImageInfo, image, CL_IMAGE_SLICE_PITCH, size_t, 16);
    }
}

static void only_a_buffer_uses_an_svm_pointer(void **state)
{
    (void)state;
    cl_mem image = fixture_keep(make(CL_MEM_USE_HOST_PTR, bytes_format, SQUARE(4), clSVMAlloc(f.context, 0, 16, 0)));
    assert_info(clGetMemObjectInfo, image, CL_MEM_USES_SVM_POINTER, cl_bool, CL_FALSE);
}

static void a_depth_parameter_takes_a_depth_image(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k(image2d_depth_t a) {}", NULL);
    cl_mem depth = fixture_keep(make(0, (cl_image_format){CL_DEPTH, CL_FLOAT}, SQUARE(1), NULL));
    cl_mem colour = fixture_keep(make(0, rgba_format, SQUARE(1), NULL));
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &depth));
    REJECTS(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof(cl_mem), &colour));
    OK(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_is_read_copied_and_described),
        TEST(every_type_is_written_mapped_and_filled),
        TEST(fills_convert_as_write_image_does),
        TEST(creation_is_checked),
        TEST(sizes_stop_at_the_profiles_limits),
        TEST(formats_depend_on_type_and_access),
        TEST(transfers_are_checked),
        TEST(images_share_the_bytes_of_buffers),
        TEST(images_of_images_need_a_compatible_order),
        TEST(queries_give_the_pitches_of_copied_memory),
        TEST(only_a_buffer_uses_an_svm_pointer),
        TEST(a_depth_parameter_takes_a_depth_image),
        TEST(samplers_keep_their_properties),
        TEST(pipes_are_made_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
