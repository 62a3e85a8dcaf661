# shellcheck shell=bash disable=SC2154,SC2034 # scripts/bench sets the variables, and the other parts use ours
# How the peers and the real programs are run.

oclgrind=/usr/lib/oclgrind/liboclgrind-rt-icd.so
timeline=(CLI_ChromeCallLogging=1 CLI_ChromePerformanceTiming=1 CLI_ChromeTraceBufferSize=16384)
loader=$(ldd "$load" | awk '/libOpenCL/ { print $3 }')
intercepting=(env LD_PRELOAD="$intercept" CLI_OpenCLFileName="$loader" CLI_DumpDir="$work/intercept" CLI_LogToFile=1)

intercepted() {
    rm -rf "$work/intercept"
    "${intercepting[@]}" "$@" 2>/dev/null
}

has_lttng() { has lttng babeltrace2 scons && quietly scons -Q build/bench/tracepoints; }

# Prints the time of a call, and leaves the trace in $work/lttng. The daemon is our own, and talks to nothing but us.
record_with_lttng() (
    export LTTNG_HOME=$work LTTNG_UST_ALLOW_BLOCKING=1
    rm -rf "$work/lttng"
    lttng-sessiond --no-kernel --quiet &
    trap 'kill $!; wait' EXIT
    until lttng --no-sessiond list >/dev/null 2>&1; do sleep 0.1; done
    quietly lttng create bench --output "$work/lttng"
    quietly lttng enable-channel --userspace --blocking-timeout=inf --subbuf-size=4M --num-subbuf=8 all
    quietly lttng enable-event --userspace --channel all 'bench:*'
    quietly lttng start
    build/bench/tracepoints "$1"
    quietly lttng destroy bench
)

# each_client FUNCTION: calls it with a name and a command line, for each real program that is installed.
each_client() {
    local filters=format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p
    local array='import numpy, pyopencl as cl, pyopencl.array as a
x = a.to_device(cl.CommandQueue(cl.create_some_context(False)), numpy.arange(4096, dtype="f"))
for i in range(2000): x = x + 1
assert x.get()[1] == 2001'
    if has clinfo; then "$1" clinfo clinfo; fi
    if has clpeak; then "$1" clpeak clpeak --kernel-latency; fi
    if has clblast_test_xgemv; then "$1" clblast clblast_test_xgemv; fi
    if has ffmpeg; then
        "$1" ffmpeg ffmpeg -nostdin -v error -init_hw_device opencl=d:0.0 -filter_hw_device d -f lavfi \
            -i testsrc2=size=640x360:duration=1 -vf "$filters" -f null -
    fi
    if /usr/bin/python3 -c 'import pyopencl' 2>/dev/null; then "$1" pyopencl /usr/bin/python3 -c "$array"; fi
}
