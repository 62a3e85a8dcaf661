/* Pipe objects. Only kernels can reach their contents. */
#include "mock/mem.h"

cl_int mock_clCreatePipe(struct context *context, cl_mem_flags flags, cl_uint packet_bytes, cl_uint most_packets,
                         const cl_pipe_properties *properties, cl_mem *result)
{
    const cl_mem_flags usual = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    uint64_t largest = context_most(context, CL_DEVICE_PIPE_MAX_PACKET_SIZE);
    if (largest == 0)
        return reject(CL_INVALID_OPERATION, "this device has no pipes");
    if (flags & ~usual)
        return reject(CL_INVALID_VALUE, "a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
    if (properties)
        return reject(CL_INVALID_VALUE, "properties is not NULL");
    if (packet_bytes == 0 || most_packets == 0 || packet_bytes > largest)
        return reject(CL_INVALID_PIPE_SIZE,
                      "%u packets of %u bytes: neither may be 0, and this device's largest packet is %lu", most_packets,
                      packet_bytes, largest);
    size_t size = (size_t)packet_bytes * most_packets;
    TRY(mem_check_size(context, size, CL_MEM_OBJECT_ALLOCATION_FAILURE));
    struct mem *pipe = NULL;
    TRY(mem_new(context, CL_MEM_OBJECT_PIPE, flags, size, NULL, &pipe));
    pipe->packet_bytes = packet_bytes;
    pipe->most_packets = most_packets;
    *result = object_handle(pipe);
    return CL_SUCCESS;
}

static cl_int answer(const struct mem *pipe, cl_pipe_info name, struct info_query query)
{
    switch (name) {
    case CL_PIPE_PACKET_SIZE:
        return REPLY(query, cl_uint, pipe->packet_bytes);
    case CL_PIPE_MAX_PACKETS:
        return REPLY(query, cl_uint, pipe->most_packets);
    case CL_PIPE_PROPERTIES:
        return object_has_version(pipe, OPENCL(3, 0)) ? info_reply(query, NULL, 0) : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetPipeInfo(struct mem *pipe, cl_pipe_info name, struct info_query query)
{
    return mock_finish_query(answer(pipe, name, query), name, query);
}
