/* The mock's binary of a program: what libclang found in each of its units, and their text for the reference
 * device, with every included file as it was at the build. */
#pragma once

#include "api/opencl.h"
#include "base/hash.h"
#include "mock/compile/pack.h"

enum param_kind { PARAM_VALUE, PARAM_BUFFER, PARAM_LOCAL, PARAM_IMAGE, PARAM_SAMPLER, PARAM_PIPE, PARAM_QUEUE };

/* What the kernel's code may do with a parameter. The last: its value, or its memory's, may decide where it stores. */
enum { PARAM_READS = 1, PARAM_WRITES = 2, PARAM_STEERS = 4 };

struct param {
    const char *name, *type_name;
    enum param_kind kind;
    cl_kernel_arg_address_qualifier address;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
    size_t size;       /* of a value */
    size_t alignment;  /* of what a pointer leads to; 0 if that has none */
    size_t size_bound; /* its memory must be smaller; or 0 */
    cl_mem_object_type image_type;
    unsigned use;
    struct cursor mask; /* of a value with padding, a byte for each of its own: 0 for padding, else 0xff */
};

struct signature {
    const char *name, *attributes;
    size_t required_size[3];                /* zeros if it has none */
    size_t local_bytes;                     /* of its own variables */
    size_t sub_group_count, sub_group_size; /* that it requires; or 0 */
    bool tells_params, may_be_uneven;       /* as its unit has them */
    size_t param_count;
    struct param *params;
};

void signature_pack(struct blob *to, const struct signature *signature);

/* A kernel, or something that a unit provides, by all the code that it reaches in that unit. */
struct code {
    const char *name;
    struct digest digest;
    bool keeps_state;    /* in variables that outlast a launch */
    struct cursor needs; /* texts: the names that it reaches in other units */
};

void code_pack(struct blob *to, const struct code *code);

/* One compiled source. The lists of names are texts, one after another. */
struct unit {
    struct cursor signatures;
    struct cursor provides, needs; /* functions and variables */
    struct cursor with_assembly;   /* kernels and provided functions that reach inline assembly */
    struct cursor codes;
    uint64_t effects;                        /* a sum of hashes of the options that change results */
    size_t constant_bytes;                   /* of the largest constant variable that is used */
    size_t constant_total_bytes;             /* of all those */
    size_t global_bytes, global_total_bytes; /* the same for the variables in global memory that it defines */
    bool tells_params;                       /* -cl-kernel-arg-info */
    bool may_be_uneven;                      /* work-groups need not divide the range */
    const char *flags;                       /* for the reference device's compiler */
    const char *prelude;                     /* macros */
    struct cursor files;                     /* texts; the source first. Each includes the others by UNIT_FILE_PATH */
    struct cursor il;                        /* or, in place of the files, a SPIR-V module */
};

/* In cltap-runner the files are descriptors, which leave nothing behind if it is killed. */
#define UNIT_FILE_PATH "/proc/self/fd/%zu"
enum { UNIT_FIRST_FD = 16 };

void unit_pack(struct blob *to, const struct unit *unit);
bool unit_unpack(struct cursor *from, struct unit *unit);

/* Counted, and never changed. */
struct binary {
    _Atomic size_t references;
    struct blob bytes; /* what CL_PROGRAM_BINARIES gives */
    uint64_t hash;     /* of those */
    uint64_t device;   /* the fingerprint of the profile that it was made for */
    cl_program_binary_type type;
    struct cursor units;
    size_t kernel_count;
    struct signature *kernels;
};

/* These return NULL if the bytes are no binary, or memory is short. */
struct binary *binary_new(uint64_t device, cl_program_binary_type type, struct cursor units);
struct binary *binary_read(struct cursor bytes);

struct binary *binary_hold(struct binary *binary);
void binary_drop(struct binary *binary);

const struct signature *binary_find_kernel(const struct binary *binary, const char *name);

/* The kernel through all units, with their options in its digest. Leaves the digest zero if memory is short. */
struct code binary_identify(const struct binary *binary, const char *kernel);

/* Whether the kernel may come to inline assembly. */
bool binary_has_assembly(const struct binary *binary, const char *kernel);

/* Adds a line to the log for each name that is defined twice or, in an executable, used and not defined. */
bool binary_check_links(const struct binary *binary, struct blob *log);
