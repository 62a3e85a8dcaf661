/* As Go does through cgo: each call is made by another thread, the runtime has its own signal handlers on small stacks
 * and interrupts its threads, and the process ends without exit handlers. */
#include "binding.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static cl_int values[4] = {1, 2, 3, 4};

static void ask_everything(void)
{
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_PRINTF_BUFFER_SIZE; name++) {
        size_t size = 0;
        char value[8192];
        if (name == CL_DEVICE_HALF_FP_CONFIG)
            continue;
        OK(clGetDeviceInfo(device, name, 0, NULL, &size));
        CHECK(size <= sizeof value);
        OK(clGetDeviceInfo(device, name, size, size ? value : NULL, NULL));
    }
}

static void prepare(void)
{
    context = MAKE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    queue = MAKE(clCreateCommandQueue(context, device, 0, &status));
    cl_program program = MAKE(clCreateProgramWithSource(context, 1, &(const char *){TRIPLE}, NULL, &status));
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    kernel = MAKE(clCreateKernel(program, "triple", &status));
    buffer = MAKE(clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, &status));
}

static void write_values(void)
{
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

static void set_argument(void)
{
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
}

static void launch(void)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT_OF(values)}, NULL, 0, NULL, NULL));
}

static void read_values(void)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

static void *run(void *step)
{
    ((void (*)(void))step)();
    return NULL;
}

static void on_signal(int number)
{
    (void)number;
}

int main(void)
{
    /* Go's has SA_RESTART, which does not restart every system call. Without it, none is. */
    CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL) == 0);
    void (*const steps[])(void) = {ask_everything, prepare, write_values, set_argument, launch, read_values};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, run, steps[i]) == 0);
        while (pthread_tryjoin_np(thread, NULL) != 0) {
            pthread_kill(thread, SIGURG);
            usleep(500);
        }
    }
    dprintf(STDOUT_FILENO, "%d %d\n", values[0], values[3]);
    _exit(0);
}
