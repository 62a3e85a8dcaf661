"""export: the timeline, the table, and the file that they go to."""

import collections
import csv
import decimal
import json
import resource
import shutil

import pytest

from harness import named


class Timeline:
    """Reads the file by the format's rules, and fails where it breaks one."""

    def __init__(self, box, *flags, status=0):
        box.cltap("export", box.trace, "--format", "chrome", "-o", "out.json", *flags, status=status)
        self.events = json.loads((box.folder / "out.json").read_text(), parse_float=decimal.Decimal)["traceEvents"]
        self.tracks = {each["tid"]: each["args"]["name"] for each in self.events if each["name"] == "thread_name"}
        self.slices = sorted(self.of_phase("X"), key=lambda each: (each["ts"], -each["dur"]))
        stacks = collections.defaultdict(list)
        for each in self.slices:
            assert each["tid"] in self.tracks and each["dur"] >= 0
            stack = stacks[each["tid"]]
            while stack and stack[-1] <= each["ts"]:
                stack.pop()
            assert not stack or (each["ts"] + each["dur"] <= stack[-1] and "queue" not in self.tracks[each["tid"]])
            stack.append(each["ts"] + each["dur"])

    def of_phase(self, phase):
        return [each for each in self.events if each["ph"] == phase]

    def enclosing(self, point):
        on_track = [each for each in self.slices if each["tid"] == point["tid"]]
        return [each for each in on_track if each["ts"] <= point["ts"] < each["ts"] + each["dur"]][-1]

    def arrows(self, name):
        ends = {each["id"]: each for each in self.of_phase("f")}
        starts = [each for each in self.of_phase("s") if each["name"] == name]
        assert all(each["ts"] <= ends[each["id"]]["ts"] for each in starts)
        return [(self.enclosing(each), self.enclosing(ends[each["id"]])) for each in starts]


