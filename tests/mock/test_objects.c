/* Contexts, queues, sub-devices, handles and queries, on profiles/rich.json. */
#include "tests/mock/fixture.h"

static void queries_follow_the_convention(void **state)
{
    (void)state;
    char name[16] = "untouched";
    size_t size = 0;
    OK(clGetDeviceInfo(f.device, CL_DEVICE_NAME, 0, NULL, &size));
    assert_int_equal(size, sizeof "Rich");
    assert_int_equal(clGetDeviceInfo(f.device, CL_DEVICE_NAME, size - 1, name, NULL), CL_INVALID_VALUE);
    assert_string_equal(name, "untouched");
    assert_int_equal(clGetDeviceInfo(f.device, CL_PLATFORM_NAME, 0, NULL, &size), CL_INVALID_VALUE);
    assert_int_equal(clGetPlatformInfo(f.platform, CL_DEVICE_NAME, 0, NULL, &size), CL_INVALID_VALUE);
    REJECTS(CL_INVALID_VALUE, clGetContextInfo(f.context, CL_CONTEXT_DEVICES, 1, name, NULL));
    assert_string_equal(f.reason, "clGetContextInfo: the answer does not fit in 1 bytes");
    REJECTS(CL_INVALID_VALUE, clGetCommandQueueInfo(f.queue, CL_CONTEXT_DEVICES, 0, NULL, &size));
}

static void contexts_keep_their_properties_and_drop_repeated_devices(void **state)
{
    (void)state;
    const cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)f.platform, 0};
    cl_context_properties answer[3];
    cl_context context = clCreateContext(list, 2, (cl_device_id[]){f.device, f.device}, NULL, NULL, NULL);
    assert_info(clGetContextInfo, context, CL_CONTEXT_DEVICES, cl_device_id, f.device);
    OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof answer, answer, NULL));
    assert_memory_equal(answer, list, sizeof list);
    OK(clRetainContext(context));
    assert_info(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT, cl_uint, 2);
    OK(clReleaseContext(context));
    OK(clReleaseContext(context));
}

static void the_callback_hears_why_its_context_was_not_made(void **state)
{
    (void)state;
    const cl_context_properties platform = (cl_context_properties)f.platform;
    const cl_context_properties wrong[][5] = {
        {CL_CONTEXT_PLATFORM, platform, 0x7777, 1},
        {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform},
        {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_INTEROP_USER_SYNC, 2},
    };
    EACH_ROW (row, wrong)
        REFUSES(CL_INVALID_PROPERTY, clCreateContext(*row, 1, &f.device, fixture_take_reason, f.reason, &f.status));
    REFUSES(CL_INVALID_DEVICE,
            clCreateContext(NULL, 2, (cl_device_id[]){f.device, NULL}, fixture_take_reason, f.reason, &f.status));
    REFUSES(CL_DEVICE_NOT_FOUND,
            clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, fixture_take_reason, f.reason, &f.status));
    REFUSES(CL_INVALID_DEVICE_TYPE, clCreateContextFromType(NULL, 0, fixture_take_reason, f.reason, &f.status));
    assert_int_equal(STATUS_OF(clCreateContext(NULL, 1, &f.device, NULL, f.reason, &f.status)), CL_INVALID_VALUE);
}

static void queues_keep_and_check_their_properties(void **state)
{
    (void)state;
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_queue_properties answer[3];
    cl_command_queue queue = clCreateCommandQueueWithProperties(f.context, f.device, list, NULL);
    assert_info(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, cl_device_id, f.device);
    assert_info(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, cl_bitfield, list[1]);
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof answer, answer, NULL));
    assert_memory_equal(answer, list, sizeof list);
    OK(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, answer));
    assert_int_equal(answer[0], list[1]);
    assert_info(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, cl_bitfield, list[1] | CL_QUEUE_PROFILING_ENABLE);
    OK(clReleaseCommandQueue(queue));
    static const struct {
        cl_queue_properties list[3];
        cl_int status;
    } cases[] = {
        {{0x7777, 1}, CL_INVALID_VALUE},
        {{CL_QUEUE_SIZE, 16}, CL_INVALID_VALUE},
        {{CL_QUEUE_PROPERTIES, 1UL << 40}, CL_INVALID_VALUE},
        {{CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE}, CL_INVALID_VALUE},
        {{CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
         CL_INVALID_QUEUE_PROPERTIES},
    };
    EACH_ROW (row, cases)
        REFUSES(row->status, clCreateCommandQueueWithProperties(f.context, f.device, row->list, &f.status));
}

