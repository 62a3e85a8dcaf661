"""Builds cltap into build/.

    scons                    the command, the libraries and the .icd files
    scons examples           those, and the examples
    scons tests              those, and the test programs
    scons bench              those, and the benchmark's programs
    scons sanitize=1 ...     the same with ASan and UBSan, into build/sanitize/
    scons sanitize=thread    with TSan, into build/thread/
    scons sanitize=fuzz ...  with clang, for libFuzzer, into build/fuzz/; see tests/fuzz/README.md
    scons install [prefix=DIR] [destdir=DIR]      by default into /usr/local
    scons uninstall [prefix=DIR] [destdir=DIR]
    scons compile_commands.json

CC, CFLAGS, CPPFLAGS, LDFLAGS and LLVM_PREFIX are taken from the environment. werror=1 makes warnings errors.
"""

import os
import sys

sys.dont_write_bytecode = True
sys.path[:0] = [Dir("src/api").abspath, Dir("src").abspath]

for name in sorted(set(ARGUMENTS) - {"destdir", "prefix", "sanitize", "werror"}):
    sys.exit(f"{name}= is not known: there are prefix=, destdir=, sanitize= and werror=. See `scons --help`.")

Help(__doc__)
SetOption("num_jobs", os.cpu_count() or 1)

CHECKED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer"]
# Without the check of pointers, since clang's counts the end of an empty array, NULL + 0, as an overflow.
FUZZED = CHECKED + ["-fno-sanitize=pointer-overflow", "-gline-tables-only", "-fsanitize=fuzzer-no-link"]
# By the value of sanitize=: the folder, the compiler, and flags for compiling and linking.
BUILDS = {
    "0": ("#build", "cc", []),
    "1": ("#build/sanitize", "cc", CHECKED),
    "thread": ("#build/thread", "cc", ["-O0", "-g1", "-fsanitize=thread", "-funsigned-char"]),  # as on AArch64
    "fuzz": ("#build/fuzz", "clang", FUZZED),
}
sanitize = ARGUMENTS.get("sanitize", "0")
if sanitize not in BUILDS:
    Exit(f"sanitize={sanitize} is none of {', '.join(BUILDS)}")
out, compiler, flags = BUILDS[sanitize]
SConsignFile(f"{out[1:]}/sconsign")
env = Environment(
    tools=["gcc", "gnulink", "textfile", "compilation_db", "install"],
    ENV=os.environ,
    CC=os.environ.get("CC", compiler),
    OUT=out,
    SANITIZE="" if sanitize == "0" else sanitize,
    CFLAGS=[
        "-std=c11",
        "-O2",
        "-g",
        "-Wall",
        "-Wextra",
        "-Wshadow",
        "-Wformat=2",
        "-Wmissing-prototypes",
        "-Wno-unused-result",
    ],
    CPPDEFINES=["_GNU_SOURCE"],
    CPPPATH=["#", "#src", "$OUT/generated"],
    LINKFLAGS=["-Wl,--as-needed", "-Wl,--gc-sections"],
)
if not os.environ.get("VERBOSE"):
    env.Replace(INSTALLSTR="copy $TARGET")
    env.Replace(CCCOMSTR="cc $SOURCE", SHCCCOMSTR="cc $SOURCE", LINKCOMSTR="link $TARGET", SHLINKCOMSTR="link $TARGET")
if ARGUMENTS.get("werror", "0") == "1":
    env.Append(CFLAGS=["-Werror"])
env.Append(CFLAGS=flags, LINKFLAGS=flags)
env.Append(
    CFLAGS=os.environ.get("CPPFLAGS", "").split() + os.environ.get("CFLAGS", "").split(),
    LINKFLAGS=os.environ.get("LDFLAGS", "").split(),
)
env.CompilationDatabase("compile_commands.json")

VariantDir(env.subst("$OUT/objects"), ".", duplicate=False)
product = SConscript(env.subst("$OUT/objects/src/SConscript"), exports="env")
product["built"] = SConscript(env.subst("$OUT/objects/src/install/SConscript"), exports=["env", "product"])
Default(product["built"])
for part in ("examples", "tests", "tests/fuzz", "bench"):
    SConscript(env.subst(f"$OUT/objects/{part}/SConscript"), exports=["env", "product"])
