#include "tracer/faults/errors.h"

#include "api/function_set.h"
#include "base/words.h"

#include <pthread.h>

/* A later row overrides an earlier one. Errors that blame the arguments are left out: a correct call cannot get them.
 */
static const struct {
    const char *functions;
    cl_int error;
} rows[] = {
    {"*", CL_OUT_OF_RESOURCES},
    {"clGetPlatformIDs clGetPlatformInfo", CL_OUT_OF_HOST_MEMORY},
    {"clCreateBuffer* clCreateSubBuffer clCreateImage* clCreatePipe", CL_MEM_OBJECT_ALLOCATION_FAILURE},
    {"clEnqueueMapBuffer clEnqueueMapImage", CL_MAP_FAILURE},
    {"clBuildProgram", CL_BUILD_PROGRAM_FAILURE},
    {"clCompileProgram", CL_COMPILE_PROGRAM_FAILURE},
    {"clLinkProgram", CL_LINK_PROGRAM_FAILURE},
    /* These fail only for bad arguments, or are called by loaders. */
    {"clUnload* clCreateEventFrom* clIcd* *OCLICD", CL_SUCCESS},
    /* Khronos' specification does not have these. */
    {"*ARM *APPLE *Accelerator* *VA_API* *DeviceEXT clCreateSubDevicesEXT clEnqueueMigrateMemObjectEXT "
     "clEnqueueMemsetINTEL clGetDeviceImageInfoQCOM clCreateFromGLTexture?D clSVM*KHR clGetSVM*KHR",
     CL_SUCCESS},
};

static cl_int usual[API_FUNCTION_COUNT];

static void fill_table(void)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct function_set set;
        function_set_choose(&set, rows[i].functions, NULL, &(struct problem){""});
        for (size_t id = 0; id < API_FUNCTION_COUNT; id++)
            if (set.has[id] && errors_can_fail(&api_functions[id]))
                usual[id] = rows[i].error;
    }
}

cl_int errors_usual(const struct api_function *function)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return function->id < API_FUNCTION_COUNT ? usual[function->id] : CL_SUCCESS;
}
