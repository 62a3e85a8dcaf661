/* Random sequences of calls, valid and invalid, whose statuses and data are printed. SEEDS is "FIRST COUNT", and
 * AVOID lists flaws that no call is to have. */
#include "sequences.h"

static void replace(struct memory *slot, struct memory made, cl_int status)
{
    struct memory dropped = made;
    if (show(status)) {
        OK(status);
        dropped = *slot;
        *slot = made;
    }
    if (dropped.handle)
        OK(clReleaseMemObject(dropped.handle));
}

static void make_buffer_in(struct memory *slot)
{
    const cl_mem_flags kinds[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                  CL_MEM_USE_HOST_PTR | CL_MEM_READ_WRITE};
    cl_mem_flags flags = kinds[draw(3)];
    uint8_t *host = source();
    size_t bytes = ALIGNMENT * (1 + draw(LARGEST / ALIGNMENT));
    bytes = flaw("empty") ? 0 : flaw("huge") ? SIZE_MAX / 2 : bytes;
    flags |= flaw("two-accesses") ? CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY : flaw("unknown-flag") ? 1U << 20 : 0;
    flags = flaw("unwanted-pointer") ? 0 : flags;
    void *given = flaw("no-pointer") ? NULL : host;
    cl_int status = 1;
    cl_mem made = clCreateBuffer(flaw("no-context") ? NULL : rig.context, flags, bytes, given, &status);
    replace(slot, (struct memory){made, bytes, host, false}, status);
}

static void make_buffer(void)
{
    make_buffer_in(any_buffer());
}

static void make_part(void)
{
    const struct memory *whole = any_buffer();
    if (whole->is_part)
        run.flaw = "of-a-part";
    struct range range = range_in(whole->bytes, ALIGNMENT);
    cl_buffer_region region = {range.offset, flaw("empty") ? 0 : range.bytes};
    if (flaw("misaligned"))
        region = (cl_buffer_region){1, 1};
    cl_buffer_create_type type = flaw("unknown-type") ? 0 : CL_BUFFER_CREATE_TYPE_REGION;
    cl_int status = 1;
    cl_mem made = clCreateSubBuffer(whole->handle, 0, type, flaw("no-region") ? NULL : &region, &status);
    replace(&run.buffers[1 + draw(SLOTS - 1)], (struct memory){made, range.bytes, whole->root, true}, status);
}

static void transfer(bool reads)
{
    struct command c;
    begin(&c);
    const struct memory *buffer = any_buffer();
    cl_mem handle = handle_of(buffer->handle);
    struct range range = range_in(buffer->bytes, 1);
    void *host = flaw("no-pointer") ? NULL : reads ? destination() : source();
    end(&c, reads ? clEnqueueReadBuffer(c.queue, handle, blocking(), range.offset, range.bytes, host, ORDER(c))
                  : clEnqueueWriteBuffer(c.queue, handle, blocking(), range.offset, range.bytes, host, ORDER(c)));
}

static void transfer_rectangle(bool reads)
{
    struct command c;
    begin(&c);
    const struct memory *buffer = any_buffer();
    cl_mem handle = handle_of(buffer->handle);
    struct box box = box_in(16, 4, buffer->bytes / 64);
    size_t row = flaw("short-row") ? (box.region[0] = 2) - 1 : 16;
    size_t at[] = {draw(4), draw(2), 0};
    size_t host_row = draw(2) ? 20 : 0;
    void *host = reads ? destination() : source();
    end(&c, reads ? clEnqueueReadBufferRect(c.queue, handle, blocking(), box.origin, at, box.region, row, 64, host_row,
                                            0, host, ORDER(c))
                  : clEnqueueWriteBufferRect(c.queue, handle, blocking(), box.origin, at, box.region, row, 64, host_row,
                                             0, host, ORDER(c)));
}

static void transfer_image(bool reads)
{
    struct command c;
    begin(&c);
    cl_mem handle = flaw("a-buffer") ? run.buffers->handle : handle_of(run.images[draw(2)]);
    struct box box = box_in(SIDE, SIDE, 1);
    size_t row = flaw("short-row") ? 1 : draw(2) * 4 * (SIDE + 1);
    void *host = reads ? destination() : source();
    end(&c, reads ? clEnqueueReadImage(c.queue, handle, blocking(), box.origin, box.region, row, 0, host, ORDER(c))
                  : clEnqueueWriteImage(c.queue, handle, blocking(), box.origin, box.region, row, 0, host, ORDER(c)));
}

static void transfer_shared(bool reads)
{
    struct command c;
    begin(&c);
    size_t offset = draw(LARGEST / 2);
    size_t bytes = 1 + draw(LARGEST / 2);
    uint8_t *shared = run.shared + offset;
    void *host = flaw("no-pointer") ? NULL : flaw("overlap") ? shared : reads ? destination() : source();
    end(&c, clEnqueueSVMMemcpy(c.queue, blocking(), reads ? host : shared, reads ? shared : host, bytes, ORDER(c)));
}

