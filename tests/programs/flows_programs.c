/* The ways in which code gets to the device. Files are written to the working directory. */
#include "rig.h"

#include <sys/stat.h>

#define LOOK_UP(name) clGetExtensionFunctionAddressForPlatform(rig.platform, name)
#define KERNEL "kernel void add(global int *data) { data[get_global_id(0)] += AMOUNT; }\n"

static void put(cl_int first)
{
    cl_int values[RIG_COUNT];
    rig_fill(values, RIG_COUNT, first);
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL));
}

static void expect(cl_int first)
{
    cl_int values[RIG_COUNT];
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL));
    CHECK(rig_holds(values, RIG_COUNT, first));
}

static void expect_amount(cl_program program, cl_int amount)
{
    rig.add = clCreateKernel(program, "add", NULL);
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &rig.buffer));
    put(100);
    OK(rig_launch(rig.queue, NULL, NULL));
    expect(100 + amount);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static cl_program from_source(const char *source)
{
    return clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
}

static void binaries(void)
{
    cl_program program = rig_build(KERNEL, "-DAMOUNT=5");
    size_t size = 0;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program =
        clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    expect_amount(program, 5);
}

static void bad_binary(void)
{
    const unsigned char *junk = (const unsigned char *)"no binary of any driver";
    cl_int status = CL_SUCCESS;
    clCreateProgramWithBinary(rig.context, 1, &rig.device, &(size_t){23}, &junk, NULL, &status);
    CHECK(status == CL_INVALID_BINARY);
}

static void includes(void)
{
    mkdir("headers", 0700);
    write_file("headers/amount.h", "#include \"empty.h\"\n#define AMOUNT 6\n");
    write_file("headers/empty.h", "");
    expect_amount(rig_build("#define HEADER <amount.h>\n#include HEADER\n" KERNEL, "-I headers"), 6);
}

static void compile_and_link(void)
{
    mkdir("headers", 0700);
    write_file("headers/seven.h", "#define SEVEN 7\n");
    cl_program header = from_source("#include <seven.h>\n#define AMOUNT SEVEN\n");
    cl_program object = from_source("#include \"given.h\"\n" KERNEL);
    OK(clCompileProgram(object, 0, NULL, "-I headers", 1, &header, (const char *[]){"given.h"}, NULL, NULL));
    expect_amount(clLinkProgram(rig.context, 0, NULL, NULL, 1, &object, NULL, NULL, NULL), 7);
}

/* These functions have had the same signatures in all revisions. */
static void command_buffer(void)
{
    clCreateCommandBufferKHR_fn create = LOOK_UP("clCreateCommandBufferKHR");
    clCommandNDRangeKernelKHR_fn launch = LOOK_UP("clCommandNDRangeKernelKHR");
    clFinalizeCommandBufferKHR_fn finalize = LOOK_UP("clFinalizeCommandBufferKHR");
    clEnqueueCommandBufferKHR_fn enqueue = LOOK_UP("clEnqueueCommandBufferKHR");
    if (!create) {
        puts("unsupported");
        return;
    }
    cl_int *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, RIG_BYTES, 0);
    cl_command_buffer_khr commands = create(1, &rig.queue, NULL, NULL);
    size_t size = RIG_COUNT;
    OK(launch(commands, NULL, NULL, rig.add, 1, NULL, &size, NULL, 0, NULL, NULL, NULL));
    cl_kernel second = clCloneKernel(rig.add, NULL);
    OK(clSetKernelArgSVMPointer(second, 0, shared));
    OK(launch(commands, NULL, NULL, second, 1, NULL, &size, NULL, 0, NULL, NULL, NULL));
    OK(finalize(commands));
    put(100);
    rig_fill(shared, RIG_COUNT, 200);
    OK(enqueue(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    expect(101);
    CHECK(rig_holds(shared, RIG_COUNT, 201));
}

const struct scenario scenarios[] = {
    {"binaries", binaries},
    {"bad-binary", bad_binary},
    {"includes", includes},
    {"compile-and-link", compile_and_link},
    {"command-buffer", command_buffer},
    {0},
};
