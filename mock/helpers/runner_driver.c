#include "api/api.h"
#include "base/files.h"
#include "base/settings.h"
#include "icd/vendors.h"
#include "mock/helpers/runner.h"

#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct reference reference;

/* Takes back what the driver defines and the mocked device need not. */
static GString *undefinitions;
static const char *own_options = "";

bool reference_check(cl_int status, const char *step, struct problem *problem)
{
    return status == CL_SUCCESS ||
           problem_set(problem, "%s gives %s on the reference device", step, API_NAME(EXECUTION_STATUS, status));
}

static void settle_macros(void)
{
    static const char *const of_host =
        "__x86_64__ __x86_64 __amd64__ __amd64 __aarch64__ __linux__ __linux __gnu_linux__ __unix__ __unix "
        "__SSE__ __SSE2__ __SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __AVX__ __AVX2__ __AVX512F__ __ARM_NEON "
        "POCL_DEVICE_ADDRESS_BITS INTTYPE cl_khr_int64";
    char extensions[8192] = "";
    cl_name_version features[64];
    size_t size = 0;
    CL.clGetDeviceInfo(reference.device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    g_autofree char *all = g_strconcat(of_host, " ", extensions, NULL);
    g_auto(GStrv) names = g_strsplit(all, " ", -1);
    /* cltap-compiler has answered those with a plain name. Here the answer would be wrong. */
    undefinitions =
        g_string_new("#undef __has_include\n#define __has_include(name) no___has_include_of_a_macro(name)\n");
    for (char **name = names; *name; name++)
        if (**name)
            g_string_append_printf(undefinitions, "#undef %s\n", *name);
    CL.clGetDeviceInfo(reference.device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &size);
    for (size_t i = 0; i < MIN(size, sizeof features) / sizeof *features; i++)
        g_string_append_printf(undefinitions, "#undef %s\n", features[i].name);
    /* pocl 7.1 declares the image functions only under this macro, which it leaves out in OpenCL C 1.x. */
    char version[256] = "";
    CL.clGetDeviceInfo(reference.device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    if (api_parse_version(version) > OPENCL(3, 1))
        own_options = "-D__opencl_c_images=1 ";
}

static void prepare_for_pocl(void)
{
    unsetenv("POCL_DEVICES"); /* its other devices run a kernel inside the call, where the time limit cannot see it */
    setenv("PATH", "/usr/bin:/bin", false); /* it runs the linker */
    struct rlimit limit;
    file_allow_many();
    /* The private memory of a whole work-group lies on one thread's stack. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 << 20);
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

bool reference_open(struct problem *problem)
{
    if (reference.queue)
        return true;
    struct settings settings;
    struct vendors vendors;
    settings_from_environment(&settings, problem);
    prepare_for_pocl();
    if (!vendors_of_reference(&vendors, settings.reference, problem)) {
        struct problem cause = *problem;
        return problem_set(problem,
                           "there is no reference device (%.500s). Install pocl (Debian: pocl-opencl-icd), or name "
                           "its library with --reference",
                           cause.text);
    }
    const struct driver *driver = vendors.drivers;
    while (driver->platform_count == 0)
        driver++;
    platform_fill_table(driver->platforms, OPENCL(1, 2), &reference.table);
    cl_int status = CL.clGetDeviceIDs(driver->platforms->id, CL_DEVICE_TYPE_CPU, 1, &reference.device, NULL);
    if (status == CL_DEVICE_NOT_FOUND)
        return problem_set(problem,
                           "pocl gives no device. It needs a folder that it can write, in HOME or POCL_CACHE_DIR");
    if (status == CL_SUCCESS)
        reference.context = CL.clCreateContext(NULL, 1, &reference.device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        reference.queue = CL.clCreateCommandQueue(reference.context, reference.device, 0, &status);
    if (status == CL_SUCCESS)
        settle_macros();
    size_t size = 0;
    if (status == CL_SUCCESS && !CL.clGetDeviceInfo(reference.device, CL_DEVICE_IL_VERSION, 0, NULL, &size) && size > 1)
        CL.clCreateProgramWithIL = platform_function(driver->platforms, API_clCreateProgramWithIL);
    return reference_check(status, "starting up", problem);
}

static bool check_build(cl_int status, cl_program program, struct problem *problem)
{
    if (status == CL_SUCCESS)
        return true;
    size_t size = 0;
    if (program)
        CL.clGetProgramBuildInfo(program, reference.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = g_malloc0(size + 1);
    if (program)
        CL.clGetProgramBuildInfo(program, reference.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    if (*g_strstrip(log))
        problem_set(problem, "the reference device cannot build the program: %.700s", log);
    else
        reference_check(status, "building the program", problem);
    g_free(log);
    return false;
}

static bool open_file(const char *text, int number, struct problem *problem)
{
    int fd = memfd_create("included", MFD_CLOEXEC);
    bool ok = (fd >= 0 && file_write_all(fd, text, strlen(text)) && dup3(fd, number, O_CLOEXEC) >= 0) ||
              problem_set(problem, "cannot keep an included file: %m");
    if (fd >= 0)
        close(fd);
    return ok;
}

static cl_program make_program(struct unit unit, struct problem *problem)
{
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    if (cursor_size(unit.il) == 0) {
        g_autofree char *source = g_strconcat(undefinitions->str, unit.prelude, unpack_text(&unit.files), NULL);
        program = CL.clCreateProgramWithSource(reference.context, 1, (const char **)&source, NULL, &status);
    } else if (CL.clCreateProgramWithIL) {
        g_autofree void *aligned = g_memdup2(unit.il.at, cursor_size(unit.il));
        program = CL.clCreateProgramWithIL(reference.context, aligned, cursor_size(unit.il), &status);
    } else {
        problem_set(problem, "it is in SPIR-V, which this build of pocl does not take; name one that does with "
                             "--reference");
    }
    reference_check(status, "making the program", problem);
    return program;
}

static cl_program build_unit(struct unit unit, bool is_whole, struct problem *problem)
{
    cl_program program = make_program(unit, problem);
    g_autofree char *options = g_strconcat("-w ", own_options, unit.flags, NULL);
    int fd = UNIT_FIRST_FD;
    bool ok = program != NULL;
    while (ok && cursor_size(unit.files))
        ok = open_file(unpack_text(&unit.files), fd++, problem);
    ok = ok && check_build(is_whole ? CL.clBuildProgram(program, 0, NULL, options, NULL, NULL)
                                    : CL.clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL),
                           program, problem);
    while (fd > UNIT_FIRST_FD)
        close(--fd);
    if (!ok && program)
        CL.clReleaseProgram(program);
    return ok ? program : NULL;
}

static void release_program(void *program)
{
    CL.clReleaseProgram(program);
}

cl_program reference_build(const struct binary *binary, struct problem *problem)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(release_program);
    struct unit unit;
    for (struct cursor units = binary->units; unit_unpack(&units, &unit);) {
        bool is_whole = objects->len == 0 && cursor_size(units) == 0;
        cl_program program = build_unit(unit, is_whole, problem);
        if (!program || is_whole)
            return program;
        g_ptr_array_add(objects, program);
    }
    cl_int status = CL_SUCCESS;
    cl_program linked = CL.clLinkProgram(reference.context, 0, NULL, NULL, objects->len,
                                         (const cl_program *)objects->pdata, NULL, NULL, &status);
    return check_build(status, linked, problem) ? linked : NULL;
}
