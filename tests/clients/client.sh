# shellcheck shell=sh
# Sourced by each client. A client runs a real program under the wrapper command in its arguments, checks the
# result, and prints one line that must not depend on the wrapper. CLIENT_CACHE keeps built kernels between runs.
set -eu
T=$(mktemp -d)
trap 'rm -rf "$T"' EXIT
C=${CLIENT_CACHE:-$T/cache}
mkdir -p "$C"
: >"$T/log"
export HOME="$T" XDG_CACHE_HOME="$C" XDG_DATA_HOME="$T/data" XDG_CONFIG_HOME="$T/config" POCL_CACHE_DIR="$C/pocl" LC_ALL=C

fail() {
    tail -n 30 "$T/log" >&2
    echo "FAIL ${0##*/}: $*"
    exit 1
}
