/* Building, compiling and linking. */
#include "mock/compile/compile.h"
#include "mock/stubs.h"

#include <stdlib.h>

/* What the three calls have in common. */
struct request {
    enum options_use use;
    struct device *devices[MOST_DEVICES];
    size_t device_count;
    const char *options;
    build_callback_fn notify;
    void *user_data;
    bool is_il;
};

static const struct {
    cl_int bad_options, failed;
} statuses[] = {
    [OPTIONS_BUILD] = {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
    [OPTIONS_COMPILE] = {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
    [OPTIONS_LINK] = {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
};

static cl_int take_request(struct request *request, enum options_use use, const char *options, build_callback_fn notify,
                           void *user_data)
{
    request->use = use;
    request->options = options ? options : "";
    request->notify = notify;
    request->user_data = user_data;
    request->is_il = false;
    return !notify && user_data ? reject(CL_INVALID_VALUE, "there is user_data but no pfn_notify") : CL_SUCCESS;
}

static cl_int check_program(struct request *request, struct program *program, cl_uint count, const cl_device_id *list)
{
    struct device *all[MOST_DEVICES];
    for (size_t i = 0; i < program->build_count; i++)
        all[i] = program->builds[i].device;
    TRY(program_take_devices(count, list, all, program->build_count, request->devices, &request->device_count));
    request->is_il = program->origin == FROM_IL;
    if (program->origin == FROM_LINKING || (program->origin == FROM_BINARY && request->use == OPTIONS_COMPILE))
        return reject(CL_INVALID_OPERATION, "the program has no source");
    if (program->kernel_count)
        return reject(CL_INVALID_OPERATION, "%zu of the program's kernels have not been released",
                      program->kernel_count);
    for (size_t i = 0; i < request->device_count; i++) {
        const struct build *build = program_find_build(program, request->devices[i]);
        if (build->status == CL_BUILD_IN_PROGRESS)
            return reject(CL_INVALID_OPERATION, "another thread is building the program");
        if (program->origin == FROM_BINARY && build->binary->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            return reject(CL_INVALID_BINARY, "the binary is a compiled object or a library, which clLinkProgram takes");
        if (program->origin != FROM_BINARY && !device_number(request->devices[i], CL_DEVICE_COMPILER_AVAILABLE))
            return reject(CL_COMPILER_NOT_AVAILABLE, "this device has no compiler");
    }
    return CL_SUCCESS;
}

static cl_int settle(const struct request *request, struct build *build, enum compile_outcome outcome, struct blob log)
{
    blob_free(&build->log);
    free(build->options);
    build->log = log;
    build->options = strdup(request->options);
    build->status = outcome == COMPILE_DONE ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    if (build_executable(build))
        stubs_meet(build->binary);
    if (outcome == COMPILE_DONE)
        return CL_SUCCESS;
    const char *line = blob_as_text(&build->log);
    const char *error = strstr(line, "error: ");
    while (error && error > line && error[-1] != '\n')
        error--;
    line = error ? error : line;
    return reject(outcome == COMPILE_BAD_OPTIONS ? statuses[request->use].bad_options : statuses[request->use].failed,
                  "%.*s", (int)strcspn(line, "\n"), line);
}

/* Drops the lock. */
static cl_int run_compiler(const struct request *request, struct build *build, struct cursor input,
                           struct cursor headers)
{
    struct compilation compilation = {
        build->device->profile, build->device->fingerprint, request->use, request->options, input, headers,
        request->is_il};
    struct binary *binary = NULL;
    struct blob log = {0};
    build->status = CL_BUILD_IN_PROGRESS;
    struct mock_call call;
    mock_unlock(&call);
    enum compile_outcome outcome = compile(&compilation, &binary, &log);
    mock_relock(&call);
    binary_drop(build->binary);
    build->binary = binary;
    return settle(request, build, outcome, log);
}

/* Where there is nothing to compile or link, only the options can be wrong. */
static cl_int check_options(const struct request *request, struct build *build)
{
    struct options options;
    struct blob log = {0};
    enum options_verdict verdict =
        options_init(&options, request->options, request->use, false, build->device->profile, &log);
    options_finish(&options);
    if (verdict == OPTIONS_INVALID)
        return settle(request, build, COMPILE_BAD_OPTIONS, log);
    blob_free(&log);
    return build->binary ? settle(request, build, COMPILE_DONE, log) : CL_SUCCESS;
}

static void tell(const struct request *request, struct program *program)
{
    struct notice *notice =
        request->notify ? notice_new(request->notify, object_handle(program), request->user_data) : NULL;
    if (notice)
        notice_post(notice, program);
}

static cl_int build_all(const struct request *request, struct program *program, struct cursor headers)
{
    cl_int status = CL_SUCCESS;
    object_hold(program);
    for (size_t i = 0; i < request->device_count; i++) {
        struct build *build = program_find_build(program, request->devices[i]);
        cl_int own = program->origin == FROM_BINARY
                         ? check_options(request, build)
                         : run_compiler(request, build,
                                        blob_cursor(request->is_il ? &program->module : &program->source), headers);
        status = status == CL_SUCCESS ? own : status;
    }
    if (status != statuses[request->use].bad_options)
        tell(request, program);
    object_drop(program);
    return status;
}

cl_int mock_clBuildProgram(struct program *program, cl_uint count, const cl_device_id *list, const char *options,
                           build_callback_fn notify, void *user_data)
{
    struct request request;
    TRY(take_request(&request, OPTIONS_BUILD, options, notify, user_data));
    TRY(check_program(&request, program, count, list));
    return build_all(&request, program, blob_cursor(&(struct blob){0}));
}

static cl_int pack_headers(struct blob *headers, const struct program *program, cl_uint count, const cl_program *list,
                           const char **names)
{
    if ((count == 0) != (list == NULL) || (count == 0) != (names == NULL))
        return reject(CL_INVALID_VALUE, "the headers, their names and their number %u do not agree", count);
    for (size_t i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        const struct program *header = object_cast(list[i], API_TYPE_PROGRAM, "a header", &status);
        if (!header)
            return status;
        TRY(object_check_context(program, header));
        if (!names[i])
            return reject(CL_INVALID_VALUE, "the name of header %zu is NULL", i);
        pack_text(headers, names[i]);
        pack_blob(headers, &header->source);
    }
    return headers->failed ? reject_memory() : CL_SUCCESS;
}

cl_int mock_clCompileProgram(struct program *program, cl_uint count, const cl_device_id *list, const char *options,
                             cl_uint header_count, const cl_program *header_list, const char **names,
                             build_callback_fn notify, void *user_data)
{
    struct request request;
    struct blob headers = {0};
    TRY(take_request(&request, OPTIONS_COMPILE, options, notify, user_data));
    cl_int status =
        program->origin == FROM_IL ? CL_SUCCESS : pack_headers(&headers, program, header_count, header_list, names);
    if (status == CL_SUCCESS)
        status = check_program(&request, program, count, list);
    if (status == CL_SUCCESS)
        status = build_all(&request, program, blob_cursor(&headers));
    blob_free(&headers);
    return status;
}

/* For a device, either all of the inputs have an object or a library, or none has. */
static cl_int gather_units(struct blob *units, const struct context *context, const struct device *device,
                           cl_uint count, const cl_program *inputs)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        struct program *input = object_cast(inputs[i], API_TYPE_PROGRAM, "an input program", &status);
        if (!input)
            return status;
        TRY(object_check_context(context, input));
        const struct build *build = program_find_build(input, device);
        if (build && build->status == CL_BUILD_IN_PROGRESS)
            return reject(CL_INVALID_OPERATION, "another thread is building input %zu", i);
        const struct binary *binary = build ? build->binary : NULL;
        if (binary && binary->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
            blob_add(units, binary->units.at, cursor_size(binary->units));
            found++;
        }
    }
    if (found != 0 && found != count)
        return reject(CL_INVALID_OPERATION, "only %zu of the %u inputs are compiled objects or libraries", found,
                      count);
    if (!device_number(device, CL_DEVICE_LINKER_AVAILABLE))
        return reject(CL_LINKER_NOT_AVAILABLE, "this device has no linker");
    return units->failed ? reject_memory() : CL_SUCCESS;
}

static cl_int link_all(const struct request *request, struct context *context, const struct blob *units,
                       cl_program *result)
{
    struct program *program = program_new(context, request->devices, request->device_count);
    if (!program)
        return reject_memory();
    program->origin = FROM_LINKING;
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < request->device_count; i++) {
        cl_int own = units[i].size ? run_compiler(request, &program->builds[i], blob_cursor(&units[i]),
                                                  blob_cursor(&(struct blob){0}))
                                   : check_options(request, &program->builds[i]);
        status = status == CL_SUCCESS ? own : status;
    }
    if (status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE) {
        object_drop(program);
        return status;
    }
    /* After a failure too, for the sake of its log. */
    *result = object_handle(program);
    tell(request, program);
    return status;
}

cl_int mock_clLinkProgram(struct context *context, cl_uint count, const cl_device_id *list, const char *options,
                          cl_uint input_count, const cl_program *inputs, build_callback_fn notify, void *user_data,
                          cl_program *result)
{
    struct request request;
    TRY(take_request(&request, OPTIONS_LINK, options, notify, user_data));
    TRY(program_take_devices(count, list, context->devices, context->device_count, request.devices,
                             &request.device_count));
    if (input_count == 0 || !inputs)
        return reject(CL_INVALID_VALUE, "no input program is given");
    struct blob units[MOST_DEVICES] = {0};
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < request.device_count && status == CL_SUCCESS; i++)
        status = gather_units(&units[i], context, request.devices[i], input_count, inputs);
    if (status == CL_SUCCESS)
        status = link_all(&request, context, units, result);
    for (size_t i = 0; i < request.device_count; i++)
        blob_free(&units[i]);
    return status;
}
