"""Files of format 1, which every later version must open whole. They are never made anew.

In tests/recordings/format-1, `calls` and `profile.json` are from the first release, and `data` is from the first
with --data, as is `binary`, which loads a program binary of that version's mock.
Each .jsonl is what the version that recorded the trace printed for it, without the frames' symbols."""

import json

import pytest

from harness import ROOT

FILES = ROOT / "tests/recordings/format-1"


def within(then, now):
    """`now` without the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: within(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(within, then, now))
    return now


@pytest.mark.parametrize("name", ["calls", "data"])
def test_every_call_is_read_as_it_was(box, name):
    then = [json.loads(line) for line in (FILES / f"{name}.jsonl").read_text().splitlines()]
    assert within(then, box.calls(trace=FILES / name)) == then
    assert json.loads(box.cltap("summary", "--json", FILES / name).stdout)["calls"] == len(then)


def test_the_data_replays(box):
    done = box.cltap("replay", FILES / "data", "--driver", "mock")
    assert "compared 24896 bytes: no difference" in done.stdout and done.stderr == ""


def test_a_binary_of_the_mock_still_loads(box):
    assert "compared 256 bytes: no difference" in box.cltap("replay", FILES / "binary", "--driver", "mock").stdout


def test_the_profile_gives_the_same_answers(box):
    then = json.loads((FILES / "profile.json").read_text())
    del then["mock_cannot"]
    assert within(then, json.loads(box.cltap("profile", "show", FILES / "profile.json").stdout)) == then
