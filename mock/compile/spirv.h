/* Reads as much of a SPIR-V module as the host API can show. The code itself is left to the reference device. */
#pragma once

#include "base/problem.h"
#include "mock/compile/options.h"

#include <spirv/unified1/spirv.h>

enum {
    SPIRV_BY_VALUE = 1,
    SPIRV_NO_WRITE = 2,
    SPIRV_PACKED = 4,
    SPIRV_BUILT_IN = 8,
    SPIRV_CONSTANT = 16,
    SPIRV_IMPORTED = 32,
};

/* What the module says of one id. */
struct spirv_id {
    const uint32_t *definition; /* of a type, a constant, a variable or a function; else NULL */
    const char *name;
    const uint32_t *most_offset; /* its decoration MaxByteOffset or MaxByteOffsetId; or NULL */
    uint64_t size;               /* of a type; or the value of a constant */
    uint32_t alignment;
    uint32_t variable; /* the one that it points into, if it is outside the functions */
    uint32_t visit;    /* the reader's to use */
    uint16_t depth, marks;
};

struct spirv {
    const uint32_t *first, *end; /* instructions */
    cl_version version;
    uint32_t bound, pointer_bytes;
    struct spirv_id *ids;
};

/* The module must be aligned, and outlast it. Call spirv_finish() whatever this returns. */
bool spirv_init(struct spirv *spirv, struct cursor module, struct problem *problem);
void spirv_finish(struct spirv *spirv);

static inline SpvOp spirv_op(const uint32_t *instruction)
{
    return instruction ? (SpvOp)(*instruction & SpvOpCodeMask) : SpvOpNop;
}

static inline size_t spirv_length(const uint32_t *instruction)
{
    return instruction ? *instruction >> SpvWordCountShift : 0;
}

/* 0 past the instruction's end. */
static inline uint32_t spirv_word(const uint32_t *instruction, size_t index)
{
    return index < spirv_length(instruction) ? instruction[index] : 0;
}

/* "" if it does not end within the instruction. */
const char *spirv_text(const uint32_t *instruction, size_t index);

/* What that word names. Id 0, which nothing defines, stands for any that is out of bounds. */
static inline struct spirv_id *spirv_operand(const struct spirv *spirv, const uint32_t *instruction, size_t index)
{
    uint32_t id = spirv_word(instruction, index);
    return &spirv->ids[id < spirv->bound ? id : 0];
}

/* Where a member goes in a structure whose earlier members end at `offset`. */
uint64_t spirv_place(const struct spirv_id *structure, const struct spirv_id *member, uint64_t offset);

#define SPIRV_EACH(instruction, spirv, start)                                                                          \
    for (const uint32_t *(instruction) = (start); (instruction) < (spirv)->end;                                        \
         (instruction) += spirv_length(instruction))

/* Makes `value` the default of the constants with that id. Returns the size that they take, and changes nothing if
 * that is not `size`; or 0 if there is none. */
size_t spirv_specialize(struct blob *module, cl_uint id, size_t size, const void *value);

/* Packs the module as a unit. Returns false, with the cause in the log, if the device cannot take it. */
bool spirv_pack_unit(struct blob *to, struct cursor module, const struct profile *profile, struct options *options,
                     struct blob *log);
