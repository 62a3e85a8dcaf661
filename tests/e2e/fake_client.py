"""Calls the fake drivers through ctypes. Usage: fake_client.py SCENARIO LOADER DRIVER...; prints JSON."""

import ctypes
import json
import struct
import sys
from ctypes import CFUNCTYPE, c_char_p, c_uint, c_uint64, c_void_p

HANDLES = (
    "cl_platform_id cl_device_id cl_context cl_command_queue cl_mem cl_sampler cl_program cl_kernel cl_event "
    "cl_semaphore_khr cl_command_buffer_khr cl_mutable_command_khr cl_accelerator_intel"
).split()
OPAQUE = "CLeglDisplayKHR CLeglImageKHR CLeglSyncKHR cl_GLsync".split()

loader = ctypes.CDLL(sys.argv[2])
loader.clGetPlatformIDs(0, None, ctypes.byref(c_uint()))
loader.clGetExtensionFunctionAddressForPlatform.restype = loader.clGetExtensionFunctionAddress.restype = c_void_p
kept = []


def memory(content):
    kept.append(ctypes.create_string_buffer(content, max(len(content), 4096)))
    return ctypes.addressof(kept[-1])


class Driver:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.fake_object.restype = c_void_p
        self.object = self.library.fake_object()
        self.count = c_uint.in_dll(self.library, "fake_call_count")
        self.log = (c_uint64 * 16 * 64).in_dll(self.library, "fake_calls")

    def look_up(self, name):
        return loader.clGetExtensionFunctionAddressForPlatform(c_void_p(self.object), c_char_p(name.encode()))

    def call(self, address, *args):
        """Returns the arguments of each call that reached the driver."""
        self.count.value = 0
        CFUNCTYPE(c_uint64, *[c_uint64] * len(args))(address)(*args)
        return [list(self.log[i][: len(args)]) for i in range(self.count.value)]


def make_argument(driver, param, position):
    """Returns the argument, and whether it is a plain number."""
    words = param.replace("*", " * ").split()
    is_handle = any(word in HANDLES for word in words[:-1])
    if param == "callback" or words[-1] == "user_data":
        return 0, False
    if "*" in words or param.endswith("[]"):
        is_platform_list = "cl_context_properties" in words
        return (
            memory(
                struct.pack("3Q", 0x1084, driver.object, 0)
                if is_platform_list
                else struct.pack("Q", driver.object) * 16
                if is_handle
                else b""
            ),
            False,
        )
    return (driver.object, False) if is_handle or words[0] in OPAQUE else (position + 20, True)


def every_function(driver):
    plan = json.load(open("plan.json"))
    report = {}
    for name, params in plan["functions"].items():
        made = [make_argument(driver, param, i) for i, param in enumerate(params)]
        args = [arg for arg, _ in made]
        numbers = {i: arg for i, (arg, is_number) in enumerate(made) if is_number}
        in_table = name in plan["dispatch"] and hasattr(loader, name)
        address = ctypes.cast(loader[name], c_void_p).value if in_table else driver.look_up(name)
        seen = driver.call(address, *args)
        arrived = any(all(call[i] & 0xFFFFFFFF == number for i, number in numbers.items()) for call in seen)
        report[name] = {"numbers": numbers, "arrived": arrived}
    return report


def two_platforms(*drivers):
    addresses = [driver.look_up("clTerminateContextKHR") for driver in drivers]
    counts = []
    for driver, address in zip(drivers, addresses):
        for each in drivers:
            each.count.value = 0
        driver.call(address, driver.object)
        counts.append([each.count.value for each in drivers])
    return counts


def look_ups(driver):
    by_name = loader.clGetExtensionFunctionAddress(b"clMemFreeINTEL")
    driver.call(by_name, driver.object, 0)
    driver.call(loader.clGetExtensionFunctionAddress(b"clRetainDeviceEXT"), driver.object)
    unknown = driver.look_up("clSecretINTEL")
    own = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("clGetExtensionFunctionAddress", driver.library))(b"clSecretINTEL")
    return {
        "untouched": unknown == own,
        "missing": driver.look_up("clMissingINTEL"),
        "stable": by_name == driver.look_up("clMemFreeINTEL"),
    }


def revisions(early, late):
    number = memory(struct.pack("i", 5))
    arguments = memory(struct.pack("IQQ", 2, 4, number))
    config = struct.pack("QIIII6Q", 0, 1, 0, 0, 2, arguments, 0, 0, 0, memory(struct.pack("2Q", 8, 9)), 0)
    linked = memory(struct.pack("IQIQ", 0, 0, 1, memory(struct.pack("IQ", 1, 0) + config)))
    early.call(early.look_up("clUpdateMutableCommandsKHR"), 0, linked)
    late.call(late.look_up("clUpdateMutableCommandsKHR"), 0, 1, memory(b""), memory(struct.pack("Q", memory(config))))
    return [
        early.call(early.look_up("clCommandCopyBufferKHR"), 0, 0, 0, 0, 11, 22, 33, 0, 0, 0, 0),
        late.call(late.look_up("clCommandCopyBufferKHR"), 0, 0, 0, 0, 0, 11, 22, 33, 0, 0, 0, 0),
    ]


def short_table(driver):
    loader.clFlush(c_void_p(driver.object))
    return driver.library.fake_table_is_overrun()


print(json.dumps(globals()[sys.argv[1]](*map(Driver, sys.argv[3:]))))
