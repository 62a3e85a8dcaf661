import os
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Sandbox


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the build to test: build, build/sanitize or build/thread")
    parser.addoption("--khronos-loader", help="Khronos' own loader, in place of tests/drivers/loader.c")


@pytest.fixture(scope="session")
def build(request):
    return ROOT / request.config.getoption("--build")


def runtime(name):
    return Path(subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()).resolve()


@pytest.fixture(scope="session")
def base_environment(build):
    """Nothing of the user's own OpenCL or cltap settings reaches a test."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("CLTAP_", "OCL_", "OPENCL_", "XDG_", "POCL_"))}
    cache = ROOT / "build/test-cache"
    kept.update(POCL_CACHE_DIR=str(cache / "pocl"), CLIENT_CACHE=str(cache), LC_ALL="C.UTF-8")
    if build.name == "sanitize":
        # Traced programs load the sanitized library, so the runtime must be there first. Drivers leak, and
        # the tests of crashes need their signals.
        kept.update(
            LD_PRELOAD=f"{runtime('libasan.so')} libstdc++.so.6",
            ASAN_OPTIONS="detect_leaks=0:handle_segv=0:alloc_dealloc_mismatch=0:use_sigaltstack=0",
        )
    if build.name == "thread":
        kept.update(
            LD_PRELOAD=str(runtime("libtsan.so")),
            TSAN_OPTIONS="halt_on_error=1:atexit_sleep_ms=0",
        )
    return kept


@pytest.fixture
def box(build, base_environment, tmp_path):
    return Sandbox(build, base_environment, tmp_path)