#define EQUALLY CL_DEVICE_PARTITION_EQUALLY
#define BY_COUNTS CL_DEVICE_PARTITION_BY_COUNTS
#define BY_DOMAIN CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN

static void partitions_divide_eight_compute_units(void **state)
{
    (void)state;
    static const struct {
        cl_device_partition_property list[5];
        cl_int status;
        cl_uint units[4];
    } cases[] = {
        {{EQUALLY, 3}, CL_SUCCESS, {3, 3}},
        {{BY_COUNTS, 5, 1}, CL_SUCCESS, {5, 1}},
        {{BY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE}, CL_SUCCESS, {4, 4}},
        {{EQUALLY, 1}, CL_INVALID_VALUE, {0}}, /* no room for them */
        {{EQUALLY, 0}, CL_INVALID_VALUE, {0}},
        {{EQUALLY, 4, EQUALLY, 4}, CL_INVALID_VALUE, {0}},
        {{BY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA}, CL_INVALID_VALUE, {0}},
        {{0x7777, 1}, CL_INVALID_VALUE, {0}},
        {{EQUALLY, 9}, CL_DEVICE_PARTITION_FAILED, {0}},
        {{BY_COUNTS, 5, 4}, CL_INVALID_DEVICE_PARTITION_COUNT, {0}},
        {{BY_COUNTS, -1}, CL_INVALID_DEVICE_PARTITION_COUNT, {0}},
    };
    EACH_ROW (row, cases) {
        cl_device_id parts[3];
        cl_uint count = 0;
        assert_int_equal(clCreateSubDevices(f.device, row->list, COUNT_OF(parts), parts, &count), row->status);
        assert_int_equal(row->units[count], 0);
        for (size_t i = 0; i < count; i++) {
            cl_device_partition_property type[5] = {0};
            assert_info(clGetDeviceInfo, parts[i], CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, row->units[i]);
            assert_info(clGetDeviceInfo, parts[i], CL_DEVICE_PARENT_DEVICE, cl_device_id, f.device);
            OK(clGetDeviceInfo(parts[i], CL_DEVICE_PARTITION_TYPE, sizeof type, type, NULL));
            assert_memory_equal(type, row->list, sizeof type);
            OK(clReleaseDevice(parts[i]));
            assert_int_equal(clRetainDevice(parts[i]), CL_INVALID_DEVICE);
        }
    }
}

static void a_sub_device_names_its_domain_and_lasts_as_long_as_its_context(void **state)
{
    (void)state;
    cl_device_partition_property list[] = {BY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, 0};
    cl_device_id parts[2];
    OK(clCreateSubDevices(f.device, list, 2, parts, NULL));
    REFUSES(CL_INVALID_DEVICE, clCreateCommandQueue(f.context, parts[0], 0, &f.status));
    cl_context context = clCreateContext(NULL, 2, parts, NULL, NULL, NULL);
    EACH_ROW (part, parts)
        OK(clReleaseDevice(*part));
    OK(clGetDeviceInfo(parts[0], CL_DEVICE_PARTITION_TYPE, sizeof list, list, NULL));
    assert_int_equal(list[1], CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE);
    OK(clReleaseContext(context));
    assert_int_equal(clRetainDevice(parts[0]), CL_INVALID_DEVICE);
    OK(clReleaseDevice(f.device));
    assert_info(clGetDeviceInfo, f.device, CL_DEVICE_REFERENCE_COUNT, cl_uint, 1);
}

