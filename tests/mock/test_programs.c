/* Builds, kernels and the checks on a launch, with no kernel run. */
#include "tests/mock/fixture.h"

#include <stdlib.h>

#define WITH_DOUBLE "kernel void k(global double *p) { *p = 1; }"
#define NEEDS(condition) "#if !(" condition ")\n#error unmet\n#endif\n"

static void builds_follow_the_device(void **state)
{
    (void)state;
    static const struct {
        const char *device, *source, *options;
        cl_int status;
        const char *log;
    } cases[] = {
        {"Generic", WITH_DOUBLE, "", CL_SUCCESS, ""},
        {"Narrow", WITH_DOUBLE, "", CL_BUILD_PROGRAM_FAILURE, "cl_khr_fp64"},
        {"Generic", "\nkernel void k() { x = 1; }", "", CL_BUILD_PROGRAM_FAILURE,
         "program.cl:2:19: error: use of undeclared identifier 'x'"},
        {"Generic", "int g(); kernel void k() { g(); }", "", CL_BUILD_PROGRAM_FAILURE, "'g' is used but never defined"},
        {"Generic", "int g(); int unused() { return g(); } kernel void k() {}", "", CL_SUCCESS, ""},
        {"Generic", "extern constant int v; kernel void k(global int *p) { *p = v; }", "", CL_BUILD_PROGRAM_FAILURE,
         "'v' is used but never defined"},
        {"Narrow", "constant int v[16] = {1}; kernel void k(global int *p) { *p = v[*p]; }", "", CL_SUCCESS, ""},
        {"Narrow", "constant int v[17] = {1}; kernel void k(global int *p) { *p = v[*p]; }", "",
         CL_BUILD_PROGRAM_FAILURE, "68 bytes is over this device's 64"},
        {"Generic", "#warning mind\n", "", CL_SUCCESS, "warning: mind"},
        {"Generic", "#warning mind\n", "-Werror", CL_BUILD_PROGRAM_FAILURE, "error: mind"},
        {"Generic", NEEDS("A == 1 && B == 3"), "-D A -DB=\"1 + 2\"", CL_SUCCESS, ""},
        {"Generic", NEEDS("__OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 120"), "", CL_SUCCESS, ""},
        {"Generic", NEEDS("__opencl_c_images && !__opencl_c_pipes"), "-cl-std=CL3.0", CL_SUCCESS, ""},
        {"Generic", NEEDS("__NV_CL_C_VERSION"), "", CL_BUILD_PROGRAM_FAILURE, "unmet"},
        {"H100", NEEDS("__NV_CL_C_VERSION"), "-cl-nv-verbose", CL_SUCCESS, ""},
        {"Generic", "", "-cl-nv-verbose", CL_INVALID_BUILD_OPTIONS, "'-cl-nv-verbose' is not one"},
        {"Generic", "", "-I", CL_INVALID_BUILD_OPTIONS, "needs a value"},
        {"Minimal 1.1", "", "-cl-std=CL1.2", CL_BUILD_PROGRAM_FAILURE, "this device does not have"},
        {"Minimal 1.1", "kernel void k(read_only image2d_t i) {}", "", CL_BUILD_PROGRAM_FAILURE, "no images"},
        {"embedded", "kernel void k(global uint *p) { *p = get_global_id(0); }", "", CL_SUCCESS, ""},
        {"embedded", "kernel void k(global ulong2 *p) {}", "", CL_BUILD_PROGRAM_FAILURE, "no 64-bit integers"},
        {"embedded", "kernel void k() { unsigned long x; }", "", CL_BUILD_PROGRAM_FAILURE, "no 64-bit integers"},
    };
    EACH_ROW (row, cases) {
        fixture_setup(&(void *){(void *)row->device});
        cl_program program = fixture_program(row->source);
        cl_int status = clBuildProgram(program, 0, NULL, row->options, NULL, NULL);
        OK(clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_LOG, sizeof f.reason, f.reason, NULL));
        if (status != row->status)
            fail_msg("%s on %s gives %d: %s", row->source, row->device, status, f.reason);
        assert_reason(row->log);
        OK(clReleaseProgram(program));
        fixture_teardown(NULL);
    }
}

