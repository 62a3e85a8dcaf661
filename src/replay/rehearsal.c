#include "replay/rehearsal.h"

#include "base/settings.h"
#include "mock/control.h"
#include "replay/player.h"
#include "replay/script/roles.h"
#include "replay/script/script.h"

#include <inttypes.h>

struct rehearsal {
    const char *profile;
    struct findings *findings;
    struct casting casting;
    struct player player;
    size_t (*take_reason)(char *text, size_t capacity);
    struct trace_call admitted;
    uint64_t launches, tried_launches;
};

static bool is_launch(const struct api_function *function)
{
    return function->event >= 0 && function->kernel >= 0;
}

static bool names_type(const struct api_function *function, enum api_type_id type)
{
    return api_find_param(function, type) >= 0 ||
           (function->returned >= 0 && function->fields[function->returned].type == &api_types[type]);
}

/* Nothing runs, so nothing needs to wait, and no transfer is made. */
static const struct trace_call *admit(void *data, const struct trace_call *call)
{
    struct rehearsal *rehearsal = data;
    const struct api_function *function = call->function;
    if (function->id == API_data_note) {
        uint64_t kind = trace_call_number(call, 0);
        return kind == TRACE_NOTE_GIVEN || kind == TRACE_NOTE_BINARY ? call : NULL;
    }
    const struct roles *roles = roles_of(function);
    if (!call->is_finished || trace_call_failed(call) || function->is_callback || roles->is_query ||
        (!is_launch(function) && (roles->events >= 0 || names_type(function, API_TYPE_EVENT))))
        return NULL;
    struct trace_value *values = (rehearsal->admitted = *call, rehearsal->admitted.values);
    if (is_launch(function)) {
        rehearsal->launches++;
        values[function->event] = values[roles->events] = values[function->fields[roles->events].count] =
            (struct trace_value){0};
    }
    if (function->id == API_clCreateContextFromType)
        values[api_find_param(function, API_TYPE_DEVICE_TYPE)] = (struct trace_value){NULL, CL_DEVICE_TYPE_ALL};
    return &rehearsal->admitted;
}

static bool lacks_something(const struct step *step)
{
    for (int i = 0; i < step->function->param_count; i++) {
        const struct operand *operand = &step->args[i];
        if (operand->entity && !operand->entity->values[0])
            return true;
        for (const struct link *link = operand->links; link && operand->kind == OPERAND_INPUT; link = link->next)
            if (link->operand.entity && !link->operand.entity->values[0])
                return true;
    }
    return false;
}

