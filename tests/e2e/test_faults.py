"""Fault injection: what a program sees, on the mock and on pocl alike, and what traces and replays make of it."""

import signal

import pytest

from harness import named

RESOURCES, ALLOCATION, WAIT_LIST = -5, -4, -14


def run(box, scenario, *rules, driver="mock", flags=(), **options):
    start = ["mock"] if driver == "mock" else ["record", "-o", box.trace, "--force"]
    rule_flags = [word for rule in rules for word in ("--fail", rule)]
    return box.cltap(*start, *flags, *rule_flags, "--", box.program("faulty"), scenario, **options)


def failed_finishes(box, *rules, **options):
    return [int(number) for number in run(box, "finishes", *rules, flags=["--kernels=skip"], **options).stdout.split()]


@pytest.mark.parametrize(
    "rules, numbers",
    [
        (["clFinish:error=CL_OUT_OF_RESOURCES:when=3"], [3]),
        (["clFinish:when=198+"], [198, 199, 200]),
        (["clFinish:when=3..5"], [3, 4, 5]),
        (["clFinish:when=3+90"], [3, 93, 183]),
        (["clFinish:when=3..8+2"], [3, 5, 7]),
        (["clFin*:when=2", "clFinish:when=4;clFinish:when=2"], [2, 4]),
        (["%sync:when=3"], [2]),  # the rig's clFlush is the first
        (["clFinish:when=2\rclFinish:when=4\r"], [2, 4]),
        (["\ufeff CLFINISH : Error = out_of_resources : When = 2 .. 3 \r\nclFinish:error=-6:when=7;"], [2, 3, 7]),
    ],
)
def test_rules_count_calls(box, rules, numbers):
    assert failed_finishes(box, *rules) == numbers
    assert [path.name for path in box.folder.iterdir() if path.name not in ("system", ".cache")] == []


def test_a_rate_is_drawn_from_its_seed(box):
    first = failed_finishes(box, "clFinish:rate=0.25:seed=7")
    assert 30 <= len(first) <= 70
    assert failed_finishes(box, "clFinish:rate=25%:seed=7") == first
    assert failed_finishes(box, "clFinish:rate=0.25:seed=8") != first


@pytest.mark.threaded
def test_threads_share_a_count(box):
    assert run(box, "threads", "clFinish:when=1+4").stdout == "1000\n"


SEEN = {
    "kinds": (
        ["clCreateBuffer:when=2", "clSVMAlloc", "launch:error=CL_OUT_OF_HOST_MEMORY"],
        f"buffer 0 {ALLOCATION},svm 0,launch -6 untouched,value 0",
    ),
    "kernels": (["launch:kernel=s*:when=2"], f"create 0,add 0,sub 0,add 0,sub {RESOURCES},value -8"),
    "late": (
        ["clEnqueueNDRangeKernel:at=event:when=1"],
        f"accepted 0,pending 1,wait {WAIT_LIST},statuses {RESOURCES} {WAIT_LIST} value -1,blocking {WAIT_LIST},"
        f"callback {RESOURCES},value 20",
    ),
    "late_transfers": (
        ["clEnqueueWriteBuffer,clEnqueueMapBuffer:at=event"],
        f"write {WAIT_LIST},map 1 {WAIT_LIST},blocking {RESOURCES},value 0",
    ),
    "first_use": (
        ["clCreateBuffer:at=use:when=2"],
        f"create 0,fill {ALLOCATION},part {ALLOCATION},launch {ALLOCATION},other 0,value 1",
    ),
    "budget": (
        ["budget=100K"],
        f"first 0 0,second {ALLOCATION} 0,held {ALLOCATION} 0,freed 0 0,image {ALLOCATION},svm 1 0,last 0 0",
    ),
    "lost": (
        ["launch:lost:when=2"],
        f"launch 0,launch {RESOURCES},launch {RESOURCES},finish {RESOURCES} buffer {RESOURCES},available 0 context -2,"
        "release 0",
    ),
    "build": (["clBuildProgram:when=2"], "build -11 state -2 callbacks 1 log 1,build 0 state 0 callbacks 1 log 0"),
}


