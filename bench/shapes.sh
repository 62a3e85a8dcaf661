# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Every command on the programs of shapes.c, at two sizes. Ten times the work may take 15 times as long, to allow for
# the processor's caches; under a quarter of a second, start-up hides the rest.

# shape_cost NAME COMMAND...: adds seconds and MB to the row of that name.
shape_cost() {
    quietly /usr/bin/time -f '%e %M' -o "$work/cost" "${@:2}"
    [[ ${costs[$1]-} ]] || names+=("$1")
    costs[$1]+="$(tail -n 1 "$work/cost") "
}

shape_run() {
    local program=(build/bench/shapes "$1" "$2") plain=$work/plain data=$work/data
    quietly "${program[@]}"
    LOAD_UNCHECKED=1 quietly "$cltap" mock --kernels skip -- "${program[@]}"
    shape_cost "the program, on pocl" "${program[@]}"
    shape_cost record "$cltap" record -o "$plain" -- "${program[@]}"
    shape_cost "record --data" "$cltap" record --data -o "$data" -- "${program[@]}"
    for flag in --stacks --live --hashes --skip=%kernel --fail=clFinish:when=99999999; do
        shape_cost "record ${flag%%=*}" "$cltap" record "$flag" --force -o "$work/trace" -- "${program[@]}"
    done
    LOAD_UNCHECKED=1 shape_cost "mock --kernels skip" "$cltap" mock --kernels skip -- "${program[@]}"
    LOAD_UNCHECKED=1 shape_cost "mock --kernels skip --strict" "$cltap" mock --kernels skip --strict -- "${program[@]}"
    shape_cost "mock --kernels TRACE, first" "$cltap" mock --kernels "$data" -- "${program[@]}"
    shape_cost "mock --kernels TRACE, again" "$cltap" mock --kernels "$data" -- "${program[@]}"
    shape_cost replay "$cltap" replay "$data"
    shape_cost "extract --launch 1" "$cltap" extract "$data" --launch 1 -o "$work/extracted"
    # Its limit is 100,000 calls.
    [[ $3 != whole ]] || shape_cost extract "$cltap" extract "$data" -o "$work/whole"
    for command in dump summary check; do
        shape_cost $command "$cltap" $command "$plain"
    done
    shape_cost export "$cltap" export "$plain" --format chrome -o -
    shape_cost report "$cltap" report "$plain" -o -
    shape_cost diff "$cltap" diff "$plain" "$plain"
    rm -rf "$plain" "$data" "$work/trace" "$work/extracted" "$work/whole"
}

# What takes no program of shapes.c.
shape_run_tests() {
    shape_cost "the kit, tests" "${load}_kit" fixture $((2000 * $2))
    shape_cost "the kit, launches" "${load}_kit" launch $((20000 * $2))
    LOAD_UNCHECKED=1 shape_cost sweep bash -c '"$@" || (($? == 1))' - \
        "$cltap" sweep --kernels skip --per-site "$2" -- "$load" fixture "$2"
}

best_costs() {
    awk '{ for (i = 1; i <= 4; i++) if (NR == 1 || $i < v[i]) v[i] = $i } END { print v[1], v[2], v[3], v[4] }'
}

shape_rows() {
    local -A costs=()
    local names=() name small small_kb large large_kb own=0 bound run=shape_run tries=1
    [[ $1 != tests ]] || run=shape_run_tests
    # A virtual machine can take seconds over a gigabyte of pages that it has not used lately.
    [[ $4 != MiB* ]] || tries=3
    for (( ; tries > 0; tries--)); do
        $run "$1" "$2" "$3"
        $run "$1" $((10 * $2)) "$3"
    done
    echo "$4, $2 and $((10 * $2)): seconds, peak MB, and the growth in time"
    for name in "${names[@]}"; do
        read -r small small_kb large large_kb < <(xargs -n 4 <<<"${costs[$name]}" | best_costs)
        local text growth
        printf -v text '%-28.28s %5s %5s %4d %4d' "$name" "$small" "$large" $((small_kb / 1024)) $((large_kb / 1024))
        growth=$(calc "$large / ($small > 0.025 ? $small : 0.025)" 1)
        # What runs on pocl cannot grow more slowly than pocl does.
        [[ $name == record* || $name == replay ]] && bound=$(calc "1.5 * ($own > 10 ? $own : 10)" 0) || bound=15
        if [[ $name == 'the program'* ]]; then own=$growth && row "$text" "$growth"; else target "$text" "$growth" '<=' "$bound"; fi
    done
}

bench_shapes() {
    local shape count extent title
    has /usr/bin/time || return 0
    while read -r shape count extent title <&3; do
        [[ $1 && $1 != "$shape" ]] || shape_rows "$shape" "$count" "$extent" "$title"
    done 3<<-END
		waits 10 launch Wait lists of 1,000 events
		threads 2000 whole Short-lived threads
		objects 10000 launch Live buffers
		queued 100000 launch Queued commands
		unordered 5000 launch Reads in flight, out of order
		small 10000 launch Small transfers
		noise 50 whole MiB of noise in a transfer
		ramp 50 whole MiB of compressible data in a transfer
		source 100 whole KiB of source
		tests 5 none Units of 2,000 tests, of 20,000 launches and of about 20 swept calls
	END
}
