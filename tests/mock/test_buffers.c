/* Buffers, SVM and native kernels, on generic-gpu. */
#include "tests/mock/fixture.h"

enum { SIZE = 512, ALIGNMENT = 128 };

static cl_mem part_of(cl_mem buffer, cl_mem_flags flags, size_t origin, size_t size)
{
    return clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &f.status);
}

static void creation_checks_flags_size_and_pointer(void **state)
{
    (void)state;
    static char host[4];
    static const struct {
        cl_mem_flags flags;
        size_t size;
        void *host;
        cl_int status;
    } cases[] = {
        {CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, CL_INVALID_VALUE},
        {CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, NULL, CL_INVALID_VALUE},
        {CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, host, CL_INVALID_VALUE},
        {CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, CL_INVALID_VALUE},
        {1UL << 40, 4, NULL, CL_INVALID_VALUE},
        {0, 0, NULL, CL_INVALID_BUFFER_SIZE},
        {0, SIZE_MAX, NULL, CL_INVALID_BUFFER_SIZE},
        {0, 4, host, CL_INVALID_HOST_PTR},
        {CL_MEM_USE_HOST_PTR, 4, NULL, CL_INVALID_HOST_PTR},
        {CL_MEM_COPY_HOST_PTR, 4, NULL, CL_INVALID_HOST_PTR},
    };
    EACH_ROW (row, cases)
        REFUSES(row->status, clCreateBuffer(f.context, row->flags, row->size, row->host, &f.status));
    REFUSES(CL_INVALID_PROPERTY,
            clCreateBufferWithProperties(f.context, (cl_mem_properties[]){1, 1, 0}, 0, 4, NULL, &f.status));
    cl_mem buffer = fixture_keep(clCreateBufferWithProperties(f.context, (cl_mem_properties[]){0}, 0, 4, NULL, NULL));
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES, cl_mem_properties, 0);
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_TYPE, cl_mem_object_type, CL_MEM_OBJECT_BUFFER);
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, cl_context, f.context);
}

static void host_memory_is_used_or_copied(void **state)
{
    (void)state;
    char host[] = "abcd";
    cl_mem used = fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 4, host, NULL));
    cl_mem copied =
        fixture_keep(clCreateBuffer(f.context, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, host, NULL));
    OK(clEnqueueWriteBuffer(f.queue, used, CL_FALSE, 1, 2, "XY", NO_EVENTS));
    void *mapped = clEnqueueMapBuffer(f.queue, used, CL_TRUE, CL_MAP_READ, 1, 3, NO_EVENTS, NULL);
    assert_ptr_equal(mapped, host + 1);
    assert_string_equal(host, "aXYd");
    OK(clEnqueueUnmapMemObject(f.queue, used, mapped, NO_EVENTS));
    assert_holds(copied, "abcd", 4);
    assert_info(clGetMemObjectInfo, used, CL_MEM_HOST_PTR, void *, host);
    assert_info(clGetMemObjectInfo, copied, CL_MEM_HOST_PTR, void *, NULL);
}

static void new_buffers_hold_nothing_of_old_ones(void **state)
{
    (void)state;
    static const size_t sizes[] = {8, 5000, 1 << 20};
    EACH_ROW (size, sizes) {
        for (int round = 0; round < 2; round++) {
            cl_mem buffer = clCreateBuffer(f.context, 0, *size, NULL, NULL);
            assert_holds(buffer, &(uint64_t){f.is_strict ? 0xDBDBDBDBDBDBDBDB : 0}, 8);
            OK(clEnqueueFillBuffer(f.queue, buffer, "x", 1, 0, *size, NO_EVENTS));
            OK(clReleaseMemObject(buffer));
        }
    }
}

