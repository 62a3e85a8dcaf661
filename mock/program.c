/* Making programs, and what they answer. */
#include "mock/program.h"

#include "mock/compile/spirv.h"
#include "mock/recorded/recorded.h"

#include <stdlib.h>

static void destroy(void *data)
{
    struct program *program = data;
    for (struct build *build = program->builds; build < program->builds + program->build_count; build++) {
        free(build->options);
        blob_free(&build->log);
        binary_drop(build->binary);
    }
    blob_free(&program->source);
    blob_free(&program->il);
    blob_free(&program->module);
}

struct program *program_new(struct context *context, struct device *const *devices, size_t count)
{
    struct program *program =
        object_new(sizeof *program + count * sizeof *program->builds, API_TYPE_PROGRAM, &context->object, destroy);
    for (size_t i = 0; program && i < count; i++)
        program->builds[program->build_count++] = (struct build){.device = devices[i], .status = CL_BUILD_NONE};
    return program;
}

struct build *program_find_build(struct program *program, const struct device *device)
{
    for (size_t i = 0; i < program->build_count; i++)
        if (program->builds[i].device == device)
            return &program->builds[i];
    return NULL;
}

struct build *program_build_for(struct program *program, const struct device *device)
{
    for (const struct device *each = device; each; each = each->parent) {
        struct build *build = program_find_build(program, each);
        if (build && build->status != CL_BUILD_NONE)
            return build;
    }
    return program_find_build(program, device);
}

const struct binary *build_executable(const struct build *build)
{
    return build && build->status == CL_BUILD_SUCCESS && build->binary &&
                   build->binary->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE
               ? build->binary
               : NULL;
}

const struct binary *program_executable(const struct program *program)
{
    const struct binary *binary = NULL;
    for (size_t i = 0; i < program->build_count && !binary; i++)
        binary = build_executable(&program->builds[i]);
    return binary;
}

cl_int program_take_devices(cl_uint count, const cl_device_id *list, struct device *const *all, size_t all_count,
                            struct device **devices, size_t *device_count)
{
    if ((count == 0) != (list == NULL))
        return reject(CL_INVALID_VALUE, "device_list is %sNULL, but num_devices is %u", list ? "not " : "", count);
    if (count > MOST_DEVICES)
        return reject(CL_OUT_OF_RESOURCES, "%u devices are more than the mock's %d", count, MOST_DEVICES);
    *device_count = list ? count : all_count;
    for (size_t i = 0; i < *device_count; i++) {
        devices[i] = list ? object_find(list[i], API_TYPE_DEVICE) : all[i];
        size_t place = 0;
        while (place < all_count && all[place] != devices[i])
            place++;
        if (place == all_count)
            return reject(CL_INVALID_DEVICE, "device %zu of the list is not one of this program's or context's", i);
    }
    return CL_SUCCESS;
}

/* The specification takes the whole length, less its NULs. Drivers stop at the first, so programs get away with the
 * size of a half-filled buffer. */
static void add_string(struct blob *source, const char *string, size_t length)
{
    size_t at = 0;
    do {
        size_t bytes = strnlen(string + at, length ? length - at : SIZE_MAX / 2);
        blob_add(source, string + at, bytes);
        at += bytes + 1;
    } while (mock_settings.strict && at < length);
}

cl_int mock_clCreateProgramWithSource(struct context *context, cl_uint count, const char **strings,
                                      const size_t *lengths, cl_program *result)
{
    if (count == 0 || !strings)
        return reject(CL_INVALID_VALUE, "no source is given");
    for (size_t i = 0; i < count; i++)
        if (!strings[i])
            return reject(CL_INVALID_VALUE, "string %zu is NULL", i);
    struct program *program = program_new(context, context->devices, context->device_count);
    if (!program)
        return reject_memory();
    for (size_t i = 0; i < count; i++)
        add_string(&program->source, strings[i], lengths ? lengths[i] : 0);
    blob_as_text(&program->source);
    if (program->source.failed) {
        object_drop(program);
        return reject_memory();
    }
    *result = object_handle(program);
    return CL_SUCCESS;
}

static cl_int load_binary(struct build *build, const unsigned char *bytes, size_t size)
{
    if (!bytes || size == 0)
        return reject(CL_INVALID_VALUE, "a binary is NULL or empty");
    build->binary = binary_read((struct cursor){bytes, bytes + size});
    bool fits = build->binary && build->binary->device == build->device->fingerprint;
    struct binary *served = !fits && recorded_is_on ? recorded_find_binary(build->device, bytes, size) : NULL;
    if (served) {
        binary_drop(build->binary);
        build->binary = served;
    }
    if (!build->binary)
        return reject(CL_INVALID_BINARY, "it is not a binary that this version of the mock made");
    /* A trace of the mock has less than the whole profile. Its results go by the kernel's code. */
    return fits || recorded_is_on ? CL_SUCCESS : reject(CL_INVALID_BINARY, "the binary was made for another profile");
}