static void stale_handles_are_refused_and_explained(void **state)
{
    (void)state;
    cl_mem buffer = clCreateBuffer(f.context, 0, 1, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(f.context, f.device, 0, NULL);
    cl_sampler sampler = clCreateSampler(f.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    cl_event event = clCreateUserEvent(f.context, NULL);
    OK(clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) | clReleaseSampler(sampler) | clReleaseEvent(event));
    for (int i = 0; i < 100; i++)
        fixture_buffer(0, 1);
    REJECTS(CL_INVALID_MEM_OBJECT, clReleaseMemObject(buffer));
    assert_string_equal(f.reason, "clReleaseMemObject: memobj has been released");
    REJECTS(CL_INVALID_COMMAND_QUEUE, clFinish(queue));
    REJECTS(CL_INVALID_SAMPLER, clRetainSampler(sampler));
    REJECTS(CL_INVALID_EVENT, clWaitForEvents(1, &event));
    REJECTS(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(f.queue, 1, &event, NULL));
}

static void handles_stay_distinct_when_their_places_are_used_again(void **state)
{
    (void)state;
    for (size_t size = 1; size < 70000; size++) {
        cl_mem first = clCreateBuffer(f.context, 0, size % 100 + 1, NULL, NULL);
        cl_mem second = clCreateBuffer(f.context, 0, 200, NULL, NULL);
        assert_info(clGetMemObjectInfo, first, CL_MEM_SIZE, size_t, size % 100 + 1);
        OK(clReleaseMemObject(first) | clReleaseMemObject(second));
    }
}

static void foreign_handles_and_those_of_another_kind_are_refused(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 4);
    cl_mem image =
        fixture_keep(clCreateImage2D(f.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 1, 1, 0, NULL, NULL));
    void *const handles[] = {NULL, word_pointer(16), &f, (char *)buffer + 1, f.queue, f.device, image};
    EACH_ROW (handle, handles)
        REJECTS(CL_INVALID_MEM_OBJECT, clEnqueueFillBuffer(f.queue, *handle, "x", 1, 0, 1, NO_EVENTS));
    assert_reason("'image', not 'buffer'");
    REJECTS(CL_INVALID_MEM_OBJECT, clGetImageInfo(buffer, CL_IMAGE_WIDTH, 0, NULL, NULL));
    REJECTS(CL_INVALID_MEM_OBJECT, clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE, 0, NULL, NULL));
    REJECTS(CL_INVALID_CONTEXT, clRetainContext((cl_context)buffer));
    REJECTS(CL_INVALID_COMMAND_QUEUE, clFlush((cl_command_queue)f.context));
    REJECTS(CL_INVALID_DEVICE, clRetainDevice((cl_device_id)buffer));
    cl_context other = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    cl_mem stranger = fixture_keep(clCreateBuffer(other, 0, 4, NULL, NULL));
    OK(clReleaseContext(other));
    REJECTS(CL_INVALID_CONTEXT, clEnqueueCopyBuffer(f.queue, buffer, stranger, 0, 0, 4, NO_EVENTS));
    assert_int_equal(clReleaseContext(other), CL_INVALID_CONTEXT);
}

static void a_sub_group_query_takes_whole_sizes(void **state)
{
    (void)state;
    const cl_kernel_sub_group_info name = CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE;
    cl_kernel kernel = fixture_kernel("kernel void k() {}", NULL);
    size_t count = 0;
    OK(clGetKernelSubGroupInfo(kernel, NULL, name, 2 * sizeof count, XYZ(32, 3, 1), sizeof count, &count, NULL));
    assert_int_equal(count, 3);
    REJECTS(CL_INVALID_VALUE,
            clGetKernelSubGroupInfo(kernel, NULL, name, sizeof count + 4, XYZ(32, 3, 1), sizeof count, &count, NULL));
    OK(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sub_group_query_takes_whole_sizes),
        TEST(queries_follow_the_convention),
        TEST(contexts_keep_their_properties_and_drop_repeated_devices),
        TEST(the_callback_hears_why_its_context_was_not_made),
        TEST(queues_keep_and_check_their_properties),
        TEST(partitions_divide_eight_compute_units),
        TEST(a_sub_device_names_its_domain_and_lasts_as_long_as_its_context),
        TEST(stale_handles_are_refused_and_explained),
        TEST(handles_stay_distinct_when_their_places_are_used_again),
        TEST(foreign_handles_and_those_of_another_kind_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