static void ranges_stay_within_the_buffer(void **state)
{
    (void)state;
    static const size_t ranges[][2] = {{0, 9}, {8, 1}, {9, 1}, {SIZE_MAX, 2}, {2, SIZE_MAX}};
    cl_mem small = fixture_buffer(0, 8);
    cl_mem large = fixture_buffer(0, SIZE);
    char host[16] = {0};
    EACH_ROW (row, ranges) {
        size_t offset = (*row)[0];
        size_t size = (*row)[1];
        REJECTS(CL_INVALID_VALUE, clEnqueueReadBuffer(f.queue, small, CL_TRUE, offset, size, host, NO_EVENTS));
        REJECTS(CL_INVALID_VALUE, clEnqueueWriteBuffer(f.queue, small, CL_TRUE, offset, size, host, NO_EVENTS));
        REJECTS(CL_INVALID_VALUE, clEnqueueCopyBuffer(f.queue, small, large, offset, 0, size, NO_EVENTS));
        REJECTS(CL_INVALID_VALUE, clEnqueueCopyBuffer(f.queue, large, small, 0, offset, size, NO_EVENTS));
        REJECTS(CL_INVALID_VALUE, clEnqueueFillBuffer(f.queue, small, host, 1, offset, size, NO_EVENTS));
        REFUSES(CL_INVALID_VALUE,
                clEnqueueMapBuffer(f.queue, small, CL_TRUE, CL_MAP_READ, offset, size, NO_EVENTS, &f.status));
        REFUSES(CL_INVALID_VALUE, part_of(small, 0, offset, size));
    }
    REJECTS(CL_INVALID_VALUE, clEnqueueReadBuffer(f.queue, small, CL_TRUE, 0, 1, NULL, NO_EVENTS));
    assert_holds(small, "\0\1\2\3\4\5\6\7", 8);
}

static void host_access_flags_bind_transfers_and_maps(void **state)
{
    (void)state;
    static const struct {
        cl_mem_flags flags;
        cl_int read, write;
    } cases[] = {
        {CL_MEM_READ_ONLY, CL_SUCCESS, CL_SUCCESS},
        {CL_MEM_HOST_READ_ONLY, CL_SUCCESS, CL_INVALID_OPERATION},
        {CL_MEM_HOST_WRITE_ONLY, CL_INVALID_OPERATION, CL_SUCCESS},
        {CL_MEM_HOST_NO_ACCESS, CL_INVALID_OPERATION, CL_INVALID_OPERATION},
    };
    char host = 0;
    EACH_ROW (row, cases) {
        cl_mem buffer = fixture_buffer(row->flags, 8);
        assert_int_equal(clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, 0, 1, &host, NO_EVENTS), row->read);
        assert_int_equal(clEnqueueWriteBuffer(f.queue, buffer, CL_TRUE, 0, 1, &host, NO_EVENTS), row->write);
        for (cl_map_flags flags = CL_MAP_READ; flags <= CL_MAP_WRITE_INVALIDATE_REGION; flags *= 2) {
            clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, flags, flags, 1, NO_EVENTS, &f.status);
            assert_int_equal(f.status, flags == CL_MAP_READ ? row->read : row->write);
        }
        OK(clEnqueueFillBuffer(f.queue, buffer, &host, 1, 7, 1, NO_EVENTS));
    }
}

static void sub_buffers_share_bytes_and_outlive_the_parent(void **state)
{
    (void)state;
    uint8_t host[SIZE];
    fixture_count(host, SIZE);
    cl_mem buffer = clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, SIZE, host, NULL);
    cl_mem part = fixture_keep(part_of(buffer, 0, ALIGNMENT, 4));
    assert_info(clGetMemObjectInfo, part, CL_MEM_FLAGS, cl_mem_flags, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY);
    assert_info(clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, buffer);
    assert_info(clGetMemObjectInfo, part, CL_MEM_OFFSET, size_t, ALIGNMENT);
    assert_info(clGetMemObjectInfo, part, CL_MEM_SIZE, size_t, 4);
    assert_info(clGetMemObjectInfo, part, CL_MEM_HOST_PTR, void *, host + ALIGNMENT);
    REFUSES(CL_INVALID_MEM_OBJECT, part_of(part, 0, 0, 1));
    REFUSES(CL_INVALID_BUFFER_SIZE, part_of(buffer, 0, 0, 0));
    REFUSES(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of(buffer, 0, ALIGNMENT / 2, 1));
    OK(clEnqueueWriteBuffer(f.queue, buffer, CL_TRUE, ALIGNMENT + 1, 2, "ab", NO_EVENTS));
    OK(clReleaseMemObject(buffer));
    assert_holds(part, "\200ab\203", 4);
}