static void copy(void)
{
    const struct memory *from = any_buffer();
    const struct memory *to = any_buffer();
    if (from->root == to->root) {
        run.flaw = "overlap";
        to = from;
    }
    struct command c;
    begin(&c);
    struct range range = range_in(from->bytes < to->bytes ? from->bytes : to->bytes, 1);
    range.bytes += run.flaw && strcmp(run.flaw, "overrun") == 0 ? LARGEST : 0;
    end(&c, clEnqueueCopyBuffer(c.queue, handle_of(from->handle), to->handle, range.offset,
                                from == to ? range.offset : 0, range.bytes, ORDER(c)));
}

static void copy_pixels(bool reads)
{
    struct command c;
    begin(&c);
    cl_mem image = handle_of(run.images[draw(2)]);
    cl_mem buffer = any_buffer()->handle;
    struct box box = box_in(SIDE, ALIGNMENT / 4 / SIDE, 1);
    size_t offset = flaw("overrun") ? LARGEST : 0;
    end(&c, reads ? clEnqueueCopyImageToBuffer(c.queue, image, buffer, box.origin, box.region, offset, ORDER(c))
                  : clEnqueueCopyBufferToImage(c.queue, buffer, image, offset, box.origin, box.region, ORDER(c)));
}

static void fill(void)
{
    struct command c;
    begin(&c);
    const struct memory *buffer = any_buffer();
    size_t unit = (size_t)2 << draw(7);
    struct range range = range_in(buffer->bytes, unit);
    range.bytes -= flaw("odd-size");
    unit = flaw("odd-pattern") ? 3 : unit;
    const void *pattern = flaw("no-pointer") ? NULL : source();
    end(&c,
        clEnqueueFillBuffer(c.queue, handle_of(buffer->handle), pattern, unit, range.offset, range.bytes, ORDER(c)));
}

static void fill_image(void)
{
    struct command c;
    begin(&c);
    struct box box = box_in(SIDE, SIDE, 1);
    cl_uint color[] = {draw(256), draw(256), draw(256), draw(256)};
    cl_mem image = handle_of(run.images[draw(2)]);
    end(&c, clEnqueueFillImage(c.queue, image, flaw("no-pointer") ? NULL : color, box.origin, box.region, ORDER(c)));
}

static void map(bool reads)
{
    open_gate();
    struct command c;
    begin(&c);
    const struct memory *buffer = any_buffer();
    cl_mem handle = handle_of(buffer->handle);
    struct range range = range_in(buffer->bytes, 1);
    cl_map_flags flags = reads ? CL_MAP_READ : draw(2) ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
    flags |= flaw("two-accesses") ? CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION : 0;
    cl_int status = 1;
    void *at = clEnqueueMapBuffer(c.queue, handle, blocking(), flags, range.offset, range.bytes, ORDER(c), &status);
    if (!end(&c, status))
        return;
    settle();
    if (reads)
        show_bytes(run.step, at, range.bytes);
    else
        memcpy(at, source(), range.bytes);
    do {
        run.flaw = NULL;
        begin(&c);
        void *given = flaw("never-mapped") ? &c : at;
        status = clEnqueueUnmapMemObject(c.queue, handle, given, ORDER(c));
    } while (!end(&c, status) && status != CL_SUCCESS);
}

static void set_argument(void)
{
    cl_int amount = (cl_int)draw(1000);
    cl_uint index = flaw("no-such-index") ? 2 : 1;
    size_t bytes = flaw("wrong-size") ? 2 : sizeof amount;
    cl_kernel kernel = flaw("no-object") ? NULL : rig.add;
    show(clSetKernelArg(kernel, index, bytes, flaw("no-pointer") ? NULL : &amount));
}

static void launch(void)
{
    const struct memory *buffer = draw(4) ? any_buffer() : NULL;
    OK(buffer ? clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer->handle)
              : clSetKernelArgSVMPointer(rig.add, 0, run.shared));
    struct command c;
    begin(&c);
    /* One size of group, since pocl compiles the kernel anew for each. */
    size_t local[4] = {SIDE};
    size_t offset[4] = {SIDE};
    size_t global[4] = {SIDE * (1 + draw((buffer ? buffer->bytes : LARGEST) / sizeof(cl_int) / SIDE - 1))};
    global[0] += flaw("uneven-groups");
    if (flaw("huge-groups"))
        global[0] = local[0] = 1 << 20;
    cl_uint dimensions = flaw("no-dimension") ? 0 : flaw("four-dimensions") ? 4 : 1;
    end(&c, clEnqueueNDRangeKernel(c.queue, flaw("no-object") ? NULL : rig.add, dimensions, offset, global, local,
                                   ORDER(c)));
}

static void mark(void)
{
    struct command c;
    begin(&c);
    end(&c, (draw(2) ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList)(c.queue, ORDER(c)));
}

static void close_gate(void)
{
    open_gate();
    run.gate = clCreateUserEvent(rig.context, NULL);
    if (flaw("positive-status"))
        show(clSetUserEventStatus(run.gate, CL_RUNNING));
}

