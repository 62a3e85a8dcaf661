#include "tracer/reasons.h"

#include "base/module.h"
#include "tracer/guest.h"
#include "tracer/recording.h"
#include "tracer/tracer.h"

/* Set once; the function last, as it tells that the module is there. */
static struct module mock;
static _Atomic(reason_taker) take_reason;

void tracer_ask_reasons(reason_taker taker)
{
    pthread_mutex_lock(&recording.lock);
    if (!take_reason && module_find((uintptr_t)taker, &mock))
        take_reason = taker;
    pthread_mutex_unlock(&recording.lock);
}

/* 0 if it cannot be read. */
static uint64_t read_word(uint64_t address)
{
    uint64_t word = 0;
    guest_read(&(struct guest){0}, address, &word, sizeof word);
    return word;
}

static bool is_of_mock(uint64_t handle)
{
    return module_contains(&mock, read_word(handle));
}

/* The mock may still hold the reason of a command that failed later, or of a question of ours. That must not go to a
 * call which the loader answered itself or gave to another driver. A loader goes by a call's first handle. */
static bool has_reached_mock(const struct api_function *function, const void *target, const uint64_t *args)
{
    if (module_contains(&mock, (uintptr_t)target))
        return true;
    for (int i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        if (field->passing == API_IN_PROPERTIES && args[i])
            return true; /* it may name the platform */
        if (field->passing == API_IN_WORD && field->type->kind == API_KIND_HANDLE)
            return args[i] ? is_of_mock(args[i]) : field->type == &api_types[API_TYPE_PLATFORM];
        if (field->passing == API_IN_MEMORY && field->type->holds_handles && field->count >= 0)
            return args[field->count] && is_of_mock(read_word(args[i]));
    }
    return true;
}

void reasons_fetch(struct level *level, const struct api_function *function, const void *target, const uint64_t *args)
{
    reason_taker take = take_reason;
    if (take && !level)
        take(&(char){0}, 1);
    if (!level)
        return;
    size_t size = take ? take(level->reason, sizeof level->reason) : 0;
    level->reason_size = size > 0 && has_reached_mock(function, target, args) ? size : 0;
}