static void sub_buffers_gain_no_access(void **state)
{
    (void)state;
    static const cl_mem_flags cases[][2] = {
        {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE},          {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
        {CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},          {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
        {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY}, {0, CL_MEM_ALLOC_HOST_PTR},
    };
    EACH_ROW (row, cases) {
        cl_mem buffer = fixture_buffer((*row)[0], 8);
        REFUSES(CL_INVALID_VALUE, part_of(buffer, (*row)[1], 0, 8));
        fixture_keep(part_of(buffer, CL_MEM_HOST_NO_ACCESS, 0, 8));
    }
}

static void copies_may_touch_but_not_overlap(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, SIZE);
    cl_mem low = fixture_keep(part_of(buffer, 0, 0, 256));
    cl_mem high = fixture_keep(part_of(buffer, 0, ALIGNMENT, 256));
    REJECTS(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(f.queue, buffer, buffer, 0, 2, 3, NO_EVENTS));
    REJECTS(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(f.queue, low, high, ALIGNMENT + 1, 0, 2, NO_EVENTS));
    OK(clEnqueueCopyBuffer(f.queue, buffer, buffer, 2, 0, 2, NO_EVENTS));
    assert_holds(buffer, "\2\3\2\3\4", 5);
}

static void rectangles_move_the_right_bytes(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 64);
    uint8_t host[18] = {0};
    OK(clEnqueueReadBufferRect(f.queue, buffer, CL_TRUE, XYZ(1, 2, 1), XYZ(1, 1, 0), XYZ(2, 2, 2), 4, 16, 3, 9, host,
                               NO_EVENTS));
    assert_memory_equal(host, ((uint8_t[]){0, 0, 0, 0, 25, 26, 0, 29, 30, 0, 0, 0, 0, 41, 42, 0, 45, 46}), 18);
    OK(clEnqueueWriteBufferRect(f.queue, buffer, CL_TRUE, ORIGIN, ORIGIN, XYZ(2, 2, 1), 4, 0, 0, 0, "abcd", NO_EVENTS));
    assert_holds(buffer, "ab\2\3cd\6\7", 8);
    /* The rows interleave without sharing a byte. */
    OK(clEnqueueCopyBufferRect(f.queue, buffer, buffer, ORIGIN, XYZ(2, 0, 0), XYZ(2, 2, 1), 4, 0, 4, 0, NO_EVENTS));
    assert_holds(buffer, "ababcdcd\10", 9);
}

static void rectangles_are_checked(void **state)
{
    (void)state;
    static const struct {
        size_t origin[3], region[3], row_pitch, slice_pitch;
        cl_int status;
    } cases[] = {
        {{32, 0, 0}, {0, 1, 1}, 4, 16, CL_INVALID_VALUE},         {{32, 0, 0}, {5, 1, 1}, 4, 16, CL_INVALID_VALUE},
        {{32, 0, 0}, {2, 5, 1}, 4, 16, CL_INVALID_VALUE},         {{3, 3, 3}, {2, 1, 1}, 4, 16, CL_INVALID_VALUE},
        {{32, 1UL << 62, 0}, {1, 1, 1}, 4, 16, CL_INVALID_VALUE}, {{32, 0, 0}, {2, 2, 1}, 4, 18, CL_INVALID_VALUE},
        {{32, 0, 0}, {2, 2, 1}, 8, 16, CL_INVALID_VALUE},         {{32, 0, 0}, {2, 2, 1}, 4, 8, CL_INVALID_VALUE},
        {{1, 1, 0}, {2, 2, 1}, 4, 16, CL_MEM_COPY_OVERLAP},       {{3, 0, 0}, {2, 2, 1}, 4, 16, CL_MEM_COPY_OVERLAP},
    };
    cl_mem buffer = fixture_buffer(0, 64);
    EACH_ROW (row, cases)
        REJECTS(row->status, clEnqueueCopyBufferRect(f.queue, buffer, buffer, ORIGIN, row->origin, row->region, 4, 16,
                                                     row->row_pitch, row->slice_pitch, NO_EVENTS));
}

