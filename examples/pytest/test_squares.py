"""Tests of squares.py that need no GPU and no driver. Run them with pytest, where pkg-config finds cltap."""

import numpy as np
import pyopencl as cl
import pytest

from squares import squares


def square(launch, data, scale):
    values = data.array(np.float32)[: launch.global_size[0]]
    values *= values * scale.array(np.float32)


def test_the_device_does_the_work(cltap):
    cltap.stub("square", square)
    assert list(squares([1, 2, 3], scale=2)) == [2, 8, 18]
    assert [call.launch_line for call in cltap.launches()] == [b"square(data=buffer#1, scale=2.0) global=[3]"]
    cltap.assert_order("clBuildProgram kernel=square clEnqueueReadBuffer")


def test_a_hostile_h100_gives_the_same(cltap):
    cltap.set("profile", "nvidia-h100")
    cltap.set("strict", 1)
    cltap.stub("square", square)
    assert list(squares([1, 2, 3])) == [1, 4, 9]


def test_without_device_memory_the_host_does_it(cltap):
    cltap.fail("clCreateBuffer:error=CL_MEM_OBJECT_ALLOCATION_FAILURE")
    assert list(squares([1, 2, 3])) == [1, 4, 9]
    assert cltap.calls("clCreateBuffer")[0].is_injected
    assert not cltap.launches()


def test_a_failed_launch_is_not_hidden(cltap):
    cltap.fail("clEnqueueNDRangeKernel:error=CL_OUT_OF_RESOURCES")
    with pytest.raises(cl.Error, match="OUT_OF_RESOURCES"):
        squares([1, 2, 3])
