/* Rules of the specification on which drivers differ, or which all of them let pass. */
#include "api/query_origins.h"
#include "tests/mock/fixture.h"

#include <stdio.h>

static const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};

static int start_strict(void **state)
{
    fixture_set("strict", "1");
    int status = fixture_setup(state);
    f.is_strict = true;
    return status;
}

static int end_strict(void **state)
{
    int status = fixture_teardown(state);
    fixture_set("strict", "0");
    return status;
}

#define BOTH_WAYS_ON(device_name, test)                                                                                \
    TEST_ON(device_name, test), cmocka_unit_test_prestate_setup_teardown(test, start_strict, end_strict, device_name)

/* The status of a call that only --strict refuses. */
#define IF_STRICT(status) (f.is_strict ? (status) : CL_SUCCESS)

static void *map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    return clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &f.status);
}

static void maps_for_writing_do_not_overlap(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 256);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 64}, NULL);
    void *middle = map(buffer, CL_MAP_WRITE, 120, 16);
    OK(STATUS_OF(map(buffer, CL_MAP_WRITE, 112, 8)));
    OK(STATUS_OF(map(part, CL_MAP_WRITE, 8, 8)));
    OK(STATUS_OF(map(buffer, CL_MAP_READ, 0, 256)));
    assert_int_equal(STATUS_OF(map(buffer, CL_MAP_WRITE, 0, 113)), IF_STRICT(CL_INVALID_OPERATION));
    assert_int_equal(STATUS_OF(map(part, CL_MAP_WRITE_INVALIDATE_REGION, 7, 1)), IF_STRICT(CL_INVALID_OPERATION));
    OK(clEnqueueUnmapMemObject(f.queue, buffer, middle, NO_EVENTS));
    REFUSES(CL_INVALID_EVENT_WAIT_LIST,
            clEnqueueMapBuffer(f.queue, part, CL_TRUE, CL_MAP_WRITE, 0, 8, 1, NULL, NULL, &f.status));
    OK(STATUS_OF(map(part, CL_MAP_WRITE, 0, 8)));
    OK(clReleaseMemObject(part));
    OK(STATUS_OF(map(buffer, CL_MAP_WRITE, 120, 136)));
}

static void *map_columns(cl_mem image, size_t first, size_t count)
{
    return clEnqueueMapImage(f.queue, image, CL_TRUE, CL_MAP_WRITE, XYZ(first, 0, 0), XYZ(count, 4, 1), &(size_t){0},
                             NULL, NO_EVENTS, &f.status);
}

static void maps_of_an_image_may_interleave(void **state)
{
    (void)state;
    cl_mem image = fixture_keep(clCreateImage2D(f.context, 0, &rgba, 4, 4, 0, NULL, NULL));
    OK(STATUS_OF(map_columns(image, 0, 1)));
    OK(STATUS_OF(map_columns(image, 1, 2)));
    assert_int_equal(STATUS_OF(map_columns(image, 2, 2)), IF_STRICT(CL_INVALID_OPERATION));
}

static void *map_rows(cl_mem image, size_t first, size_t count)
{
    return clEnqueueMapImage(f.queue, image, CL_TRUE, CL_MAP_WRITE, XYZ(0, first, 0), XYZ(4, count, 1), &(size_t){0},
                             NULL, NO_EVENTS, &f.status);
}

static void a_refused_map_claims_none_of_its_rows(void **state)
{
    (void)state;
    cl_mem image = fixture_keep(clCreateImage2D(f.context, 0, &rgba, 4, 4, 0, NULL, NULL));
    OK(STATUS_OF(map_rows(image, 2, 2)));
    assert_int_equal(STATUS_OF(map_rows(image, 3, 1)), IF_STRICT(CL_INVALID_OPERATION));
    assert_int_equal(STATUS_OF(map_columns(image, 1, 1)), IF_STRICT(CL_INVALID_OPERATION));
    OK(STATUS_OF(map_rows(image, 0, 2)));
}

