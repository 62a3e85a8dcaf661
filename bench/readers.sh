# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# The commands that read a trace.

bench_read() {
    local count=5000000
    record -- "$load" call $count >/dev/null
    "$cltap" record --force -o "$work/again" -- "$load" call $count >/dev/null
    for ((i = 0; i < rounds; i++)); do
        note chrome seconds "$cltap" export "$work/trace" --format chrome -o -
        note csv seconds "$cltap" export "$work/trace" --format csv -o -
        note diff seconds "$cltap" diff "$work/trace" "$work/again"
        note dump seconds "$cltap" dump "$work/trace"
        note json seconds "$cltap" dump --json "$work/trace"
        note check seconds "$cltap" check "$work/trace"
        note report seconds "$cltap" report "$work/trace" -o -
        note summary seconds "$cltap" summary "$work/trace"
    done
    echo "Reading $count calls, in s"
    row dump "$(median dump)"
    row "dump --json" "$(median json)"
    row summary "$(median summary)"
    row report "$(median report)"
    target check "$(median check)" '<=' "$(calc "$count / 2e6")"
    target "export --format chrome" "$(median chrome)" '<=' $((count / 1000000))
    target "export --format csv" "$(median csv)" '<=' $((count / 1000000))
    target "diff, of two such traces" "$(median diff)" '<=' $((count / 1000000))
    has_lttng || return 0
    record_with_lttng $count >/dev/null
    note text seconds babeltrace2 "$work/lttng"
    note counting seconds babeltrace2 "$work/lttng" --component sink.utils.counter --params 'step=+0'
    row "babeltrace2, as text" "$(median text)"
    row "babeltrace2, counting only" "$(median counting)"
    target "text / dump" "$(calc "$(median text) / $(median dump)")" '>=' 10
    target "counting / summary" "$(calc "$(median counting) / $(median summary)")" '>=' 20
}

bench_memory() {
    local mode count own
    echo "Peak memory, in MB"
    has /usr/bin/time || return 0
    for run in "call 100000000" "launch 2000000"; do
        read -r mode count <<<"$run"
        target "tracer, added to $count x $mode" \
            "$(calc "$(peak_mb "$cltap" record --force -o "$work/trace" -- "$load" "$mode" "$count") - $(peak_mb "$load" "$mode" "$count")" 1)" '<=' 18
        target "summary of that" "$(peak_mb "$cltap" summary "$work/trace")" '<=' 128
        target "dump of that" "$(peak_mb "$cltap" dump "$work/trace")" '<=' 128
        target "check of that" "$(peak_mb "$cltap" check "$work/trace")" '<=' 128
        target "report of that" "$(peak_mb "$cltap" report "$work/trace" -o -)" '<=' 128
        target "export of that" "$(peak_mb "$cltap" export "$work/trace" --format chrome -o -)" '<=' 128
        target "diff of that with itself" "$(peak_mb "$cltap" diff "$work/trace" "$work/trace")" '<=' 128
    done
    target "tracer, added to 64 threads" \
        "$(calc "$(peak_mb "$cltap" record --force -o "$work/trace" -- "$load" call 500000 64) - $(peak_mb "$load" call 500000 64)" 1)" '<=' 144
    own=$(peak_mb "$load" transfer 2400)
    target "record --data, added to 10 GB of transfers" \
        "$(calc "$(peak_mb "$cltap" record --data --force -o "$work/trace" -- "$load" transfer 2400) - $own" 1)" '<=' 18
    target "replay of that, over the program" "$(calc "$(peak_mb "$cltap" replay "$work/trace") - $own" 1)" '<=' 128
    rm -rf "$work/trace"
}
