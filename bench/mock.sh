# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# The mock and the test kit beside Oclgrind and pocl.

bench_mock() {
    local vendors=$PWD/build/vendors/mock/ kit=${load}_kit
    has oclgrind hyperfine || return 0
    record --data -- "$load" transfer 100 >/dev/null
    "$cltap" mock -- "$load" fixture 1 >/dev/null # fills the caches
    for ((i = 0; i < rounds; i++)); do
        OCL_ICD_VENDORS=$oclgrind note fixture_oclgrind "$load" fixture 100
        OCL_ICD_VENDORS=$oclgrind note process_oclgrind process_ms "$load" fixture 1
        note fixture_pocl "$load" fixture 10
        note process_pocl process_ms "$load" fixture 1
        note launch_pocl "$load" launch 100000
        note fixture_run "$cltap" mock -- "$load" fixture 2000
        note process_run process_ms "$cltap" mock -- "$load" fixture 1
        note launch_run "$cltap" mock -- "$load" launch 5000
        LOAD_UNCHECKED=1 note fixture_skip "$cltap" mock --kernels skip -- "$load" fixture 100000
        LOAD_UNCHECKED=1 note process_skip process_ms "$cltap" mock --kernels skip -- "$load" fixture 1
        LOAD_UNCHECKED=1 OCL_ICD_VENDORS=$vendors CLTAP_KERNELS=skip note process_variables process_ms "$load" fixture 1
        LOAD_UNCHECKED=1 note launch_skip "$cltap" mock --kernels skip -- "$load" launch 2000000
        LOAD_UNCHECKED=1 note launch_strict "$cltap" mock --kernels skip --strict -- "$load" launch 200000
        note transfer_pocl "$load" transfer 100
        note transfer_recorded "$cltap" mock --kernels "$work/trace" -- "$load" transfer 100
        note fixture_kit "$kit" fixture 20000
        note process_kit process_ms "$kit" fixture 1
        note launch_kit "$kit" launch 200000
        LOAD_UNWATCHED=1 note launch_unwatched "$kit" launch 2000000
    done
    echo "The mock: processes in ms, the rest in ns"
    for name in {fixture,process}_{pocl,oclgrind,run,skip,kit} process_variables launch_{pocl,run,skip,strict,kit,unwatched} \
        transfer_{pocl,recorded}; do
        row "${name/_/, }" "$(calc "$(median "$name")")"
    done
    target "fixture: Oclgrind / skipped" "$(ratio fixture_oclgrind fixture_skip)" '>=' 100
    target "fixture: Oclgrind / run" "$(ratio fixture_oclgrind fixture_run)" '>=' 10
    target "process: Oclgrind / skipped" "$(ratio process_oclgrind process_skip)" '>=' 10
    target "launch: pocl / skipped" "$(ratio launch_pocl launch_skip)" '>=' 10
    target "fixture: Oclgrind / kit" "$(ratio fixture_oclgrind fixture_kit)" '>=' 100
    target "process: Oclgrind / kit" "$(ratio process_oclgrind process_kit)" '>=' 10
    target "launch: pocl / kit" "$(ratio launch_pocl launch_kit)" '>=' 10
    target "launch: pocl / kit without log and rules" "$(ratio launch_pocl launch_unwatched)" '>=' 10
    target "transfer: pocl / recorded results" "$(ratio transfer_pocl transfer_recorded)" '>=' 1
}

hundred_runs() { for _ in {1..100}; do "$@"; done; }
sweep_fixture() { LOAD_UNCHECKED=1 "$cltap" sweep --kernels skip --per-site 3 --json -- "$@" >"$work/swept" || (($? == 1)); }

bench_sweep() {
    local program=("$load" fixture 3) calls
    note sweep_pocl seconds hundred_runs "${program[@]}"
    for ((i = 0; i < rounds; i++)); do
        note sweep seconds sweep_fixture "${program[@]}"
    done
    calls=$(wc -l <"$work/swept")
    echo "A sweep, in s"
    row "$calls calls, with kernels skipped" "$(median sweep)"
    row "100 runs on pocl" "$(median sweep_pocl)"
    target "for 100 calls, pocl / sweep" "$(calc "$(median sweep_pocl) / $(median sweep) * $calls / 100")" '>=' 10
}