static void many_maps_end_in_any_order(void **state)
{
    (void)state;
    enum { MAPS = 3000, STRIDE = 7 };
    static void *addresses[MAPS];
    cl_mem buffer = fixture_buffer(0, MAPS / 2);
    for (size_t i = 0; i < MAPS; i++)
        OK(STATUS_OF(addresses[i] = map(buffer, i % 2 ? CL_MAP_WRITE : CL_MAP_READ, i / 2, 1)));
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT, cl_uint, MAPS);
    for (size_t i = 0; i < MAPS; i++)
        OK(clEnqueueUnmapMemObject(f.queue, buffer, addresses[i * STRIDE % MAPS], NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueUnmapMemObject(f.queue, buffer, addresses[0], NO_EVENTS));
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT, cl_uint, 0);
    OK(STATUS_OF(map(buffer, CL_MAP_WRITE, 0, MAPS / 2)));
}

static void a_source_goes_on_after_a_nul(void **state)
{
    (void)state;
    const char *strings[] = {"a\0\0b", "c", "de", "f"};
    char source[8];
    cl_program program = clCreateProgramWithSource(f.context, 4, strings, (size_t[]){4, 2, 1, 0}, NULL);
    OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL));
    assert_string_equal(source, f.is_strict ? "abcdf" : "acdf");
    OK(clReleaseProgram(program));
}

static void svm_arguments_are_aligned(void **state)
{
    (void)state;
    cl_kernel kernel =
        fixture_kernel("typedef struct { char c; long l; } pair;"
                       "kernel void k(global float3 *a, constant pair *b, global short c[], global void *d) {}",
                       NULL);
    static const size_t alignments[] = {16, 8, 2, 1};
    char *svm = clSVMAlloc(f.context, CL_MEM_READ_WRITE, 64, 0);
    for (cl_uint index = 0; index < COUNT_OF(alignments); index++)
        for (size_t offset = 0; offset <= 16; offset++)
            assert_int_equal(clSetKernelArgSVMPointer(kernel, index, svm + offset),
                             offset % alignments[index] ? IF_STRICT(CL_INVALID_ARG_VALUE) : CL_SUCCESS);
    clSVMFree(f.context, svm);
    OK(clReleaseKernel(kernel));
}

static void a_kernel_has_at_most_128_arguments(void **state)
{
    (void)state;
    for (cl_uint count = 128; count <= 129; count++) {
        char source[2048] = "kernel void k(int a";
        for (cl_uint i = 1; i < count; i++)
            snprintf(source + strlen(source), 16, ", int a%u%s", i, i + 1 == count ? ") {}" : "");
        cl_kernel kernel = fixture_kernel(source, NULL);
        for (cl_uint i = 0; i < count; i++)
            OK(clSetKernelArg(kernel, i, sizeof i, &i));
        assert_int_equal(clEnqueueTask(f.queue, kernel, NO_EVENTS), count > 128 ? IF_STRICT(CL_OUT_OF_RESOURCES) : 0);
        OK(clReleaseKernel(kernel));
    }
}

static size_t group_answer(cl_kernel kernel, cl_kernel_work_group_info name)
{
    size_t answer = 0;
    OK(clGetKernelWorkGroupInfo(kernel, NULL, name, sizeof answer, &answer, NULL));
    return answer;
}

static void the_card_launches_larger_groups_than_it_tells_of(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k() {}", NULL);
    assert_int_equal(group_answer(kernel, CL_KERNEL_WORK_GROUP_SIZE), 256);
    for (size_t size = 256; size <= 257; size++)
        assert_int_equal(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &size, &size, NO_EVENTS),
                         size > 256 ? IF_STRICT(CL_INVALID_WORK_GROUP_SIZE) : CL_SUCCESS);
    OK(clReleaseKernel(kernel));
}

/* The numbers are those of NVIDIA's driver 580.178.04. */
static void the_card_aligns_a_local_argument_to_its_type(void **state)
{
    (void)state;
    static const struct {
        const char *option;
        size_t bytes;
    } types[] = {{"-DT=void", 257}, {"-DT=struct{double(d);}", 264}, {"-DT=struct{long16(l);}", 384}};
    EACH_ROW (type, types) {
        cl_kernel kernel = fixture_kernel("typedef T named; kernel void k(local named *a) {}", type->option);
        OK(clSetKernelArg(kernel, 0, 256, NULL));
        assert_int_equal(group_answer(kernel, CL_KERNEL_LOCAL_MEM_SIZE), type->bytes);
        OK(clReleaseKernel(kernel));
    }
}

