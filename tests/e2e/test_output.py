"""Where a trace goes, what happens when it cannot, and how `cltap record` treats its program."""

import os
import re
import resource
import signal
import stat
import subprocess
import sys

import pytest

from harness import counted, names, read_until


def icd_only(box, **variables):
    return {"OCL_ICD_VENDORS": box.build / "vendors/trace"} | variables


def test_traces_are_private(box):
    box.record("lifecycle", "exit_handlers", umask=0)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (box.trace, *box.files())] == [0o700, 0o600]


def test_the_default_name_is_the_programs_and_the_time(box):
    done = box.cltap("record", "--", box.program("lifecycle"), "exit_handlers")
    name = re.fullmatch(r"cltap: recorded; to read it: cltap dump (lifecycle-\d{8}-\d{6})\n", done.stderr)[1]
    assert counted(box.calls(trace=name))[2:] == [0, 1, 2, 0, 1]


def test_a_folder_with_a_trace_needs_force_or_append(box):
    box.record("lifecycle", "exit_handlers")
    (box.trace / "notes.txt").write_text("mine")
    first = box.files()
    done = box.record("lifecycle", "plain", status=2)
    assert "--append" in done.stderr and "--force" in done.stderr and done.stdout == "" and box.files() == first
    box.cltap("record", "--force", "-o", box.trace, "--", "no-such-program", status=127)
    box.record("lifecycle", "exit_handlers", "--append")
    assert len(box.files()) == 3 and set(first) < set(box.files())
    box.record("lifecycle", "exit_handlers", "--force")
    assert len(box.files()) == 2 and (box.trace / "notes.txt").read_text() == "mine"


def test_the_variables_alone_follow_the_same_rule(box):
    env = icd_only(box, CLTAP_OUTPUT=box.trace)
    two_programs = ["sh", "-c", '"$0" exit_handlers; "$0" exit_handlers; true', box.program("lifecycle")]
    assert box.run(*two_programs, env=env).stderr == ""
    first = box.files()
    assert len(first) == 2
    assert "CLTAP_APPEND=1" in box.run(box.program("lifecycle"), "plain", env=env).stderr and box.files() == first
    box.run(*two_programs, env=env | {"CLTAP_FORCE": "yes"})
    assert len(box.files()) == 2 and not set(first) & set(box.files())
    box.run(*two_programs, env=env | {"CLTAP_APPEND": "TRUE"})
    assert len(box.files()) == 4


def test_without_variables_traces_go_to_the_state_folder(box):
    done = box.run(box.program("lifecycle"), "plain", env=icd_only(box))
    path = re.fullmatch(r"cltap: tracing to (.*)\n", done.stderr)[1]
    assert path.startswith(f"{box.folder}/.local/state/cltap/traces/lifecycle.")
    assert len(counted(box.calls(trace=path))) == 30002


def test_the_state_folder_stays_under_its_cap(box):
    env = icd_only(box, XDG_STATE_HOME=box.folder / "state", CLTAP_STATE_LIMIT="1M")
    paths = [box.run(box.program("lifecycle"), "plain", env=env).stderr.split()[-1] for _ in range(4)]
    assert [os.path.exists(path) for path in paths] == [False, False, True, True]
    done = box.run(box.program("lifecycle"), "long_run", env=env)
    assert done.stdout == "done\n" and "CLTAP_STATE_LIMIT" in done.stderr
    assert sum(path.stat().st_size for path in (box.folder / "state/cltap/traces").iterdir()) <= 1 << 20


def assert_stopped(box, done, reason):
    assert done.stdout == "done\n"
    assert done.stderr.count("\n") == 1 and "stopped recording" in done.stderr and reason in done.stderr
    assert re.search(f"later calls are lost: .*{reason}", box.cltap("dump", box.trace).stderr)
    values = counted(box.scenario_calls())
    assert 1000 < len(values) < 300000 and values == list(range(len(values)))
    assert reason in box.summary()["processes"][0]["stopped"]


def test_the_size_limit_stops_the_recording(box):
    assert_stopped(box, box.record("lifecycle", "long_run", "--size-limit", "1M"), "size limit")
    assert box.files()[0].stat().st_size <= 1 << 20


def test_the_systems_limit_on_file_size_does_not_kill_the_program(box):
    box.run(box.program("lifecycle"), "plain")  # so that pocl has nothing to write
    done = box.record(
        "lifecycle", "long_run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
    )
    assert_stopped(box, done, "ulimit -f")


def on_small_disk(box, size, script, status):
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", box.folder], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    return box.run(
        "unshare",
        "-rm",
        "sh",
        "-c",
        f"mkdir disk && mount -t tmpfs -o size={size} none disk && {script}",
        box.command,
        box.program("lifecycle"),
        status=status,
    )


def test_a_full_disk_stops_the_recording(box):
    done = on_small_disk(box, "600k", '"$0" record -o disk/trace -- "$1" long_run && cp -r disk/trace .', 0)
    assert_stopped(box, done, "No space left")


def test_a_disk_that_is_full_from_the_outset_is_refused(box):
    done = on_small_disk(box, "4k", '"$0" record -o disk/trace -- "$1" plain', 2)
    assert done.stdout == "" and "No space left" in done.stderr


