"""The code under test: squares numbers on an OpenCL device, or on the host if the device has no room."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void square(global float *data, float scale)
{
    size_t i = get_global_id(0);
    data[i] = scale * data[i] * data[i];
}
"""


def squares(numbers, scale=1.0):
    data = np.array(numbers, dtype=np.float32)
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    try:
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    except cl.MemoryError:
        return scale * data * data
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(cache_dir=False), "square")
    kernel.set_args(buffer, np.float32(scale))
    done = cl.enqueue_nd_range_kernel(queue, kernel, data.shape, None)
    cl.enqueue_copy(queue, data, buffer, wait_for=[done])
    return data
