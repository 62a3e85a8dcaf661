#include "replay/script/calls.h"

#include "replay/script/launches.h"
#include "replay/script/lives.h"
#include "replay/script/programs.h"
#include "replay/script/transfers.h"
#include "replay/script/translate.h"
#include "replay/script/waits.h"

/* The devices that a type stands for differ between drivers, so the context gets those that it had. */
static void name_devices(struct script *script, struct step *step)
{
    enum { PROPERTIES, TYPE, COUNT = 1, DEVICES };
    const GArray *devices = script->prelude->devices;
    memmove(&step->args[DEVICES + 1], &step->args[TYPE + 1],
            (step->function->field_count - TYPE - 1) * sizeof *step->args);
    step->function = &api_functions[API_clCreateContext];
    step->args[COUNT] = operand_number(devices->len);
    step->args[DEVICES] =
        translate_memory(script, &api_types[API_TYPE_DEVICE_ARRAY],
                         (struct trace_value){(uint8_t *)devices->data, devices->len * sizeof(void *)});
}

/* Drivers list a program's kernels in different orders. */
static void create_by_name(struct script *script, const struct step *all, struct entity *kernel)
{
    enum { PROGRAM, NAME, ERRCODE, RETURNED };
    struct step step;
    script_begin_call(script, &step, API_clCreateKernel, kernel);
    step.recorded = all->recorded;
    step.args[PROGRAM] = all->args[0];
    step.args[NAME] = operand_input(kernel->kernel.name, strlen(kernel->kernel.name));
    step.args[ERRCODE] = operand_output(sizeof(cl_int));
    step.args[RETURNED] = operand_entity(kernel, 0);
    script_emit(script, &step);
}

static enum expectation expectation_of(const struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    if (!script->call->is_finished)
        return EXPECT_ANYTHING;
    if (script->roles->is_query)
        return EXPECT_ANSWER_IF_SAME;
    bool counts_root =
        (function->retains || function->releases) && step->args[0].entity && step->args[0].entity->is_root;
    return counts_root || function->id == API_clCreateContextFromType ? EXPECT_STATUS_IF_SAME : EXPECT_STATUS;
}

/* A loader answers a call that it cannot route, and a driver may count on that. */
static struct entity *find_platform(const struct step *step)
{
    const struct api_function *function = step->function;
    for (int i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        const struct entity *entity = operand_subject(&step->args[i]);
        if (field->passing == API_IN_PROPERTIES && function->id == API_clCreateContext)
            continue;
        if (entity && step->args[i].kind != OPERAND_OUTPUT)
            return lives_platform(entity);
        if (field->type->holds_handles && function->id != API_clEnqueueCommandBufferKHR)
            return NULL;
    }
    return NULL;
}

static void check_counts(struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    const struct entity *subject = function->releases ? step->args[0].entity : NULL;
    if (subject && subject->references == 0 && !subject->is_root)
        script_flaw(script, "releases " ENTITY_FORMAT " once too often", ENTITY_NAME(subject));
    if (function->freed < 0)
        return;
    bool is_inner = step->args[function->freed].entity && step->args[function->freed].number;
    for (const struct link *link = step->args[function->freed].links; link; link = link->next)
        is_inner |= link->operand.number != 0;
    if (is_inner)
        script_flaw(script, "frees a pointer into the middle of an allocation");
}

/* Returns false if the call is left out. */
static bool is_fit(struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    if (!*script->flaw)
        return true;
    /* To leave out a count changes no result. A callback of clEnqueueSVMFree frees what we have freed already. */
    bool is_harmless = script->roles->is_query || function->retains || function->releases ||
                       (function->freed >= 0 && function->event < 0);
    if (script_has_succeeded(script) && !is_harmless)
        script_refuse(script, "%s", script->flaw);
    script->totals.unsafe_calls += trace_call_failed(script->call);
    return false;
}

static void emit(struct script *script, struct step *step, const struct ends *ends)
{
    const struct api_function *function = step->function;
    if (!waits_unblock_failure(script, step))
        return;
    if (function->id == API_clCreateKernelsInProgram && step->args[2].links)
        lives_each_new(step, create_by_name, script);
    else if (!script->call->is_finished && waits_must_split(script, step))
        return;
    else if (function->event >= 0)
        transfers_emit(script, step, ends);
    else if (function->waits && waits_must_split(script, step))
        waits_split(script, step);
    else
        script_emit(script, step);
}

/* Most calls of most programs, which none of the other stages concerns. Returns false for any other. */
static bool take_simple(struct script *script, struct step *step)
{
    const struct entity *subject = step->args[0].entity;
    if (!script->roles->is_simple || !script_has_succeeded(script) || *script->flaw || script->is_absent || !subject ||
        !subject->platform)
        return false;
    bool sets_argument = step->function->arg_index >= 0;
    if (!sets_argument && (subject->is_root || subject->references == 0 || script->late_launches.length > 0))
        return false;
    step->platform = subject->platform;
    if (sets_argument)
        launches_set_argument(script, step);
    script_emit(script, step);
    if (!sets_argument)
        lives_count(script, step);
    return true;
}

