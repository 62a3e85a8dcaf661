#include "testkit/callers.h"

#include "base/hash.h"
#include "base/module.h"

#include <unwind.h>

enum { RECENT_STACKS = 32 };

struct known_stack {
    const uintptr_t *base;
    enum api_function_id function;
    uint64_t key;
    size_t step_count;
    struct step steps[CALLERS_MOST_STEPS + TRACE_MAX_FRAMES];
};

struct walk {
    struct known_stack stack;
    size_t route_count; /* of the steps up to the caller */
    bool is_regular;    /* each return address lay where we expect it */
    uintptr_t frames[TRACE_MAX_FRAMES];
    size_t count, most;
};

struct route callers_routes[API_FUNCTION_COUNT];
uintptr_t callers_recent[CALLERS_RECENT];

static const struct tracer_control *tracer;
static GHashTable *stacks;
static struct lock *stacks_lock;
static struct known_stack recent_stacks[RECENT_STACKS];
static size_t stack_count;
static struct module self;

void callers_init(const struct tracer_control *its_tracer, GHashTable *its_stacks, struct lock *its_lock)
{
    tracer = its_tracer;
    stacks = its_stacks;
    stacks_lock = its_lock;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(context);
    const uintptr_t *top = word_pointer(_Unwind_GetCFA(context)); /* of the frame that returns to that address */
    if (!address)
        return _URC_END_OF_STACK;
    struct known_stack *stack = &walk->stack;
    if (top > stack->base || stack->step_count > 0) {
        size_t word = (size_t)(top - 1 - stack->base);
        walk->is_regular = walk->is_regular && top > stack->base && stack->step_count < COUNT_OF(stack->steps) &&
                           callers_read_stack(stack->base, word) == address;
        if (walk->is_regular)
            stack->steps[stack->step_count++] = (struct step){word, address};
    }
    if (module_contains(&self, address) || tracer->is_hidden(address))
        return _URC_NO_REASON;
    if (walk->count == 0 && walk->is_regular && stack->step_count <= CALLERS_MOST_STEPS)
        walk->route_count = stack->step_count;
    walk->frames[walk->count++] = address;
    return walk->count < walk->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint64_t add_stack(const uintptr_t *frames, size_t count)
{
    uint64_t key = count == 1 ? frames[0] : hash_bytes(frames, count * sizeof *frames, 0) | UINT64_C(1) << 63;
    if (g_hash_table_contains(stacks, word_pointer(key)))
        return key;
    struct blob description = {0};
    for (size_t i = 0; i < count; i++)
        tracer->add_frame(&description, frames[i]);
    lock_take(stacks_lock);
    g_hash_table_insert(stacks, word_pointer(key), g_bytes_new(description.bytes, description.size));
    lock_give(stacks_lock);
    blob_free(&description);
    return key;
}

static uint64_t unwind(enum api_function_id function, const uintptr_t *base, bool is_whole)
{
    for (const struct known_stack *each = recent_stacks; is_whole && each < recent_stacks + RECENT_STACKS; each++)
        if (each->base == base && each->function == function && callers_steps_hold(each->steps, each->step_count, base))
            return each->key;
    if (!self.high)
        module_find((uintptr_t)visit_frame, &self);
    struct walk walk = {
        .stack = {.base = base, .function = function}, .is_regular = true, .most = is_whole ? TRACE_MAX_FRAMES : 1};
    _Unwind_Backtrace(visit_frame, &walk);
    if (walk.count == 0)
        return 0;
    callers_routes[function].step_count = walk.route_count;
    memcpy(callers_routes[function].steps, walk.stack.steps, walk.route_count * sizeof(struct step));
    walk.stack.key = add_stack(walk.frames, walk.count);
    if (is_whole && walk.is_regular)
        recent_stacks[stack_count++ % RECENT_STACKS] = walk.stack;
    return walk.stack.key;
}

uint64_t callers_note(enum api_function_id function, uintptr_t frame, bool is_whole)
{
    const uintptr_t *base = word_pointer(frame);
    uintptr_t caller = is_whole ? 0 : callers_follow_route(function, base);
    if (callers_is_recent(caller))
        return caller;
    /* A way through the loader may start like one that has not. */
    if (caller && !tracer->is_hidden(caller))
        return callers_recent[caller % CALLERS_RECENT] = add_stack(&(uintptr_t){caller}, 1);
    return unwind(function, base, is_whole);
}
