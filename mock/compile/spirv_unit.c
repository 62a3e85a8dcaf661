/* What libclang tells of a source, from a SPIR-V module. */
#include "api/api.h"
#include "mock/compile/binary.h"
#include "mock/compile/spirv.h"
#include "mock/profile/answers.h"

#include <stdio.h>
#include <stdlib.h>

/* A device takes the capability if it answers the query with more than 0, or has one of the two extensions. */
static const struct requirement {
    SpvCapability capability;
    cl_device_info query;
    const char *what, *names[2];
} requirements[] = {
    {SpvCapabilityFloat64, 0, "doubles", {"cl_khr_fp64"}},
    {SpvCapabilityFloat16, 0, "half arithmetic", {"cl_khr_fp16"}},
    {SpvCapabilityInt64Atomics, 0, "64-bit atomics", {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}},
    {SpvCapabilityImageBasic, CL_DEVICE_IMAGE_SUPPORT, "images", {0}},
    {SpvCapabilityImageReadWrite, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, "read-write images", {0}},
    {SpvCapabilityPipes, CL_DEVICE_MAX_PIPE_ARGS, "pipes", {0}},
    {SpvCapabilityDeviceEnqueue, CL_DEVICE_MAX_ON_DEVICE_QUEUES, "queues on the device", {0}},
    {SpvCapabilitySubgroupDispatch,
     CL_DEVICE_MAX_NUM_SUB_GROUPS,
     "sub-groups",
     {"cl_khr_subgroups", "cl_intel_subgroups"}},
    {SpvCapabilityShader, 0, "shaders", {0}},
};

static void check_capability(uint32_t capability, const struct profile *profile, struct blob *log)
{
    for (const struct requirement *each = requirements; each < requirements + COUNT_OF(requirements); each++) {
        bool is_met = each->capability != capability || profile_number(profile, each->query);
        for (size_t i = 0; i < COUNT_OF(each->names) && each->names[i]; i++)
            is_met |= profile_has(profile, each->names[i]);
        if (!is_met)
            blob_add_format(log, "error: the module uses %s, which this device lacks\n", each->what);
    }
}

static void check_head(const struct spirv *spirv, const struct profile *profile, struct blob *log)
{
    char name[32];
    snprintf(name, sizeof name, "SPIR-V_%u.%u", CL_VERSION_MAJOR(spirv->version), CL_VERSION_MINOR(spirv->version));
    const char *versions = profile_text(profile, CL_DEVICE_IL_VERSION);
    cl_version newest = 0;
    for (struct word word = {versions, 0}; word_next(&word);)
        newest = (cl_version)word_max(newest, api_version_after(word.start, "SPIR-V_"));
    /* Drivers that take the older versions too often name only their newest. */
    if (spirv->version > newest)
        blob_add_format(log, "error: the module is in %s, and this device takes '%s'\n", name, versions);
    if (spirv->pointer_bytes != profile_number(profile, CL_DEVICE_ADDRESS_BITS) / 8)
        blob_add_format(log, "error: the module has %u-bit addresses, and this device has not\n",
                        8 * spirv->pointer_bytes);
}

/* The operands that may be the address of a variable. Without the grammar, a literal looks like an id. */
static void find_addresses(const uint32_t *at, size_t *first, size_t *end)
{
    SpvOp op = spirv_op(at);
    bool is_store = op == SpvOpStore || op == SpvOpAtomicStore || op == SpvOpCopyMemory || op == SpvOpCopyMemorySized;
    bool has_only_ids = op == SpvOpFunctionCall || op == SpvOpPhi || op == SpvOpSelect || op == SpvOpGroupAsyncCopy ||
                        (op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor);
    bool has_one = op == SpvOpLoad || op == SpvOpCopyObject || op == SpvOpInBoundsPtrAccessChain ||
                   (op >= SpvOpAccessChain && op <= SpvOpPtrAccessChain) ||
                   (op >= SpvOpConvertPtrToU && op <= SpvOpBitcast);
    *first = is_store ? 1 : op == SpvOpExtInst ? 5 : 3;
    *end = is_store ? 3 : has_one ? 4 : has_only_ids ? spirv_length(at) : 0;
    if (op == SpvOpExtInst) /* vloadn and vstoren end in a literal */
        *end = spirv_length(at) - (spirv_length(at) > 7);
}

