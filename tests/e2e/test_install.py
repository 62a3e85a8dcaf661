"""`scons install`, the package files, and the Debian package."""

import fcntl
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, names

# As scripts/test has built.
AS_BUILT = os.environ | {"SCONSFLAGS": "werror=1"}


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def run_alone(*argv, **options):
    """Two runs of SCons at once would spoil its database."""
    with open(ROOT / "SConstruct") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return subprocess.run(argv, capture_output=True, text=True, env=AS_BUILT, **options)


def scons(*arguments, **options):
    return run_alone("scons", "-C", ROOT, "--silent", *arguments, **options)


@pytest.fixture
def built(box):
    if box.build.name != "build":
        pytest.skip("one build is enough")
    if scons("--question").returncode != 0:
        pytest.skip("it would rebuild under the other tests")
    return box


def check_the_three_jobs(box, tree):
    cltap, saxpy = tree / "bin/cltap", box.build / "examples/saxpy"
    box.run(cltap, "record", "--data", "-o", box.trace, "--", saxpy)
    assert "clEnqueueNDRangeKernel" in names(box.calls())
    box.run(cltap, "replay", box.trace)
    loaded = box.run(cltap, "mock", "--strict", "--", "env", "LD_DEBUG=files", saxpy).stderr
    assert f"{tree}/lib/cltap/libcltap-strict.so" in loaded and f"{box.build}/lib" not in loaded


def check_the_package_files(box, tree):
    shutil.copytree(tree / "share/doc/cltap/examples/cmocka", box.folder / "project")
    line = 'eval "cc project/*.c $(pkg-config --cflags --libs cltap cmocka) -o example"'
    box.compile(line, PKG_CONFIG_PATH=tree / "lib/pkgconfig")
    # The second program calls nothing of the kit.
    (box.folder / "project/CMakeLists.txt").write_text(
        re.search(r"(?s)```cmake\n(.*?)```", (ROOT / "docs/ci.md").read_text())[1]
        + "add_executable(plain plain.c)\ntarget_link_libraries(plain cltap::test -Wl,--as-needed)\n"
        + "add_test(NAME command COMMAND cltap::cltap --version)\n"
    )
    (box.folder / "project/plain.c").write_text("int main(void) { return 0; }\n")
    box.run("cmake", "-S", "project", "-B", "out", f"-DCMAKE_PREFIX_PATH={tree}")
    box.run("cmake", "--build", "out")
    assert "0 tests failed out of 2" in box.run("ctest", "--test-dir", "out").stdout
    box.run("./example")
    for program in ("example", "out/plain"):
        assert f"=> {tree}/lib/" in box.run("ldd", program).stdout


def test_a_tree_is_installed_moved_used_and_removed(built):
    box, stage, tree = built, built.folder / "stage #1", built.folder / "moved trée"
    (stage / "opt/a b/bin").mkdir(parents=True)
    (stage / "opt/a b/bin/other").touch()
    done = scons("install", "prefix=/opt/a b", f"destdir={stage}", umask=0o077)
    assert done.returncode == 0, done.stderr
    (stage / "opt/a b").rename(tree)
    assert (tree / "share/cltap/vendors/mock/cltap-mock.icd").read_text() == "/opt/a b/lib/libcltap-mock.so\n"
    assert all(path.stat().st_mode & 0o004 for path in tree.rglob("*"))
    for path in [tree / "lib/pkgconfig/cltap.pc", *tree.glob("lib/cmake/cltap/*")]:
        assert str(ROOT) not in path.read_text(), path
    check_the_three_jobs(box, tree)
    check_the_package_files(box, tree)

    box.environment["PATH"] = f"{tree}/bin:{os.environ['PATH']}"
    for mending in re.findall(r"run: (cltap install.*)", box.run("cltap", "doctor").stdout):
        box.run("sh", "-c", mending)
    assert "moved." not in box.run("cltap", "doctor").stdout
    listing = box.run("clinfo", "--list", env={"OCL_ICD_VENDORS": tree / "share/cltap/vendors/mock"}).stdout
    assert "Platform #0: cltap" in listing

    assert scons("uninstall", f"prefix={tree}").returncode == 0
    assert files_under(tree) == ["bin/other"] and not list(tree.rglob("cltap"))


def test_a_mistyped_setting_installs_nothing(tmp_path):
    done = scons("--dry-run", "install", f"PREFIX={tmp_path}")
    assert done.returncode != 0 and "PREFIX= is not known" in done.stderr


def test_the_debian_package(built):
    box = built
    done = run_alone(ROOT / "scripts/deb", box.folder / "out")
    assert done.returncode == 0, done.stderr
    package = done.stdout.strip()
    depends = {each.split()[0] for each in box.run("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    assert {"libc6", "libglib2.0-0", "libjansson4", "libdw1", "libclang1-15", "libclang-common-15-dev"} <= depends
    box.run("dpkg-deb", "--extract", package, "root")
    assert os.listdir(box.folder / "root") == ["usr"]
    check_the_three_jobs(box, box.folder / "root/usr")


def test_every_program_gets_a_copy_of_a_users_build(box):
    """With folders of its own in place of the machine's."""
    private = ["unshare", "--mount", "sh", "-ec"]
    if box.run(*private, "mount -t tmpfs none /var/lib", status=None).returncode != 0:
        pytest.skip("it needs root, and a mount namespace")
    for part in ("bin", "lib"):
        shutil.copytree(box.build / part, box.folder / "mine" / part)
    os.chown(box.folder / "mine", 12345, 12345)
    script = """mount -t tmpfs none /var/lib; mount -t tmpfs none /etc/OpenCL/vendors; unset OPENCL_VENDOR_PATH
        mine/bin/cltap install --mock; cat /etc/OpenCL/vendors/*; mv mine gone; CLTAP_STRICT=1 clinfo --list
        gone/bin/cltap uninstall --mock; find /var/lib /etc/OpenCL/vendors -mindepth 1"""
    named, platform, _ = box.run(*private, script).stdout.splitlines()
    assert named == "/var/lib/cltap/mock/lib/libcltap-mock.so" and "cltap" in platform