static bool prepare(struct script *script, struct step *step)
{
    const struct trace_call *call = script->call;
    bool is_rehearsal = script->options->admit != NULL;
    if (!is_rehearsal && step->function->returned >= 0 && step->args[step->function->returned].entity &&
        entity_is(step->args[step->function->returned].entity, API_TYPE_CONTEXT)) {
        if (!script->prelude->devices || script->prelude->devices->len == 0)
            script_flaw(script, "makes a context whose devices the trace does not describe");
        else if (step->function->id == API_clCreateContextFromType)
            name_devices(script, step);
    }
    if (script->is_absent)
        return false;
    if (!*script->flaw)
        programs_adapt(script, step);
    check_counts(script, step);
    step->platform = is_rehearsal ? lives_any_platform(script) : find_platform(step);
    step->expectation = expectation_of(script, step);
    step->status = call->status;
    step->gives_null = api_fails_by_null(step->function) && trace_call_failed(call);
    if (step->platform)
        return true;
    /* In the survey, a device's platform is not known before its first context. */
    const struct entity *first = lives_first_object(step);
    bool is_early = script->surveying && first && entity_is(first, API_TYPE_DEVICE) && step->function->returned < 0;
    if (!is_early && (first || step->function->returned >= 0 || step->function->event >= 0))
        script_flaw(script, "names no object that leads to a driver");
    return is_early || *script->flaw;
}

static bool asks_for_binaries(const struct step *step)
{
    return step->function->id == API_clGetProgramInfo && step->args[1].number == CL_PROGRAM_BINARIES;
}

/* The recorded driver got a marker in the command's place, and so does this one. */
static void emit_marker(struct script *script, const struct step *command)
{
    enum { QUEUE, COUNT, LIST, EVENT };
    const struct api_function *function = command->function;
    struct step step;
    script_begin_call(script, &step, API_clEnqueueMarkerWithWaitList, command->args[function->queue].entity);
    step.args[QUEUE] = command->args[function->queue];
    step.args[COUNT] = command->args[function->fields[script->roles->events].count];
    step.args[LIST] = command->args[script->roles->events];
    step.args[EVENT] = command->args[function->event];
    waits_note_gates(script, command);
    lives_adopt(script, &step);
    if (step.args[COUNT].number == 0 && !step.args[EVENT].links)
        return;
    if (step.args[COUNT].number == 0) {
        /* OpenCL 1.0 has this one too. */
        step.function = &api_functions[API_clEnqueueMarker];
        step.args[1] = step.args[EVENT];
    }
    script_emit(script, &step);
}

void calls_take(struct script *script)
{
    const struct trace_call *call = script->call;
    bool has_succeeded = script_has_succeeded(script);
    script->roles = roles_of(call->function);
    script->flaw[0] = '\0';
    script->is_absent = false;
    if (!call->is_finished && call->function->event >= 0)
        g_hash_table_add(script->unfinished, word_pointer(call->start_ns));
    enum injection_kind injection = trace_call_injection(call).kind;
    bool is_dropped = injection == INJECTION_LATE && has_succeeded && injection_drops_command(call->function);
    if (injection == INJECTION_ANSWER)
        return;
    if (script->roles->refusal && !trace_call_failed(call))
        script_refuse(script, "%s", script->roles->refusal);
    if (script->roles->refusal || script->roles->is_ignored)
        return;
    struct step step;
    script_begin_call(script, &step, call->function->id, NULL);
    step.recorded = call;
    translate_call(script, &step);
    if (take_simple(script, &step) || !prepare(script, &step))
        return;
    if (injection == INJECTION_CHANGE)
        step.status = CL_SUCCESS;
    if (is_dropped) {
        if (is_fit(script, &step))
            emit_marker(script, &step);
        return;
    }
    bool concerns_memory = script->roles->concerns_memory && !*script->flaw;
    struct ends ends;
    ends.source = ends.target = NULL;
    if (concerns_memory)
        ends = memories_check(script, &step);
    if (!is_fit(script, &step) || asks_for_binaries(&step) || waits_poll(script, &step))
        return;
    if (!trace_call_failed(call) || call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        waits_note_gates(script, &step);
    struct launch launch;
    step.launch = launches_begin(script, &step, &launch) ? &launch : NULL;
    if (!is_fit(script, &step))
        return;
    lives_adopt(script, &step);
    if (has_succeeded && concerns_memory) {
        memories_create(script, &step, &ends);
        if (script->end != SCRIPT_DONE)
            return;
        memories_transfer(script, &step, &ends);
    }
    if (has_succeeded)
        launches_note(script, &step, &ends);
    emit(script, &step, &ends);
    if (has_succeeded && concerns_memory)
        memories_complete(script, &step);
    if (has_succeeded)
        waits_note_object(script, &step);
    launches_end(script, step.launch);
    if (has_succeeded)
        lives_count(script, &step);
}
