"""What the installed headers declare, read without the description's help."""

import os
import re
import subprocess

HEADERS = ["cl", "cl_gl", "cl_egl", "cl_ext", "cl_va_api_media_sharing_intel", "cl_icd"]


def preprocess(*flags):
    source = "".join(f"#include <CL/{name}.h>\n" for name in HEADERS)
    command = [
        "gcc",
        "-E",
        "-P",
        "-xc",
        "-DCL_TARGET_OPENCL_VERSION=300",
        "-DCL_ENABLE_BETA_EXTENSIONS",
        "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS",
        *os.environ.get("CPPFLAGS", "").split(),
        *flags,
        "-",
    ]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def functions():
    """Each function's parameters, as C text; a callback is just `callback`."""
    found = {}
    for name, rest in re.findall(r"extern\s[^;(]*?\b(cl[A-Z]\w+)\s*\(([^;]*);", preprocess()):
        rest = re.sub(r"void\s*\(\s*\*\s*\w+\)\s*\([^)]*\)", "callback", rest)
        params = [" ".join(each.split()) for each in rest[: rest.index(")")].split(",")]
        found[name] = [] if params == ["void"] else params
    return found


def dispatch_functions():
    table = re.search(r"struct _cl_icd_dispatch \{(.*?)\} cl_icd_dispatch", preprocess(), re.S)[1]
    return set(re.findall(r"\b(cl[A-Z]\w+);", table)) & functions().keys()


def error_codes():
    found = dict(re.findall(r"#define (CL_\w+) (-\d+)\n", preprocess("-dM")))
    return {
        name: int(value)
        for name, value in found.items()
        if not name.startswith("CL_BUILD_") or name == "CL_BUILD_PROGRAM_FAILURE"
        if not re.search(r"_(MIN|EXP|LIST_END)(_|$)", name)
    }
