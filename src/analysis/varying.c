#include "analysis/varying.h"

#include "analysis/print_untyped.h"

enum { MEM_DEVICE_ADDRESS = 0x5001, EXEC_INFO_DEVICE_PTRS = 0x5002 }; /* newer than some headers */

enum variation { STEADY, VARIES, VARIES_IN_SIZE };

static enum variation variation_of(uint64_t query)
{
    switch (query) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
    case CL_COMMAND_BUFFER_STATE_KHR:
    case CL_SEMAPHORE_PAYLOAD_KHR:
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT:
    case CL_PROFILING_COMMAND_START:
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
    case CL_DEVICE_PROFILING_TIMER_OFFSET_AMD:
    /* Drivers count the commands in flight too. */
    case CL_CONTEXT_REFERENCE_COUNT:
    case CL_QUEUE_REFERENCE_COUNT:
    case CL_MEM_REFERENCE_COUNT:
    case CL_MEM_MAP_COUNT:
    case CL_SAMPLER_REFERENCE_COUNT:
    case CL_PROGRAM_REFERENCE_COUNT:
    case CL_KERNEL_REFERENCE_COUNT:
    case CL_EVENT_REFERENCE_COUNT:
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR:
    /* Drivers for processors take these from the state of the machine. */
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD:
    case CL_PROGRAM_BINARY_SIZES: /* with the driver's cache */
    case MEM_DEVICE_ADDRESS:
    case EXEC_INFO_DEVICE_PTRS:
        return VARIES;
    case CL_PROGRAM_BUILD_LOG: /* names temporary files, and is empty for a cached program */
        return VARIES_IN_SIZE;
    default:
        return STEADY;
    }
}

static bool reads_timer(const struct api_function *function)
{
    return function->id == API_clGetHostTimer || function->id == API_clGetDeviceAndHostTimer;
}

/* The answer is the last parameter, or followed only by its size. */
static int answer_position(const struct api_function *function)
{
    for (int i = function->param_count - 1; i >= 0 && i >= function->param_count - 2; i--)
        if (function->fields[i].selector >= 0)
            return i;
    return -1;
}

static enum variation answer_variation(const struct trace_call *call, int answer)
{
    return answer < 0 ? STEADY : variation_of(trace_call_number(call, call->function->fields[answer].selector));
}

bool varying_query(const struct trace_call *call)
{
    int answer = answer_position(call->function);
    return reads_timer(call->function) || (answer >= 0 && call->function->fields[answer].passing == API_OUT &&
                                           answer_variation(call, answer) != STEADY);
}

bool varying_field(const struct trace_call *call, int field)
{
    const struct api_function *function = call->function;
    bool is_given = call->values[field].bytes || call->values[field].word;
    if (reads_timer(function))
        return is_given && field > 0;
    if (function->id == API_clEnqueueNativeKernel) /* a structure of the program's, with handles in it */
        return is_given && function->fields[field].type->kind == API_KIND_BYTES;
    int answer = answer_position(function);
    if (answer < 0 || !is_given)
        return false;
    const struct api_field *described = &function->fields[answer];
    if (field == answer)
        return answer_variation(call, answer) != STEADY;
    return (field == described->count || field == described->written) &&
           answer_variation(call, answer) == VARIES_IN_SIZE;
}

/* Linux puts programs, heaps, mappings and stacks in these ranges on x86-64 and AArch64. Two small integers side by
 * side can lie there too; but an address has a small low half only once in 65,536 runs. */
bool varying_word(uint64_t word)
{
    uint64_t high = word >> 32;
    return (uint32_t)word > UINT16_MAX &&
           ((high >= 0x5500 && high <= 0x7fff) || high == 0xaaaa || high == 0xaaab || high == 0xffff);
}

bool varying_is_address(const struct trace_call *call, enum api_kind kind, struct trace_value value)
{
    if (kind != API_KIND_HEX && (kind != API_KIND_ARGUMENT || value.word != sizeof(void *)))
        return false;
    if (!varying_word(trace_value_number(value)))
        return false;
    const struct kernel_param *param = argument_param(call);
    return kind == API_KIND_HEX || (!(param && param->is_number) && !argument_object(call, value));
}