/* The mock follows a CL_MEM_USE_HOST_PTR only for a transfer or a kernel, so any address will do. */
static void lend_nothing(struct step *step)
{
    static _Alignas(4096) uint8_t nothing[1];
    int8_t host = step->function->host;
    int flags = api_find_param(step->function, API_TYPE_MEM_FLAGS);
    if (host < 0 || flags < 0 || step->args[host].entity || !trace_call_number(step->recorded, host))
        return;
    step->args[host] = operand_number((uintptr_t)nothing);
    step->args[flags].number &= ~(uint64_t)(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
    step->args[flags].number |= CL_MEM_USE_HOST_PTR;
}

/* The first error of a build's log, or the mock's reason. */
static char *explain(struct rehearsal *rehearsal, const struct step *step)
{
    char reason[512] = "";
    rehearsal->take_reason(reason, sizeof reason - 1);
    g_autofree char *log = player_build_log(&rehearsal->player, step);
    const char *error = log ? strstr(log, "error: ") : NULL;
    g_autofree char *line = error ? g_strndup(error, strcspn(error, "\n")) : NULL;
    return g_strescape(line ? line + strlen("error: ") : reason, "\"");
}

static void report(struct rehearsal *rehearsal, const struct step *step, struct outcome outcome)
{
    const struct trace_call *call = step->recorded;
    g_autofree char *reason =
        outcome.kind == OUTCOME_MADE ? explain(rehearsal, step) : g_strdup("it has no such function");
    /* These follow from an earlier failure, or from this machine. */
    if (outcome.status == CL_INVALID_KERNEL_ARGS || outcome.status == CL_INVALID_PROGRAM_EXECUTABLE ||
        outcome.status == CL_INVALID_BINARY || g_str_has_suffix(reason, "file not found")) {
        rehearsal->tried_launches -= step->launch != NULL;
        return;
    }
    struct site site = {call->function,
                        step->launch ? g_intern_string(step->launch->kernel->kernel.name) : NULL,
                        g_hash_table_lookup(call->process->stacks, word_pointer(call->stack)),
                        step->seq,
                        call->tid,
                        call->layout->is_hidden};
    struct finding *finding = findings_add(
        rehearsal->findings,
        &(struct finding){
            .rule = RULE_PROFILE, .is_error = true, .variant = (uint32_t)outcome.status, .calls = {{"made by", site}}},
        call->process);
    if (finding)
        finding->text = g_strdup_printf("%s on %s: %s", outcome.status ? API_NAME(STATUS, outcome.status) : "a failure",
                                        rehearsal->profile, reason);
}

static bool take(void *data, const struct step *step)
{
    struct rehearsal *rehearsal = data;
    if (step->kind == STEP_FIND) {
        struct stage *stage = rehearsal->casting.stages->pdata[0];
        g_hash_table_insert(rehearsal->casting.handles, word_pointer(step->target->recorded),
                            step->target->platform == step->target ? stage : stage->devices->pdata[0]);
        player_find(&rehearsal->player, step->target);
    }
    if (step->kind != STEP_CALL || !step->recorded || lacks_something(step))
        return true;
    struct step changed = *step;
    lend_nothing(&changed);
    rehearsal->tried_launches += step->launch != NULL;
    struct outcome outcome = player_call(&rehearsal->player, &changed);
    if (!outcome_is_expected(outcome, step))
        report(rehearsal, step, outcome);
    return true;
}

static const struct mock_control *open_mock(struct rehearsal *rehearsal, const struct survey *survey)
{
    for (const struct setting *each = setting_table; each->parse; each++)
        if (each->flag && each->variable)
            unsetenv(each->variable);
    setenv("CLTAP_PROFILE", rehearsal->profile, 1);
    setenv("CLTAP_KERNELS", "skip", 1);
    if (!casting_init(&rehearsal->casting, survey, VENDORS_MOCK))
        return NULL;
    struct stage *stage = rehearsal->casting.stages->pdata[0];
    stage->is_literal = true;
    rehearsal->player = (struct player){.casting = &rehearsal->casting, .is_faithful = true};
    rehearsal->take_reason = stage->platform.look_up(API_TAKE_REASON);
    return stage->platform.look_up(MOCK_CONTROL_NAME);
}

bool rehearsal_run(const char *path, const char *profile, struct findings *findings)
{
    struct rehearsal rehearsal = {.profile = profile, .findings = findings};
    struct plan plan;
    bool is_listed = plan_init_blank(&plan, path);
    const struct mock_control *mock = is_listed ? open_mock(&rehearsal, plan.surveys->pdata[0]) : NULL;
    bool is_whole = mock != NULL;
    for (guint i = 0; is_whole && i < plan.surveys->len; i++) {
        is_whole = script_survey(plan.surveys->pdata[i], &(struct script_options){.admit = admit}, take, &rehearsal) ==
                   SCRIPT_DONE;
        mock->reset();
    }
    if (is_whole && rehearsal.tried_launches < rehearsal.launches)
        message("%" PRIu64 " of %" PRIu64
                " launches were not tried on %s: their program is a binary, includes a file that "
                "is gone, or needs something that has failed",
                rehearsal.launches - rehearsal.tried_launches, rehearsal.launches, profile);
    if (is_listed)
        casting_finish(&rehearsal.casting);
    plan_finish(&plan);
    return is_whole;
}
