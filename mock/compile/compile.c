#include "mock/compile/compile.h"

#include "api/stamp.h"
#include "base/hash.h"
#include "mock/compile/cache.h"
#include "mock/compile/spirv.h"
#include "mock/helper.h"

#include <stdlib.h>
#include <unistd.h>

static struct helper compiler = {.name = "cltap-compiler", .lock = PTHREAD_MUTEX_INITIALIZER};

uint64_t compile_fingerprint(const struct profile *profile)
{
    uint64_t hash = 0;
    for (const struct profile_answer *each = profile->answers; each < profile->answers + profile->answer_count; each++)
        hash = hash_bytes(each->bytes, each->size, hash + each->key);
    for (size_t i = 0; i < profile->macro_count; i++)
        hash = hash_bytes(profile->macros[i], strlen(profile->macros[i]), hash);
    const char *refused = profile->refused_build_options;
    hash = refused ? hash_bytes(refused, strlen(refused), hash) : hash;
    hash += profile->reserved_constant_bytes;
    return hash;
}

void compile_forget(void)
{
    helper_forget(&compiler);
    cache_forget();
}

static struct cache_key key_of(const struct compilation *compilation)
{
    struct cache_key key;
    for (size_t i = 0; i < COUNT_OF(key.halves); i++) {
        uint64_t hash =
            hash_bytes(COMPILER_STAMP, sizeof COMPILER_STAMP, compilation->fingerprint + 4 * i + compilation->use);
        hash = hash_bytes(compilation->options, strlen(compilation->options), hash);
        hash = hash_bytes(compilation->headers.at, cursor_size(compilation->headers), hash);
        key.halves[i] = hash_bytes(compilation->input.at, cursor_size(compilation->input), hash);
    }
    return key;
}

