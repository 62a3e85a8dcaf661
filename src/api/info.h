/* OpenCL's convention for answering a query. */
#pragma once

#include "api/opencl.h"

#include <string.h>

struct info_query {
    size_t capacity;
    void *value;
    size_t *size_ret;
};

static inline cl_int info_reply(struct info_query query, const void *answer, size_t bytes)
{
    if (query.value && query.capacity < bytes)
        return CL_INVALID_VALUE;
    if (query.value && bytes)
        memcpy(query.value, answer, bytes);
    if (query.size_ret)
        *query.size_ret = bytes;
    return CL_SUCCESS;
}

static inline cl_int info_reply_text(struct info_query query, const char *text)
{
    return info_reply(query, text, strlen(text) + 1);
}

/* The same for the functions that list handles. */
static inline cl_int info_reply_list(cl_uint capacity, void *list, cl_uint *count_ret, const void *handles,
                                     size_t count)
{
    if (list ? capacity == 0 : !count_ret)
        return CL_INVALID_VALUE;
    if (list && count)
        memcpy(list, handles, (count < capacity ? count : capacity) * sizeof(void *));
    if (count_ret)
        *count_ret = (cl_uint)count;
    return CL_SUCCESS;
}