@pytest.mark.parametrize("size", ["4k", "200k"])
def test_a_sweep_on_a_full_disk_is_refused(box, size):
    done = on_small_disk(box, size, 'TMPDIR=disk "$0" sweep --kernels skip -- "$1" plain', 2)
    assert "No space left" in done.stderr and done.stdout == ""


@pytest.mark.parametrize("path", ["/proc/nowhere", "/dev/null", "/proc"])
def test_an_unusable_output(box, path):
    done = box.cltap("record", "-o", path, "--", "echo", "started", status=2)
    assert done.stdout == "" and path in done.stderr
    done = box.run(box.program("lifecycle"), "plain", env=icd_only(box, CLTAP_OUTPUT=path))
    assert done.stdout == "done\n" and done.stderr.count("\n") == 1 and "runs untraced" in done.stderr


def test_a_bad_variable_leaves_the_program_running(box):
    for name, value in (("CLTAP_STACKS", "maybe"), ("CLTAP_ONLY", "clFinnish")):
        done = box.run(box.program("lifecycle"), "plain", env=icd_only(box, **{name: value}))
        assert done.stdout == "done\n" and name in done.stderr and value in done.stderr


def test_recording_filters_keep_the_names_of_objects(box):
    box.record("arguments", "totals", "--only", "clenqueue*, %sync", "--skip", "%transfer,clFlush")
    calls = box.calls()
    assert names(calls) == ["clEnqueueNDRangeKernel"] * 5 + ["clFinish"]
    assert (calls[0]["seq"], calls[0]["args"]["kernel"]) == (1, "kernel#1<add>") and "device" in calls[0]


def test_a_run_without_calls_says_so(box):
    assert "no OpenCL call was recorded" in box.cltap("record", "--", "sh", "-c", "exit 7", status=7).stderr
    assert not list(box.folder.glob("sh-*"))


def test_the_program_inherits_signal_settings_and_descriptors(box):
    def odd_start():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for probe in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        traced = box.cltap("record", "--", *probe, preexec_fn=odd_start)
        assert traced.stdout == box.run(*probe, preexec_fn=odd_start).stdout


def test_signals_reach_the_program(box):
    script = 'trap "echo got; exit 5" TERM; echo ready; while :; do sleep 0.05; done'
    with box.start(box.command, "record", "--", "sh", "-c", script) as process:
        read_until(process.stdout, "ready")
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("got\n", 5)


@pytest.mark.parametrize("route", ["record", "variable"])
def test_live_prints_what_dump_does(box, route):
    if route == "record":
        done = box.record("arguments", "kinds", "--live", "--stacks")
    else:
        done = box.run(box.program("arguments"), "kinds", env=icd_only(box, CLTAP_OUTPUT=box.trace, CLTAP_LIVE="1"))

    def without_device_times(text):
        """They come on a line of their own if the command outlasts the printing of its call."""
        return re.sub(r"(?m)^ *\d+  \.\.\. device.*\n| device <.*", "", text)

    dump = box.cltap("dump", box.trace).stdout
    assert without_device_times(done.stderr) == without_device_times(dump)
    assert sorted(re.findall("device <.*", done.stderr)) == sorted(re.findall("device <.*", dump))


def test_live_shows_a_blocked_call_while_it_is_blocked(box):
    with box.start(
        box.command, "record", "--live", "-o", box.trace, "--", box.program("lifecycle"), "blocked"
    ) as process:
        blocked = read_until(process.stderr, "clWaitForEvents")[-1]
        assert blocked.endswith("<unfinished>\n")
        _, rest = process.communicate("\n")
    again = next(line for line in rest.splitlines() if "clWaitForEvents" in line)
    assert "CL_SUCCESS" in again and again.split()[:3] == blocked.split()[:3]


def test_live_adds_device_times_that_come_late(box):
    with box.start(box.command, "record", "--live", "-o", box.trace, "--", box.program("timing"), "slow") as process:
        launch = read_until(process.stderr, "clEnqueueNDRangeKernel")[-1]
        _, rest = process.communicate("\n")
    assert "device <" not in launch and re.search(rf"(?m)^ *{launch.split()[0]}  \.\.\. device <waited", rest)


def test_a_signal_to_the_whole_group_arrives_once(box):
    script = (
        "import os, signal; got = []; wanted = [signal.SIGRTMIN, signal.SIGRTMAX];"
        "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('ready', flush=True)\n"
        "while signal.SIGRTMAX not in got: got.append(signal.sigwait(wanted))\n"
        "print(len(got))"
    )
    with box.start("setsid", box.command, "record", "--", sys.executable, "-c", script) as process:
        read_until(process.stdout, "ready")
        os.killpg(process.pid, signal.SIGRTMIN)  # these are queued, so a second one would count
        process.send_signal(signal.SIGRTMAX)
        assert process.stdout.read() == "2\n"


def test_an_orphan_does_not_replace_its_own_runs_trace(box):
    script = '"$0" exit_handlers; (while kill -0 $$; do sleep 0.05; done 2>/dev/null; "$0" exit_handlers; true) &'
    env = icd_only(box, CLTAP_OUTPUT=box.trace, CLTAP_FORCE="1")
    with box.start("setsid", "sh", "-c", script, box.program("lifecycle"), env=env) as process:
        process.wait()
        assert process.stderr.read() == ""
    assert len(box.files()) == 2