static void flags_are_told_as_given(void **state)
{
    (void)state;
    assert_info(clGetMemObjectInfo, fixture_keep(clCreateBuffer(f.context, 0, 4, NULL, NULL)), CL_MEM_FLAGS,
                cl_mem_flags, 0);
}

static void a_hint_has_three_values(void **state)
{
    (void)state;
    static const cl_queue_properties keys[] = {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR};
    EACH_ROW (key, keys) {
        for (cl_queue_properties hint = 0; hint <= 8; hint++) {
            cl_command_queue queue = clCreateCommandQueueWithProperties(
                f.context, f.device, (cl_queue_properties[]){*key, hint, 0}, &f.status);
            assert_int_equal(queue ? clReleaseCommandQueue(queue) : f.status,
                             hint == 1 || hint == 2 || hint == 4 ? CL_SUCCESS : CL_INVALID_VALUE);
        }
    }
}

static void a_link_of_nothing_gives_no_executable(void **state)
{
    (void)state;
    cl_program input = fixture_program("kernel void k() {}");
    REFUSES(CL_INVALID_LINKER_OPTIONS, clLinkProgram(f.context, 0, NULL, "-x", 1, &input, NULL, NULL, &f.status));
    cl_program linked = clLinkProgram(f.context, 0, NULL, NULL, 1, &input, NULL, NULL, &f.status);
    OK(f.status);
    REFUSES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(linked, "k", &f.status));
    OK(clReleaseProgram(linked));
    OK(clReleaseProgram(input));
}

