#include "mock/compile/spirv.h"

#include <stdlib.h>

/* The last two are the specification's universal limits. */
enum { HEAD_WORDS = 5, LARGEST_BOUND = 4194303, DEEPEST_TYPE = 255 };

/* Sizes stop growing here, so that no sum or product of two overflows unnoticed. */
static const uint64_t largest_size = UINT64_C(1) << 48;

const char *spirv_text(const uint32_t *instruction, size_t index)
{
    size_t length = spirv_length(instruction);
    return index < length && memchr(instruction + index, 0, (length - index) * sizeof *instruction)
               ? (const char *)(instruction + index)
               : "";
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return alignment > 1 ? (size + alignment - 1) / alignment * alignment : size;
}

uint64_t spirv_place(const struct spirv_id *structure, const struct spirv_id *member, uint64_t offset)
{
    return structure->marks & SPIRV_PACKED ? offset : round_up(offset, member->alignment);
}

static uint64_t multiply(uint64_t size, uint64_t count)
{
    return __builtin_mul_overflow(size, count, &size) ? largest_size : word_min(size, largest_size);
}

/* As OpenCL C lays it out. Returns false if a part has not been declared before it. */
static bool lay_out(const struct spirv *spirv, const uint32_t *at, struct spirv_id *type)
{
    const struct spirv_id *part = spirv_operand(spirv, at, 2);
    switch (spirv_op(at)) {
    case SpvOpTypeBool:
        type->size = type->alignment = 1;
        return true;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        type->size = type->alignment = spirv_word(at, 2) / 8;
        return type->size <= sizeof(cl_long);
    case SpvOpTypeVector:
        type->size = multiply(part->size, spirv_word(at, 3) == 3 ? 4 : spirv_word(at, 3));
        type->alignment = (uint32_t)type->size;
        return part->definition && type->size <= sizeof(cl_long16);
    case SpvOpTypeArray:
        type->size = multiply(part->size, spirv_operand(spirv, at, 3)->size);
        type->alignment = part->alignment;
        type->depth = part->depth + 1;
        return part->definition != NULL;
    case SpvOpTypeStruct:
        for (size_t i = 2; i < spirv_length(at); i++) {
            part = spirv_operand(spirv, at, i);
            if (!part->definition)
                return false;
            type->size = word_min(spirv_place(type, part, type->size) + part->size, largest_size);
            type->alignment = type->marks & SPIRV_PACKED ? 1 : (uint32_t)word_max(type->alignment, part->alignment);
            type->depth = (uint16_t)word_max(type->depth, part->depth + 1U);
        }
        type->size = round_up(type->size, type->alignment);
        return true;
    default:
        type->size = type->alignment = spirv->pointer_bytes;
        return true;
    }
}

static uint16_t mark_of(const uint32_t *decoration)
{
    switch (spirv_word(decoration, 2)) {
    case SpvDecorationCPacked:
        return SPIRV_PACKED;
    case SpvDecorationBuiltIn:
        return SPIRV_BUILT_IN;
    case SpvDecorationConstant:
        return SPIRV_CONSTANT;
    case SpvDecorationLinkageAttributes:
        return spirv_word(decoration, spirv_length(decoration) - 1) == SpvLinkageTypeImport ? SPIRV_IMPORTED : 0;
    case SpvDecorationFuncParamAttr:
        return spirv_word(decoration, 3) == SpvFunctionParameterAttributeByVal     ? SPIRV_BY_VALUE
               : spirv_word(decoration, 3) == SpvFunctionParameterAttributeNoWrite ? SPIRV_NO_WRITE
                                                                                   : 0;
    default:
        return 0;
    }
}

static bool define(const struct spirv *spirv, const uint32_t *at, struct spirv_id *id)
{
    bool was_announced = spirv_op(id->definition) == SpvOpTypeForwardPointer && spirv_op(at) == SpvOpTypePointer;
    bool is_new = id != spirv->ids && (!id->definition || was_announced);
    id->definition = at;
    return is_new;
}

