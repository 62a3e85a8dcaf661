#include "unit.h"

#include "tracer/device_clock.h"
#include "tracer/guest.h"

#include <sys/mman.h>
#include <unistd.h>

static int map_page_before_hole(void **state)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *state = pages + page;
    return pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0;
}

static void memory_is_read_up_to_a_hole(void **state)
{
    uintptr_t hole = (uintptr_t)*state;
    assert_int_equal(guest_memory(&(struct guest){0}, hole - 10, 5000).word, 10);
    assert_int_equal(guest_used_memory(&(struct guest){0}, hole - 10, 11).word, 10);
    uintptr_t unreadable[] = {hole, 1, UINTPTR_MAX - 3};
    for (size_t i = 0; i < COUNT_OF(unreadable); i++) {
        struct trace_value value = guest_memory(&(struct guest){0}, unreadable[i], 8);
        assert_null(value.bytes);
        assert_int_equal(value.word, unreadable[i]);
    }
}

static void a_string_ends_at_its_nul_or_a_hole(void **state)
{
    char *text = memcpy((char *)*state - 6, "ab\0cde", 6); /* NOLINT(bugprone-not-null-terminated-result) */
    assert_int_equal(guest_string(&(struct guest){0}, (uintptr_t)text).word, 2);
    assert_int_equal(guest_string(&(struct guest){0}, (uintptr_t)text + 3).word, 3);
}

static size_t words_of(void *hole, enum api_type_id type, const int64_t *list, size_t bytes)
{
    void *copy = memcpy((char *)hole - bytes, list, bytes);
    return guest_properties(&(struct guest){0}, &api_types[type], (uintptr_t)copy).word / sizeof *list;
}

static void property_lists_end_at_their_own_terminator(void **state)
{
    const int64_t zero_value[] = {CL_QUEUE_PROPERTIES, 0, CL_QUEUE_SIZE, 0, 0, 77};
    assert_int_equal(words_of(*state, API_TYPE_QUEUE_PROPERTIES, zero_value, sizeof zero_value), 5);
    const int64_t counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 3, 1, 0, 0, 77};
    assert_int_equal(words_of(*state, API_TYPE_PARTITION_PROPERTIES, counts, sizeof counts), 5);
    const int64_t names[] = {CL_DEVICE_PARTITION_BY_NAMES_INTEL, 0, 2, -1, 0, 77};
    assert_int_equal(words_of(*state, API_TYPE_PARTITION_PROPERTIES, names, sizeof names), 5);
    const int64_t endless[] = {CL_QUEUE_SIZE, 1, CL_QUEUE_SIZE};
    assert_int_equal(words_of(*state, API_TYPE_QUEUE_PROPERTIES, endless, sizeof endless), 3);
}

static struct trace_times converted(struct device_clock *clock, uint64_t call_ns, struct trace_times times)
{
    device_clock_convert(clock, (struct device_bounds){call_ns, call_ns + 100, call_ns + 1000000}, &times);
    return times;
}

static void a_far_off_clock_is_brought_to_the_hosts(void **state)
{
    (void)state;
    const uint64_t far = UINT64_C(1) << 62;
    struct device_clock clock = {0};
    /* Stamped 80, 10 and 50 ns into their calls: the quickest gives the best bound. */
    converted(&clock, 1000, (struct trace_times){.queued_ns = far + 1080, far + 1100, far + 1500, far + 1900});
    converted(&clock, 2000, (struct trace_times){.queued_ns = far + 2010, far + 2100, far + 2500, far + 2900});
    struct trace_times times =
        converted(&clock, 3000, (struct trace_times){.queued_ns = far + 3050, far + 3100, far + 3500, far + 3900});
    assert_int_equal(times.queued_ns, 3040);
    assert_int_equal(times.end_ns, 3890);
}

static void a_clock_that_jumps_is_followed(void **state)
{
    (void)state;
    struct device_clock clock = {0};
    const uint64_t stamps[] = {5000, 900000, 70};
    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        uint64_t call_ns = 10000 * (i + 1);
        struct trace_times times = converted(
            &clock, call_ns, (struct trace_times){.queued_ns = stamps[i], stamps[i], stamps[i] + 5, stamps[i] + 25});
        assert_in_range(times.queued_ns, call_ns, call_ns + 100);
        assert_int_equal(times.end_ns - times.start_ns, 20);
    }
}

static void times_that_make_no_sense_are_dropped(void **state)
{
    (void)state;
    struct device_clock clock = {0};
    assert_int_equal(converted(&clock, 1000, (struct trace_times){0}).end_ns, 0);
    assert_int_equal(converted(&clock, 1000, (struct trace_times){.queued_ns = 1, 2, 900, 800}).end_ns, 0);
    struct trace_times times = converted(&clock, 1000, (struct trace_times){.start_ns = 500, .end_ns = 800});
    assert_int_equal(times.queued_ns, times.start_ns);
    assert_int_equal(times.end_ns - times.start_ns, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_read_up_to_a_hole),
        cmocka_unit_test(a_string_ends_at_its_nul_or_a_hole),
        cmocka_unit_test(property_lists_end_at_their_own_terminator),
        cmocka_unit_test(a_far_off_clock_is_brought_to_the_hosts),
        cmocka_unit_test(a_clock_that_jumps_is_followed),
        cmocka_unit_test(times_that_make_no_sense_are_dropped),
    };
    return cmocka_run_group_tests(tests, map_page_before_hole, NULL);
}
