/* Several profiles at once, each held to its own limits. test_mock_api.py lists them. */
#include "tests/mock/fixture.h"

#include <stdlib.h>
#include <sys/resource.h>

static const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};

static void profiles_of_one_platform_share_it(void **state)
{
    (void)state;
    static const struct {
        cl_device_type type;
        const char *names[6];
    } cases[] = {
        {CL_DEVICE_TYPE_ALL, {"Custom", "Generic", "Tiny", "Absent", "Minimal 3.0"}},
        {CL_DEVICE_TYPE_DEFAULT, {"Generic"}},
        {CL_DEVICE_TYPE_GPU, {"Generic", "Absent", "Minimal 3.0"}},
        {CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM, {"Custom", "Tiny"}},
        {CL_DEVICE_TYPE_CPU, {NULL}},
    };
    cl_uint count = 0;
    OK(clGetPlatformIDs(0, NULL, &count));
    assert_int_equal(count, 5);
    EACH_ROW (row, cases) {
        cl_device_id devices[5];
        assert_int_equal(clGetDeviceIDs(f.platform, row->type, 5, devices, &count),
                         row->names[0] ? CL_SUCCESS : CL_DEVICE_NOT_FOUND);
        assert_null(row->names[count]);
        for (size_t i = 0; i < count; i++)
            assert_ptr_equal(devices[i], fixture_device(row->names[i]));
    }
    assert_int_equal(clGetDeviceIDs(f.platform, 1 << 20, 0, NULL, &count), CL_INVALID_DEVICE_TYPE);
    assert_int_equal(clGetDeviceIDs(f.platform, CL_DEVICE_TYPE_ALL, 0, NULL, NULL), CL_INVALID_VALUE);
}

static void contexts_take_available_devices_of_one_platform(void **state)
{
    (void)state;
    cl_device_id devices[] = {fixture_device("Absent"), f.device, fixture_device("H100")};
    assert_int_equal(STATUS_OF(clCreateContext(NULL, 1, devices, NULL, NULL, &f.status)), CL_DEVICE_NOT_AVAILABLE);
    assert_int_equal(STATUS_OF(clCreateContext(NULL, 2, devices + 1, NULL, NULL, &f.status)), CL_INVALID_DEVICE);
    const cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)f.platform, 0};
    cl_context context = clCreateContextFromType(list, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
    assert_info(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES, cl_uint, 2);
    OK(clReleaseContext(context));
}

static void memory_runs_out_across_contexts_and_comes_back(void **state)
{
    (void)state;
    REFUSES(CL_INVALID_BUFFER_SIZE, clCreateBuffer(f.context, 0, 4097, NULL, &f.status));
    assert_reason("4097 bytes are over this device's largest allocation of 4096");
    REFUSES(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateImage2D(f.context, 0, &format, 32, 33, 0, NULL, &f.status));
    cl_context other = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    assert_non_null(clSVMAlloc(other, 0, 4096, 0));
    fixture_keep(clCreateImage2D(f.context, 0, &format, 32, 32, 0, NULL, NULL));
    cl_mem buffer = clCreateBuffer(f.context, 0, 4096, NULL, NULL);
    fixture_keep(clCreateSubBuffer(fixture_buffer(0, 4096), 0, CL_BUFFER_CREATE_TYPE_REGION,
                                   &(cl_buffer_region){0, 4096}, NULL));
    REFUSES(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(f.context, 0, 1, NULL, &f.status));
    assert_reason("16384 of this device's 16384 are in use");
    assert_null(clSVMAlloc(f.context, 0, 1, 0));
    OK(clReleaseMemObject(buffer));
    fixture_buffer(0, 4096);
    OK(clReleaseContext(other));
    fixture_buffer(0, 4096);
}

static void each_device_of_a_context_keeps_its_limits(void **state)
{
    (void)state;
    cl_device_id devices[] = {fixture_device("Tiny"), f.device};
    cl_context context = clCreateContext(NULL, 2, devices, fixture_take_reason, f.reason, NULL);
    cl_mem large = fixture_keep(clCreateBuffer(context, 0, 4097, NULL, NULL));
    cl_mem part =
        fixture_keep(clCreateSubBuffer(large, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 1}, NULL));
    cl_mem wide = fixture_keep(clCreateImage2D(context, 0, &format, 65, 1, 0, NULL, NULL));
    for (size_t is_large = 0; is_large < 2; is_large++) {
        cl_command_queue queue = clCreateCommandQueue(context, devices[is_large], 0, NULL);
        assert_int_equal(clEnqueueFillBuffer(queue, large, "x", 1, 0, 1, NO_EVENTS),
                         is_large ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
        assert_int_equal(clEnqueueFillBuffer(queue, part, "x", 1, 0, 1, NO_EVENTS),
                         is_large ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET);
        assert_int_equal(clEnqueueFillImage(queue, wide, (float[4]){0}, ORIGIN, XYZ(1, 1, 1), NO_EVENTS),
                         is_large ? CL_SUCCESS : CL_INVALID_IMAGE_SIZE);
        OK(clReleaseCommandQueue(queue));
    }
    OK(clReleaseContext(context));
}

