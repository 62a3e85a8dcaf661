/* Does what its environment says, so that a test can record one piece of work and then ask for another. It ignores
 * errors, and prints them. SOURCE and OPTIONS make a program; STEPS has words that work on the buffers a to d:
 *
 *   a=5        writes 5, 6, 7 ... to a          a?    reads a, and prints its first and last number
 *   a<b        copies b to a                    a!    the same by a map
 *   a#5        fills a with 5                   a/    reads the second half of a
 *   k(a,b,5)   launches k(a, b, 5)              @32   sets the global size
 *
 * With BINARY, the program is loaded from that file, or saved there if there is none. */
#include "rig.h"

#include "mock/control.h"

static cl_mem buffers[4];
static size_t global_size = RIG_COUNT;

static const char *variable(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

static cl_program make_program(void)
{
    static unsigned char bytes[1 << 20];
    unsigned char *start = bytes;
    size_t size = 0;
    FILE *file = fopen(variable("BINARY"), "r");
    if (file) {
        size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        cl_program loaded =
            clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, (const unsigned char **)&start, NULL, NULL);
        OK(clBuildProgram(loaded, 0, NULL, "", NULL, NULL));
        return loaded;
    }
    cl_program program = rig_build(variable("SOURCE"), variable("OPTIONS"));
    if ((file = fopen(variable("BINARY"), "w"))) {
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(size <= sizeof bytes);
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        CHECK(fwrite(bytes, size, 1, file) == 1 && fclose(file) == 0);
    }
    return program;
}

static cl_int launch(cl_program program, char *step)
{
    char *arguments = strchr(step, '(');
    *arguments++ = '\0';
    cl_kernel kernel = clCreateKernel(program, step, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[arguments[0] - 'a']));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[arguments[2] - 'a']));
    OK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){(cl_int)strtol(arguments + 4, NULL, 10)}));
    cl_int status = clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, &global_size, NULL, 0, NULL, NULL);
    OK(clReleaseKernel(kernel));
    return status;
}

static cl_int show(cl_mem buffer, char how)
{
    cl_int values[RIG_COUNT];
    size_t count = how == '/' ? RIG_COUNT / 2 : RIG_COUNT;
    size_t bytes = count * sizeof *values;
    cl_int status = CL_SUCCESS;
    cl_int *seen = values;
    if (how == '!')
        seen = clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, &status);
    else
        status = clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, RIG_BYTES - bytes, bytes, values, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        printf("%d..%d\n", seen[0], seen[count - 1]);
    return status == CL_SUCCESS && how == '!' ? clEnqueueUnmapMemObject(rig.queue, buffer, seen, 0, NULL, NULL)
                                              : status;
}

static cl_int take_step(cl_program program, char *step)
{
    if (strchr(step, '('))
        return launch(program, step);
    if (step[0] == '@') {
        global_size = strtoul(step + 1, NULL, 10);
        return CL_SUCCESS;
    }
    cl_mem buffer = buffers[step[0] - 'a'];
    cl_int values[RIG_COUNT];
    rig_fill(values, RIG_COUNT, (cl_int)strtol(step + 2, NULL, 10));
    switch (step[1]) {
    case '=':
        return clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL);
    case '#':
        return clEnqueueFillBuffer(rig.queue, buffer, values, sizeof *values, 0, RIG_BYTES, 0, NULL, NULL);
    case '<':
        return clEnqueueCopyBuffer(rig.queue, buffers[step[2] - 'a'], buffer, 0, 0, RIG_BYTES, 0, NULL, NULL);
    default:
        return show(buffer, step[1]);
    }
}

static void release_rig(void)
{
    OK(clFinish(rig.queue));
    OK(clReleaseMemObject(rig.buffer));
    OK(clReleaseKernel(rig.add));
    OK(clReleaseCommandQueue(rig.queue));
    OK(clReleaseContext(rig.context));
}

static void take_steps(void)
{
    cl_program program = make_program();
    for (size_t i = 0; i < 4; i++)
        buffers[i] = clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL);
    char *words = strdup(variable("STEPS"));
    for (char *step = strtok(words, " "); step; step = strtok(NULL, " "))
        if (take_step(program, step) != CL_SUCCESS)
            puts("failed");
    free(words);
    OK(clReleaseProgram(program));
}

static void steps(void)
{
    take_steps();
    for (size_t i = 0; i < 4; i++)
        OK(clReleaseMemObject(buffers[i]));
    release_rig();
}

/* With STEPS, it waits between two launches on fine-grained memory. */
static void fine(void)
{
    cl_int *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, RIG_BYTES, 0);
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    rig_fill(shared, RIG_COUNT, 100);
    OK(clSetKernelArgSVMPointer(rig.add, 0, shared));
    OK(rig_launch(rig.queue, &gate, NULL));
    if (!*variable("STEPS"))
        OK(rig_launch(rig.queue, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queue));
    printf("%d\n", shared[0]);
}

/* The program's own view of what is loaded. */
static void modules(void)
{
    char line[4096];
    cl_int values[RIG_COUNT];
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL));
    CHECK(values[RIG_COUNT - 1] == 1);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        fputs(line, stdout);
    fclose(maps);
}

/* Many blocks of a trace, of which only some can be compressed. With WRITE they are written to the buffer, and with
 * PATCH one of them is changed afterwards. */
static void large(void)
{
    enum { COUNT = (3 << 20) + 5 };
    static cl_uint values[COUNT];
    for (cl_uint i = 0; i < COUNT; i++)
        values[i] = i < COUNT / 2 ? i / 100 : i * 2654435761U;
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    if (*variable("WRITE"))
        OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    if (*variable("PATCH"))
        OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, sizeof values - 1, 1, "x", 0, NULL, NULL));
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    OK(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (cl_uint i = 0; i < COUNT; i++)
        CHECK(values[i] == (i < COUNT / 2 ? i / 100 : i * 2654435761U) + 1);
}

/* With STEPS, the padding of its arguments holds other bytes. */
static void padding(void)
{
    struct {
        cl_char small;
        cl_int large;
    } pair;
    cl_int3 three = {{1, 2, 3, *variable("STEPS")}};
    memset(&pair, *variable("STEPS"), sizeof pair);
    pair.small = 4;
    pair.large = (unsigned char)*variable("LARGE");
    cl_program program = rig_build("typedef struct { char small; int large; } pair;"
                                   "kernel void k(global int *out, pair p, int3 v) { *out = p.small + p.large + v.z; }",
                                   "");
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
    OK(clSetKernelArg(kernel, 1, sizeof pair, &pair));
    OK(clSetKernelArg(kernel, 2, sizeof three, &three));
    OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    OK(show(rig.buffer, '?'));
}

/* On the mock, it chooses the trace as the test kit does. */
static void controlled(void)
{
    const struct mock_control *mock = clGetExtensionFunctionAddressForPlatform(rig.platform, MOCK_CONTROL_NAME);
    struct problem problem;
    CHECK(!mock->set_option("kernels", "nowhere", &problem) && strstr(problem.text, "no trace"));
    for (int i = 0; i < 2; i++) {
        mock->reset();
        CHECK(mock->set_option("kernels", "trace", &problem));
        OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, &rig.device, NULL));
        rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL);
        rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
        take_steps();
        CHECK(!mock->set_option("kernels", "run", &problem) && strstr(problem.text, "still in use"));
    }
}

const struct scenario scenarios[] = {{"steps", steps},
                                     {"fine", fine},
                                     {"modules", modules},
                                     {"large", large},
                                     {"padding", padding},
                                     {"controlled", controlled},
                                     {0}};