@pytest.mark.parametrize("driver", ["mock", "pocl"])
@pytest.mark.parametrize("scenario", SEEN)
def test_the_program_sees_the_fault_and_a_replay_agrees(box, scenario, driver):
    rules, seen = SEEN[scenario]
    done = run(box, scenario, *rules, driver=driver, flags=["--data"] if driver == "pocl" else [])
    assert (",".join(done.stdout.splitlines()), done.stderr) == (seen, "")
    if driver == "pocl":
        assert "no difference" in box.cltap("replay", box.trace).stdout


def test_a_budget_can_be_charged_at_first_use(box):
    lines = run(box, "budget", "clCreateBuffer:budget=100K:at=use").stdout.splitlines()
    assert lines[:4] == ["first 0 0", f"second 0 {ALLOCATION}", f"held 0 {ALLOCATION}", "freed 0 0"]


def test_other_devices_outlive_a_lost_one(box):
    lines = run(box, "lost", "launch:lost", flags=["--profile=generic-gpu:generic-gpu"]).stdout.splitlines()
    assert lines[4:6] == ["available 0 context -2", "available 1 context 0"]


def test_a_kernel_is_known_by_name_at_its_creation(box):
    assert run(box, "kernels", "clCreateKernel:kernel=sub").stdout == f"create {RESOURCES}\n"


def test_marks_are_shown(box):
    rules = ["clFinish:error=CL_OUT_OF_RESOURCES:when=2", "clFinish:delay=30ms:when=3"]
    run(box, "finishes", *rules, flags=["-o", box.trace])
    assert box.lines("--only", "clFinish")[:4] == [
        "clFinish(queue#1) = CL_SUCCESS",
        "clFinish(queue#1) = CL_OUT_OF_RESOURCES (injected)",
        "clFinish(queue#1) = CL_SUCCESS (delayed)",
        "clFinish(queue#1) = CL_SUCCESS",
    ]
    plain, injected, delayed = named(box.calls(), "clFinish")[:3]
    assert not {"injected", "delayed", "rule"} & set(plain)
    assert (injected["injected"], injected["rule"], injected.get("reason")) == (True, rules[0], None)
    assert delayed["delayed"] and "injected" not in delayed and delayed["duration_ns"] >= 30_000_000


def test_a_late_failure_is_shown_with_its_command(box):
    run(box, "late", *SEEN["late"][0], driver="pocl")
    first, second = named(box.calls("--failed"), "clEnqueueNDRangeKernel")
    assert (first["result"], first["late_error"], first["device_error"]) == ("CL_SUCCESS", *["CL_OUT_OF_RESOURCES"] * 2)
    assert second["late_error"] == "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"
    assert "= CL_SUCCESS (injected: fails later with CL_OUT_OF_RESOURCES)" in box.lines("--failed")[0]
    (callback,) = named(box.calls(), "event_callback")
    assert (callback["injected"], callback["args"]["event_command_status"]) == (True, "CL_OUT_OF_RESOURCES")


@pytest.mark.parametrize("has_layers", [True, False])
def test_questions_of_the_loader_and_the_tracer_do_not_count(box, has_layers):
    # With two platforms, ocl-icd counts the devices of each.
    env = {"OCL_ICD_VENDORS": box.vendors("two", "pocl", box.build / "lib/libcltap-mock.so")}
    if not has_layers:
        env["LD_LIBRARY_PATH"] = box.loader_without_layers().parent
    rules = ["clGetDeviceIDs:when=2", "clGetPlatformInfo,clGetDeviceInfo,clGetKernel*,clGetEvent*"]
    done = run(box, "kinds", *rules, driver="pocl", env=env, flags=["--data"])
    assert done.stderr.splitlines() == [
        f"cltap: --fail: {rules[0]} never fired: 1 call matched it",
        f"cltap: --fail: {rules[1]} never fired: no call matched it",
    ]


