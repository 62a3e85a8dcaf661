/* A native kernel has no user data. Its closure rides in front of its arguments, which the driver copies. */
#include "tracer/hooks/hooks.h"

#include "tracer/callbacks.h"

#include <stdlib.h>

enum { FUNCTION = 1, ARGS, ARGS_BYTES, MEM_COUNT, MEM_LIST, MEM_PLACES };

union prefix {
    struct {
        struct binding binding;
        bool has_args;
    };
    uint8_t keeps_alignment[128];
};

static void CL_CALLBACK run_native_kernel(void *block)
{
    union prefix prefix;
    memcpy(&prefix, block, sizeof prefix);
    uint64_t args = prefix.has_args ? (uintptr_t)block + sizeof prefix : 0;
    callback_call(API_native_kernel, &prefix.binding, &args);
}

static bool is_whole(struct call *call, int param, size_t bytes)
{
    struct trace_value value = guest_memory(&call->guest, call->args[param], bytes);
    return bytes ? value.bytes && value.word == bytes : call->args[param] == 0;
}

/* Returns false if a place is outside the arguments. */
static bool move_places(const struct call *call, uint64_t *places, const uint8_t *new_args)
{
    guest_copy(places, call_pointer(call, MEM_PLACES), call->args[MEM_COUNT] * sizeof *places);
    for (size_t i = 0; i < call->args[MEM_COUNT]; i++) {
        uint64_t offset = places[i] - call->args[ARGS];
        if (offset >= call->args[ARGS_BYTES] || call->args[ARGS_BYTES] - offset < sizeof(void *))
            return false;
        places[i] = (uintptr_t)new_args + offset;
    }
    return true;
}

/* Arguments that contradict each other go to the driver as they are. */
void hook_native_kernel(struct call *call)
{
    size_t bytes = call->args[ARGS_BYTES];
    size_t count = call->args[MEM_COUNT];
    bool is_sound = call->args[FUNCTION] && bytes <= API_COUNT_LIMIT && is_whole(call, ARGS, bytes) &&
                    is_whole(call, MEM_PLACES, count * sizeof(void *));
    uint8_t *block = is_sound ? malloc(sizeof(union prefix) + bytes) : NULL;
    uint64_t *places = block ? calloc(count + 1, sizeof *places) : NULL;
    if (places && move_places(call, places, block + sizeof(union prefix))) {
        union prefix prefix = {{{call_pointer(call, FUNCTION), call->binding->next}, bytes > 0}};
        guest_copy(mempcpy(block, &prefix, sizeof prefix), call_pointer(call, ARGS), bytes);
        call->sent[FUNCTION] = (uintptr_t)run_native_kernel;
        call->sent[ARGS] = (uintptr_t)block;
        call->sent[ARGS_BYTES] = sizeof prefix + bytes;
        call->sent[MEM_PLACES] = count ? (uintptr_t)places : 0;
    }
    call_forward(call);
    free(places);
    free(block);
}
