"""Runs cltap and the test programs in a folder of their own."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
POCL_ICD = Path("/etc/OpenCL/vendors/pocl.icd")
TIMEOUT = 200


def system_loader():
    listing = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
    return next(
        path
        for path in re.findall(r"libOpenCL\.so\.1 .*=> (\S+)", listing)
        if b"OCL_ICD_PLATFORM_SORT" in Path(path).read_bytes()
    )


class Sandbox:
    def __init__(self, build, environment, folder):
        self.build, self.folder = build, folder
        self.command = build / "bin/cltap"
        self.library = build / "lib/libcltap.so"
        self.trace = folder / "trace"
        # Whatever else this machine has installed, the tests see pocl alone.
        self.environment = environment | {
            "HOME": str(folder),
            "OPENCL_VENDOR_PATH": str(self.vendors("system", "pocl")),
        }

    def program(self, name):
        return self.build / "tests/programs" / name

    def fake_driver(self, name, version="3.0", revision="0.9.0"):
        path = self.folder / f"libfake-{name}-{version}-{revision}.so"
        if not path.exists():
            shutil.copy(self.build / "tests/drivers/libfake.so", path)
        return path

    def vendors(self, name, *drivers):
        """A folder of .icd files; each driver is "pocl", "cltap" or a library."""
        folder = self.folder / name
        folder.mkdir()
        for number, driver in enumerate(drivers):
            text = POCL_ICD.read_text() if driver == "pocl" else f"{self.library if driver == 'cltap' else driver}\n"
            (folder / f"{number}.icd").write_text(text)
        return folder

    def loader_without_slash(self):
        """Like CUDA's, it has no layers and puts nothing between its folder and a file's name."""
        path = self.loader_without_layers()
        path.write_bytes(path.read_bytes().replace(b"%s/%s\0", b"%s%s\0\0"))
        return path

    def loader_without_layers(self):
        """The system's ocl-icd with the variable's name blanked, which leaves it as it was before 2.3."""
        path = self.folder / "old" / "libOpenCL.so.1"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(Path(system_loader()).read_bytes().replace(b"OPENCL_LAYER", b"NOTHING_HERE"))
        return path

    def _options(self, variables):
        return {"cwd": self.folder, "env": self.environment | {k: str(v) for k, v in (variables or {}).items()}}

    def run(self, *argv, env=None, status=0, text=True, **options):
        done = subprocess.run(
            [str(each) for each in argv],
            capture_output=True,
            timeout=TIMEOUT,
            text=text,
            stdin=subprocess.DEVNULL,
            **self._options(env),
            **options,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def start(self, *argv, env=None):
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        return subprocess.Popen([str(each) for each in argv], text=True, **pipes, **self._options(env))

    def compile(self, line, **variables):
        """Runs a compiler's command line, which the sanitizers are not for."""
        self.run("sh", "-c", line, env={"LD_PRELOAD": "", **variables})

    def make_module(self):
        """Puts module.cl, and the same as module.spv, in the folder."""
        shutil.copy(ROOT / "tests/mock/module.cl", self.folder)
        self.compile("clang-15 -c -emit-llvm --target=spir64 -cl-std=CL1.2 module.cl && llvm-spirv-15 module.bc")

    def cltap(self, *argv, **options):
        return self.run(self.command, *argv, **options)

    def record(self, program, scenario, *flags, **options):
        return self.cltap("record", "-o", self.trace, *flags, "--", self.program(program), scenario, **options)

    def calls(self, *flags, trace=None, status=0):
        dump = self.cltap("dump", "--json", trace or self.trace, *flags, status=status)
        return [json.loads(line) for line in dump.stdout.splitlines()]

    def scenario_calls(self, *flags):
        """The calls that follow the rig's set-up, which ends with a flush."""
        calls = self.calls(*flags)
        return calls[names(calls).index("clFlush") + 1 :]

    def lines(self, *flags):
        """The text dump without numbers of calls and threads, times or addresses."""
        text = self.cltap("dump", self.trace, *flags).stdout
        text = re.sub(r"(?m)^ *\d+ +\d+\.\d{6}  [\d/]+  | <[\d.]+[num]?s>| device <waited.*>$", "", text)
        return re.sub(r"(?<==)0x[0-9a-f]{12}\b", "ADDRESS", text).splitlines()

    def summary(self):
        return json.loads(self.cltap("summary", "--json", self.trace).stdout)

    def files(self):
        return sorted(self.trace.glob("*"))


def folder_in_order(box, *drivers):
    """Loaders take files in the folder's own order, so we fill the files after we know it."""
    folder = box.vendors("ordered", *drivers)
    texts = [(folder / f"{number}.icd").read_text() for number in range(len(drivers))]
    for name, text in zip(os.listdir(folder), texts):
        (folder / name).write_text(text)
    return folder


def platforms_of(done):
    return [line[9:] for line in done.stdout.splitlines() if line.startswith("platform ")]


def marked_line(source, comment):
    """FILE:LINE of the one line that has this comment."""
    (number,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if f"/* {comment} */" in line]
    return f"{source.name}:{number}"


def names(calls):
    return [call["call"] for call in calls]


def named(calls, name):
    return [call for call in calls if call["call"] == name]


def counted(calls):
    """The values of the programs' count_to()."""
    return [call["args"]["arg_value"] for call in named(calls, "clSetKernelArg")]


def unsealed(path):
    """The file without its checksums, as after a crash; and the positions of its records' bytes."""
    whole, used = bytearray(path.read_bytes()), []
    for chunk in (offset for offset in range(4096, len(whole), 4096) if whole[offset : offset + 4] == b"CHNK"):
        whole[chunk + 32 : chunk + 40] = bytes(8)
        used += range(chunk + 28, chunk + 40 + int.from_bytes(whole[chunk + 28 : chunk + 32], "little"))
    return whole, used


def read_until(stream, text):
    lines = []
    for line in stream:
        lines.append(line)
        if text in line:
            return lines
    raise AssertionError(f"no line has {text!r}: {lines}")
