"""Host bugs that pass on pocl fail under `cltap mock --strict`, and their corrected twins pass on both."""

import pytest

FAILED_LAUNCH = "--fail clEnqueueNDRangeKernel:error=CL_OUT_OF_RESOURCES:when=1"

# For each scenario: further options, and what stderr must have.
PITFALLS = {
    "device": {
        "leaked_event": ("", "leak"),
        "released_twice": ("", "double-release"),
        "used_after_release": ("", "use-after-release"),
        "large_group": ("--explain", "local size 2048 is over this device's 1024"),
        "large_allocation": ("--explain --profile minimal-3.0", "over this device's largest allocation"),
        "large_local_memory": ("--explain", "bytes of local memory are over"),
        "large_constant_memory": ("--explain", "bytes of constant memory, over"),
        "ignored_error": (FAILED_LAUNCH, "failed: first_value"),
        "allocation_fails_at_first_use": ("--fail clCreateBuffer:at=use:when=2", "failed: clEnqueueReadBuffer"),
        "platform_without_devices": ("--empty-platform", "failed: status == CL_SUCCESS"),
        "fixed_string_buffer": ("--explain --long-strings", "does not fit in 4096 bytes"),
        "assumed_zero": ("", "failed: value == 0"),
        "misaligned_sub_buffer": ("--explain --profile nvidia-h100", "no multiple of this device's 512 bytes"),
        "argument_size": ("--explain", "takes 8 bytes, not 16"),
        "event_of_failed_enqueue": (FAILED_LAUNCH, "failed: clWaitForEvents"),
    },
    "order": {
        "two_queues": ("", "failed: first_value"),
        "out_of_order_queue": ("", "race"),
        "blocking_write_taken_as_complete": ("--late-writes", "failed: first_value"),
        "source_reused": ("", "failed: first_value"),
        "result_used_early": ("", "failed: result == 0"),
        "polling_without_flush": ("", "missing-flush"),
        "waiting_without_flush": ("", "missing-flush"),
        "kernel_on_mapped_buffer": ("", "use-while-mapped"),
        "shared_kernel": ("", "argument-race"),
        "blocking_in_callback": ("", "blocking-in-callback"),
    },
}


@pytest.mark.parametrize("part, scenario", [(part, scenario) for part in PITFALLS for scenario in PITFALLS[part]])
def test_only_the_bug_fails_and_only_on_the_mock(box, part, scenario):
    options, sign = PITFALLS[part][scenario]
    program = [box.program(f"pitfalls_{part}"), scenario]
    # The rig takes the first platform, so the one without devices goes last.
    variables = {"OCL_ICD_PLATFORM_SORT": "devices", "XDG_CACHE_HOME": box.environment["CLIENT_CACHE"]}
    strict = ["mock", "--strict", *options.split(), "--", *program]
    box.run(*program)
    box.run(*program, env={"FIXED": 1})
    assert sign in box.cltap(*strict, env=variables, status=1).stderr
    twin = box.cltap(*strict, env=variables | {"FIXED": 1})
    assert "--fail" in options or twin.stderr == ""


@pytest.mark.parametrize("part", PITFALLS)
def test_every_scenario_is_in_the_table(box, part):
    assert box.run(box.program(f"pitfalls_{part}"), "list").stdout.split() == list(PITFALLS[part])


def test_recording_does_not_make_commands_run_earlier(box):
    program = [box.program("pitfalls_order"), "source_reused"]
    assert "failed: first_value" in box.cltap("mock", "--strict", "-o", box.trace, "--", *program, status=1).stderr


def test_the_platform_without_devices_comes_first(box):
    lines = box.cltap("mock", "--empty-platform", "--", "clinfo", "-l").stdout.splitlines()
    assert lines[:2] == ["Platform #0: Platform without devices", "Platform #1: cltap mock"]