static void parameters_are_told_as_declared(void **state)
{
    (void)state;
    static const struct {
        const char *name, *type;
        cl_uint address, access;
        cl_bitfield qualifiers;
    } params[] = {
        {"a", "uint*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE,
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
        {"b", "float4*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_TYPE_VOLATILE},
        {"c", "pair", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE, 0},
        {"d", "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, 0},
        {"e", "int*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_TYPE_CONST},
    };
    const char *source = "typedef struct { char c; long l; } pair; kernel void k(global const unsigned int *restrict a,"
                         "local volatile float4 *b, pair c, write_only image2d_t d, constant int e[]) {}";
    cl_kernel kernel = fixture_kernel(source, "-cl-kernel-arg-info");
    char text[32];
    EACH_ROW (row, params) {
        cl_uint index = (cl_uint)(row - params);
        struct {
            cl_uint address, access;
            cl_bitfield qualifiers;
        } found;
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
        assert_string_equal(text, row->name);
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
        assert_string_equal(text, row->type);
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof found.address, &found.address,
                              NULL));
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof found.access, &found.access, NULL));
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof found.qualifiers, &found.qualifiers,
                              NULL));
        assert_memory_equal(&found, &row->address, sizeof found);
    }
    cl_mem buffer = fixture_buffer(0, 16);
    REJECTS(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 2, 9, text));
    assert_reason("'pair c' takes 16 bytes, not 9");
    OK(clSetKernelArg(kernel, 2, 16, text));
    REJECTS(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 5, 4, text));
    REJECTS(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, 4, text));
    REJECTS(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof f.queue, &f.queue));
    REJECTS(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 3, sizeof buffer, &buffer));
    REJECTS(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 3, sizeof buffer, NULL));
    cl_context other = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    cl_mem foreign = fixture_keep(clCreateBuffer(other, 0, 4, NULL, NULL));
    REJECTS(CL_INVALID_CONTEXT, clSetKernelArg(kernel, 0, sizeof foreign, &foreign));
    OK(clReleaseContext(other));
    OK(clReleaseKernel(kernel));
    kernel = fixture_kernel(source, "");
    REJECTS(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
    OK(clReleaseKernel(kernel));
}

static void launches_are_held_to_the_device(void **state)
{
    (void)state;
    static const char *const plain = "kernel void k() {}";
    static const char *const required = "kernel __attribute__((reqd_work_group_size(2 * 4, 1, 1))) void k() {}";
    const struct {
        const char *source, *options;
        size_t global[3], local[3];
        cl_int status;
        const char *reason;
    } cases[] = {
        {plain, "", {512, 1, 1}, {256, 1, 1}, CL_SUCCESS, ""},
        {plain, "", {512, 1, 1}, {512, 1, 1}, CL_INVALID_WORK_GROUP_SIZE, "local size 512 is over this device's 256"},
        {plain, "", {1, 1, 8}, {1, 1, 8}, CL_INVALID_WORK_ITEM_SIZE, "over this device's 4"},
        {plain, "", {10, 1, 1}, {4, 1, 1}, CL_INVALID_WORK_GROUP_SIZE, "does not divide"},
        {plain, "-cl-std=CL3.0", {10, 1, 1}, {4, 1, 1}, CL_SUCCESS, ""},
        {plain,
         "-cl-std=CL3.0 -cl-uniform-work-group-size",
         {10, 1, 1},
         {4, 1, 1},
         CL_INVALID_WORK_GROUP_SIZE,
         "does not divide"},
        {required, "", {16, 1, 1}, {8, 1, 1}, CL_SUCCESS, ""},
        {required, "", {16, 1, 1}, {4, 1, 1}, CL_INVALID_WORK_GROUP_SIZE, "the 8 of reqd_work_group_size"},
        {"kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(void); void k(void) {}",
         "",
         {16, 1, 1},
         {4, 1, 1},
         CL_INVALID_WORK_GROUP_SIZE,
         "the 8 of reqd_work_group_size"},
        {"kernel void k() { local int a[256]; }", "", {1, 1, 1}, {1, 1, 1}, CL_SUCCESS, ""},
        {"kernel void k() { local int a[257]; }",
         "",
         {1, 1, 1},
         {1, 1, 1},
         CL_OUT_OF_RESOURCES,
         "1028 bytes of local memory"},
        {"kernel void k(int n) {}", "", {1, 1, 1}, {1, 1, 1}, CL_INVALID_KERNEL_ARGS, "'n', has not been set"},
    };
    EACH_ROW (row, cases) {
        cl_kernel kernel = fixture_kernel(row->source, row->options);
        assert_int_equal(clEnqueueNDRangeKernel(f.queue, kernel, 3, NULL, row->global, row->local, NO_EVENTS),
                         row->status);
        assert_reason(row->reason);
        OK(clReleaseKernel(kernel));
    }
}

static void arguments_are_held_to_the_device(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k(constant int *c, local int *l) {}", "");
    cl_mem buffers[] = {fixture_buffer(0, 64), fixture_buffer(0, 65), clCreateBuffer(f.context, 0, 4, NULL, NULL)};
    OK(clSetKernelArg(kernel, 0, sizeof *buffers, &buffers[0]));
    OK(clSetKernelArg(kernel, 1, 1025, NULL));
    REJECTS(CL_OUT_OF_RESOURCES, clEnqueueTask(f.queue, kernel, NO_EVENTS));
    OK(clSetKernelArg(kernel, 1, 1024, NULL));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof *buffers, &buffers[1]));
    REJECTS(CL_OUT_OF_RESOURCES, clEnqueueTask(f.queue, kernel, NO_EVENTS));
    OK(clEnqueueTask(f.queue, clone, NO_EVENTS));
    OK(clSetKernelArg(clone, 0, sizeof *buffers, &buffers[2]));
    OK(clReleaseMemObject(buffers[2]));
    REJECTS(CL_INVALID_KERNEL_ARGS, clEnqueueTask(f.queue, clone, NO_EVENTS));
    assert_reason("has been released since it was set");
    OK(clReleaseKernel(clone));
    OK(clReleaseKernel(kernel));

    /* Too many bytes of arguments stop the launch, and not the build. */
    kernel = fixture_kernel("typedef struct { char c[257]; } big; kernel void k(big b) {}", "");
    OK(clSetKernelArg(kernel, 0, 257, (char[257]){0}));
    REJECTS(CL_OUT_OF_RESOURCES, clEnqueueTask(f.queue, kernel, NO_EVENTS));
    assert_reason("257 bytes of arguments are over this device's 256");
    OK(clReleaseKernel(kernel));
}

