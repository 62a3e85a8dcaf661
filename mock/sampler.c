#include "mock/sampler.h"

static cl_int create(struct context *context, uint64_t is_normalized, uint64_t addressing, uint64_t filter,
                     const struct properties *properties, cl_sampler *result)
{
    if (!context_any(context, CL_DEVICE_IMAGE_SUPPORT))
        return reject(CL_INVALID_OPERATION, "this device has no images");
    if (is_normalized > CL_TRUE)
        return reject(CL_INVALID_VALUE, "whether coordinates are normalized is neither true nor false");
    if (addressing < CL_ADDRESS_NONE ||
        addressing > (object_has_version(context, OPENCL(1, 1)) ? CL_ADDRESS_MIRRORED_REPEAT : CL_ADDRESS_REPEAT))
        return reject(CL_INVALID_VALUE, "0x%lX is not an addressing mode", addressing);
    if (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR)
        return reject(CL_INVALID_VALUE, "0x%lX is not a filter mode", filter);
    struct sampler *sampler = object_new(sizeof *sampler, API_TYPE_SAMPLER, &context->object, NULL);
    if (!sampler)
        return reject_memory();
    *sampler = (struct sampler){sampler->object, *properties, (cl_bool)is_normalized, (cl_addressing_mode)addressing,
                                (cl_filter_mode)filter};
    *result = object_handle(sampler);
    return CL_SUCCESS;
}

cl_int mock_clCreateSampler(struct context *context, cl_bool is_normalized, cl_addressing_mode addressing,
                            cl_filter_mode filter, cl_sampler *result)
{
    return create(context, is_normalized, addressing, filter, &(struct properties){.size = 0}, result);
}

cl_int mock_clCreateSamplerWithProperties(struct context *context, const cl_sampler_properties *list,
                                          cl_sampler *result)
{
    static const uint64_t keys[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE,
                                    0};
    struct properties properties;
    TRY(properties_read(&properties, list, keys, CL_INVALID_VALUE));
    return create(context, properties_get(&properties, keys[0], CL_TRUE),
                  properties_get(&properties, keys[1], CL_ADDRESS_CLAMP),
                  properties_get(&properties, keys[2], CL_FILTER_NEAREST), &properties, result);
}

cl_int mock_clRetainSampler(struct sampler *sampler)
{
    return object_retain(sampler);
}

cl_int mock_clReleaseSampler(struct sampler *sampler)
{
    return object_release(sampler);
}

static cl_int answer(const struct sampler *sampler, cl_sampler_info name, struct info_query query)
{
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return REPLY(query, cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT:
        return REPLY(query, void *, object_handle(sampler->object.context));
    case CL_SAMPLER_NORMALIZED_COORDS:
        return REPLY(query, cl_bool, sampler->is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return REPLY(query, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return REPLY(query, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return object_has_version(sampler, OPENCL(3, 0))
                   ? info_reply(query, sampler->properties.words, sampler->properties.size)
                   : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetSamplerInfo(struct sampler *sampler, cl_sampler_info name, struct info_query query)
{
    return mock_finish_query(answer(sampler, name, query), name, query);
}
