"""Every command that takes a path, with names that are not plain."""

import json
import os
import shutil

import pytest

from harness import named

NAMES = {"accents": "Zoë's café 2 (été) 日本", "latin-1": os.fsdecode(b"caf\xe9 100%s;$x")}


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_from_recording_to_reproducer(box, name):
    folder = box.folder / name
    folder.mkdir()
    program, trace, profile, known = (folder / f"{name}{ending}" for ending in ("", " t", ".json", ".txt"))
    shutil.copy(box.program("flows"), program)
    (folder / "bäse 1.json").write_text('{"CL_DEVICE_NAME": "Odd"}')
    profile.write_text('{"extends": "bäse 1.json"}')
    known.write_text("leak:*/*caf*\nleak:*/*.so")

    def cltap(*argv, **options):
        env = {"HOME": folder, "TMPDIR": folder}
        return box.cltap(*argv, env=env, errors="surrogateescape", **options).stdout

    cltap("mock", "--profile", profile, "--data", "--stacks", "-o", trace, "--", program, "blocking")
    assert named(box.calls(trace=trace), "clFlush")[0]["stack"][0]["function"] == "set_up"
    assert name[:3] in json.loads(cltap("summary", "--json", trace))["processes"][0]["command"]
    assert "suppressed" in cltap("check", trace, "--suppress", known)
    assert "on Odd" in cltap("replay", trace, "--driver", "mock", "--profile", profile)
    assert json.loads(cltap("profile", "show", profile))["CL_DEVICE_NAME"] == "Odd"
    assert json.loads(cltap("diff", "--json", trace, trace))
    cltap("mock", "--kernels", trace, "--", program, "blocking")
    for command, ending in (("export", ".csv"), ("export", " 2.json"), ("report", ".html")):
        cltap(command, trace, "-o", folder / f"{name}{ending}")
        assert "clFlush" in (folder / f"{name}{ending}").read_text()
    cltap("extract", trace, "-o", folder / f"{name} c")
    box.compile('cd "$FOLDER" && cc *.c -lOpenCL && ./a.out', FOLDER=folder / f"{name} c")
