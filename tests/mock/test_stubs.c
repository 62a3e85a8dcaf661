/* What a stub is given, and what becomes of its result. Kernels without one are skipped. */
#include "tests/mock/fixture.h"

static struct seen {
    int count;
    struct cltap_launch launch;
    struct cltap_argument arguments[8];
} seen;

static int look(const struct cltap_launch *launch, void *user_data)
{
    assert_ptr_equal(user_data, &seen);
    seen.count++;
    seen.launch = *launch;
    memcpy(seen.arguments, launch->arguments, launch->argument_count * sizeof *launch->arguments);
    return 0;
}

static int add(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    for (size_t i = 0; i < launch->global[0]; i++)
        CLTAP_MEMORY(launch, 0, uint8_t)[launch->offset[0] + i] += CLTAP_VALUE(launch, 1, uint8_t);
    return 0;
}

static int give(const struct cltap_launch *launch, void *status)
{
    (void)launch;
    return *(int *)status;
}

static cl_kernel stubbed(const char *source, cltap_stub *stub, void *user_data)
{
    struct problem problem;
    seen = (struct seen){0};
    assert_true(fixture_control()->set_stub("k", stub, user_data, &problem));
    return fixture_kernel(source, NULL);
}

static void sizes_and_every_kind_of_argument_arrive(void **state)
{
    (void)state;
    cl_kernel kernel =
        stubbed("kernel void k(global float *data, short n, local int *room, read_only image2d_t picture,"
                "sampler_t how, global int *shared, global int *none) {}",
                look, &seen);
    cl_mem whole = fixture_buffer(0, 1024);
    cl_mem part =
        fixture_keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 12}, NULL));
    uint8_t pixels[2][32];
    cl_mem image =
        fixture_keep(clCreateImage2D(f.context, CL_MEM_USE_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 3, 2,
                                     sizeof *pixels, pixels, NULL));
    cl_sampler sampler = clCreateSampler(f.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
    char *svm = clSVMAlloc(f.context, 0, 100, 0);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &part));
    OK(clSetKernelArg(kernel, 1, sizeof(short), &(short){7}));
    OK(clSetKernelArg(kernel, 2, 48, NULL));
    OK(clSetKernelArg(kernel, 3, sizeof(cl_mem), &image));
    OK(clSetKernelArg(kernel, 4, sizeof(cl_sampler), &sampler));
    OK(clSetKernelArgSVMPointer(kernel, 5, svm + 40));
    OK(clSetKernelArg(kernel, 6, sizeof(cl_mem), NULL));
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 2, XYZ(5, 6, 0), XYZ(8, 6, 0), XYZ(4, 3, 0), NO_EVENTS));

    assert_string_equal(seen.launch.kernel, "k");
    assert_int_equal(seen.launch.dimensions, 2);
    assert_memory_equal(seen.launch.offset, XYZ(5, 6, 0), sizeof seen.launch.offset);
    assert_memory_equal(seen.launch.global, XYZ(8, 6, 1), sizeof seen.launch.global);
    assert_memory_equal(seen.launch.local, XYZ(4, 3, 1), sizeof seen.launch.local);
    const struct cltap_argument expected[] = {
        {CLTAP_ARGUMENT_BUFFER, "data", "float*", .size = 12, .handle = part},
        {CLTAP_ARGUMENT_VALUE, "n", "short", .size = 2},
        {CLTAP_ARGUMENT_LOCAL, "room", "int*", .size = 48},
        {CLTAP_ARGUMENT_IMAGE, "picture", "image2d_t", .size = sizeof pixels, .handle = image},
        {CLTAP_ARGUMENT_SAMPLER, "how", "sampler_t", .handle = sampler},
        {CLTAP_ARGUMENT_SVM, "shared", "int*", .size = 60},
        {CLTAP_ARGUMENT_BUFFER, "none", "int*", .size = 0},
    };
    assert_int_equal(seen.launch.argument_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(seen.arguments[i].kind, expected[i].kind);
        assert_string_equal(seen.arguments[i].name, expected[i].name);
        assert_string_equal(seen.arguments[i].type_name, expected[i].type_name);
        assert_int_equal(seen.arguments[i].size, expected[i].size);
        assert_ptr_equal(seen.arguments[i].handle, expected[i].handle);
    }
    const struct cltap_image *shape = &seen.arguments[3].image;
    assert_ptr_equal(seen.arguments[3].data, pixels);
    assert_true(shape->type == CL_MEM_OBJECT_IMAGE2D && shape->channel_order == CL_RGBA &&
                shape->channel_type == CL_UNORM_INT8);
    assert_true(shape->width == 3 && shape->height == 2 && shape->depth == 1 && shape->array_size == 1);
    assert_true(shape->pixel_bytes == 4 && shape->row_pitch == 32 && shape->slice_pitch == 0);
    assert_memory_equal(&seen.arguments[4].sampler,
                        (&(struct cltap_sampler){CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR}),
                        sizeof(struct cltap_sampler));
    assert_ptr_equal(seen.arguments[5].data, svm + 40);
    assert_null(seen.arguments[6].data);
    clSVMFree(f.context, svm);
    OK(clReleaseSampler(sampler));
    OK(clReleaseKernel(kernel));
}

