/* As darktable does: it opens the loader by name and looks each function up, its source includes a file from the
 * disk, and it keeps the binary for the next run. */
#include "binding.h"

#include <sys/stat.h>

static void *cl;

static void save(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static cl_program load(cl_context context, cl_device_id device, const char *path)
{
    static unsigned char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (!file || fclose(file) != 0)
        return NULL;
    cl_program program = MAKE(CALL(cl, clCreateProgramWithBinary)(context, 1, &device, &size,
                                                                  &(const unsigned char *){bytes}, NULL, &status));
    OK(CALL(cl, clBuildProgram)(program, 1, &device, "-w", NULL, NULL));
    fputs("from the cache: ", stdout);
    return program;
}

static cl_program build(cl_context context, cl_device_id device, const char *path)
{
    mkdir("kernels", 0700);
    save("kernels/common.h", TRIPLE, strlen(TRIPLE));
    const char *source = "#include \"common.h\"";
    cl_program program = MAKE(CALL(cl, clCreateProgramWithSource)(context, 1, &source, NULL, &status));
    OK(CALL(cl, clBuildProgram)(program, 1, &device, "-w -Ikernels", NULL, NULL));
    size_t size = 0;
    OK(CALL(cl, clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    OK(CALL(cl, clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    save(path, binary, size);
    free(binary);
    CHECK(remove("kernels/common.h") == 0);
    return program;
}

int main(void)
{
    static const char *const names[] = {"libOpenCL", "libOpenCL.so", "libOpenCL.so.1"};
    for (size_t i = 0; i < COUNT_OF(names) && !cl; i++)
        cl = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    char name[256];
    OK(CALL(cl, clGetPlatformIDs)(1, &platform, NULL));
    OK(CALL(cl, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(CALL(cl, clGetDeviceInfo)(device, CL_DRIVER_VERSION, sizeof name, name, NULL));
    cl_context context = MAKE(CALL(cl, clCreateContext)(NULL, 1, &device, NULL, NULL, &status));
    cl_command_queue queue = MAKE(CALL(cl, clCreateCommandQueue)(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
    cl_program program = load(context, device, name);
    cl_kernel kernel =
        MAKE(CALL(cl, clCreateKernel)(program ? program : build(context, device, name), "triple", &status));
    cl_int values[4] = {1, 2, 3, 4};
    cl_mem buffer = MAKE(CALL(cl, clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status));
    OK(CALL(cl, clSetKernelArg)(kernel, 0, sizeof(cl_mem), &buffer));
    OK(CALL(cl, clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &(size_t){COUNT_OF(values)}, NULL, 0, NULL, NULL));
    OK(CALL(cl, clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    return printf("%d %d\n", values[0], values[3]) < 0 || dlclose(cl) != 0;
}
