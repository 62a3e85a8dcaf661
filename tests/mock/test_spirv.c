/* Programs in SPIR-V. The working folder has module.cl, and what Khronos' translator made of it. */
#include "tests/mock/fixture.h"

#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t words[1 << 14];
static size_t size;

static void load(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size = fread(memset(words, 0, sizeof words), 1, sizeof words - 1, file);
    fclose(file);
}

static cl_program from_module(void)
{
    load("module.spv");
    cl_program program = clCreateProgramWithIL(f.context, words, size, &f.status);
    OK(f.status);
    return program;
}

static void assert_alike(cl_kernel ours, cl_kernel theirs)
{
    static const cl_kernel_work_group_info names[] = {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE};
    EACH_ROW (name, names) {
        size_t answers[2][3] = {{0}};
        OK(clGetKernelWorkGroupInfo(ours, NULL, *name, sizeof *answers, answers[0], NULL));
        OK(clGetKernelWorkGroupInfo(theirs, NULL, *name, sizeof *answers, answers[1], NULL));
        assert_memory_equal(answers[0], answers[1], sizeof *answers);
    }
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc array = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 2};
    cl_sampler sampler = clCreateSampler(f.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    void *values[][32] = {{NULL},
                          {fixture_buffer(0, 16)},
                          {fixture_keep(clCreateImage2D(f.context, CL_MEM_READ_ONLY, &format, 2, 2, 0, NULL, NULL))},
                          {fixture_keep(clCreateImage2D(f.context, CL_MEM_WRITE_ONLY, &format, 2, 2, 0, NULL, NULL))},
                          {fixture_keep(clCreateImage(f.context, CL_MEM_WRITE_ONLY, &format, &array, NULL, NULL))},
                          {sampler}};
    for (cl_uint index = 0; index < 7; index++)
        for (size_t bytes = 0; bytes <= sizeof *values; bytes++)
            for (size_t i = 0; i < COUNT_OF(values); i++)
                assert_int_equal(clSetKernelArg(ours, index, bytes, i ? values[i] : NULL),
                                 clSetKernelArg(theirs, index, bytes, i ? values[i] : NULL));
    OK(clReleaseSampler(sampler));
}

static void kernels_are_as_from_source(void **state)
{
    (void)state;
    load("module.cl");
    cl_program programs[2] = {fixture_program((const char *)words)};
    programs[1] = from_module();
    cl_kernel kernels[2][4];
    for (size_t i = 0; i < 2; i++) {
        OK(clBuildProgram(programs[i], 0, NULL, NULL, NULL, NULL));
        OK(clCreateKernelsInProgram(programs[i], 4, kernels[i], NULL));
        assert_info(clGetProgramInfo, programs[i], CL_PROGRAM_NUM_KERNELS, size_t, 4);
        OK(clReleaseProgram(programs[i]));
    }
    for (size_t i = 0; i < 4; i++) {
        assert_alike(kernels[1][i], kernels[0][i]);
        OK(clReleaseKernel(kernels[0][i]));
        OK(clReleaseKernel(kernels[1][i]));
    }
}

static size_t take_binary(cl_program program, uint8_t *binary)
{
    size_t bytes = 0;
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL)); /* which is for sources only */
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return bytes;
}

static void constants_are_specialized(void **state)
{
    (void)state;
    static uint8_t binary[2 * sizeof words];
    const cl_int value = 0x51525354;
    cl_program program = from_module();
    REJECTS(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 9, sizeof value, &value));
    REJECTS(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 8, sizeof value, &value));
    REJECTS(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 7, sizeof value, NULL));
    assert_null(memmem(binary, take_binary(program, binary), &value, sizeof value));
    OK(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
    OK(clSetProgramSpecializationConstant(program, 8, 1, &(cl_uchar){1}));
    size_t bytes = take_binary(program, binary);
    assert_non_null(memmem(binary, bytes, &value, sizeof value));
    cl_program loaded =
        clCreateProgramWithBinary(f.context, 1, &f.device, &bytes, &(const uint8_t *){binary}, NULL, NULL);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    REJECTS(CL_INVALID_PROGRAM, clSetProgramSpecializationConstant(loaded, 7, sizeof value, &value));
    OK(clGetProgramInfo(program, CL_PROGRAM_IL, sizeof binary, binary, &bytes));
    assert_int_equal(bytes, size);
    assert_memory_equal(binary, words, size);
    OK(clReleaseProgram(loaded));
    OK(clReleaseProgram(program));
}