/* A module's order is such that all which is said of an id comes before its definition, and that before its uses. */
static bool take(struct spirv *spirv, const uint32_t *at)
{
    SpvOp op = spirv_op(at);
    struct spirv_id *first = spirv_operand(spirv, at, 1);
    struct spirv_id *result = spirv_operand(spirv, at, 2);
    if (op >= SpvOpTypeVoid && op <= SpvOpTypeForwardPointer)
        return spirv->pointer_bytes && lay_out(spirv, at, first) && first->depth <= DEEPEST_TYPE &&
               define(spirv, at, first);
    switch (op) {
    case SpvOpMemoryModel:
        if (spirv->pointer_bytes)
            return false;
        spirv->pointer_bytes = spirv_word(at, 1) == SpvAddressingModelPhysical32 ? 4 : 8;
        return spirv_word(at, 2) == SpvMemoryModelOpenCL;
    case SpvOpName:
        first->name = spirv_text(at, 2);
        return true;
    case SpvOpDecorate:
    case SpvOpDecorateId:
        first->marks |= mark_of(at);
        if (spirv_word(at, 2) == (op == SpvOpDecorate ? SpvDecorationMaxByteOffset : SpvDecorationMaxByteOffsetId))
            first->most_offset = at;
        return true;
    case SpvOpGroupDecorate:
        for (size_t i = 2; i < spirv_length(at); i++) {
            struct spirv_id *target = spirv_operand(spirv, at, i);
            target->marks |= first->marks;
            target->most_offset = first->most_offset ? first->most_offset : target->most_offset;
        }
        return true;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        result->size = word_min(spirv_word(at, 3) | (uint64_t)spirv_word(at, 4) << 32, largest_size);
        return define(spirv, at, result);
    case SpvOpSpecConstantOp:
        result->variable = spirv_operand(spirv, at, 4)->variable;
        return define(spirv, at, result);
    case SpvOpVariable:
        result->variable = spirv_word(at, 3) == SpvStorageClassFunction ? 0 : (uint32_t)(result - spirv->ids);
        return define(spirv, at, result);
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpFunction:
        return define(spirv, at, result);
    default:
        return true;
    }
}

bool spirv_init(struct spirv *spirv, struct cursor module, struct problem *problem)
{
    const uint32_t *words = (const uint32_t *)module.at;
    size_t count = cursor_size(module) / sizeof *words;
    *spirv = (struct spirv){0};
    if (count < HEAD_WORDS || words[0] != SpvMagicNumber || cursor_size(module) % sizeof *words)
        return problem_set(problem, "it is not a SPIR-V module in the host's byte order");
    if (words[3] == 0 || words[3] > LARGEST_BOUND)
        return problem_set(problem, "the module's bound of %u ids is not between 1 and %d", words[3], LARGEST_BOUND);
    *spirv = (struct spirv){words + HEAD_WORDS, words + count, OPENCL(words[1] >> 16 & 0xff, words[1] >> 8 & 0xff),
                            .bound = words[3], .ids = calloc(words[3], sizeof *spirv->ids)};
    if (!spirv->ids)
        return problem_set(problem, "the host is out of memory");
    bool is_in_function = false;
    SPIRV_EACH (at, spirv, spirv->first) {
        if (spirv_length(at) == 0 || spirv_length(at) > (size_t)(spirv->end - at))
            return problem_set(problem, "the module is cut short or damaged at word %td", at - words);
        if (!take(spirv, at) || (spirv_op(at) == SpvOpFunction && is_in_function))
            return problem_set(problem, "the instruction at word %td is not valid in a module for OpenCL", at - words);
        is_in_function = spirv_op(at) == SpvOpFunction || (is_in_function && spirv_op(at) != SpvOpFunctionEnd);
    }
    return (spirv->pointer_bytes && !is_in_function) || problem_set(problem, "the module is cut short");
}

void spirv_finish(struct spirv *spirv)
{
    free(spirv->ids);
}

static size_t set_default(const struct spirv *spirv, uint32_t *constant, size_t size, const void *value)
{
    SpvOp op = spirv_op(constant);
    const struct spirv_id *type = spirv_operand(spirv, constant, 1);
    bool is_bool = op == SpvOpSpecConstantTrue || op == SpvOpSpecConstantFalse;
    if (!is_bool && (op != SpvOpSpecConstant || type->size > (spirv_length(constant) - 3) * sizeof *constant))
        return 0;
    if (size == type->size && value && is_bool)
        *constant ^= op ^ (*(const cl_uchar *)value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
    else if (size == type->size && value)
        memcpy(memset(constant + 3, 0, (spirv_length(constant) - 3) * sizeof *constant), value, size);
    return type->size;
}

size_t spirv_specialize(struct blob *module, cl_uint id, size_t size, const void *value)
{
    struct spirv spirv;
    size_t wanted = 0;
    if (spirv_init(&spirv, blob_cursor(module), &(struct problem){0}))
        SPIRV_EACH (at, &spirv, spirv.first)
            if (spirv_op(at) == SpvOpDecorate && spirv_word(at, 2) == SpvDecorationSpecId && spirv_word(at, 3) == id)
                wanted = set_default(&spirv, (uint32_t *)spirv_operand(&spirv, at, 1)->definition, size, value);
    spirv_finish(&spirv);
    return wanted;
}
