#!/bin/sh
# PyOpenCL: arrays, reduction, scan, map, sub-buffer, image, event callback, SVM; checked against numpy.
# Packages: python3-pyopencl. NO_SVM=1 leaves SVM out (for OpenCL 1.2 drivers).
# shellcheck source=tests/clients/client.sh
. "$(dirname "$0")/client.sh"
cat >"$T/c.py" <<'PY'
import hashlib, os, threading, numpy as np, pyopencl as cl, pyopencl.array as cla
from pyopencl.scan import InclusiveScanKernel
ctx = cl.Context(cl.get_platforms()[0].get_devices()[:1]); q = cl.CommandQueue(ctx)
md5, done = hashlib.md5(), []
def check(name, got, want):
    assert np.array_equal(got, want), name
    md5.update(np.asarray(got).tobytes()); done.append(name)
h = (np.arange(4096) * 7 % 101).astype(np.int32); a = cla.to_device(q, h)
check('array', (a * 3 + a).get(), h * 4)
check('reduce', cla.sum(a).get(), h.sum())
check('scan', InclusiveScanKernel(ctx, np.int32, 'a+b', neutral='0')(a.copy(), queue=q).get(), h.cumsum())
p = cl.Program(ctx, '''kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }
kernel void px(read_only image2d_t i, sampler_t s, global int *o) {
  int x = get_global_id(0), y = get_global_id(1); o[y * 8 + x] = read_imagei(i, s, (int2)(x, y)).y; }''').build()
b = cl.Buffer(ctx, cl.mem_flags.ALLOC_HOST_PTR, h.nbytes)
m, _ = cl.enqueue_map_buffer(q, b, cl.map_flags.WRITE, 0, h.shape, h.dtype); m[:] = h; m.base.release(q)
sub = b.get_sub_region(8192, 8192); ev = p.twice(q, (2048,), None, sub)
fired = threading.Event(); ev.set_callback(cl.command_execution_status.COMPLETE, lambda s: fired.set())
o = np.empty_like(h); cl.enqueue_copy(q, o, b); check('map+subbuffer', o, np.r_[h[:2048], h[2048:] * 2])
check('callback', fired.wait(10), True)
img = cl.image_from_array(ctx, h[:256].reshape(8, 8, 4), 4); r = cla.empty(q, 64, np.int32)
smp = cl.Sampler(ctx, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
p.px(q, (8, 8), None, img, smp, r.data); check('image', r.get(), h[1:256:4])
if not os.environ.get('NO_SVM'):
    s = cl.SVM(cl.csvm_empty(ctx, 4096, np.int32))
    with s.map_rw(q) as v: v[:] = h
    p.twice(q, (4096,), None, s)
    with s.map_ro(q) as v: check('svm-coarse', v, h * 2)
    f = cl.fsvm_empty(ctx, 4096, np.int32); f[:] = h
    p.twice(q, (4096,), None, cl.SVM(f)).wait(); check('svm-fine', f, h * 2)
q.finish(); print('OK pyopencl', ','.join(done), 'md5=' + md5.hexdigest())
PY
timeout "${CLIENT_TIMEOUT:-120}" "$@" /usr/bin/python3 "$T/c.py" >"$T/log" 2>&1 || fail "exit $?"
grep '^OK' "$T/log" || fail "no result"
