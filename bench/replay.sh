# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Replay beside the program.

# replay_row NAME COMMAND...: whole processes, in turn.
replay_row() {
    local name=$1
    quietly record --data -- "${@:2}"
    for ((i = $(rounds_for "${@:2}"); i > 0; i--)); do
        note "own_$name" seconds "${@:2}"
        note "again_$name" seconds "$cltap" replay "$work/trace"
    done
    target "$name, $(median "own_$name") s" "$(ratio "again_$name" "own_$name")" '<=' 1.1
}

bench_replay() {
    echo "Replay / the program"
    replay_row fixture "$load" fixture 20
    replay_row transfer "$load" transfer 500
    replay_row launch "$load" launch 200000
    replay_row call "$load" call 5000000
    each_client replay_row
}
