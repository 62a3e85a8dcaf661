/* To unwind takes a microsecond or two, which is ten times a call on the mock. But the frames between us and the
 * program are the same each time that a function is called the same way, and a frame's size follows from its return
 * address. So we unwind once, and from then on check those addresses where they lay and read the one that follows.
 * A whole stack that has been seen lately is recognized in the same way. */
#include "testkit/callers.h"

#include "base/hash.h"
#include "base/module.h"

#include <unwind.h>

enum { MOST_STEPS = 10, RECENT_CALLERS = 1024, RECENT_STACKS = 32 };

struct step {
    size_t word; /* above the frame of callers_note() */
    uintptr_t address;
};

struct route {
    size_t step_count;             /* 0 while it is not known */
    struct step steps[MOST_STEPS]; /* the last one holds the caller, whichever that is */
};

struct known_stack {
    const uintptr_t *base;
    enum api_function_id function;
    uint64_t key;
    size_t step_count;
    struct step steps[MOST_STEPS + TRACE_MAX_FRAMES];
};

struct walk {
    struct known_stack stack;
    size_t route_count; /* of the steps up to the caller */
    bool is_regular;    /* each return address lay where we expect it */
    uintptr_t frames[TRACE_MAX_FRAMES];
    size_t count, most;
};

static const struct tracer_control *tracer;
static GHashTable *stacks;
static struct lock *stacks_lock;
static struct route routes[API_FUNCTION_COUNT];
static uintptr_t recent_callers[RECENT_CALLERS]; /* which have their stacks */
static struct known_stack recent_stacks[RECENT_STACKS];
static size_t stack_count;
static struct module self;

void callers_init(const struct tracer_control *its_tracer, GHashTable *its_stacks, struct lock *its_lock)
{
    tracer = its_tracer;
    stacks = its_stacks;
    stacks_lock = its_lock;
}

__attribute__((no_sanitize("address"))) static uintptr_t read_stack(const uintptr_t *base, size_t word)
{
    return base[word];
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
                           read_stack(stack->base, word) == address;
        if (walk->is_regular)
            stack->steps[stack->step_count++] = (struct step){word, address};
    }
    if (module_contains(&self, address) || tracer->is_hidden(address))
        return _URC_NO_REASON;
    if (walk->count == 0 && walk->is_regular && stack->step_count <= MOST_STEPS)
        walk->route_count = stack->step_count;
    walk->frames[walk->count++] = address;
    return walk->count < walk->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

ALWAYS_INLINE bool steps_hold(const struct step *steps, size_t count, const uintptr_t *base)
{
    for (const struct step *step = steps; step < steps + count; step++)
        if (read_stack(base, step->word) != step->address)
            return false;
    return true;
}

/* 0 if the call has come another way. */
static uintptr_t follow_route(const struct route *route, const uintptr_t *base)
{
    size_t last = route->step_count - 1;
    return route->step_count && steps_hold(route->steps, last, base) ? read_stack(base, route->steps[last].word) : 0;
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

__attribute__((noinline)) static uint64_t unwind(enum api_function_id function, const uintptr_t *base, bool is_whole)
{
    for (const struct known_stack *each = recent_stacks; is_whole && each < recent_stacks + RECENT_STACKS; each++)
        if (each->base == base && each->function == function && steps_hold(each->steps, each->step_count, base))
            return each->key;
    if (!self.high)
        module_find((uintptr_t)visit_frame, &self);
    struct walk walk = {
        .stack = {.base = base, .function = function}, .is_regular = true, .most = is_whole ? TRACE_MAX_FRAMES : 1};
    _Unwind_Backtrace(visit_frame, &walk);
    if (walk.count == 0)
        return 0;
    routes[function].step_count = walk.route_count;
    memcpy(routes[function].steps, walk.stack.steps, walk.route_count * sizeof(struct step));
    walk.stack.key = add_stack(walk.frames, walk.count);
    if (is_whole && walk.is_regular)
        recent_stacks[stack_count++ % RECENT_STACKS] = walk.stack;
    return walk.stack.key;
}

__attribute__((noinline)) uint64_t callers_note(enum api_function_id function, bool is_whole)
{
    const uintptr_t *base = __builtin_frame_address(0);
    uintptr_t caller = is_whole ? 0 : follow_route(&routes[function], base);
    uintptr_t *recent = &recent_callers[caller % RECENT_CALLERS];
    if (LIKELY(caller && caller == *recent))
        return caller;
    /* A way through the loader may start like one that has not. */
    if (caller && !tracer->is_hidden(caller))
        return *recent = add_stack(&(uintptr_t){caller}, 1);
    return unwind(function, base, is_whole);
}
