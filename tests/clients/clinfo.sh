#!/bin/sh
# clinfo: every platform and device query. Packages: clinfo. The md5 is stable on one machine only.
# shellcheck source=tests/clients/client.sh
. "$(dirname "$0")/client.sh"
timeout 60 "$@" clinfo --raw >"$T/log" || fail "exit $?"
n=$(grep -c ' CL_DEVICE_NAME ' "$T/log") || fail "no device"
echo "OK clinfo devices=$n md5=$(grep -vE 'CLOCK_FREQUENCY|GLOBAL_MEM_SIZE' "$T/log" | md5sum | cut -c1-32)"