static const struct spirv_id *pointee_of(const struct spirv *spirv, const struct spirv_id *pointer)
{
    return spirv_operand(spirv, pointer->definition, 3);
}

static uint64_t variable_bytes(const struct spirv *spirv, const uint32_t *variable)
{
    return pointee_of(spirv, spirv_operand(spirv, variable, 1))->size;
}

/* Of the variables in local memory that the function and those that it calls refer to. */
static size_t count_local_bytes(const struct spirv *spirv, const uint32_t *function, uint32_t visit, bool *failed)
{
    uint64_t bytes = 0;
    struct blob functions = {0};
    blob_add(&functions, &function, sizeof function);
    for (size_t next = 0; next < functions.size / sizeof function; next++) {
        for (const uint32_t *at = word_pointer(word_at(functions.bytes, next)); spirv_op(at) != SpvOpFunctionEnd;
             at += spirv_length(at)) {
            size_t i = 0;
            size_t end = 0;
            for (find_addresses(at, &i, &end); i < end; i++) {
                struct spirv_id *id = spirv_operand(spirv, at, i);
                id = id->variable ? &spirv->ids[id->variable] : id;
                if (id->visit == visit)
                    continue;
                id->visit = visit;
                if (spirv_op(id->definition) == SpvOpFunction)
                    blob_add(&functions, &id->definition, sizeof id->definition);
                else if (id->variable && spirv_word(id->definition, 3) == SpvStorageClassWorkgroup)
                    bytes = word_min(bytes + variable_bytes(spirv, id->definition), SIZE_MAX / 2);
            }
        }
    }
    *failed |= functions.failed;
    blob_free(&functions);
    return bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type, which is limited */
static void mark_value(const struct spirv *spirv, uint8_t *mask, const struct spirv_id *type)
{
    const uint32_t *at = type->definition;
    const struct spirv_id *part = spirv_operand(spirv, at, 2);
    if (spirv_op(at) == SpvOpTypeStruct) {
        for (size_t i = 2, offset = 0; i < spirv_length(at); i++, offset += part->size) {
            part = spirv_operand(spirv, at, i);
            offset = spirv_place(type, part, offset);
            if (part->size)
                mark_value(spirv, mask + offset, part);
        }
    } else if (spirv_op(at) == SpvOpTypeArray) {
        for (size_t offset = 0; offset < type->size; offset += part->size)
            mark_value(spirv, mask + offset, part);
    } else {
        memset(mask, UINT8_MAX, spirv_op(at) == SpvOpTypeVector ? part->size * spirv_word(at, 3) : type->size);
    }
}

struct param_texts {
    char name[16], type_name[64];
    uint8_t *mask;
};

/* A module does not say whether an integer has a sign. */
static void name_type(const struct spirv *spirv, const struct spirv_id *type, const char *star, char name[64])
{
    static const char *const integers[] = {"char", "short", "int", "long"};
    static const char *const reals[] = {"char", "half", "float", "double"};
    bool is_vector = spirv_op(type->definition) == SpvOpTypeVector;
    const struct spirv_id *part = is_vector ? spirv_operand(spirv, type->definition, 2) : type;
    SpvOp op = spirv_op(part->definition);
    const char *base = op != SpvOpTypeInt && op != SpvOpTypeFloat
                           ? (part->name ? part->name : "opaque")
                           : (op == SpvOpTypeInt ? integers : reals)[__builtin_ctzl(part->size | 8)];
    snprintf(name, 64, "%.48s%.0u%s", base, is_vector ? spirv_word(type->definition, 3) : 0, star);
}

static void read_image(struct param *param, const uint32_t *type, char name[64])
{
    bool is_array = spirv_word(type, 5);
    uint32_t shape = spirv_word(type, 3);
    param->image_type = shape == SpvDimBuffer ? CL_MEM_OBJECT_IMAGE1D_BUFFER
                        : shape == SpvDim3D   ? CL_MEM_OBJECT_IMAGE3D
                        : shape == SpvDim1D   ? (is_array ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE1D)
                                              : (is_array ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE2D);
    snprintf(name, 64, "image%ud%s_t", shape == SpvDimBuffer ? 1 : shape + 1,
             shape == SpvDimBuffer ? "_buffer"
             : is_array            ? "_array"
                                   : "");
    /* The two lists of qualifiers have the same order. */
    param->access = CL_KERNEL_ARG_ACCESS_READ_ONLY + word_min(spirv_word(type, 9), SpvAccessQualifierReadWrite);
    if (param->access != CL_KERNEL_ARG_ACCESS_READ_WRITE)
        param->use = PARAM_STEERS | (param->access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? PARAM_READS : PARAM_WRITES);
}

static void read_value(const struct spirv *spirv, struct param *param, const struct spirv_id *type,
                       struct param_texts *texts)
{
    enum { LARGEST_VALUE = 1 << 15 };
    param->size = word_min(type->size, UINT32_MAX);
    texts->mask = param->size && param->size <= LARGEST_VALUE ? calloc(param->size, 1) : NULL;
    if (texts->mask)
        mark_value(spirv, texts->mask, type);
    if (texts->mask && memchr(texts->mask, 0, param->size))
        param->mask = (struct cursor){texts->mask, texts->mask + param->size};
}

/* An operand of a decoration or a mode: a literal, or in their second form the id of a constant. */
static uint64_t number_at(const struct spirv *spirv, const uint32_t *at, size_t index)
{
    bool is_id = spirv_op(at) == SpvOpDecorateId || spirv_op(at) == SpvOpExecutionModeId;
    return is_id ? spirv_operand(spirv, at, index)->size : spirv_word(at, index);
}

/* The code is not followed, so a parameter counts as used in every way that its type allows. */
static struct param read_param(const struct spirv *spirv, const uint32_t *at, size_t index, struct param_texts *texts)
{
    const struct spirv_id *id = spirv_operand(spirv, at, 2);
    const struct spirv_id *type = spirv_operand(spirv, at, 1);
    snprintf(texts->name, sizeof texts->name, "arg%u", (unsigned)index);
    struct param param = {.name = id->name ? id->name : texts->name,
                          .type_name = texts->type_name,
                          .address = CL_KERNEL_ARG_ADDRESS_PRIVATE,
                          .access = CL_KERNEL_ARG_ACCESS_NONE,
                          .use = PARAM_READS | PARAM_WRITES | PARAM_STEERS};
    if (id->marks & SPIRV_BY_VALUE && spirv_op(type->definition) == SpvOpTypePointer)
        type = pointee_of(spirv, type);
    SpvOp op = spirv_op(type->definition);
    uint32_t space = spirv_word(type->definition, 2);
    name_type(spirv, op == SpvOpTypePointer ? pointee_of(spirv, type) : type, op == SpvOpTypePointer ? "*" : "",
              texts->type_name);
    if (op == SpvOpTypePointer) {
        param.kind = space == SpvStorageClassWorkgroup ? PARAM_LOCAL : PARAM_BUFFER;
        param.address = param.kind == PARAM_LOCAL                 ? CL_KERNEL_ARG_ADDRESS_LOCAL
                        : space == SpvStorageClassUniformConstant ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                                                                  : CL_KERNEL_ARG_ADDRESS_GLOBAL;
        param.alignment = pointee_of(spirv, type)->alignment;
        param.size_bound = id->most_offset ? number_at(spirv, id->most_offset, 3) + 1 : 0;
        if (id->marks & SPIRV_NO_WRITE || param.address == CL_KERNEL_ARG_ADDRESS_CONSTANT)
            param.use &= ~(unsigned)PARAM_WRITES;
    } else if (op == SpvOpTypeImage || op == SpvOpTypePipe) {
        param.kind = op == SpvOpTypePipe ? PARAM_PIPE : PARAM_IMAGE;
        param.address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
        if (op == SpvOpTypeImage)
            read_image(&param, type->definition, texts->type_name);
    } else if (op == SpvOpTypeSampler || op == SpvOpTypeQueue) {
        param.kind = op == SpvOpTypeSampler ? PARAM_SAMPLER : PARAM_QUEUE;
        param.type_name = op == SpvOpTypeSampler ? "sampler_t" : "queue_t";
    } else {
        read_value(spirv, &param, type, texts);
    }
    return param;
}

static void read_modes(const struct spirv *spirv, const uint32_t *entry, struct signature *signature)
{
    SPIRV_EACH (at, spirv, entry) {
        bool has_ids = spirv_op(at) == SpvOpExecutionModeId;
        if (!has_ids && spirv_op(at) != SpvOpExecutionMode && spirv_op(at) != SpvOpEntryPoint)
            return;
        if (spirv_op(at) == SpvOpEntryPoint || spirv_word(at, 1) != spirv_word(entry, 2))
            continue;
        uint32_t mode = spirv_word(at, 2);
        if (mode == (has_ids ? SpvExecutionModeLocalSizeId : SpvExecutionModeLocalSize))
            for (size_t i = 0; i < 3; i++)
                signature->required_size[i] = number_at(spirv, at, 3 + i);
        else if (mode == (has_ids ? SpvExecutionModeSubgroupsPerWorkgroupId : SpvExecutionModeSubgroupsPerWorkgroup))
            signature->sub_group_count = number_at(spirv, at, 3);
        else if (mode == SpvExecutionModeSubgroupSize)
            signature->sub_group_size = number_at(spirv, at, 3);
    }
}

static void add_signature(struct blob *to, const struct spirv *spirv, const uint32_t *entry, struct blob *log)
{
    const uint32_t *function = spirv_operand(spirv, entry, 2)->definition;
    struct signature signature = {.name = spirv_text(entry, 3), .attributes = ""};
    if (spirv_word(entry, 1) != SpvExecutionModelKernel || spirv_op(function) != SpvOpFunction) {
        blob_add_format(log, "error: the entry point '%s' is no kernel\n", signature.name);
        return;
    }
    read_modes(spirv, entry, &signature);
    signature.local_bytes = count_local_bytes(spirv, function, (uint32_t)(entry - spirv->first + 1), &to->failed);
    size_t most = spirv_length(spirv_operand(spirv, function, 4)->definition) + 1;
    struct param_texts *texts = calloc(most, sizeof *texts);
    signature.params = calloc(most, sizeof *signature.params);
    to->failed |= !texts || !signature.params;
    for (const uint32_t *at = function; !to->failed && spirv_op(at) != SpvOpFunctionEnd; at += spirv_length(at)) {
        size_t index = signature.param_count;
        if (spirv_op(at) == SpvOpFunctionParameter && index < most)
            signature.params[signature.param_count++] = read_param(spirv, at, index, &texts[index]);
    }
    signature_pack(to, &signature);
    for (size_t i = 0; i < signature.param_count; i++)
        free(texts[i].mask);
    free(texts);
    free(signature.params);
}

struct findings {
    struct blob signatures, provides, needs, entries;
    uint64_t constant_bytes, constant_total_bytes, global_bytes, global_total_bytes;
    bool keeps_state;
};

/* The driver has what is built in, which goes by a reserved or a mangled name. */
static void note_linkage(const struct spirv *spirv, const uint32_t *at, struct findings *found)
{
    const char *name = spirv_text(at, 3);
    uint32_t kind = spirv_word(at, spirv_length(at) - 1);
    if (kind == SpvLinkageTypeExport)
        pack_text(&found->provides, name);
    else if (kind == SpvLinkageTypeImport && !(spirv_operand(spirv, at, 1)->marks & SPIRV_BUILT_IN) &&
             strncmp(name, "__", 2) != 0 && strncmp(name, "_Z", 2) != 0 && strncmp(name, "llvm.", 5) != 0 &&
             strcmp(name, "printf") != 0)
        pack_text(&found->needs, name);
}

static void note_global(const struct spirv *spirv, const uint32_t *variable, struct findings *found)
{
    uint16_t marks = spirv_operand(spirv, variable, 2)->marks;
    uint64_t bytes = marks & (SPIRV_BUILT_IN | SPIRV_IMPORTED) ? 0 : variable_bytes(spirv, variable);
    found->keeps_state |= !(marks & (SPIRV_BUILT_IN | SPIRV_CONSTANT));
    found->global_bytes = word_max(found->global_bytes, bytes);
    found->global_total_bytes += bytes;
}

static void survey(const struct spirv *spirv, const struct profile *profile, struct findings *found, struct blob *log)
{
    SPIRV_EACH (at, spirv, spirv->first) {
        SpvOp op = spirv_op(at);
        if (op == SpvOpCapability) {
            check_capability(spirv_word(at, 1), profile, log);
        } else if (op == SpvOpEntryPoint) {
            add_signature(&found->signatures, spirv, at, log);
            pack_text(&found->entries, spirv_text(at, 3));
        } else if (op == SpvOpDecorate && spirv_word(at, 2) == SpvDecorationLinkageAttributes) {
            note_linkage(spirv, at, found);
        } else if (op == SpvOpVariable && spirv_word(at, 3) == SpvStorageClassUniformConstant) {
            found->constant_bytes = word_max(found->constant_bytes, variable_bytes(spirv, at));
            found->constant_total_bytes += variable_bytes(spirv, at);
        } else if (op == SpvOpVariable && spirv_word(at, 3) == SpvStorageClassCrossWorkgroup) {
            note_global(spirv, at, found);
        }
    }
}

/* Each name stands for the whole module. */
static void add_codes(struct blob *codes, const struct blob *names, const struct findings *found, struct digest whole)
{
    for (struct cursor rest = blob_cursor(names); cursor_size(rest);) {
        struct code code = {unpack_text(&rest), whole, found->keeps_state, blob_cursor(&found->needs)};
        code.digest.low ^= hash_bytes(code.name, strlen(code.name), 0);
        code_pack(codes, &code);
    }
}

bool spirv_pack_unit(struct blob *to, struct cursor module, const struct profile *profile, struct options *options,
                     struct blob *log)
{
    size_t size_before = log->size;
    struct spirv spirv;
    struct problem problem;
    struct findings found = {0};
    struct blob codes = {0};
    if (spirv_init(&spirv, module, &problem)) {
        check_head(&spirv, profile, log);
        survey(&spirv, profile, &found, log);
    } else {
        blob_add_format(log, "error: %s\n", problem.text);
    }
    struct digest whole = hash_digest(module.at, cursor_size(module));
    add_codes(&codes, &found.entries, &found, whole);
    add_codes(&codes, &found.provides, &found, whole);
    unit_pack(to, &(struct unit){.signatures = blob_cursor(&found.signatures),
                                 .provides = blob_cursor(&found.provides),
                                 .needs = blob_cursor(&found.needs),
                                 .codes = blob_cursor(&codes),
                                 .effects = options->effects,
                                 .constant_bytes = found.constant_bytes,
                                 .constant_total_bytes = found.constant_total_bytes,
                                 .global_bytes = found.global_bytes,
                                 .global_total_bytes = found.global_total_bytes,
                                 .may_be_uneven = options->allows_uneven,
                                 .flags = blob_as_text(&options->flags),
                                 .prelude = "",
                                 .il = module});
    struct blob *blobs[] = {&found.signatures, &found.provides, &found.needs, &found.entries, &codes};
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
        to->failed |= blobs[i]->failed;
        blob_free(blobs[i]);
    }
    spirv_finish(&spirv);
    if (to->failed)
        blob_add_text(log, "error: out of memory\n");
    return log->size == size_before;
}