static void binaries_load_whole_and_on_their_device(void **state)
{
    (void)state;
    cl_program program = fixture_program("kernel void first() {} kernel void second(int n) {}");
    REFUSES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "first", &f.status));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    unsigned char bytes[8192];
    const unsigned char *place = bytes;
    size_t size = 0;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    assert_in_range(size, 1, sizeof bytes);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, NULL));
    OK(clReleaseProgram(program));

    program = clCreateProgramWithBinary(f.context, 1, &f.device, &size, &place, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    REFUSES(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "secnod", &f.status));
    assert_reason("did you mean second?");
    cl_kernel kernel = clCreateKernel(program, "second", NULL);
    assert_info(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, cl_uint, 1);
    REJECTS(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));

    cl_device_id other = fixture_device("Narrow");
    cl_context context = clCreateContext(NULL, 1, &other, fixture_take_reason, f.reason, NULL);
    REFUSES(CL_INVALID_BINARY, clCreateProgramWithBinary(context, 1, &other, &size, &place, NULL, &f.status));
    OK(clReleaseContext(context));
    bytes[size / 2] ^= 1;
    REFUSES(CL_INVALID_BINARY, clCreateProgramWithBinary(f.context, 1, &f.device, &size, &place, NULL, &f.status));
}

static void a_link_needs_each_function_once(void **state)
{
    (void)state;
    cl_program parts[] = {fixture_program("int g(void); extern constant int v; kernel void k() { v + g(); }"),
                          fixture_program("constant int v = 1; int g(void) { return 1; }"), NULL};
    parts[2] = parts[1];
    OK(clCompileProgram(parts[0], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    REFUSES(CL_INVALID_OPERATION, clLinkProgram(f.context, 0, NULL, NULL, 2, parts, NULL, NULL, &f.status));
    OK(clCompileProgram(parts[1], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    for (cl_uint count = 1; count <= 3; count++) {
        OK(clReleaseProgram(clLinkProgram(f.context, 0, NULL, NULL, count, parts, NULL, NULL, &f.status)));
        assert_int_equal(f.status, count == 2 ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE);
        assert_reason(count < 3 ? "never defined" : "more than once");
    }
    OK(clReleaseProgram(parts[0]));
    OK(clReleaseProgram(parts[1]));
}

static void a_sub_device_uses_its_parents_build(void **state)
{
    (void)state;
    cl_device_id devices[2] = {f.device};
    const cl_device_partition_property one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    OK(clCreateSubDevices(f.device, one, 1, &devices[1], NULL));
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, devices[1], 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){"kernel void k() {}"}, NULL, NULL);
    OK(clBuildProgram(program, 1, &f.device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    OK(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue) | clReleaseContext(context) |
       clReleaseDevice(devices[1]));
}

static void the_lack_of_device_queues_comes_before_a_null_one(void **state)
{
    (void)state;
    REJECTS(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue(f.context, f.device, NULL));
}

static void opencl_3_1_suggests_a_local_size(void **state)
{
    (void)state;
    /* Debian 12's loader does not know the function. */
    cl_int (*suggest)(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *) =
        (*(union api_dispatch **)f.queue)->slots[API_SLOT_COUNT - 1];
    cl_kernel kernel = fixture_kernel("kernel void k(local int *l) {}", "-cl-std=CL3.1");
    size_t local[2] = {0};
    REJECTS(CL_INVALID_KERNEL_ARGS, suggest(f.queue, kernel, 2, NULL, XYZ(100, 9, 1), local));
    OK(clSetKernelArg(kernel, 0, 0, NULL));
    REJECTS(CL_INVALID_GLOBAL_WORK_SIZE, suggest(f.queue, kernel, 2, NULL, NULL, local));
    OK(suggest(f.queue, kernel, 2, NULL, XYZ(64, 9, 1), local));
    assert_memory_equal(local, XYZ(64, 3, 0), sizeof local);
    OK(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_ON("Newest", opencl_3_1_suggests_a_local_size),
        cmocka_unit_test(builds_follow_the_device),
        TEST(parameters_are_told_as_declared),
        TEST_ON("Narrow", launches_are_held_to_the_device),
        TEST_ON("Narrow", arguments_are_held_to_the_device),
        TEST(binaries_load_whole_and_on_their_device),
        TEST(a_link_needs_each_function_once),
        TEST(a_sub_device_uses_its_parents_build),
        TEST(the_lack_of_device_queues_comes_before_a_null_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