static bool fits_device(const struct binary *binary, const struct profile *profile, struct blob *log)
{
    size_t size_before = log->size;
    uint64_t most = profile_number(profile, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    uint64_t most_global = profile_number(profile, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    struct unit unit;
    uint64_t total = profile->reserved_constant_bytes;
    for (struct cursor units = binary->units; unit_unpack(&units, &unit);) {
        total += unit.constant_total_bytes;
        if (unit.constant_bytes > most)
            blob_add_format(log, "error: a constant variable of %zu bytes is over this device's %lu\n",
                            unit.constant_bytes, most);
        if (most_global && unit.global_bytes > most_global)
            blob_add_format(log, "error: a global variable of %zu bytes is over this device's %lu\n", unit.global_bytes,
                            most_global);
    }
    if (profile->reserved_constant_bytes && total > most)
        blob_add_format(log,
                        "error: the constant variables, with the driver's own, take %lu bytes of this device's %lu\n",
                        total, most);
    bool has_images = profile_number(profile, CL_DEVICE_IMAGE_SUPPORT);
    for (size_t i = 0; i < binary->kernel_count && !has_images; i++) {
        const struct signature *kernel = &binary->kernels[i];
        for (const struct param *param = kernel->params; param < kernel->params + kernel->param_count; param++)
            if (param->kind == PARAM_IMAGE || param->kind == PARAM_SAMPLER)
                blob_add_format(log, "error: the kernel '%s' takes '%s', but this device has no images\n", kernel->name,
                                param->type_name);
    }
    return log->size == size_before;
}

static struct binary *link_units(const struct compilation *compilation, cl_program_binary_type type,
                                 struct cursor units, struct blob *log)
{
    struct binary *binary = binary_new(compilation->fingerprint, type, units);
    if (binary && binary_check_links(binary, log) && fits_device(binary, compilation->profile, log))
        return binary;
    if (!binary)
        blob_add_text(log, "error: out of memory\n");
    binary_drop(binary);
    return NULL;
}

static struct binary *link_alone(const struct compilation *compilation, const struct blob *unit, struct blob *log)
{
    bool is_whole = compilation->use == OPTIONS_BUILD;
    return link_units(compilation,
                      is_whole ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                      blob_cursor(unit), log);
}

static struct binary *compile_module(const struct compilation *compilation, struct options *options, struct blob *log)
{
    struct blob unit = {0};
    struct binary *binary = spirv_pack_unit(&unit, compilation->input, compilation->profile, options, log)
                                ? link_alone(compilation, &unit, log)
                                : NULL;
    blob_free(&unit);
    return binary;
}

/* See mock/helpers/compiler.c for the request and the reply. */
static bool ask_compiler(const struct compilation *compilation, const struct options *options, struct blob *reply,
                         struct blob *log)
{
    struct blob request = {0};
    char *folder = getcwd(NULL, 0);
    pack_text(&request, folder ? folder : "/");
    free(folder);
    pack_number(&request, compilation->use == OPTIONS_BUILD);
    pack_blob(&request, &options->arguments);
    pack_span(&request, compilation->input);
    pack_span(&request, compilation->headers);
    struct problem problem;
    pthread_mutex_lock(&compiler.lock);
    bool is_answered = helper_ask(&compiler, &request, reply, &problem);
    pthread_mutex_unlock(&compiler.lock);
    blob_free(&request);
    if (!is_answered) {
        message("the mock cannot compile: %s", problem.text);
        blob_add_format(log, "error: the mock cannot compile: %s\n", problem.text);
    }
    return is_answered;
}

static struct binary *compile_source(const struct compilation *compilation, struct options *options, struct blob *log)
{
    struct blob reply = {0};
    struct blob units = {0};
    struct binary *binary = NULL;
    struct cursor rest = ask_compiler(compilation, options, &reply, log) ? blob_cursor(&reply) : blob_cursor(&units);
    bool is_valid = cursor_varint(&rest);
    struct cursor text = unpack_span(&rest);
    bool is_repeatable = cursor_varint(&rest);
    struct cursor dependencies = unpack_span(&rest);
    blob_add(log, text.at, cursor_size(text));
    struct unit unit;
    if (is_valid && unit_unpack(&rest, &unit)) {
        unit.tells_params = options->tells_params;
        unit.may_be_uneven = options->may_be_uneven;
        unit.effects += options->effects;
        unit.flags = blob_as_text(&options->flags);
        unit.prelude = blob_as_text(&options->prelude);
        unit_pack(&units, &unit);
        binary = link_alone(compilation, &units, log);
    }
    if (binary && is_repeatable)
        cache_add(key_of(compilation), binary, text, dependencies);
    blob_free(&units);
    blob_free(&reply);
    return binary;
}

static struct binary *link_input(const struct compilation *compilation, const struct options *options, struct blob *log)
{
    struct blob units = {0};
    struct unit unit;
    for (struct cursor input = compilation->input; unit_unpack(&input, &unit); unit_pack(&units, &unit))
        unit.effects += options->effects;
    cl_program_binary_type type =
        options->makes_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    struct binary *binary = units.failed ? NULL : link_units(compilation, type, blob_cursor(&units), log);
    blob_free(&units);
    return binary;
}

enum compile_outcome compile(const struct compilation *compilation, struct binary **binary, struct blob *log)
{
    bool links = compilation->use == OPTIONS_LINK;
    *binary = links || compilation->is_il ? NULL : cache_find(key_of(compilation), log);
    if (*binary)
        return COMPILE_DONE;
    struct options options;
    enum options_verdict verdict =
        options_init(&options, compilation->options, compilation->use, compilation->is_il, compilation->profile, log);
    if (verdict == OPTIONS_VALID && links)
        *binary = link_input(compilation, &options, log);
    else if (verdict == OPTIONS_VALID)
        *binary = (compilation->is_il ? compile_module : compile_source)(compilation, &options, log);
    options_finish(&options);
    return *binary ? COMPILE_DONE : verdict == OPTIONS_INVALID ? COMPILE_BAD_OPTIONS : COMPILE_FAILED;
}
