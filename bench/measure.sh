# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Taking samples and printing rows. Each round runs every variant once, so that a slow spell falls on all of them.

met=0 missed=0

calc() { awk "BEGIN { printf \"%.${2:-2}f\", $1 }"; }
holds() { awk "BEGIN { exit !($1) }"; }

# note NAME COMMAND...: keeps the number that the command prints.
note() { "${@:2}" >>"$work/$1.samples"; }
quantile() { sort -g "$work/$1.samples" | awk -v q="$2" '{ v[NR] = $1 } END { print v[int((NR - 1) * q + 1.5)] }'; }
median() { quantile "$1" 0.5; }

# by_round DIGITS EXPRESSION NAME...: the median over the rounds of an expression in a to d, which are the samples
# of those names. A machine's speed can change threefold between rounds, and medians of their own could be of either.
by_round() {
    local files=("${@:3}")
    (cd "$work" && paste "${files[@]/%/.samples}") |
        awk "{ a = \$1; b = \$2; c = \$3; d = \$4; print $2 }" >"$work/round.samples"
    calc "$(median round)" "$1"
}

ratio() { by_round 2 'a / b' "$1" "$2"; }
over() { by_round 1 'a - b' "$1" "$2"; }
# share A B BASE: what A adds to the base, as a share of what B adds.
share() { by_round 2 '(a - c) / (b - c)' "$@"; }

# rounds_for COMMAND...: more for a short one, whose start-up varies most.
rounds_for() { calc "$rounds * (1 + int(0.5 / ($(seconds "$@") + 0.03)))" 0; }

row() { printf '  %-50s %12s\n' "$1" "$2"; }

# target NAME VALUE RELATION BOUND
target() {
    local verdict=met
    if holds "$2 $3 $4"; then met=$((met + 1)); else missed=$((missed + 1)) verdict=MISSED; fi
    printf '  %-50s %12s   target %s %s: %s\n' "$@" "$verdict"
}

# has COMMAND...: says so if one is missing.
has() {
    local each
    for each; do
        command -v "$each" >/dev/null || { echo "  $each is missing: its rows are left out." && return 1; }
    done
}

# A command that fails ends the benchmark, and shows what it said.
quietly() { "$@" >/dev/null 2>"$work/errors" || { tail "$work/errors" >&2 && echo "failed: $*" >&2 && return 1; }; }

seconds() {
    local start=${EPOCHREALTIME/[.,]/}
    quietly "$@"
    calc "$((${EPOCHREALTIME/[.,]/} - start)) / 1e6" 4 && echo
}

peak_mb() { quietly /usr/bin/time -f %M -o "$work/peak" "$@" && calc "$(tail -n 1 "$work/peak") / 1024" 1; }

# The mean of 20 runs.
process_ms() {
    quietly hyperfine --shell none --runs 20 --export-csv "$work/csv" "${*@Q}"
    awk -F, 'END { print $(NF - 6) * 1000 }' "$work/csv"
}

record() { "$cltap" record --force -o "$work/trace" "$@"; }
trace_bytes() { du -sb "$work/trace" | cut -f1; }
