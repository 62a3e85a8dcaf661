#include "rig.h"

#include <sys/mman.h>
#include <unistd.h>

struct rig rig;

cl_program rig_build(const char *source, const char *options)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

cl_int rig_launch(cl_command_queue queue, const cl_event *after, cl_event *event)
{
    size_t size = RIG_COUNT;
    return clEnqueueNDRangeKernel(queue, rig.add, 1, NULL, &size, NULL, after != NULL, after, event);
}

void rig_fill(cl_int *to, size_t count, cl_int first)
{
    for (size_t i = 0; i < count; i++)
        to[i] = first + (cl_int)i;
}

bool rig_holds(const cl_int *values, size_t count, cl_int first)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != first + (cl_int)i)
            return false;
    return true;
}

void *rig_before_hole(const void *content, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - bytes, content, bytes);
}

static void set_up(void)
{
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, &rig.device, NULL));
    rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL);
    rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_program program = rig_build(
        "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }", "-cl-kernel-arg-info");
    rig.add = clCreateKernel(program, "add", NULL);
    OK(clReleaseProgram(program));
    cl_int zeros[RIG_COUNT] = {0};
    rig.buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, zeros, NULL);
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &rig.buffer));
    OK(clSetKernelArg(rig.add, 1, sizeof(cl_int), &(cl_int){1}));
    OK(clFlush(rig.queue)); /* tests look at what follows the first flush */
}

int main(int argc, char **argv)
{
    const struct scenario *scenario = scenarios;
    if (argc == 2 && strcmp(argv[1], "list") == 0) {
        for (; scenario->name; scenario++)
            puts(scenario->name);
        return 0;
    }
    while (scenario->name && (argc < 2 || strcmp(scenario->name, argv[1]) != 0))
        scenario++;
    CHECK(scenario->name != NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    set_up();
    scenario->run();
    return 0;
}