static void the_binary_of_an_object_is_linked_and_not_built(void **state)
{
    (void)state;
    static uint8_t bytes[1 << 14];
    const uint8_t *binary = bytes;
    size_t size = 0;
    cl_program object = fixture_program("kernel void k() {}");
    OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    OK(clGetProgramInfo(object, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    assert_in_range(size, 1, sizeof bytes);
    OK(clGetProgramInfo(object, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded = clCreateProgramWithBinary(f.context, 1, &f.device, &size, &binary, NULL, NULL);
    REJECTS(CL_INVALID_BINARY, clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(f.context, 0, NULL, NULL, 1, &loaded, NULL, NULL, NULL);
    assert_info(clGetProgramInfo, linked, CL_PROGRAM_NUM_KERNELS, size_t, 1);
    OK(clReleaseProgram(linked));
    OK(clReleaseProgram(loaded));
    OK(clReleaseProgram(object));
}

static size_t global_bytes(cl_program program)
{
    size_t bytes = 0;
    OK(clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes, &bytes,
                             NULL));
    return bytes;
}

static void global_variables_are_counted_and_limited(void **state)
{
    (void)state;
    cl_program parts[] = {
        fixture_program("extern int a[N]; int a[N]; int a[N]; global long b = 1; constant int c = 1;"
                        "kernel void k(global int *p) { static global short s; *p = a[*p] + b + c + s++; }"),
        fixture_program("extern int a[N]; char d; int g() { return a[0] + d; }")};
    REJECTS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(parts[0], 0, NULL, "-cl-std=CL3.0 -DN=101", NULL, NULL));
    assert_reason("a global variable of 404 bytes is over this device's 400");
    OK(clBuildProgram(parts[0], 0, NULL, "-cl-std=CL3.0 -DN=100", NULL, NULL));
    assert_int_equal(global_bytes(parts[0]), 410);
    EACH_ROW (part, parts)
        OK(clCompileProgram(*part, 0, NULL, "-cl-std=CL3.0 -DN=100", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(f.context, 0, NULL, NULL, 2, parts, NULL, NULL, &f.status);
    OK(f.status);
    assert_int_equal(global_bytes(linked), 411);
    OK(clReleaseProgram(linked));
    EACH_ROW (part, parts)
        OK(clReleaseProgram(*part));
}

static void pipe_arguments_are_limited(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k(read_only pipe int a, write_only pipe int b) {}", "-cl-std=CL3.0");
    for (cl_uint i = 0; i < 2; i++)
        OK(clSetKernelArg(kernel, i, sizeof(cl_mem),
                          &(cl_mem){fixture_keep(clCreatePipe(f.context, 0, 4, 1, NULL, NULL))}));
    REJECTS(CL_OUT_OF_RESOURCES, clEnqueueTask(f.queue, kernel, NO_EVENTS));
    assert_reason("2 pipes are over this device's 1");
    OK(clReleaseKernel(kernel));
}

static void of_a_buffer_only_a_2d_image_has_a_pitch(void **state)
{
    (void)state;
    for (size_t i = 0; i < 8; i++) {
        cl_image_desc desc = {i & 4 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE1D_BUFFER,
                              2,
                              1,
                              .image_row_pitch = i & 1 ? 16 : 0,
                              .image_slice_pitch = i & 2 ? 16 : 0,
                              .buffer = fixture_buffer(0, 16)};
        cl_mem image = clCreateImage(f.context, 0, &rgba, &desc, NULL, &f.status);
        assert_int_equal(image ? clReleaseMemObject(image) : f.status,
                         i == 0 || i == 4 || i == 5 ? CL_SUCCESS : CL_INVALID_IMAGE_DESCRIPTOR);
    }
}

static void an_ignored_channel_takes_room(void **state)
{
    (void)state;
    cl_mem image = clCreateImage2D(f.context, 0, &(cl_image_format){CL_RGBx, CL_UNORM_INT8}, 1, 1, 0, NULL, NULL);
    assert_info(clGetImageInfo, fixture_keep(image), CL_IMAGE_ELEMENT_SIZE, size_t, 4);
}

static void devices_of_one_profile_have_their_own_uuids(void **state)
{
    (void)state;
    cl_device_id devices[2];
    uint8_t uuids[2][CL_UUID_SIZE_KHR];
    OK(clGetDeviceIDs(f.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    for (size_t i = 0; i < 2; i++)
        OK(clGetDeviceInfo(devices[i], CL_DEVICE_UUID_KHR, sizeof *uuids, uuids[i], NULL));
    assert_memory_not_equal(uuids[0], uuids[1], sizeof *uuids);
}

static void the_queries_of_opencl_3_1_are_answered(void **state)
{
    (void)state;
    size_t size = 0;
    for (cl_uint name = CL_DEVICE_UUID_KHR;
         name <= CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR; name++)
        OK(clGetDeviceInfo(f.device, name, 0, NULL, &size));
    for (cl_uint name = API_SPIRV_INSTRUCTION_SETS; name <= API_SPIRV_CAPABILITIES; name++) {
        OK(clGetDeviceInfo(f.device, name, 0, NULL, &size));
        assert_int_equal(size, 0);
        assert_int_equal(clGetDeviceInfo(fixture_device("Generic"), name, 0, NULL, &size), CL_INVALID_VALUE);
    }
    const char *set = NULL;
    OK(clGetDeviceInfo(fixture_device("Ample"), API_SPIRV_INSTRUCTION_SETS, sizeof set, &set, NULL));
    assert_string_equal(set, "OpenCL.std");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS_ON("Generic", maps_for_writing_do_not_overlap),
        BOTH_WAYS_ON("Generic", maps_of_an_image_may_interleave),
        BOTH_WAYS_ON("Generic", a_refused_map_claims_none_of_its_rows),
        BOTH_WAYS_ON("Generic", many_maps_end_in_any_order),
        BOTH_WAYS_ON("Generic", a_source_goes_on_after_a_nul),
        BOTH_WAYS_ON("Generic", svm_arguments_are_aligned),
        BOTH_WAYS_ON("Generic", a_kernel_has_at_most_128_arguments),
        BOTH_WAYS_ON("H100", the_card_launches_larger_groups_than_it_tells_of),
        TEST_ON("H100", the_card_aligns_a_local_argument_to_its_type),
        TEST_ON("H100", devices_of_one_profile_have_their_own_uuids),
        TEST_ON("Generic", flags_are_told_as_given),
        TEST_ON("Generic", a_link_of_nothing_gives_no_executable),
        TEST_ON("Generic", the_binary_of_an_object_is_linked_and_not_built),
        TEST_ON("Ample", a_hint_has_three_values),
        TEST_ON("Ample", global_variables_are_counted_and_limited),
        TEST_ON("Ample", pipe_arguments_are_limited),
        TEST_ON("Ample", of_a_buffer_only_a_2d_image_has_a_pitch),
        TEST_ON("Ample", an_ignored_channel_takes_room),
        TEST_ON("Newest", the_queries_of_opencl_3_1_are_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
