#!/bin/sh
# clpeak: event profiling over many launches. Packages: clpeak. It checks no data, only that calls succeed.
# shellcheck source=tests/clients/client.sh
. "$(dirname "$0")/client.sh"
timeout "${CLIENT_TIMEOUT:-120}" "$@" clpeak -p 0 -d 0 --kernel-latency >"$T/log" 2>&1 || fail "exit $?"
grep -qE 'Kernel launch latency : [0-9.]+ us' "$T/log" || fail "no latency line"
echo "OK clpeak kernel-latency"