static void svm_must_suit_each_device(void **state)
{
    (void)state;
    cl_device_id devices[] = {f.device, fixture_device("Tiny"), fixture_device("Minimal 3.0")};
    cl_context context = clCreateContext(NULL, 3, devices, fixture_take_reason, f.reason, NULL);
    assert_null(clSVMAlloc(context, 0, 4097, 0));
    void *svm = clSVMAlloc(context, 0, 16, 0);
    REFUSES(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 17, svm, &f.status));
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){"kernel void k(global int *a) {}"}, NULL, NULL);
    OK(clBuildProgram(program, 2, (cl_device_id[]){devices[0], devices[2]}, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clSetKernelArgSVMPointer(kernel, 0, svm));
    for (size_t i = 0; i < 3; i += 2) {
        cl_command_queue queue = clCreateCommandQueue(context, devices[i], 0, NULL);
        assert_int_equal(clEnqueueTask(queue, kernel, NO_EVENTS), i ? CL_INVALID_OPERATION : CL_SUCCESS);
        OK(clFinish(queue));
        OK(clReleaseCommandQueue(queue));
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseContext(context));
}

static void headers_and_inputs_belong_to_the_context(void **state)
{
    (void)state;
    cl_context other = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    cl_program foreign = clCreateProgramWithSource(other, 1, (const char *[]){"kernel void k() {}"}, NULL, NULL);
    cl_program own = fixture_program("");
    REJECTS(CL_INVALID_CONTEXT, clCompileProgram(own, 0, NULL, NULL, 1, &foreign, (const char *[]){"a.h"}, NULL, NULL));
    REFUSES(CL_INVALID_CONTEXT, clLinkProgram(f.context, 0, NULL, NULL, 1, &foreign, NULL, NULL, &f.status));
    OK(clReleaseProgram(own));
    OK(clReleaseProgram(foreign));
    OK(clReleaseContext(other));
}

/* The card gives these answers. */
static void the_driver_takes_local_and_constant_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *source;
        size_t most;
    } locals[] = {{"kernel void k(local char *a) {}", 49151}, {"kernel void k(local long16 *a) {}", 49024}};
    EACH_ROW (row, locals) {
        cl_kernel kernel = fixture_kernel(row->source, NULL);
        OK(clSetKernelArg(kernel, 0, row->most, NULL));
        OK(clEnqueueTask(f.queue, kernel, NO_EVENTS));
        OK(clSetKernelArg(kernel, 0, row->most + 1, NULL));
        REJECTS(CL_OUT_OF_RESOURCES, clEnqueueTask(f.queue, kernel, NO_EVENTS));
        OK(clReleaseKernel(kernel));
    }
    cl_program program = fixture_program("constant char a[40000] = {1}, b[N] = {2};"
                                         "kernel void k(global int *o) { *o = a[o[1]] + a[o[2]] + b[o[3]]; }");
    OK(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
    REJECTS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "-DN=40000", NULL, NULL));
    OK(clReleaseProgram(program));
}

static void eighty_gigabytes_cost_only_what_is_touched(void **state)
{
    (void)state;
    struct rusage before;
    struct rusage after;
    const size_t size = 19UL << 30;
    getrusage(RUSAGE_SELF, &before);
    for (uint8_t i = 0; i < 4; i++)
        OK(clEnqueueWriteBuffer(f.queue, fixture_keep(clCreateBuffer(f.context, 0, size, NULL, NULL)), CL_TRUE,
                                size - 1, 1, &i, NO_EVENTS));
    REFUSES(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(f.context, 0, size, NULL, &f.status));
    for (uint8_t i = 0, read = 0; i < 4; i++) {
        OK(clEnqueueReadBuffer(f.queue, f.kept[i], CL_TRUE, size - 1, 1, &read, NO_EVENTS));
        assert_int_equal(read, i);
    }
    getrusage(RUSAGE_SELF, &after);
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 32 << 10); /* in KiB */
}

