"""`cltap check`. A scenario's name says what it must find: RULE_..., doubt_RULE_... for a warning, or good_..."""

import json
import re
import resource

import pytest

from harness import ROOT

RULES = re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/check.md").read_text().split("###")[0])
MOCK = {"CLTAP_DRIVER": "mock", "CLTAP_KERNELS": "skip"}


def scenarios_of(program):
    return re.findall(r"SCENARIO\((\w+)\)", (ROOT / f"tests/programs/{program}.c").read_text())


SCENARIOS = [
    (program, name)
    for program in ("misuse_order", "misuse_memory", "misuse_objects")
    for name in scenarios_of(program)
    if name != "killed"
]


def rule_of(name):
    return next(rule for rule in RULES if name.removeprefix("doubt_").startswith(rule.replace("-", "_")))


def expected(name):
    return [] if name.startswith("good_") else [(rule_of(name), "warning" if name.startswith("doubt_") else "error")]


def check(box, program, scenario, env=MOCK, status=1):
    done = box.cltap("check", "--json", "--no-notes", "--", box.program(program), scenario, env=env, status=status)
    assert "exited with" not in done.stderr and "killed" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def assert_finds(box, program, name, env):
    status = 0 if name.startswith(("good_", "doubt_")) else 1
    assert [(each["rule"], each["severity"]) for each in check(box, program, name, env, status)] == expected(name)


@pytest.mark.parametrize("program, name", SCENARIOS)
def test_scenario(box, base_environment, program, name):
    assert_finds(box, program, name, MOCK | {"XDG_CACHE_HOME": base_environment["CLIENT_CACHE"]})


@pytest.mark.parametrize(
    "program, name",
    [
        ("misuse_order", "good_callback"),
        ("misuse_order", "good_flush_by_another_thread"),
        ("misuse_order", "race_without_parameter_information"),
        ("misuse_memory", "host_changed_before_the_wait"),
        ("misuse_memory", "good_result_in_place"),
        ("misuse_objects", "good_failed_creation"),
        ("misuse_objects", "good_enqueue_in_a_callback"),
    ],
)
def test_scenario_on_a_driver_with_threads(box, program, name):
    assert_finds(box, program, name, None)


def test_each_rule_of_the_manual_has_a_scenario():
    assert {rule_of(name) for _, name in SCENARIOS if not name.startswith(("good_", "doubt_"))} == set(RULES)


def test_finding_names_calls_objects_and_lines(box):
    [finding] = check(box, "misuse_order", "race_of_two_queues")
    assert finding["objects"] == ["buffer#1", "queue#2", "queue#1"]
    read, launch = finding["calls"]
    assert (read["role"], read["call"]) == ("read by", "clEnqueueReadBuffer")
    assert (launch["role"], launch["call"], launch["kernel"]) == ("written by", "clEnqueueNDRangeKernel", "add")
    assert read["seq"] == launch["seq"] + 1
    frame = launch["stack"][1]
    assert "/* the launch */" in (ROOT / frame["file"]).read_text().splitlines()[frame["line"] - 1]
    text = box.cltap("check", "--", box.program("misuse_order"), "race_of_two_queues", env=MOCK, status=1).stdout
    assert text.startswith("error: race: ") and text.endswith("\n1 error, 0 warnings\n")
    assert f"misuse_order.c:{frame['line']})" in text


def test_repeats_are_folded(box):
    assert [each["count"] for each in check(box, "misuse_order", "race_repeated")] == [5]
    [leak] = check(box, "misuse_objects", "leak_of_events")
    assert (leak["count"], leak["objects"][:2]) == (19, ["event#1", "event#2"])


@pytest.mark.parametrize("flags, status", [([], 0), (["--hashes"], 1), (["--hashes", "--data"], 1)])
def test_changed_source_shows_only_with_hashes(box, flags, status):
    box.record("misuse_memory", "host_changed_before_the_wait", *flags, env=MOCK)
    assert ("host-changed" in box.cltap("check", box.trace, status=status).stdout) == bool(status)


