#!/bin/sh
# Takes away what `cltap install` wrote, if it names this package's libraries.
set -e
[ "$1" = remove ] || [ "$1" = purge ] || exit 0
for name in cltap cltap-mock; do
    file=/etc/OpenCL/vendors/$name.icd
    if grep -qsxF "/usr/lib/lib$name.so" "$file"; then
        rm "$file"
    fi
done