static void missing_features_are_refused(void **state)
{
    (void)state;
    cl_uint count = 1;
    OK(clGetSupportedImageFormats(f.context, 0, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count));
    assert_int_equal(count, 0);
    REFUSES(CL_INVALID_OPERATION, clCreateImage2D(f.context, 0, &format, 1, 1, 0, NULL, &f.status));
    REFUSES(CL_INVALID_OPERATION, clCreateSampler(f.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &f.status));
    REFUSES(CL_INVALID_OPERATION, clCreatePipe(f.context, 0, 1, 1, NULL, &f.status));
    REFUSES(CL_INVALID_QUEUE_PROPERTIES,
            clCreateCommandQueue(f.context, f.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &f.status));
    REJECTS(CL_INVALID_OPERATION, clEnqueueSVMMemcpy(f.queue, CL_TRUE, &count, "a", 1, NO_EVENTS));
    REJECTS(CL_INVALID_OPERATION, clEnqueueNativeKernel(f.queue, free, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    assert_null(clSVMAlloc(f.context, 0, 1, 0));
}

static void calls_flags_and_queries_come_with_their_version(void **state)
{
    (void)state;
    char version[64];
    OK(clGetDeviceInfo(f.device, CL_DEVICE_VERSION, sizeof version, version, NULL));
#define SINCE(first, error) (strcmp(version, "OpenCL " first) >= 0 ? CL_SUCCESS : (error))
    cl_mem buffer = fixture_buffer(0, 1);
    char host = 0;
    assert_int_equal(
        clEnqueueReadBufferRect(f.queue, buffer, CL_TRUE, ORIGIN, ORIGIN, XYZ(1, 1, 1), 0, 0, 0, 0, &host, NO_EVENTS),
        SINCE("1.1", CL_INVALID_OPERATION));
    assert_int_equal(clEnqueueFillBuffer(f.queue, buffer, "x", 1, 0, 1, NO_EVENTS), SINCE("1.2", CL_INVALID_OPERATION));
    assert_int_equal(clGetMemObjectInfo(buffer, CL_MEM_OFFSET, 0, NULL, NULL), SINCE("1.1", CL_INVALID_VALUE));
    assert_int_equal(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES, 0, NULL, NULL), SINCE("3.0", CL_INVALID_VALUE));
    assert_int_equal(clGetDeviceInfo(f.device, CL_DEVICE_PARENT_DEVICE, 0, NULL, NULL), SINCE("1.2", CL_INVALID_VALUE));
    clReleaseMemObject(clCreateBuffer(f.context, CL_MEM_HOST_NO_ACCESS, 1, NULL, &f.status));
    assert_int_equal(f.status, SINCE("1.2", CL_INVALID_VALUE));
    clReleaseCommandQueue(clCreateCommandQueueWithProperties(f.context, f.device, NULL, &f.status));
    assert_int_equal(f.status, SINCE("2.0", CL_INVALID_OPERATION));
    const cl_context_properties synced[] = {CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0};
    clReleaseContext(clCreateContext(synced, 1, &f.device, NULL, NULL, &f.status));
    assert_int_equal(f.status, SINCE("1.2", CL_INVALID_PROPERTY));
    OK(clEnqueueBarrier(f.queue));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_ON("Generic", profiles_of_one_platform_share_it),
        TEST_ON("Generic", contexts_take_available_devices_of_one_platform),
        TEST_ON("Generic", each_device_of_a_context_keeps_its_limits),
        TEST_ON("Generic", svm_must_suit_each_device),
        TEST_ON("Generic", headers_and_inputs_belong_to_the_context),
        TEST_ON("Tiny", memory_runs_out_across_contexts_and_comes_back),
        TEST_ON("H100", the_driver_takes_local_and_constant_bytes),
        TEST_ON("H100", eighty_gigabytes_cost_only_what_is_touched),
        TEST_ON("Minimal 1.2", calls_flags_and_queries_come_with_their_version),
        TEST_ON("Minimal 1.1", calls_flags_and_queries_come_with_their_version),
        TEST_ON("Minimal 1.0", calls_flags_and_queries_come_with_their_version),
        TEST_ON("Generic", calls_flags_and_queries_come_with_their_version),
        TEST_ON("Minimal 3.0", missing_features_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