def test_processes_of_a_trace_are_judged_apart(box):
    for name in ("race_of_two_queues", "good_event", "race_of_two_queues"):
        box.record("misuse_order", name, "--append", env=MOCK)
    [line] = box.cltap("check", box.trace, "--json", status=1).stdout.splitlines()
    assert json.loads(line)["count"] == 2


def test_killed_program_fails_but_has_no_leaks(box):
    done = box.cltap("check", "--", box.program("misuse_objects"), "killed", env=MOCK, status=1)
    assert done.stdout == "0 errors, 0 warnings\n"
    assert "leaks are not judged" in done.stderr and "was killed" in done.stderr


def test_json_is_kept_apart_from_the_output_of_the_program(box):
    done = box.cltap("check", "--json", "--", box.program("misuse_crowds"), "random_graphs", env=MOCK, status=1)
    assert json.loads(done.stdout.splitlines()[0])["rule"] == "race"
    assert int(done.stderr) > 0


def test_cut_trace_gives_what_can_be_read(box):
    box.record("misuse_crowds", "random_graphs", "--no-device-times", env=MOCK)
    [file] = box.files()
    file.write_bytes(file.read_bytes()[:100000])
    done = box.cltap("check", box.trace, status=2)
    assert done.stdout.startswith("warning: race: ") and "leak" not in done.stdout


def test_temporary_trace_is_removed(box):
    (box.folder / "tmp").mkdir()
    check(box, "misuse_order", "good_event", MOCK | {"TMPDIR": box.folder / "tmp"}, status=0)
    assert not list((box.folder / "tmp").iterdir())


def test_filtered_trace_is_refused(box):
    box.record("misuse_order", "good_host_waits", "--skip", "clFinish", env=MOCK)
    done = box.cltap("check", box.trace, status=2)
    assert "--only or --skip" in done.stderr and not done.stdout


def test_damaged_trace_gives_no_false_findings(box):
    box.record("misuse_order", "good_event", env=MOCK)
    [file] = box.files()
    file.write_bytes(file.read_bytes().replace(b"clFlush", b"clFlosh"))
    done = box.cltap("check", box.trace, status=2)
    assert "damaged" in done.stderr and "error:" not in done.stdout


@pytest.mark.parametrize(
    "argv, status, words",
    [
        ([], 2, "usage"),
        (["--"], 2, "usage"),
        (["a", "b"], 2, "usage"),
        (["a", "--", "true"], 2, "usage"),
        (["absent"], 2, "absent"),
        (["--", "absent"], 127, "no such program"),
        (["--", "true"], 2, "no OpenCL call"),
    ],
)
def test_wrong_usage(box, argv, status, words):
    assert words in box.cltap("check", *argv, status=status).stderr


def test_races_of_random_graphs_are_those_that_the_program_works_out(box):
    count = int(box.record("misuse_crowds", "random_graphs", env=MOCK).stdout)
    [line] = box.cltap("check", "--json", "--no-notes", box.trace, status=1).stdout.splitlines()
    assert (json.loads(line)["rule"], json.loads(line)["count"]) == ("race", count)
    assert count > 1000


@pytest.mark.parametrize("name", scenarios_of("misuse_crowds")[1:-1])
def test_time_is_linear_in_crowds(box, name):
    seconds = []
    for count in (3000, 30000):
        box.record("misuse_crowds", name, "--force", "--no-device-times", env=MOCK | {"CROWD": count})
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        assert box.cltap("check", "--no-notes", box.trace).stdout == "0 errors, 0 warnings\n"
        seconds.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
    assert seconds[1] < 30 * max(seconds[0], 0.01)