def table(box, *flags):
    box.cltap("export", box.trace, "--format", "csv", "-o", "out.csv", *flags)
    with open(box.folder / "out.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def test_timeline(box):
    box.record("variants", "graph", env={"POCL_MAX_PTHREAD_COUNT": 4})
    timeline, calls = Timeline(box), box.calls()
    on_host = [each for each in timeline.slices if "queue" not in timeline.tracks[each["tid"]]]
    assert [(each["name"], each["dur"] * 1000) for each in on_host] == [(c["call"], c["duration_ns"]) for c in calls]

    shift = calls[0]["start_ns"] - on_host[0]["ts"] * 1000
    enqueues = timeline.arrows("enqueue")
    assert [(a["args"]["seq"], b["args"]["seq"], b["ts"] * 1000 + shift) for a, b in enqueues] == [
        (call["seq"], call["seq"], call["device"]["start"]) for call in calls if "device" in call
    ]
    assert [b["name"] for _, b in enqueues] == ["NativeKernel", "NativeKernel", "add", "WriteBuffer"]
    first, second = (timeline.tracks[b["tid"]] for _, b in enqueues[:2])
    assert first.startswith("queue#2 on ") and second == first + " (lane 2)"
    assert sorted((a["name"], b["name"]) for a, b in timeline.arrows("wait")) == (
        [("NativeKernel", "add")] * 2 + [("add", "clWaitForEvents")] + [("clSetUserEventStatus", "NativeKernel")] * 2
    )
    assert [each["args"]["bytes"] for each in timeline.of_phase("C")] == [256, 1256, 256]


def test_timeline_of_a_crash(box):
    box.record("variants", "crash", status=None)
    timeline = Timeline(box)
    assert {each["name"] for each in timeline.slices if each["args"].get("unfinished")} == {"clFinish", "native_kernel"}
    assert [b["name"] for _, b in timeline.arrows("enqueue")] == ["add"]


def test_filters_apply(box):
    box.record("variants", "loop")
    timeline = Timeline(box, "--only", "%launch")
    assert collections.Counter(each["name"] for each in timeline.slices) == {"clEnqueueNDRangeKernel": 60, "add": 60}
    assert len(timeline.tracks) == 2 and max(each["args"]["bytes"] for each in timeline.of_phase("C")) == 1024
    assert Timeline(box, "--pid", "1").events == []
    flags = ("--object", "buffer#2")
    assert [int(row["seq"]) for row in table(box, *flags)] == [call["seq"] for call in box.calls(*flags)]


def test_table(box):
    box.record("arguments", "totals", "--stacks")
    rows, calls = table(box), box.calls()
    assert len(rows) == len(calls)
    for row, call in zip(rows, calls):
        for key in ("seq", "pid", "tid", "call", "result", "start_ns", "duration_ns", "kernel", "returned"):
            assert row[key] == str(call.get(key, ""))
        assert json.loads(row["args"]) == call["args"]
        assert row["device_end_ns"] == str(call.get("device", {}).get("end", ""))
        assert row["source"] == "{file}:{line}".format(**call["stack"][0])
    assert [(row["queue"], row["bytes"]) for row in named(rows, "clEnqueueReadBufferRect")] == [("queue#1", "400")]


def test_no_cell_is_a_formula(box):
    box.record("variants", "source")
    (path,) = box.files()
    data = bytearray(path.read_bytes().replace(b"add\0", b"-1+\0"))
    data[4096 + 32 : 4096 + 40] = bytes(8)  # no seal
    path.write_bytes(data)
    rows = table(box)
    assert {row["kernel"] for row in rows} == {"", "'-1+"}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    text = (box.folder / "out.csv").read_text()
    assert ";" not in text and "\t" not in text and text.count("\n") == len(rows) + 1
    assert json.loads(rows[-1]["args"])["strings"][0].endswith(';=1+1 "\t\ufffd')
    assert Timeline(box).slices[-1]["args"]["strings"] == json.loads(rows[-1]["args"])["strings"]


def test_a_damaged_trace_gives_what_can_be_read(box):
    box.record("lifecycle", "plain")
    (path,) = box.files()
    path.write_bytes(path.read_bytes()[:50_001])
    assert len(Timeline(box, status=2).slices) == len(box.calls(status=2)) > 1000


def test_the_output_replaces_nothing_good(box):
    box.record("variants", "loop")
    (path,) = box.files()
    shutil.copy(path, box.folder / "renamed")
    (box.folder / "link").symlink_to(path)
    before = path.read_bytes()
    for output in (path, "renamed", "link", "trace/new.cltap"):
        assert "is a trace" in box.cltap("export", "trace", "--format", "csv", "-o", output, status=2).stderr
    assert path.read_bytes() == (box.folder / "renamed").read_bytes() == before

    good = box.folder / "good.csv"
    good.write_text("good")
    good.chmod(0o600)
    entries = set(box.folder.iterdir())
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    assert "too large" in box.cltap("export", "trace", "-o", good, status=2, **small).stderr
    box.cltap("export", "missing", "-o", good, status=2)
    assert good.read_text() == "good" and set(box.folder.iterdir()) == entries
    box.cltap("export", "trace", "-o", good)
    assert good.read_text() == box.cltap("export", "trace", "--format", "CSV", "-o", "-").stdout
    assert good.stat().st_mode & 0o777 == 0o600
    for output, complaint in (("/dev/full", "No space left"), ("no/folder", "No such file"), ("trace", "directory")):
        assert complaint in box.cltap("export", "trace", "--format", "csv", "-o", output, status=2).stderr


@pytest.mark.parametrize(
    "flags, complaint",
    [([], "-o FILE"), (["-o", "x"], "--format chrome"), (["-o", "x", "--format", "crome"], "did you mean chrome?")],
)
def test_wrong_usage(box, flags, complaint):
    assert complaint in box.cltap("export", "t", *flags, status=2).stderr