def test_rules_are_tallied_over_processes_that_crash(box):
    rules = ["clFinish", "clFlush:when=9", "clCreateBuffer:at=use", "budget=1G"]
    done = run(box, "child_crashes", *rules, status=-signal.SIGABRT, env={"TMPDIR": box.folder})
    assert done.stderr.splitlines() == [
        "cltap: --fail: clFlush:when=9 never fired: 1 call matched it",
        "cltap: --fail: clCreateBuffer:at=use never fired: 1 call matched it, and no memory that it hit was used",
        "cltap: --fail: budget=1G never fired: 1 call matched it, and stayed within the budget",
    ]
    assert not list(box.folder.glob("cltap-*"))


def test_the_variable_works_without_the_command(box):
    env = {"OCL_ICD_VENDORS": box.vendors("ours", "cltap"), "CLTAP_DRIVER": "mock", "CLTAP_OUTPUT": box.trace}
    done = box.run(box.program("faulty"), "finishes", env=env | {"CLTAP_FAIL": "clFinish:when=5;clEnqueueTask"})
    assert done.stdout.split() == ["5"]
    assert done.stderr == "cltap: --fail: clEnqueueTask never fired: no call matched it\n"
    bad = box.run(box.program("faulty"), "finishes", env=env | {"CLTAP_FAIL": "clFinsh", "CLTAP_APPEND": 1}, status=1)
    assert "CLTAP_FAIL: no function or group matches clFinsh; did you mean clFinish?" in bad.stderr
    assert "failed: clGetPlatformIDs" in bad.stderr


@pytest.mark.parametrize(
    "rule, complaint",
    [
        ("clFinish:error=CL_OUT_OF_MEM", "no error is named CL_OUT_OF_MEM; did you mean CL_OUT_OF_HOST_MEMORY?"),
        ("clFinish:error=CL_OUT_OF_RESOURSES", "did you mean CL_OUT_OF_RESOURCES?"),
        ("clFinish:error=CL_SUCCESS", "CL_SUCCESS is no error"),
        ("clFinish:error=5", "neither a name nor a negative number"),
        ("clFinish:CL_OUT_OF_RESOURCES", "did you mean error=CL_OUT_OF_RESOURCES?"),
        ("clCreateBufer", "did you mean clCreateBuffer?"),
        ("clFinish:wen=3", "did you mean when?"),
        ("clFinish:when=", "when= needs a value"),
        ("clFinish:when=0", "counted from 1"),
        ("clFinish:when=5..3", "ends before it starts"),
        ("clFinish:when=3+0", "is not like"),
        ("clFinish:when=99999999999999999999", "is not like"),
        ("clFinish:when=1:when=2", "given twice"),
        ("clFinish:rate=1.5", "is not a share"),
        ("clFinish:seed=1", "seed= needs rate="),
        ("clFinish:delay=soon", "is not a time"),
        ("clFinish:kernel=add", "takes a kernel"),
        ("clFinish:at=event", "enqueues a command"),
        ("clSVMAlloc:at=use", "makes a memory object"),
        ("clFinish:budget=1M", "allocates memory"),
        ("budget=1M:when=2", "exclude each other"),
        ("clSVMFree", "no function in clSVMFree can fail"),
        (" ; ", "there is no rule"),
        (":", "names no function"),
        pytest.param("clFinish:kernel=" + "k" * 400, "over 400 bytes", id="long"),
        pytest.param("clFinish;" * 257, "more than 256 rules", id="many"),
    ],
)
def test_a_bad_rule_is_refused_before_the_program_starts(box, rule, complaint):
    for command in ("mock", "record", "sweep"):
        done = box.cltap(command, "--kernels=skip", "--fail", rule, "--", "touch", "ran", status=2)
        assert done.stderr.startswith("cltap: --fail: ") and complaint in done.stderr
    assert [path.name for path in box.folder.iterdir()] == ["system"]