static void a_launch_that_waits_keeps_its_arguments(void **state)
{
    (void)state;
    cl_kernel kernel = stubbed("kernel void k(global uchar *data, uchar amount) {}", add, NULL);
    cl_mem buffer = fixture_buffer(0, 4);
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(kernel, 1, 1, &(uint8_t){10}));
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, XYZ(1, 0, 0), XYZ(2, 0, 0), NULL, 1, &gate, NULL));
    OK(clSetKernelArg(kernel, 1, 1, &(uint8_t){99}));
    OK(clReleaseKernel(kernel));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_holds(buffer, ((uint8_t[]){0, 11, 12, 3}), 4);
    OK(clReleaseEvent(gate));
}

static int check_alignment(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    return (uintptr_t)launch->arguments[1].data % sizeof(cl_float16) == 0 ? 0 : CL_INVALID_VALUE;
}

static void values_are_aligned(void **state)
{
    (void)state;
    cl_kernel kernel = stubbed("kernel void k(char c, float16 v) {}", check_alignment, NULL);
    OK(clSetKernelArg(kernel, 0, 1, "c"));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_float16), &(cl_float16){{0}}));
    OK(clEnqueueTask(f.queue, kernel, NO_EVENTS));
    OK(clReleaseKernel(kernel));
}

static void a_stub_fails_the_launch_or_its_event(void **state)
{
    (void)state;
    int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    cl_kernel kernel = stubbed("kernel void k(void) {}", give, &status);
    REJECTS(CL_MEM_OBJECT_ALLOCATION_FAILURE, clEnqueueTask(f.queue, kernel, NO_EVENTS));
    assert_reason("the stub for 'k' returned -4");
    status = 1;
    cl_event gate = clCreateUserEvent(f.context, NULL);
    cl_event launched = NULL;
    OK(clEnqueueTask(f.queue, kernel, 1, &gate, &launched));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_state(launched, CL_OUT_OF_RESOURCES);
    OK(clReleaseEvent(gate));
    OK(clReleaseEvent(launched));
    OK(clReleaseKernel(kernel));
}

static void a_live_kernel_follows_changes_of_its_stub(void **state)
{
    (void)state;
    struct problem problem;
    cl_kernel kernel = stubbed("kernel void k(void) {}", NULL, NULL);
    OK(clEnqueueTask(f.queue, kernel, NO_EVENTS));
    assert_true(fixture_control()->set_stub("k", look, &seen, &problem));
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, XYZ(1000, 0, 0), NULL, NO_EVENTS));
    assert_true(seen.launch.local[0] > 1 && 1000 % seen.launch.local[0] == 0);
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, XYZ(0, 0, 0), NULL, NO_EVENTS));
    assert_true(fixture_control()->set_stub("k", NULL, NULL, &problem));
    OK(clEnqueueTask(f.queue, kernel, NO_EVENTS));
    assert_int_equal(seen.count, 1);
    assert_false(fixture_control()->set_stub(NULL, look, NULL, &problem));
    OK(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sizes_and_every_kind_of_argument_arrive),
        TEST(a_launch_that_waits_keeps_its_arguments),
        TEST(values_are_aligned),
        TEST(a_stub_fails_the_launch_or_its_event),
        TEST(a_live_kernel_follows_changes_of_its_stub),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