def test_a_call_that_was_filtered_out_does_not_borrow_a_number(box):
    box.record("misuse_order", "race_of_two_queues", "--hashes", "--skip", "clEnqueueRead*", env=MOCK)
    (launch,) = box.calls("--only", "%launch")
    read, written = json.loads(box.cltap("check", "--json", box.trace, status=1).stdout)["calls"]
    assert ("seq" in read, written["seq"]) == (False, launch["seq"])
    assert "read by clEnqueueReadBuffer (filtered out, thread" in box.cltap("check", box.trace, status=1).stdout


def test_a_program_in_place_of_a_trace_gets_a_hint(box):
    assert "put `--` before it" in box.cltap("check", box.program("misuse_waste"), status=2).stderr
    assert "put `--`" not in box.cltap("check", "no-such-trace", status=2).stderr


@pytest.mark.parametrize("name", scenarios_of("misuse_waste"))
def test_note(box, name):
    output = box.cltap("check", "--json", "--", box.program("misuse_waste"), name, env=MOCK).stdout
    found = [json.loads(line) for line in output.splitlines()]
    wanted = [] if name.startswith("good_") else [(name.replace("_", "-"), "note", 9)]
    assert [(each["rule"], each["severity"], each["count"]) for each in found] == wanted
    assert all(each["cost_ns"] > 0 for each in found)
    if name == "failed_call":
        assert re.match("clEnqueueReadBuffer gives CL_INVALID_VALUE: .*256", found[0]["message"])


@pytest.mark.parametrize(
    "text, status",
    [
        ("\ufeff# ours\r\n\r\n  RACE : add  # the kernel\r\n", 0),
        ("*:clEnqueueRead*", 0),
        ("race:read_on", 0),
        ("race:misuse_order.c:*", 0),
        ("race", 0),
        ("race:add#2", 1),
        ("# ours\rleak\rrace\r", 0),
        ("", 1),
        ("race:other\nleak", 1),
    ],
)
def test_suppressions(box, text, status):
    (box.folder / "known").write_bytes(text.encode())
    argv = ("check", "--suppress", "known", "--", box.program("misuse_order"), "race_of_two_queues")
    assert box.cltap(*argv, env=MOCK, status=status).stdout.endswith(", 1 suppressed\n") == (status == 0)


@pytest.mark.parametrize(
    "content, words",
    [
        (b"leak\nleek:x", 'known:2: no rule is named "leek"; did you mean leak'),
        (b"leak:", "colon"),
        (b"l\0e", "UTF-8"),
        ("# déjà vu\nleak:*/café".encode("latin-1"), "known:2: this line is not in UTF-8"),
    ],
)
def test_bad_suppressions_are_refused_before_the_program_starts(box, content, words):
    (box.folder / "known").write_bytes(content)
    done = box.cltap("check", "--suppress", "known", "--", "echo", "ran", status=2)
    assert words in done.stderr and not done.stdout


def test_a_profile_tells_what_would_fail_on_another_device(box):
    def findings(scenario, limits, status=1):
        (box.folder / "other.json").write_text(json.dumps(limits))
        box.record("results", scenario, "--force", "--stacks")
        (box.folder / "quiet").write_text("leak\n")
        done = box.cltap(
            "check", "--json", "--no-notes", "--suppress", "quiet", "--profile", "other.json", box.trace, status=status
        )
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    assert findings("roomy", {}, status=0) == ([], "")
    [found], _ = findings("roomy", {"CL_DEVICE_LOCAL_MEM_SIZE": "16K"})
    assert (found["rule"], found["count"], found["calls"][0]["kernel"]) == ("profile", 3, "roomy")
    assert found["message"].startswith("CL_OUT_OF_RESOURCES on other.json: 20000 bytes of local memory")
    assert found["calls"][0]["stack"][0]["file"].endswith("results.c")
    [found], untried = findings("roomy", {"CL_DEVICE_MAX_MEM_ALLOC_SIZE": "1M"})
    assert found["calls"][0]["call"] == "clCreateBuffer" and "3 of 3 launches were not tried" in untried
    assert "no built-in profile h1000" in box.cltap("check", "--profile", "h1000", box.trace, status=2).stderr
