"""cltap's test kit as the pytest fixture `cltap`. Copy this file beside your tests."""

import ctypes
import gc
import subprocess
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_long, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

# Loading it makes the mock the only driver, so this must come before the first OpenCL call.
LIBRARY = ctypes.CDLL(subprocess.check_output(["pkg-config", "--variable=library", "cltap"], text=True).strip())


class Argument(ctypes.Structure):
    _fields_ = [
        ("kind", c_int),
        ("name", c_char_p),
        ("type_name", c_char_p),
        ("data", c_void_p),
        ("size", c_size_t),
        ("handle", c_void_p),
        ("image_and_sampler", c_uint64 * 11),
    ]

    def array(self, dtype):
        """A view of the buffer or the value."""
        return np.frombuffer((ctypes.c_char * self.size).from_address(self.data), dtype)


class Launch(ctypes.Structure):
    _fields_ = [
        ("kernel", c_char_p),
        ("dimensions", c_uint32),
        ("offset", c_size_t * 3),
        ("global_size", c_size_t * 3),
        ("local_size", c_size_t * 3),
        ("argument_count", c_size_t),
        ("arguments", POINTER(Argument)),
    ]


class Value(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("text", c_char_p), ("number", c_uint64), ("data", c_void_p), ("size", c_size_t)]


class Call(ctypes.Structure):
    _fields_ = [
        ("number", c_uint64),
        ("function", c_char_p),
        ("line", c_char_p),
        ("status", c_int32),
        ("is_injected", c_bool),
        ("reason", c_char_p),
        ("argument_count", c_size_t),
        ("arguments", POINTER(Value)),
        ("returned", Value),
        ("launch", POINTER(Launch)),
        ("launch_line", c_char_p),
    ]


STUB = ctypes.CFUNCTYPE(c_int, POINTER(Launch), c_void_p)
CL_OUT_OF_RESOURCES = -5

for name, result, parameters in [
    ("error", c_char_p, []),
    ("reset", c_bool, []),
    ("set", c_bool, [c_char_p, c_char_p]),
    ("set_stub", c_bool, [c_char_p, STUB, c_void_p]),
    ("fail", c_bool, [c_char_p]),
    ("call_count", c_long, [c_char_p]),
    ("get_call", POINTER(Call), [c_char_p, c_size_t]),
    ("launch_count", c_long, [c_char_p]),
    ("get_launch", POINTER(Call), [c_char_p, c_size_t]),
    ("check_clean", c_bool, []),
    ("check_order", c_bool, [c_char_p]),
]:
    function = getattr(LIBRARY, f"cltap_{name}")
    function.restype, function.argtypes = result, parameters


def require(is_ok):
    __tracebackhide__ = True
    if not is_ok:
        pytest.fail(LIBRARY.cltap_error().decode(errors="replace"))


class Kit:
    def __init__(self):
        self.stubs = []  # ctypes frees a callback that nothing holds
        self.exceptions = []

    def set(self, option, value):
        require(LIBRARY.cltap_set(option.encode(), str(value).encode()))

    def stub(self, kernel, function):
        """The function gets the launch, and then each argument."""

        def run(launch, _user_data):
            try:
                function(launch[0], *launch[0].arguments[: launch[0].argument_count])
                return 0
            except BaseException as exception:  # which ctypes would only print
                self.exceptions.append(exception)
                return CL_OUT_OF_RESOURCES

        self.stubs.append(STUB(run))
        require(LIBRARY.cltap_set_stub(kernel.encode(), self.stubs[-1], None))

    def fail(self, rules):
        require(LIBRARY.cltap_fail(rules.encode()))

    def calls(self, functions=None):
        return self._list(LIBRARY.cltap_call_count, LIBRARY.cltap_get_call, functions)

    def launches(self, kernel=None):
        return self._list(LIBRARY.cltap_launch_count, LIBRARY.cltap_get_launch, kernel)

    def assert_order(self, steps):
        require(LIBRARY.cltap_check_order(steps.encode()))

    @staticmethod
    def _list(count, get, text):
        text = text and text.encode()
        require(count(text) >= 0)
        return [get(text, i)[0] for i in range(count(text))]


@pytest.fixture
def cltap():
    gc.collect()  # PyOpenCL releases an object when Python frees it, which must not be after a reset
    require(LIBRARY.cltap_reset())
    kit = Kit()
    yield kit
    gc.collect()
    if kit.exceptions:
        raise kit.exceptions[0]
    require(LIBRARY.cltap_check_clean())