static void modules_are_linked(void **state)
{
    (void)state;
    cl_program objects[] = {from_module(), from_module()};
    for (size_t i = 0; i < 2; i++)
        OK(clCompileProgram(objects[i], 0, NULL, NULL, 1, NULL, NULL, NULL, NULL));
    for (cl_uint count = 1; count <= 2; count++) {
        cl_program linked = clLinkProgram(f.context, 0, NULL, NULL, count, objects, NULL, NULL, &f.status);
        assert_int_equal(f.status, count == 1 ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE);
        OK(clReleaseProgram(linked));
    }
    assert_reason("defined more than once");
    for (size_t i = 0; i < 2; i++)
        OK(clReleaseProgram(objects[i]));
}

static void only_a_device_with_spirv_takes_it(void **state)
{
    (void)state;
    load("module.spv");
    REFUSES(CL_INVALID_OPERATION, clCreateProgramWithIL(f.context, words, size, &f.status));
    assert_reason("generic-spirv");
}

/* Through cl_khr_il_program, as this device has OpenCL 1.2. */
static void a_module_is_held_to_the_device(void **state)
{
    (void)state;
    load("module.spv");
    words[1] = 0x10100;
    __typeof__(&clCreateProgramWithIL) create =
        clGetExtensionFunctionAddressForPlatform(f.platform, "clCreateProgramWithILKHR");
    cl_program program = create(f.context, words, size, NULL);
    REJECTS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    OK(clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_LOG, sizeof f.reason, f.reason, NULL));
    assert_reason("the module is in SPIR-V_1.1, and this device takes 'SPIR-V_1.0'");
    assert_reason("uses doubles");
    assert_reason("uses images");
    OK(clReleaseProgram(program));
}

static void damage_is_refused_or_harmless(void **state)
{
    (void)state;
    load("module.spv");
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithIL(f.context, "#define SPIR_V 0 /* no */", 24, &f.status));
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithIL(f.context, words, size - 4, &f.status));
    size_t refused = 0;
    for (size_t i = 0; i < 3 * size / sizeof *words; i++) {
        uint32_t good = words[i / 3];
        words[i / 3] = (uint32_t[]){good - 1, good + 0x10000, UINT32_MAX}[i % 3];
        cl_program program = clCreateProgramWithIL(f.context, words, size, &f.status);
        refused += f.status == CL_INVALID_VALUE;
        if (program) {
            clSetProgramSpecializationConstant(program, 7, sizeof good, &good);
            clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
            OK(clReleaseProgram(program));
        }
        words[i / 3] = good;
    }
    assert_true(refused > 100);
}

