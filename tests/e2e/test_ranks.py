"""Traces of the ranks of a parallel job."""

import csv
import ctypes
import json
import re
import resource
import socket
import struct

import pytest

from harness import counted

MOCK = {"CLTAP_DRIVER": "mock", "CLTAP_KERNELS": "skip"}


def record_rank(box, folder, rank, **variables):
    argv = ["record", "--append", "-o", folder, "--", box.program("variants"), "ranked"]
    box.cltap(*argv, env={"PMI_RANK": rank} | variables)


@pytest.mark.parametrize(
    "variables, rank",
    [
        ({"OMPI_COMM_WORLD_RANK": 3, "SLURM_PROCID": 0}, 3),
        ({"PMIX_RANK": 70000}, 70000),
        ({"SLURM_PROCID": 0}, 0),
        ({"PMI_RANK": "-1", "PMIX_RANK": "1x", "SLURM_PROCID": 2**32}, None),
    ],
)
def test_launchers(box, variables, rank):
    box.record("variants", "ranked", env=variables)
    (process,) = box.summary()["processes"]
    assert (process["rank"], process["host"]) == (rank, socket.gethostname())
    assert {call.get("rank") for call in box.calls()} == {rank}
    assert struct.unpack_from("I", box.files()[0].read_bytes(), 400) == (0 if rank is None else rank + 1,)


def test_each_reader_shows_the_rank(box):
    for rank in (1, 0):
        record_rank(box, "trace", rank)
    host = socket.gethostname()
    assert len(box.files()) == 2 and counted(box.calls("--rank", "0"))[-1] == 0
    assert f"  r1@{host}:" in box.cltap("dump", "trace").stdout.splitlines()[0]
    assert re.findall(r"\(rank (\d) on (.*)\)", box.cltap("summary", "trace").stdout) == [("0", host), ("1", host)]
    assert re.findall("rank .*", box.cltap("dump", "--stable", "trace").stdout) == ["rank 0", "rank 1"]
    assert f"(rank 1 on {host})" in box.cltap("export", "trace", "--format=chrome", "-o-").stdout
    rows = csv.DictReader(box.cltap("export", "trace", "--format=csv", "-o-").stdout.splitlines())
    assert {(row["rank"], row["host"]) for row in rows} == {("0", host), ("1", host)}


def test_diff_pairs_by_rank(box):
    for rank in (0, 1):
        record_rank(box, "a", rank)
    record_rank(box, "b", 2)
    record_rank(box, "b", 1)
    record_rank(box, "b", 0, VARIANT="amount")  # which makes it do what rank 1 does
    result = json.loads(box.cltap("diff", "a", "b", "--json", "--limit", "99", status=1).stdout)
    changed = [each for each in result["differences"] if each["kind"] == "changed"]
    assert [(each["a"]["rank"], each["b"]["rank"]) for each in changed] == [(0, 0)]
    assert [each["rank"] for each in result["b"]["unpaired"]] == [2] and result["removed"] == 0
    box.cltap("diff", "a", "b", "--rank", "1")


def test_a_rank_knows_whether_it_recorded_while_others_do(box):
    other = f"env -u CLTAP_RECEIPT PMI_RANK=1 {box.program('variants')} ranked"
    assert "no OpenCL call" in box.cltap("record", "--append", "-o", "trace", "--", "sh", "-c", other).stderr
    assert box.record("variants", "ranked", "--append").stderr == ""
    nested = [box.command, "record", "--", box.program("variants"), "ranked"]
    assert box.cltap("record", "--append", "-o", "trace", "--", *nested).stderr == ""
    assert [path.suffix for path in box.trace.iterdir()] == [".cltap"] * 3


def test_more_files_than_descriptors(box):
    box.record("variants", "source")
    (path,) = box.files()
    count, data = len(box.calls()), path.read_bytes()
    for copy in range(299):
        (box.trace / f"{copy}.cltap").write_bytes(data)
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    assert json.loads(box.cltap("summary", "--json", "trace", **few).stdout)["calls"] == 300 * count
    box.cltap("export", "trace", "-o", "all.csv", **few)
    assert (box.folder / "all.csv").read_text().count("\n") == 300 * count + 1
    box.cltap("diff", "trace", "trace", **few)


def test_another_host_is_put_on_the_same_clock(box):
    record_rank(box, "trace", 0)
    data = bytearray(box.files()[0].read_bytes())
    struct.pack_into("Q", data, 264, struct.unpack_from("Q", data, 264)[0] + 5000)
    struct.pack_into("40s64sI", data, 296, b"another boot", b"n" * 64, 2)
    xxh3 = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.c_size_t)(
        ("XXH3_64bits", ctypes.CDLL("libxxhash.so.0"))
    )
    struct.pack_into("I", data, 12, xxh3(bytes(data[256:4096]), 4096 - 256) & 0xFFFFFFFF or 1)
    (box.trace / "other.cltap").write_bytes(data)
    here, there = (box.calls("--rank", rank) for rank in (0, 1))
    assert [call["start_ns"] + 5000 for call in here] == [call["start_ns"] for call in there]
    assert there[0]["host"] == "n" * 64
    starts = [call["start_ns"] for call in box.calls()]
    assert starts == sorted(starts)


def test_simultaneous_processes_are_read_through_windows(box):
    """Together their chunks are more than a reader holds at once."""
    box.record("misuse_crowds", "long_records", "--stacks", env=MOCK | {"CROWD": 25})
    (path,) = box.files()
    alone = box.cltap("dump", "--stable", "trace").stdout
    for copy in range(799):
        (box.trace / f"{copy}.cltap").hardlink_to(path)
    assert box.cltap("dump", "--stable", "trace").stdout == 800 * alone


def test_a_finding_names_its_rank_and_the_calls_of_the_whole_trace(box):
    for rank, scenario in enumerate(["good_event", "race_of_two_queues", "race_of_two_queues"]):
        box.record("misuse_order", scenario, "--append", env=MOCK | {"PMI_RANK": rank})
    first = min(box.files(), key=lambda path: struct.unpack_from("I", path.read_bytes(), 400) != (2,))
    (box.trace / "twin.cltap").hardlink_to(first)  # its calls alternate with those of the original
    finding = json.loads(box.cltap("check", "--json", "--no-notes", "trace", status=1).stdout)
    assert (finding["rank"], finding["host"], finding["processes"]) == (1, socket.gethostname(), 3)
    calls = {call["seq"]: call for call in box.calls()}
    cited = [calls[each["seq"]] for each in finding["calls"]]
    assert [(call["call"], call["rank"]) for call in cited] == [
        ("clEnqueueReadBuffer", 1),
        ("clEnqueueNDRangeKernel", 1),
    ]
    text = box.cltap("check", "trace", status=1).stdout
    assert f", rank 1 on {socket.gethostname()})" in text and "3 times in 3 processes" in text
