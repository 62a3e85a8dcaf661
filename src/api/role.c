#include "api/role.h"

#include "base/words.h"

/* A parameter of the type gives the role to a function that is no command and makes nothing. The first row applies. */
static const struct {
    enum api_type_id type;
    enum role role;
} marks[] = {
    {API_TYPE_EXEC_INFO, ROLE_SET_EXEC_INFO},    {API_TYPE_BUILD_CALLBACK, ROLE_BUILD},
    {API_TYPE_PROGRAM_INFO, ROLE_PROGRAM_QUERY}, {API_TYPE_EVENT_INFO, ROLE_EVENT_QUERY},
    {API_TYPE_PROFILING_INFO, ROLE_TIMES_QUERY}, {API_TYPE_EVENT_CALLBACK, ROLE_NONE},
    {API_TYPE_EXECUTION_STATUS, ROLE_SIGNAL},
};

static bool has(const struct api_function *function, const char *param)
{
    return api_find_named(function, param) >= 0;
}

/* The type of the objects that it returns, or writes to a list; or NULL. */
static const struct api_type *made_type(const struct api_function *function)
{
    for (int i = function->field_count - 1; i >= 0; i--) {
        const struct api_type *type = function->fields[i].type;
        if (function->fields[i].creates)
            return type->kind == API_KIND_ARRAY ? type->element : type;
    }
    return NULL;
}

bool role_leads_to_memory(const struct api_type *type)
{
    return type->family == &api_types[API_TYPE_MEM] || type == &api_types[API_TYPE_KERNEL] ||
           type == &api_types[API_TYPE_COMMAND_BUFFER];
}

static enum role role_of_maker(const struct api_function *function, const struct api_type *made)
{
    if (made->kind == API_KIND_SVM)
        return ROLE_ALLOCATE;
    if (made == &api_types[API_TYPE_CONTEXT])
        return ROLE_NEW_CONTEXT;
    if (made == &api_types[API_TYPE_COMMAND])
        return ROLE_RECORD_COMMAND;
    if (role_leads_to_memory(made))
        return ROLE_NEW_OBJECT;
    return has(function, "binaries") || has(function, "il") ? ROLE_GIVE_PROGRAM : ROLE_NONE;
}

enum role role_of(const struct api_function *function)
{
    if (function->is_callback)
        return api_find_param(function, API_TYPE_EVENT) >= 0 ? ROLE_EVENT_CALLBACK : ROLE_NONE;
    if (function->freed >= 0)
        return ROLE_FREE;
    if (function->event >= 0) {
        bool unmaps = has(function, "mapped_ptr") || (has(function, "svm_ptr") && function->extent < 0);
        return unmaps ? ROLE_UNMAP : ROLE_COMMAND;
    }
    const struct api_type *made = made_type(function);
    if (made)
        return role_of_maker(function, made);
    if (has(function, "arg_value"))
        return ROLE_SET_ARGUMENT;
    if (has(function, "mutable_config") || has(function, "configs"))
        return ROLE_UPDATE_COMMANDS;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (api_find_param(function, marks[i].type) >= 0)
            return marks[i].role;
    return ROLE_NONE;
}
