# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# What recording adds to a program.

bench_call() {
    local count=5000000 added added_2
    for ((i = 0; i < 2 * rounds + 1; i++)); do
        note floor build/bench/floor "$work/floor"
        note bare "$load" call $count
        note bare_2 "$load" call $count 2
        note traced_2 record -- "$load" call $count 2
        note traced record -- "$load" call $count
        [[ $intercept ]] || continue
        note log intercepted CLI_CallLogging=1 "$load" call 500000
        note counters intercepted CLI_HostPerformanceTiming=1 "$load" call 2000000
    done
    added=$(over traced bare) added_2=$(over traced_2 bare_2)
    echo "A call, in ns added"
    row floor "$(median floor)"
    row cltap "$added"
    row "cltap, two threads" "$added_2"
    target "cltap / floor" "$(by_round 2 '(a - b) / c' traced bare floor)" '<=' 1.2
    target "two threads / one" "$(by_round 2 '(a - b) / (c - d)' traced_2 bare_2 traced bare)" '<=' 1.25
    target "bytes on disk" "$(calc "$(trace_bytes) / $count")" '<=' 16
    if has_lttng; then
        note lttng record_with_lttng 2000000
        target "two LTTng tracepoints / cltap" "$(calc "$(median lttng) / $added")" '>=' 2
    fi
    [[ $intercept ]] || return 0
    row "Intercept Layer, call log" "$(over log bare)"
    row "Intercept Layer, counters only" "$(over counters bare)"
    target "call log / cltap" "$(share log traced bare)" '>=' 10
    target "cltap / counters only" "$(share traced counters bare)" '<=' 0.5
}

# command_rows MODE COUNT
command_rows() {
    local program=("$load" "$1" "$2")
    for ((i = 0; i < 4 * rounds + 1; i++)); do
        note "$1_bare" "${program[@]}"
        note "$1_untimed" record --no-device-times -- "${program[@]}"
        LOAD_PROFILED=1 note "$1_profiled" "${program[@]}"
        note "$1_timed" record -- "${program[@]}"
        [[ ! $intercept ]] || note "$1_timeline" intercepted "${timeline[@]}" "${program[@]}"
    done
    echo "A $1, in ns"
    row bare "$(median "$1_bare")"
    row "profiling only" "$(median "$1_profiled")"
    row cltap "$(median "$1_timed")"
    row "cltap --no-device-times" "$(median "$1_untimed")"
    [[ ! $intercept ]] || row "Intercept Layer, timeline" "$(median "$1_timeline")"
}

bench_launch() {
    command_rows launch 50000
    target "--no-device-times / bare" "$(ratio launch_untimed launch_bare)" '<=' 1.08
    [[ ! $intercept ]] || target "added to profiling: cltap / Intercept Layer" \
        "$(share launch_timed launch_timeline launch_profiled)" '<=' 0.2
}

bench_transfer() {
    command_rows transfer 150
}

bench_data() {
    local count=100 added first_bytes
    record --data -- "$load" transfer 1 >/dev/null
    first_bytes=$(trace_bytes)
    for ((i = 0; i < rounds; i++)); do
        note transfer "$load" transfer $count
        note hashed record --hashes -- "$load" transfer $count
        rm -rf "$work/trace" "$work/intercept"
        note captured record --data -- "$load" transfer $count
        [[ $intercept ]] || continue
        note replayable intercepted CLI_CaptureReplay=1 "$load" transfer $count
    done
    added=$(over captured transfer)
    echo "A write, a launch and a read of 4 MiB, in ns"
    row bare "$(median transfer)"
    row "cltap --hashes, added" "$(over hashed transfer)"
    row "cltap --data, added" "$added"
    target "MB a step" "$(calc "($(trace_bytes) - $first_bytes) / ($count - 1) / 1e6")" '<=' 4.3
    [[ $intercept ]] || return 0
    row "Intercept Layer, capture, added" "$(over replayable transfer)"
    row "Intercept Layer, MB a step" "$(calc "$(du -sb "$work/intercept" | cut -f1) / $count / 1e6")"
    target "added: cltap / Intercept Layer" "$(share captured replayable transfer)" '<=' 0.5
}

through() { CLTAP_OUTPUT=$work/trace CLTAP_FORCE=1 env "$@"; }
live() { record --live "$@" 2>/dev/null; }

bench_routes() {
    local call=("$load" call 1000000) name
    # With the variable's name blanked, a loader has no layers, as CUDA's has none.
    mkdir -p "$work/old"
    LC_ALL=C sed s/OPENCL_LAYER/NOTHING_HERE/g "$loader" >"$work/old/libOpenCL.so.1"
    for ((i = 0; i < rounds; i++)); do
        note route_none "${call[@]}"
        note route_record record -- "${call[@]}"
        note route_icd through OCL_ICD_VENDORS="$PWD/build/vendors/trace/" "${call[@]}"
        note route_layer through OPENCL_LAYERS="$PWD/build/lib/libcltap.so" "${call[@]}"
        LD_LIBRARY_PATH=$work/old:${LD_LIBRARY_PATH-$work/old} note route_no-layers record -- "${call[@]}"
        note route_--skip record --skip %kernel -- "${call[@]}"
        note route_--fail record --fail clSetKernelArg:when=99999999 -- "${call[@]}" 2>/dev/null
        note route_--data record --data -- "${call[@]}"
        note route_--hashes record --hashes -- "${call[@]}"
        note route_--stacks record --stacks -- "$load" call 200000
        note route_--live live -- "${call[@]}"
    done
    echo "A call by each route, in ns added"
    for name in record icd layer no-layers --skip --fail --data --hashes --stacks --live; do
        row "$name" "$(over "route_$name" route_none)"
    done
    has hyperfine clinfo || return 0
    for ((i = 0; i < rounds; i++)); do
        note start_none process_ms clinfo --list
        note start_record process_ms "$cltap" record --force -o "$work/trace" -- clinfo --list
        OCL_ICD_VENDORS=$PWD/build/vendors/trace/ CLTAP_OUTPUT=$work/trace CLTAP_FORCE=1 note start_icd process_ms clinfo --list
        [[ ! $intercept ]] || note start_intercept process_ms "${intercepting[@]}" CLI_CallLogging=1 clinfo --list
    done
    echo "Start-up of clinfo --list, in ms"
    row bare "$(calc "$(median start_none)")"
    row "record, added" "$(over start_record start_none)"
    row "cltap.icd, added" "$(over start_icd start_none)"
    [[ ! $intercept ]] || row "Intercept Layer, call log, added" "$(over start_intercept start_none)"
}

# The noise is the distance between the quartiles of the untraced runs.
client_row() {
    local name=$1 noise
    quietly "${@:2}"
    for ((i = $(rounds_for "${@:2}"); i > 0; i--)); do
        rm -rf "$work/trace"
        note "bare_$name" seconds "${@:2}"
        note "traced_$name" seconds record -- "${@:2}"
    done
    noise=$(calc "($(quantile "bare_$name" 0.75) - $(quantile "bare_$name" 0.25)) / $(median "bare_$name")")
    target "$name, $(median "bare_$name") s" "$(ratio "traced_$name" "bare_$name")" '<=' "$(calc "1 + ($noise > 0.02 ? $noise : 0.02)")"
}

bench_clients() {
    echo "Real programs, recorded / bare"
    each_client client_row
}
