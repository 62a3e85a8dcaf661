#!/bin/sh
# ffmpeg OpenCL filters (images). Packages: ffmpeg. Exact filters are compared with ffmpeg's CPU filters.
# shellcheck source=tests/clients/client.sh
. "$(dirname "$0")/client.sh"
src=testsrc=size=128x96:rate=5:duration=1
timeout 60 ffmpeg -nostdin -v error -f lavfi -i $src -vf format=yuv420p,transpose=clock -f framemd5 "$T/cpu" || fail reference
timeout "${CLIENT_TIMEOUT:-120}" "$@" ffmpeg -nostdin -v verbose -init_hw_device opencl=d:0.0 -filter_hw_device d -f lavfi -i $src -filter_complex \
  'format=yuv420p,hwupload,split[a][b];[a]transpose_opencl=clock,hwdownload,format=yuv420p[x];
   [b]avgblur_opencl=2,unsharp_opencl,sobel_opencl,hwdownload,format=yuv420p[y]' \
  -map '[x]' -f framemd5 "$T/x" -map '[y]' -f framemd5 "$T/y" >"$T/log" 2>&1 || fail "exit $?"
sums() { grep -v '^#' "$1" | awk '{print $NF}'; }
[ "$(sums "$T/x")" = "$(sums "$T/cpu")" ] || fail "transpose_opencl differs from transpose"
[ "$(sums "$T/y" | sort -u | wc -l)" = 5 ] || fail "expected 5 distinct filtered frames"
echo "OK ffmpeg transpose=$(sums "$T/x" | md5sum | cut -c1-32) blur-unsharp-sobel=$(sums "$T/y" | md5sum | cut -c1-32)"
