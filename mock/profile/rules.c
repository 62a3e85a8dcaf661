#include "mock/profile/rules.h"

#include "base/words.h"

#include <inttypes.h>

enum rule_kind {
    RULE_PRESENT,
    RULE_AT_LEAST, /* each element, in a list */
    RULE_POWER_OF_TWO,
    RULE_BYTE_COUNT,
    RULE_VERSION,
    RULE_PROFILE,
    RULE_DEVICE_TYPE,
    RULE_ADDRESS_BITS,
};

static const struct rule {
    cl_uint key;
    enum rule_kind kind;
    uint64_t operand; /* the least value, or the number of bytes */
    bool is_required;
} rules[] = {
    {CL_PLATFORM_NAME, RULE_PRESENT, 0, true},
    {CL_PLATFORM_VERSION, RULE_VERSION, 0, true},
    {CL_PLATFORM_PROFILE, RULE_PROFILE, 0, true},
    {CL_DEVICE_NAME, RULE_PRESENT, 0, true},
    {CL_DEVICE_EXTENSIONS, RULE_PRESENT, 0, true},
    {CL_DEVICE_IMAGE_SUPPORT, RULE_PRESENT, 0, true},
    {CL_DEVICE_VERSION, RULE_VERSION, 0, true},
    {CL_DEVICE_OPENCL_C_VERSION, RULE_VERSION, 0, false},
    {CL_DEVICE_PROFILE, RULE_PROFILE, 0, true},
    {CL_DEVICE_TYPE, RULE_DEVICE_TYPE, 0, true},
    {CL_DEVICE_ADDRESS_BITS, RULE_ADDRESS_BITS, 0, true},
    {CL_DEVICE_MAX_COMPUTE_UNITS, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_MAX_WORK_ITEM_SIZES, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_GLOBAL_MEM_SIZE, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_MAX_MEM_ALLOC_SIZE, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_MAX_PARAMETER_SIZE, RULE_AT_LEAST, 1, true},
    {CL_DEVICE_LOCAL_MEM_SIZE, RULE_PRESENT, 0, true},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, RULE_PRESENT, 0, true},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, RULE_POWER_OF_TWO, 8, true},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, RULE_POWER_OF_TWO, 0, false},
    {CL_DEVICE_UUID_KHR, RULE_BYTE_COUNT, CL_UUID_SIZE_KHR, false},
    {CL_DRIVER_UUID_KHR, RULE_BYTE_COUNT, CL_UUID_SIZE_KHR, false},
    {CL_DEVICE_LUID_KHR, RULE_BYTE_COUNT, CL_LUID_SIZE_KHR, false},
};

static bool check_least(const struct profile_answer *answer, uint64_t least, struct problem *problem)
{
    size_t step = word_min(answer->size, sizeof(uint64_t));
    for (size_t at = 0; at < answer->size; at += step) {
        uint64_t number = word_load((const uint8_t *)answer->bytes + at, step);
        if (number < least)
            return problem_set(problem, "%" PRIu64 " is too little; the least is %" PRIu64, number, least);
    }
    return true;
}

static bool check_version(const struct profile_answer *answer, struct problem *problem)
{
    static const cl_version known[] = {OPENCL(1, 0), OPENCL(1, 1), OPENCL(1, 2), OPENCL(2, 0),
                                       OPENCL(2, 1), OPENCL(2, 2), OPENCL(3, 0), OPENCL(3, 1)};
    const char *text = answer->bytes;
    bool is_language = answer->key == CL_DEVICE_OPENCL_C_VERSION;
    const char *prefix = is_language ? "OpenCL C " : "OpenCL ";
    cl_version version = api_version_after(text, prefix);
    if (!version) /* a device without a compiler has no language */
        return (is_language && !*text) ||
               problem_set(problem, "\"%.80s\" does not start with a version, as \"%s1.2 ...\" does", text, prefix);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i] == version)
            return true;
    return problem_set(problem, "there is no %s%u.%u", prefix, CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
}

static bool check(const struct rule *rule, const struct profile_answer *answer, struct problem *problem)
{
    uint64_t number = word_load(answer->bytes, answer->size);
    const char *text = answer->bytes;
    switch (rule->kind) {
    case RULE_PRESENT:
        break;
    case RULE_AT_LEAST:
        return check_least(answer, rule->operand, problem);
    case RULE_POWER_OF_TWO:
        if (number & (number - 1))
            return problem_set(problem, "%" PRIu64 " is no power of two", number);
        return check_least(answer, rule->operand, problem);
    case RULE_BYTE_COUNT:
        return answer->size == rule->operand ||
               problem_set(problem, "expected %" PRIu64 " bytes, not %zu", rule->operand, answer->size);
    case RULE_VERSION:
        return check_version(answer, problem);
    case RULE_PROFILE:
        return strcmp(text, "FULL_PROFILE") == 0 || strcmp(text, "EMBEDDED_PROFILE") == 0 ||
               problem_set(problem, "expected FULL_PROFILE or EMBEDDED_PROFILE, not \"%.80s\"", text);
    case RULE_DEVICE_TYPE:
        return (number > CL_DEVICE_TYPE_DEFAULT && number < 2 * (uint64_t)CL_DEVICE_TYPE_CUSTOM) ||
               problem_set(problem, "expected CL_DEVICE_TYPE_GPU, _CPU, _ACCELERATOR or _CUSTOM");
    case RULE_ADDRESS_BITS:
        return number == 32 || number == 64 || problem_set(problem, "expected 32 or 64, not %" PRIu64, number);
    }
    return true;
}

bool rules_check(const struct draft *draft, struct problem *problem)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const struct profile_answer *answer = profile_find(&draft->profile, rule->key);
        bool ok = answer ? check(rule, answer, problem)
                         : !rule->is_required || problem_set(problem, "every profile needs a value for this");
        if (!ok)
            return draft_blame(draft, rule->key, problem);
    }
    return true;
}
