/* The calls. */
#include "replay/player.h"

#include "replay/play/hosts.h"

/* It stands for every type of callback: none returns anything, and the caller clears away the arguments. */
static void CL_CALLBACK do_nothing(void)
{
}

struct stage *player_stage(const struct player *player, const struct entity *entity)
{
    return entity->platform->attachments[player->index].data;
}

static void keep(void *stage)
{
    (void)stage;
}

void player_find(struct player *player, struct entity *root)
{
    void *chosen = g_hash_table_lookup(player->casting->handles, word_pointer(root->recorded));
    if (root->platform == root)
        root->attachments[player->index] = (struct attachment){chosen, keep};
    root->values[player->index] =
        (uintptr_t)(root->platform == root && chosen ? ((struct stage *)chosen)->platform.id : chosen);
}

static uint64_t realize_memory(const struct player *player, struct arena *arena, const struct operand *operand);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the structures that the script builds */
ALWAYS_INLINE uint64_t realize(const struct player *player, struct arena *arena, const struct operand *operand)
{
    if (operand->kind == OPERAND_NUMBER)
        return operand->number;
    if (operand->kind == OPERAND_ENTITY)
        return operand->entity->values[player->index] + operand->number;
    return operand->kind == OPERAND_CALLBACK ? (uintptr_t)do_nothing : realize_memory(player, arena, operand);
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
static uint64_t realize_memory(const struct player *player, struct arena *arena, const struct operand *operand)
{
    uint8_t *memory = arena_take(arena, operand->number + 1);
    if (operand->kind == OPERAND_OUTPUT)
        return (uintptr_t)memset(memory, 0, operand->number);
    bytes_copy(memory, operand->bytes, operand->number);
    memory[operand->number] = '\0';
    for (const struct link *link = operand->links; link; link = link->next)
        bytes_copy(memory + link->offset, &(uint64_t){realize(player, arena, &link->operand)}, link->bytes);
    return (uintptr_t)memory;
}

static void ask_params(const struct player *player, const struct stage *stage, struct entity *kernel)
{
    static const cl_uint keys[] = {CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                   CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_TYPE_QUALIFIER};
    cl_kernel handle = word_pointer(kernel->values[player->index]);
    cl_uint count = 0;
    if (kernel->kernel.params || !handle || !stage->table.cl.clGetKernelArgInfo)
        return;
    stage->table.cl.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (cl_uint index = 0; index < count; index++) {
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            uint64_t answer[128];
            size_t size = 0;
            if (stage->table.cl.clGetKernelArgInfo(handle, index, keys[i], sizeof answer, answer, &size) == CL_SUCCESS)
                kernel_params_learn(
                    &kernel->kernel.params,
                    &(struct trace_fact){0, keys[i], index, {(uint8_t *)answer, MIN(size, sizeof answer)}});
        }
    }
}

static void take_results(const struct player *player, const struct step *step, const uint64_t *args, uint64_t result)
{
    const struct api_function *function = step->function;
    for (int i = 0; i < function->param_count; i++)
        for (const struct link *link = step->args[i].links; link && step->args[i].kind == OPERAND_OUTPUT;
             link = link->next)
            link->operand.entity->values[player->index] = word_load(word_pointer(args[i] + link->offset), link->bytes);
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    if (!made)
        return;
    made->values[player->index] = result;
    if (player->asks_params && entity_is(made, API_TYPE_KERNEL))
        ask_params(player, player_stage(player, made), made);
    if (result && made->memory && made->memory->host)
        hosts_lend(player, made);
}

/* The driver's revision of the function may have one parameter more or fewer. */
static uint64_t invoke(const struct api_function *ours, const struct api_function *theirs, void *address,
                       const uint64_t *args)
{
    if (ours == theirs)
        return api_invokers[ours->id](address, args);
    uint64_t moved[API_MAX_FIELDS];
    for (int i = 0; i < theirs->param_count; i++) {
        int position = api_find_named(ours, theirs->fields[i].name);
        moved[i] = position < 0 ? 0 : args[position];
    }
    return api_invokers[theirs->id](address, moved);
}

struct outcome player_call(struct player *player, const struct step *step)
{
    const struct api_function *function = step->function;
    const struct api_function *theirs = function;
    struct stage *stage = player_stage(player, step->platform);
    bool is_optional = step->expectation == EXPECT_STATUS_IF_SAME || step->expectation == EXPECT_ANSWER_IF_SAME;
    void *address = stage && (player->is_faithful || !is_optional) ? stage_find(stage, &theirs) : NULL;
    if (!address) {
        bool matters = !is_optional && step->status == CL_SUCCESS && !step->gives_null;
        return (struct outcome){.kind = matters ? OUTCOME_NO_FUNCTION : OUTCOME_LEFT_OUT};
    }
    if (step->is_gated && stage->flush_waits && function->id == API_clFlush)
        return (struct outcome){.kind = OUTCOME_LEFT_OUT};
    uint64_t args[API_MAX_FIELDS];
    uint64_t last = 0;
    bool has_results = function->returned >= 0;
    for (int i = 0, count = function->param_count; i < count; i++) {
        last = args[i] = realize(player, step->arena, &step->args[i]);
        has_results |= step->args[i].kind == OPERAND_OUTPUT;
    }
    for (int i = 0; i < function->param_count && function->extent >= 0 && function->moves != API_MOVES_WRITE; i++)
        hosts_forget(player, step->args[i].entity);
    uint64_t result = invoke(function, theirs, address, args);
    if (has_results)
        take_results(player, step, args, result);
    cl_int status = CL_SUCCESS;
    if (function->has_status)
        status = function->returned < 0 ? (cl_int)result : *(cl_int *)word_pointer(last);
    return (struct outcome){
        .kind = OUTCOME_MADE, .status = status, .gives_null = api_fails_by_null(function) && !result};
}

bool outcome_is_expected(struct outcome outcome, const struct step *step)
{
    if (outcome.kind != OUTCOME_MADE || step->expectation == EXPECT_ANYTHING)
        return outcome.kind != OUTCOME_NO_FUNCTION;
    if (outcome.status == step->status)
        return outcome.gives_null == step->gives_null;
    /* Such an answer as a build log has another length each time. */
    return step->expectation == EXPECT_ANSWER_IF_SAME && MIN(outcome.status, step->status) == CL_INVALID_VALUE &&
           MAX(outcome.status, step->status) == CL_SUCCESS;
}

char *player_build_log(const struct player *player, const struct step *step)
{
    const struct api_function *function = step->function;
    const struct entity *entity = step->args[function->returned >= 0 ? function->returned : 0].entity;
    if (api_find_param(function, API_TYPE_BUILD_CALLBACK) < 0 || !entity || !entity->values[player->index])
        return NULL;
    const cl_icd_dispatch *cl = &player_stage(player, entity)->table.cl;
    cl_program program = word_pointer(entity->values[player->index]);
    cl_device_id devices[256] = {NULL};
    size_t size = 0;
    if (cl->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL) ||
        cl->clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, 0, NULL, &size))
        return NULL;
    char *log = g_malloc0(size + 1);
    cl->clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return g_strchomp(log);
}