/* Such as the tracer could change, by the profiling that it switches on. */
static void ask(void)
{
    settle();
    uint64_t answer = 0;
    size_t bytes = 0;
    size_t room = flaw("small-room") ? 1 : sizeof answer;
    cl_uint spoiled = flaw("unknown-query") ? 0x800 : 0;
    size_t way = draw(4);
    cl_int status =
        way == 0   ? clGetCommandQueueInfo(run.queues[draw(3)], CL_QUEUE_PROPERTIES + spoiled, room, &answer, &bytes)
        : way == 1 ? clGetMemObjectInfo(any_buffer()->handle, CL_MEM_SIZE + spoiled, room, &answer, &bytes)
        : way == 2 ? clGetMemObjectInfo(any_buffer()->handle, CL_MEM_OFFSET + spoiled, room, &answer, &bytes)
                   : clGetEventInfo(run.last, CL_EVENT_COMMAND_EXECUTION_STATUS + spoiled, room, &answer, &bytes);
    if (show(status))
        printf("%d answer %" PRIu64 " of %zu bytes\n", run.step, answer, bytes);
    printf("%d times %d\n", run.step, clGetEventProfilingInfo(run.last, CL_PROFILING_COMMAND_END, 8, &answer, NULL));
}

static const struct operation {
    const char *name;
    void (*plain)(void);
    void (*directed)(bool reads);
} operations[] = {
    {"buffer", make_buffer, NULL},
    {"part", make_part, NULL},
    {"transfer", NULL, transfer},
    {"rectangle", NULL, transfer_rectangle},
    {"image", NULL, transfer_image},
    {"shared", NULL, transfer_shared},
    {"copy", copy, NULL},
    {"pixels", NULL, copy_pixels},
    {"fill", fill, NULL},
    {"fill-image", fill_image, NULL},
    {"map", NULL, map},
    {"argument", set_argument, NULL},
    {"launch", launch, NULL},
    {"mark", mark, NULL},
    {"gate", close_gate, NULL},
    {"ask", ask, NULL},
};

static void make_objects(void)
{
    memset(is_shown, 0, sizeof is_shown);
    run.operation = "buffer";
    for (run.step = run.settled_steps = 0; run.step < SLOTS; run.step++) {
        run.buffers[run.step].handle = NULL;
        for (; !run.buffers[run.step].handle; make_buffer_in(&run.buffers[run.step]))
            run.flaw = NULL;
    }
    const cl_command_queue_properties kinds[] = {0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    for (size_t i = 0; i < 3; i++)
        run.queues[i] = clCreateCommandQueue(rig.context, rig.device, kinds[i], NULL);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    for (size_t i = 0; i < 2; i++)
        run.images[i] = clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                      &shape, source(), NULL);
    run.shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, LARGEST, 0);
    OK(clEnqueueSVMMemcpy(run.queues[0], CL_TRUE, run.shared, source(), LARGEST, 0, NULL, &run.last));
}

static void read_and_release_objects(void)
{
    settle();
    for (size_t i = 0; i < 3; i++) {
        OK(clFinish(run.queues[i]));
        OK(clReleaseCommandQueue(run.queues[i]));
    }
    uint8_t bytes[LARGEST];
    for (const struct memory *each = run.buffers; each < run.buffers + SLOTS; each++) {
        OK(clEnqueueReadBuffer(rig.queue, each->handle, CL_TRUE, 0, each->bytes, bytes, 0, NULL, NULL));
        show_bytes(run.step, bytes, each->bytes);
        OK(clReleaseMemObject(each->handle));
    }
    OK(clReleaseMemObject(run.images[0]));
    OK(clReleaseMemObject(run.images[1]));
    clSVMFree(rig.context, run.shared);
    OK(clReleaseEvent(run.last));
}

static void run_seeds(void)
{
    char *rest = getenv("SEEDS");
    uint64_t first = strtoull(rest ? rest : "1 1", &rest, 10);
    uint64_t count = strtoull(rest, NULL, 10);
    run.avoided = getenv("AVOID") ? getenv("AVOID") : "";
    run.foreign_queue =
        clCreateCommandQueue(clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL), rig.device, 0, NULL);
    for (uint64_t seed = first; seed < first + count; seed++) {
        printf("seed %" PRIu64 "\n", seed);
        run.state = seed * 0x9e3779b97f4a7c15U;
        make_objects();
        OK(clSetKernelArg(rig.add, 1, sizeof(cl_int), &(cl_int){1}));
        for (; run.step < STEPS + SLOTS; run.step++) {
            const struct operation *operation = &operations[draw(sizeof operations / sizeof *operations)];
            run.operation = operation->name;
            run.flaw = NULL;
            operation->plain ? operation->plain() : operation->directed(draw(2));
        }
        read_and_release_objects();
    }
}

const struct scenario scenarios[] = {{"random", run_seeds}, {0}};