static void fills_repeat_every_size_of_pattern(void **state)
{
    (void)state;
    uint8_t pattern[256];
    uint8_t expected[640];
    fixture_count(pattern, sizeof pattern);
    for (size_t bytes = 1; bytes <= 128; bytes *= 2) {
        cl_mem buffer = fixture_buffer(0, sizeof expected);
        fixture_count(expected, sizeof expected);
        for (size_t i = 0; i < 3 * bytes; i++)
            expected[bytes + i] = pattern[100 + i % bytes];
        OK(clEnqueueFillBuffer(f.queue, buffer, pattern + 100, bytes, bytes, 3 * bytes, NO_EVENTS));
        assert_holds(buffer, expected, sizeof expected);
    }
    static const size_t wrong[][3] = {{0, 0, 4}, {3, 0, 3}, {256, 0, 256}, {4, 2, 4}, {4, 0, 6}};
    EACH_ROW (row, wrong)
        REJECTS(CL_INVALID_VALUE,
                clEnqueueFillBuffer(f.queue, f.kept[0], pattern, (*row)[0], (*row)[1], (*row)[2], NO_EVENTS));
}

static void maps_are_counted_and_unmapped_once(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 4);
    char *head = clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 2, NO_EVENTS, NULL);
    char *tail = clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_WRITE, 2, 2, NO_EVENTS, NULL);
    tail[0] = (char)(head[1] + 'a');
    REFUSES(CL_INVALID_VALUE, clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION,
                                                 0, 1, NO_EVENTS, &f.status));
    REFUSES(CL_INVALID_EVENT_WAIT_LIST,
            clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 1, 1, NULL, NULL, &f.status));
    REJECTS(CL_INVALID_EVENT_WAIT_LIST, clEnqueueUnmapMemObject(f.queue, buffer, head, 1, NULL, NULL));
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT, cl_uint, 2);
    OK(clEnqueueUnmapMemObject(f.queue, buffer, head, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueUnmapMemObject(f.queue, buffer, head, NO_EVENTS));
    OK(clEnqueueUnmapMemObject(f.queue, buffer, tail, NO_EVENTS));
    assert_holds(buffer, "\0\1b\3", 4);
}

static void migration_keeps_the_contents(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 3);
    OK(clEnqueueMigrateMemObjects(f.queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(f.queue, 1, &buffer, 4, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(f.queue, 0, &buffer, 0, NO_EVENTS));
    REJECTS(CL_INVALID_MEM_OBJECT, clEnqueueMigrateMemObjects(f.queue, 2, (cl_mem[]){buffer, NULL}, 0, NO_EVENTS));
    assert_holds(buffer, "\0\1\2", 3);
}

static void svm_is_shared_with_the_host_and_with_buffers(void **state)
{
    (void)state;
    char *svm = clSVMAlloc(f.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 4096);
    assert_int_equal((uintptr_t)svm % 4096, 0);
    OK(clEnqueueSVMMemFill(f.queue, svm, "ab", 2, 8, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(f.queue, CL_FALSE, svm + 3, "XY", 2, NO_EVENTS));
    OK(clEnqueueSVMMigrateMem(f.queue, 1, (const void *[]){svm}, NULL, 0, NO_EVENTS));
    OK(clEnqueueSVMMap(f.queue, CL_TRUE, CL_MAP_READ, svm, 8, NO_EVENTS));
    assert_memory_equal(svm, "abaXYbab", 8);
    OK(clEnqueueSVMUnmap(f.queue, svm, NO_EVENTS));
    cl_mem buffer = fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 8, svm, NULL));
    assert_info(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER, cl_bool, CL_TRUE);
    assert_holds(buffer, "abaXYbab", 8);
}

static void CL_CALLBACK free_first(cl_command_queue queue, cl_uint count, void **addresses, void *freed)
{
    *(void **)freed = queue == f.queue && count == 1 ? addresses[0] : NULL;
}

