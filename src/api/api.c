#include "api/api.h"

#include "base/words.h"

#include <stdio.h>
#include <string.h>

const struct api_type *api_find_type(const char *name)
{
    for (size_t i = 0; i < API_TYPE_COUNT; i++)
        if (strcmp(api_types[i].name, name) == 0)
            return &api_types[i];
    return NULL;
}

const struct api_member *api_find_member(const struct api_type *type, uint64_t value)
{
    uint64_t mask = word_mask(type->size);
    for (size_t i = 0; i < type->member_count; i++)
        if (((type->members[i].value ^ value) & mask) == 0)
            return &type->members[i];
    return NULL;
}

const struct api_function *api_find_function(const char *name, const struct api_function *after)
{
    for (size_t i = after ? after->id + 1 : 0; i < API_FUNCTION_COUNT; i++)
        if (strcmp(api_functions[i].name, name) == 0)
            return &api_functions[i];
    return NULL;
}

const struct api_function *api_find_revision(const char *name, cl_version version)
{
    const struct api_function *function = api_find_function(name, NULL);
    while (function && (version < function->revision.version) != function->revision.before)
        function = api_find_function(name, function);
    return function;
}

const cl_name_version *api_find_versioned(const void *answer, size_t size, const char *name)
{
    const cl_name_version *entries = answer;
    for (size_t i = 0; i < size / sizeof *entries; i++)
        if (strncmp(entries[i].name, name, sizeof entries->name) == 0)
            return &entries[i];
    return NULL;
}

size_t api_slot_count(cl_version version)
{
    static const struct {
        cl_version version;
        size_t slots;
    } ends[] = {
        {OPENCL(3, 1), API_SLOT_COUNT},
        {OPENCL(3, 0), API_SLOT(clSetContextDestructorCallback) + 1},
        {OPENCL(2, 2), API_SLOT(clCreateBufferWithProperties)},
        {OPENCL(2, 1), API_SLOT(clSetProgramReleaseCallback)},
        {OPENCL(2, 0), API_SLOT(clGetKernelSubGroupInfoKHR)},
        {OPENCL(1, 2), API_SLOT(clCreateFromGLTexture) + 1},
        {OPENCL(1, 1), API_SLOT(clEnqueueCopyBufferRect) + 1},
    };
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (version >= ends[i].version)
            return ends[i].slots;
    return API_SLOT(clGetGLContextInfoKHR) + 1;
}

static const char digits[] = "0123456789";

cl_version api_version_after(const char *text, const char *prefix)
{
    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return 0;
    const char *major = text + strlen(prefix);
    bool is_version = strspn(major, digits) == 1 && major[1] == '.' && strspn(major + 2, digits) == 1;
    return is_version ? CL_MAKE_VERSION((cl_uint)(major[0] - '0'), (cl_uint)(major[2] - '0'), 0) : 0;
}

cl_version api_parse_version(const char *text)
{
    return api_version_after(text + strcspn(text, digits), "");
}

const char *api_name_of(enum api_type_id type, cl_int value, char spare[16])
{
    const struct api_member *member = api_find_member(&api_types[type], (uint32_t)value);
    snprintf(spare, 16, "%d", value);
    return member ? member->name : spare;
}

int api_find_param(const struct api_function *function, enum api_type_id type)
{
    for (int i = 0; i < function->param_count; i++)
        if (function->fields[i].type == &api_types[type])
            return i;
    return -1;
}

int api_find_named(const struct api_function *function, const char *name)
{
    for (int i = 0; i < function->param_count; i++)
        if (strcmp(function->fields[i].name, name) == 0)
            return i;
    return -1;
}

size_t api_property_words(const struct api_type *type, const void *list, size_t count)
{
    const struct api_member *key = api_find_member(type, word_at(list, 0));
    if (!key || !key->is_list)
        return 2;
    size_t last = 1;
    while (last < count && (int64_t)word_at(list, last) != key->list_end)
        last++;
    return last + 1;
}

cl_command_queue_properties api_add_profiling(cl_queue_properties *list)
{
    while (list[0] != 0 && list[0] != CL_QUEUE_PROPERTIES)
        list += 2;
    cl_command_queue_properties flags = list[1];
    list[0] = CL_QUEUE_PROPERTIES;
    list[1] |= CL_QUEUE_PROFILING_ENABLE;
    return flags;
}
