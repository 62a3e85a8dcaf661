#include "mock/box.h"

#include "mock/pattern.h"
#include "mock/recorded/recorded.h"

struct transfer {
    struct work work;
    struct box to, from;
    size_t region[3];
    size_t pattern_bytes;
    uint8_t pattern[BOX_LONGEST_PATTERN];
};

void box_copy(struct box to, struct box from, const size_t region[3])
{
    /* The two are the same when a program reads a CL_MEM_USE_HOST_PTR object into its own memory. */
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memmove(box_row(to, y, z), box_row(from, y, z), region[0]);
}

/* The rows of each box come in the order of their addresses, so one walk through both finds any overlap. */
bool box_overlaps(struct box a, struct box b, const size_t region[3])
{
    size_t rows = region[1] * region[2];
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        uintptr_t a_row = (uintptr_t)box_row(a, i % region[1], i / region[1]);
        uintptr_t b_row = (uintptr_t)box_row(b, j % region[1], j / region[1]);
        if (a_row + region[0] <= b_row)
            i++;
        else if (b_row + region[0] <= a_row)
            j++;
        else
            return true;
    }
    return false;
}

static cl_int run_copy(struct work *work)
{
    const struct transfer *transfer = (const struct transfer *)work;
    if (UNLIKELY(recorded_is_on))
        return recorded_copy(transfer->to, transfer->from, transfer->region);
    box_copy(transfer->to, transfer->from, transfer->region);
    return CL_SUCCESS;
}

static cl_int run_fill(struct work *work)
{
    const struct transfer *transfer = (const struct transfer *)work;
    uint8_t *row = transfer->to.start;
    size_t bytes = transfer->region[0];
    if (UNLIKELY(recorded_is_on))
        recorded_begin_fill(transfer->to);
    memcpy(row, transfer->pattern, word_min(transfer->pattern_bytes, bytes));
    for (size_t done = transfer->pattern_bytes; done < bytes; done *= 2)
        memcpy(row + done, row, word_min(done, bytes - done));
    box_copy(transfer->to, (struct box){.start = row}, transfer->region);
    if (UNLIKELY(recorded_is_on))
        recorded_end_fill(transfer->to, transfer->region);
    return CL_SUCCESS;
}

static struct work work_of(cl_int (*run)(struct work *), struct box to, struct box from, const size_t region[3])
{
    size_t bytes = region[0] * region[1] * region[2];
    if (UNLIKELY(pattern_pending_count)) {
        pattern_touch(to, region);
        pattern_touch(from, region);
    }
    return (struct work){.size = sizeof(struct transfer),
                         .run = bytes ? run : NULL,
                         .uses = {to.mem, from.mem},
                         .duration_ns = command_transfer_ns(bytes)};
}

static cl_int enqueue_copy(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct box to,
                           struct box from, const size_t region[3])
{
    struct transfer transfer = {work_of(run_copy, to, from, region), to, from,
                                {region[0], region[1], region[2]},   0,  {0}};
    return command_enqueue(queue, type, order, blocks, &transfer.work);
}

/* The call blocks for a copy of the source, which an earlier command may yet have to fill. The rest is only flushed. */
static cl_int enqueue_late_write(struct queue *queue, cl_command_type type, struct order order, struct box to,
                                 struct box from, const size_t region[3])
{
    struct box stage = {.pitch = {region[0], region[0] * region[1]}};
    TRY(mem_new_hidden(queue->object.context, stage.pitch[1] * region[2], &stage.mem));
    stage.start = stage.mem->bytes;
    object_hold(queue);
    object_hold(to.mem);
    cl_int status = enqueue_copy(queue, type, (struct order){order.count, order.list, NULL}, true, stage, from, region);
    if (status == CL_SUCCESS)
        status = enqueue_copy(queue, type, (struct order){.event_ret = order.event_ret}, false, to, stage, region);
    mock_clFlush(queue);
    object_drop(stage.mem);
    object_drop(to.mem);
    object_drop(queue);
    return status;
}

cl_int box_enqueue_copy(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct box to,
                        struct box from, const size_t region[3])
{
    if (UNLIKELY(mock_settings.late_writes) && mock_settings.strict && blocks && to.mem && !from.mem)
        return enqueue_late_write(queue, type, order, to, from, region);
    return enqueue_copy(queue, type, order, blocks, to, from, region);
}

cl_int box_enqueue_fill(struct queue *queue, cl_command_type type, struct order order, struct box to,
                        const size_t region[3], const void *pattern, size_t pattern_bytes)
{
    struct transfer transfer = {
        work_of(run_fill, to, to, region), to, to, {region[0], region[1], region[2]}, pattern_bytes, {0}};
    memcpy(transfer.pattern, pattern, pattern_bytes);
    return command_enqueue(queue, type, order, false, &transfer.work);
}

cl_int box_check_pattern(const void *pattern, size_t pattern_bytes, size_t start, size_t bytes)
{
    if (!pattern)
        return reject(CL_INVALID_VALUE, "pattern is NULL");
    if (pattern_bytes == 0 || pattern_bytes > BOX_LONGEST_PATTERN || pattern_bytes & (pattern_bytes - 1))
        return reject(CL_INVALID_VALUE, "a pattern of %zu bytes is not a power of two up to %d", pattern_bytes,
                      BOX_LONGEST_PATTERN);
    if (start % pattern_bytes || bytes % pattern_bytes)
        return reject(CL_INVALID_VALUE, "the start and the size must be multiples of the pattern's %zu bytes",
                      pattern_bytes);
    return CL_SUCCESS;
}

cl_int box_take_pitches(size_t pitch[2], size_t row_pitch, size_t slice_pitch, const size_t region[3], cl_int status)
{
    size_t least_slice = 0;
    pitch[0] = row_pitch ? row_pitch : region[0];
    if (pitch[0] < region[0])
        return reject(status, "a row pitch of %zu is less than a row's %zu bytes", row_pitch, region[0]);
    if (__builtin_mul_overflow(pitch[0], region[1], &least_slice) || (slice_pitch && slice_pitch < least_slice))
        return reject(status, "a slice pitch of %zu is less than %zu rows of %zu bytes", slice_pitch, region[1],
                      pitch[0]);
    pitch[1] = slice_pitch ? slice_pitch : least_slice;
    return CL_SUCCESS;
}