cl_int mock_clCreateProgramWithBinary(struct context *context, cl_uint count, const cl_device_id *list,
                                      const size_t *lengths, const unsigned char **binaries, cl_int *statuses,
                                      cl_program *result)
{
    struct device *devices[MOST_DEVICES];
    size_t device_count = 0;
    if (!list || !lengths || !binaries)
        return reject(CL_INVALID_VALUE, "device_list, lengths or binaries is NULL");
    TRY(program_take_devices(count, list, context->devices, context->device_count, devices, &device_count));
    struct program *program = program_new(context, devices, device_count);
    if (!program)
        return reject_memory();
    program->origin = FROM_BINARY;
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < device_count; i++) {
        cl_int own = load_binary(&program->builds[i], binaries[i], lengths[i]);
        status = status == CL_SUCCESS || own == CL_INVALID_VALUE ? own : status;
        if (statuses)
            statuses[i] = own;
    }
    if (status == CL_SUCCESS)
        *result = object_handle(program);
    else
        object_drop(program);
    return status;
}

static cl_int check_takes_il(const struct context *context)
{
    for (size_t i = 0; i < context->device_count; i++)
        if (*profile_text(context->devices[i]->profile, CL_DEVICE_IL_VERSION))
            return CL_SUCCESS;
    return reject(CL_INVALID_OPERATION, "this device takes no SPIR-V: its profile has no CL_DEVICE_IL_VERSION, as "
                                        "generic-spirv has");
}

static cl_int take_module(struct program *program, const void *il, size_t size)
{
    blob_add(&program->il, il, size);
    blob_add(&program->module, il, size);
    if (program->il.failed || program->module.failed)
        return reject_memory();
    struct spirv spirv;
    struct problem problem;
    bool is_valid = spirv_init(&spirv, blob_cursor(&program->module), &problem);
    spirv_finish(&spirv);
    return is_valid ? CL_SUCCESS : reject(CL_INVALID_VALUE, "%.200s", problem.text);
}

cl_int mock_clCreateProgramWithIL(struct context *context, const void *il, size_t size, cl_program *result)
{
    TRY(check_takes_il(context));
    if (!il || size == 0)
        return reject(CL_INVALID_VALUE, "il is NULL or empty");
    struct program *program = program_new(context, context->devices, context->device_count);
    if (!program)
        return reject_memory();
    program->origin = FROM_IL;
    cl_int status = take_module(program, il, size);
    if (status == CL_SUCCESS)
        *result = object_handle(program);
    else
        object_drop(program);
    return status;
}

cl_int mock_clCreateProgramWithBuiltInKernels(struct context *context, cl_uint count, const cl_device_id *list,
                                              const char *names, cl_program *result)
{
    (void)names, (void)result;
    struct device *devices[MOST_DEVICES];
    size_t device_count = 0;
    TRY(program_take_devices(count, list, context->devices, context->device_count, devices, &device_count));
    return reject(CL_INVALID_VALUE, "the mock has no built-in kernels");
}

