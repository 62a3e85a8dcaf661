"""The mock's host API. The tests themselves are the cmocka programs in tests/mock."""

import re

import pytest

from harness import ROOT

PROFILES = {
    "buffers": "generic-gpu",
    "control": "generic-gpu",
    "strict": "generic-gpu",
    "spirv": "generic-spirv nvidia-h100 old-spirv.json ample.json",
    "stubs": "rich.json",
    "events": "generic-gpu",
    "images": "rich.json",
    "objects": "rich.json",
    "programs": "generic-gpu narrow.json minimal-1.1 minimal-embedded nvidia-h100 newest.json",
    "specification": "generic-gpu nvidia-h100 nvidia-h100 ample.json newest.json",
    "running": "generic-gpu nvidia-h100",
    "limits": "custom.json generic-gpu tiny.json absent.json minimal-3.0"
    " minimal-1.2 minimal-1.1 minimal-1.0 nvidia-h100",
}


def run_topic(box, topic, **variables):
    if topic == "spirv":
        box.make_module()
    names = PROFILES[topic].split()
    profiles = [str(ROOT / "tests/mock/profiles" / name) if name.endswith(".json") else name for name in names]
    variables.update(OCL_ICD_VENDORS=box.build / "vendors/mock", CLTAP_PROFILE=":".join(profiles))
    variables.update(CLTAP_KERNELS="run" if topic == "running" else "skip")
    done = box.run(box.build / f"tests/mock/test_{topic}", env=variables, status=None)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


TOPICS = sorted(path.stem[len("test_") :] for path in ROOT.glob("tests/mock/test_*.c"))
MARKS = {"events": pytest.mark.threaded, "strict": pytest.mark.threaded}


@pytest.mark.parametrize("topic", [pytest.param(topic, marks=MARKS.get(topic, ())) for topic in TOPICS])
def test_host_api(box, topic):
    assert "cltap:" not in run_topic(box, topic).stderr


# The tests of events pin the order of the friendly mock.
@pytest.mark.parametrize("topic", ["buffers", "images", "limits", "objects", "running"])
def test_host_api_is_the_same_when_hostile(box, topic):
    for seed in (1, 2):
        assert "cltap:" not in run_topic(box, topic, FIXTURE_STRICT_SEED=seed).stderr


def test_explain_puts_reasons_on_stderr(box):
    lines = run_topic(box, "buffers", CLTAP_EXPLAIN=1).stderr.splitlines()
    assert "cltap: clEnqueueReadBuffer: 9 bytes at 0 overrun a buffer of 8" in lines


def test_the_h100_profile_answers_as_the_card_did(box):
    text = (ROOT / "tests/recordings/h100-edges.txt").read_text()
    sections = re.findall(r"(?m)^\[(\w+)\]\n((?:[^[].*\n)+)", text)
    assert [name for name, _ in sections] == box.run(box.program("edges"), "list").stdout.split()
    for name, lines in sections:
        done = box.cltap("mock", "--profile", "nvidia-h100", "--kernels", "skip", "--", box.program("edges"), name)
        assert done.stdout == re.sub(r"-?\d+ -> ", "", lines)
