/* Opens a loader as it runs, lists the platforms and makes a few calls on each.
 * Usage: opener LOADER [again|fork|type|direct|owner FUNCTION] */
#include "api/opencl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *loader;

#define CALL(function) ((__typeof__(&(function)))dlsym(loader, #function))

static void use_platform(cl_platform_id platform)
{
    char name[128] = "";
    CALL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    printf("platform %s\n", name);
    cl_device_id device = NULL;
    if (CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    if (!context)
        return;
    cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem buffer = CALL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){42}, NULL);
    int number = 0;
    CALL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL, NULL);
    printf("read %d\n", number);
    CALL(clReleaseMemObject)(buffer);
    CALL(clReleaseCommandQueue)(queue);
    CALL(clReleaseContext)(context);
}

static int use_loader(const char *path, int forks)
{
    loader = dlopen(path, RTLD_NOW);
    if (!loader)
        return fprintf(stderr, "%s\n", dlerror()), 1;
    cl_platform_id platforms[8];
    cl_uint count = 0;
    printf("status %d\n", CALL(clGetPlatformIDs)(8, platforms, &count));
    fflush(stdout);
    int status = 0;
    if (forks && fork() > 0)
        return wait(&status) < 0 || status != 0;
    alarm(60);
    for (cl_uint i = 0; i < count; i++)
        use_platform(platforms[i]);
    char name[128] = "";
    cl_int found = CALL(clGetPlatformInfo)(NULL, CL_PLATFORM_NAME, sizeof name, name, NULL);
    printf("default %d %s\n", found, name);
    return dlclose(loader);
}

static int use_default_context(const char *path)
{
    loader = dlopen(path, RTLD_NOW);
    cl_context context = CALL(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    cl_device_id device = NULL;
    cl_platform_id platform = NULL;
    size_t size = 1;
    if (CALL(clGetContextInfo)(context, CL_CONTEXT_PROPERTIES, 0, NULL, &size) || size != 0 ||
        CALL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof(void *), &device, NULL) ||
        CALL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(void *), &platform, NULL))
        return 1;
    use_platform(platform);
    return 0;
}

/* Gets the platform from the driver itself. */
static int use_direct_platform(const char *path)
{
    loader = dlopen(path, RTLD_NOW);
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    CALL(clGetPlatformIDs)(1, &platform, NULL);
    __typeof__(&clGetPlatformIDs) list =
        CALL(clGetExtensionFunctionAddressForPlatform)(platform, "clIcdGetPlatformIDsKHR");
    if (list(0, NULL, &count) || list(1, &platform, NULL))
        return 1;
    use_platform(platform);
    return getenv("OPENCL_LAYERS") != NULL;
}

static int print_owner(const char *path, const char *function)
{
    loader = dlopen(path, RTLD_NOW);
    Dl_info owner;
    CALL(clGetPlatformIDs)(0, NULL, &(cl_uint){0});
    return !dladdr(CALL(clGetExtensionFunctionAddress)(function), &owner) || puts(basename(owner.dli_fname)) < 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "type") == 0)
        return use_default_context(argv[1]);
    if (strcmp(mode, "direct") == 0)
        return use_direct_platform(argv[1]);
    if (strcmp(mode, "owner") == 0)
        return print_owner(argv[1], argv[3]);
    const char *layers = getenv("OPENCL_LAYERS");
    char *before = layers ? strdup(layers) : NULL;
    int status =
        use_loader(argv[1], strcmp(mode, "fork") == 0) || (strcmp(mode, "again") == 0 && use_loader(argv[1], 0));
    layers = getenv("OPENCL_LAYERS");
    printf("environment kept: %d\n",
           (before && layers ? strcmp(before, layers) == 0 : before == layers) && !getenv("OCL_ICD_PLATFORM_SORT"));
    free(before);
    return status;
}