/* A kernel k(global int *, local int *) with an execution mode, two decorations and a variable of 8 bytes. */
static cl_kernel assembled_kernel(bool uses_ids)
{
#define OP(name, ...) (sizeof((uint32_t[]){__VA_ARGS__}) / 4 + 1) << 16 | SpvOp##name, __VA_ARGS__
    enum {
        K = 1,
        VOID,
        INT,
        LONG,
        GLOBAL,
        LOCAL,
        TO_LONG,
        TYPE,
        FIRST,
        SECOND,
        LABEL,
        THREE,
        SIXTEEN,
        VARIABLE,
        BOUND
    };
    /* clang-format off */
    uint32_t module[] = {
        SpvMagicNumber, 0x10200, 0, BOUND, 0,
        OP(Capability, SpvCapabilityKernel),
        OP(Capability, SpvCapabilitySubgroupDispatch),
        OP(MemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL),
        OP(EntryPoint, SpvExecutionModelKernel, K, 'k'),
        OP(ExecutionMode, K, SpvExecutionModeSubgroupSize, 8),
        4 << 16 | (uses_ids ? SpvOpExecutionModeId : SpvOpExecutionMode), K,
        SpvExecutionModeSubgroupsPerWorkgroup + uses_ids, uses_ids ? THREE : 3,
        4 << 16 | (uses_ids ? SpvOpDecorateId : SpvOpDecorate), FIRST,
        uses_ids ? SpvDecorationMaxByteOffsetId : SpvDecorationMaxByteOffset, uses_ids ? SIXTEEN : 16,
        OP(Decorate, SECOND, SpvDecorationMaxByteOffset, 32),
        OP(TypeVoid, VOID),
        OP(TypeInt, INT, 32, 0),
        OP(TypeInt, LONG, 64, 0),
        OP(TypePointer, GLOBAL, SpvStorageClassCrossWorkgroup, INT),
        OP(TypePointer, LOCAL, SpvStorageClassWorkgroup, INT),
        OP(TypePointer, TO_LONG, SpvStorageClassCrossWorkgroup, LONG),
        OP(TypeFunction, TYPE, VOID, GLOBAL, LOCAL),
        OP(Constant, INT, THREE, 3),
        OP(Constant, INT, SIXTEEN, 16),
        OP(Variable, TO_LONG, VARIABLE, SpvStorageClassCrossWorkgroup),
        OP(Function, VOID, K, 0, TYPE),
        OP(FunctionParameter, GLOBAL, FIRST),
        OP(FunctionParameter, LOCAL, SECOND),
        OP(Label, LABEL),
        1 << 16 | SpvOpReturn,
        1 << 16 | SpvOpFunctionEnd,
    };
    /* clang-format on */
    cl_program program = clCreateProgramWithIL(f.context, module, sizeof module, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    size_t bytes = 0;
    OK(clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes, &bytes,
                             NULL));
    assert_int_equal(bytes, kernel ? 8 : 0);
    OK(clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_LOG, sizeof f.reason, f.reason, NULL));
    OK(clReleaseProgram(program));
    return kernel;
}

static size_t sub_group_answer(cl_kernel kernel, cl_kernel_sub_group_info name, size_t input)
{
    size_t answer = 0;
    OK(clGetKernelSubGroupInfo(kernel, NULL, name, sizeof input, &input, sizeof answer, &answer, NULL));
    return answer;
}

static void a_module_bounds_arguments_and_sub_groups(void **state)
{
    (void)state;
    for (int uses_ids = 0; uses_ids < 2; uses_ids++) {
        cl_kernel kernel = assembled_kernel(uses_ids);
        REJECTS(CL_MAX_SIZE_RESTRICTION_EXCEEDED,
                clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){fixture_buffer(0, 17)}));
        REJECTS(CL_MAX_SIZE_RESTRICTION_EXCEEDED, clSetKernelArg(kernel, 1, 33, NULL));
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){fixture_buffer(0, 16)}));
        OK(clSetKernelArg(kernel, 1, 32, NULL));
        assert_int_equal(sub_group_answer(kernel, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0), 3);
        assert_int_equal(sub_group_answer(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 24), 8);
        assert_int_equal(sub_group_answer(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), 24);
        assert_int_equal(sub_group_answer(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 2), 0);
        for (size_t local = 16; local <= 25; local++)
            assert_int_equal(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &local, &local, NO_EVENTS),
                             local == 16 || local == 25 ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS);
        OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &(size_t){240}, NULL, NO_EVENTS));
        REJECTS(CL_INVALID_WORK_GROUP_SIZE,
                clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &(size_t){8}, NULL, NO_EVENTS));
        OK(clReleaseKernel(kernel));
    }
}

static void a_number_of_sub_groups_needs_sub_groups(void **state)
{
    (void)state;
    assert_null(assembled_kernel(false));
    assert_reason("uses sub-groups");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_are_as_from_source),
        TEST(constants_are_specialized),
        TEST(modules_are_linked),
        TEST_ON("H100", only_a_device_with_spirv_takes_it),
        TEST_ON("Old", a_module_is_held_to_the_device),
        TEST_ON("Ample", a_module_bounds_arguments_and_sub_groups),
        TEST(a_number_of_sub_groups_needs_sub_groups),
        TEST(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