static void svm_is_checked(void **state)
{
    (void)state;
    static const struct {
        cl_svm_mem_flags flags;
        size_t size;
        cl_uint alignment;
    } cases[] = {
        {0, 0, 0},
        {0, (1UL << 30) + 1, 0},
        {0, 8, 24},
        {CL_MEM_SVM_ATOMICS, 8, 0},
        {CL_MEM_USE_HOST_PTR, 8, 0},
        {CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 8, 0},
        {CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, 0},
    };
    EACH_ROW (row, cases)
        assert_null(clSVMAlloc(f.context, row->flags, row->size, row->alignment));
    char *svm = clSVMAlloc(f.context, 0, 8, 0);
    REJECTS(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(f.queue, CL_TRUE, svm, svm + 1, 2, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueSVMMemcpy(f.queue, CL_TRUE, svm + 7, "ab", 2, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueSVMMemFill(f.queue, svm + 8, "a", 1, 1, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueSVMMemFill(f.queue, svm + 1, "ab", 2, 2, NO_EVENTS));
    void *freed = NULL;
    OK(clEnqueueSVMFree(f.queue, 1, (void *[]){svm}, free_first, &freed, NO_EVENTS));
    OK(clEnqueueSVMMap(f.queue, CL_TRUE, CL_MAP_READ, svm, 8, NO_EVENTS));
    assert_ptr_equal(freed, svm);
    OK(clEnqueueSVMFree(f.queue, 1, (void *[]){svm}, NULL, NULL, NO_EVENTS));
    OK(clFinish(f.queue));
    REJECTS(CL_INVALID_VALUE, clEnqueueSVMMap(f.queue, CL_TRUE, CL_MAP_READ, svm, 8, NO_EVENTS));
}

struct addition {
    void *memory;
    uint8_t amount;
};

static void CL_CALLBACK add(void *data)
{
    const struct addition *addition = data;
    *(uint8_t *)addition->memory += addition->amount;
}

static const void *noted_memory = &f;

static void CL_CALLBACK note_memory(void *data)
{
    noted_memory = ((const struct addition *)data)->memory;
}

static void native_kernels_get_a_copy_of_their_arguments(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 2);
    cl_event gate = clCreateUserEvent(f.context, NULL);
    struct addition args = {buffer, 7};
    const void *place = &args.memory;
    OK(clEnqueueNativeKernel(f.queue, add, &args, sizeof args, 1, &buffer, &place, 1, &gate, NULL));
    args = (struct addition){&f, 9};
    OK(clEnqueueNativeKernel(f.queue, note_memory, &args, sizeof args, 1, (cl_mem[]){NULL}, &place, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueNativeKernel(f.queue, NULL, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    REJECTS(CL_INVALID_VALUE, clEnqueueNativeKernel(f.queue, add, &args, sizeof args, 1, &buffer, NULL, NO_EVENTS));
    REJECTS(CL_INVALID_MEM_OBJECT,
            clEnqueueNativeKernel(f.queue, add, &args, sizeof args, 1, (cl_mem *)&gate, &place, NO_EVENTS));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    assert_holds(buffer, "\7\1", 2);
    assert_null(noted_memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(creation_checks_flags_size_and_pointer),
        TEST(host_memory_is_used_or_copied),
        TEST(new_buffers_hold_nothing_of_old_ones),
        TEST(ranges_stay_within_the_buffer),
        TEST(host_access_flags_bind_transfers_and_maps),
        TEST(sub_buffers_share_bytes_and_outlive_the_parent),
        TEST(sub_buffers_gain_no_access),
        TEST(copies_may_touch_but_not_overlap),
        TEST(rectangles_move_the_right_bytes),
        TEST(rectangles_are_checked),
        TEST(fills_repeat_every_size_of_pattern),
        TEST(maps_are_counted_and_unmapped_once),
        TEST(migration_keeps_the_contents),
        TEST(svm_is_shared_with_the_host_and_with_buffers),
        TEST(svm_is_checked),
        TEST(native_kernels_get_a_copy_of_their_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