cl_int mock_clSetProgramSpecializationConstant(struct program *program, cl_uint id, size_t size, const void *value)
{
    TRY(check_takes_il(program->object.context));
    if (program->origin != FROM_IL)
        return reject(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    if (!context_any(program->object.context, CL_DEVICE_COMPILER_AVAILABLE))
        return reject(CL_COMPILER_NOT_AVAILABLE, "this device has no compiler");
    for (size_t i = 0; i < program->build_count; i++)
        if (program->builds[i].status == CL_BUILD_IN_PROGRESS)
            return reject(CL_INVALID_OPERATION, "another thread is building the program");
    size_t wanted = spirv_specialize(&program->module, id, size, value);
    if (wanted == 0)
        return reject(CL_INVALID_SPEC_ID, "the module has no specialization constant %u", id);
    if (!value)
        return reject(CL_INVALID_VALUE, "spec_value is NULL");
    return size == wanted ? CL_SUCCESS
                          : reject(CL_INVALID_VALUE, "the constant %u takes %zu bytes, not %zu", id, wanted, size);
}

cl_int mock_clSetProgramReleaseCallback(struct program *program, program_destructor_fn notify, void *user_data)
{
    if (object_has_version(program, OPENCL(3, 0)))
        return reject(CL_INVALID_OPERATION, "this device has no destructors of program-scope variables");
    return object_add_destructor(program, notify, user_data);
}

cl_int mock_clRetainProgram(struct program *program)
{
    return object_retain(program);
}

cl_int mock_clReleaseProgram(struct program *program)
{
    return object_release(program);
}

static cl_int answer_with_binaries(const struct program *program, cl_program_info name, struct info_query query)
{
    size_t sizes[MOST_DEVICES];
    for (size_t i = 0; i < program->build_count; i++)
        sizes[i] = program->builds[i].binary ? program->builds[i].binary->bytes.size : 0;
    if (name == CL_PROGRAM_BINARY_SIZES)
        return info_reply(query, sizes, program->build_count * sizeof *sizes);
    /* The value is the program's list of places to copy them to. */
    if (query.value && query.capacity < program->build_count * sizeof(void *))
        return CL_INVALID_VALUE;
    for (size_t i = 0; query.value && i < program->build_count; i++)
        if (sizes[i] && word_at(query.value, i))
            memcpy(word_pointer(word_at(query.value, i)), program->builds[i].binary->bytes.bytes, sizes[i]);
    if (query.size_ret)
        *query.size_ret = program->build_count * sizeof(void *);
    return CL_SUCCESS;
}

static cl_int answer_of_executable(const struct program *program, cl_program_info name, struct info_query query)
{
    const struct binary *binary = program_executable(program);
    if (!binary)
        return reject(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable");
    if (name == CL_PROGRAM_NUM_KERNELS)
        return REPLY(query, size_t, binary->kernel_count);
    if (name != CL_PROGRAM_KERNEL_NAMES)
        return REPLY(query, cl_bool, CL_FALSE);
    struct blob names = {0};
    for (size_t i = 0; i < binary->kernel_count; i++)
        blob_add_format(&names, "%s%s", i ? ";" : "", binary->kernels[i].name);
    cl_int status = names.failed ? reject_memory() : info_reply_text(query, blob_as_text(&names));
    blob_free(&names);
    return status;
}

static cl_int answer(struct program *program, cl_program_info name, struct info_query query)
{
    struct device *devices[MOST_DEVICES];
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return REPLY(query, cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return REPLY(query, void *, object_handle(program->object.context));
    case CL_PROGRAM_NUM_DEVICES:
        return REPLY(query, cl_uint, (cl_uint)program->build_count);
    case CL_PROGRAM_DEVICES:
        for (size_t i = 0; i < program->build_count; i++)
            devices[i] = program->builds[i].device;
        return devices_reply(query, devices, program->build_count);
    case CL_PROGRAM_SOURCE:
        return info_reply_text(query, blob_as_text(&program->source));
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return answer_with_binaries(program, name, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return object_has_version(program, OPENCL(1, 2)) ? answer_of_executable(program, name, query) : UNKNOWN_QUERY;
    case CL_PROGRAM_IL:
        return object_has_version(program, OPENCL(2, 1)) ||
                       profile_has(program->builds[0].device->profile, "cl_khr_il_program")
                   ? info_reply(query, program->il.bytes, program->il.size)
                   : UNKNOWN_QUERY;
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return object_has_version(program, OPENCL(2, 2)) ? answer_of_executable(program, name, query) : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetProgramInfo(struct program *program, cl_program_info name, struct info_query query)
{
    return mock_finish_query(answer(program, name, query), name, query);
}

static size_t global_bytes(const struct build *build)
{
    if (!build->binary || !device_number(build->device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE))
        return 0;
    size_t bytes = 0;
    struct unit unit;
    for (struct cursor units = build->binary->units; unit_unpack(&units, &unit);)
        bytes += unit.global_total_bytes;
    return bytes;
}

static cl_int answer_of_build(struct build *build, cl_program_build_info name, struct info_query query)
{
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return REPLY(query, cl_build_status, build->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return info_reply_text(query, build->options ? build->options : "");
    case CL_PROGRAM_BUILD_LOG:
        return info_reply_text(query, blob_as_text(&build->log));
    case CL_PROGRAM_BINARY_TYPE:
        return object_has_version(build->device, OPENCL(1, 2))
                   ? REPLY(query, cl_program_binary_type,
                           build->binary ? build->binary->type : CL_PROGRAM_BINARY_TYPE_NONE)
                   : UNKNOWN_QUERY;
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return object_has_version(build->device, OPENCL(2, 0)) ? REPLY(query, size_t, global_bytes(build))
                                                               : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetProgramBuildInfo(struct program *program, struct device *device, cl_program_build_info name,
                                  struct info_query query)
{
    struct build *build = program_build_for(program, device);
    return build ? mock_finish_query(answer_of_build(build, name, query), name, query)
                 : reject(CL_INVALID_DEVICE, "the program is not for this device");
}
