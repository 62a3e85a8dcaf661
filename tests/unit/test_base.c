#include "unit.h"

#include "base/clock.h"
#include "base/module.h"
#include "base/settings.h"
#include "base/suggestion.h"

#include <unistd.h>

static void varints_have_the_specified_bytes(void **state)
{
    (void)state;
    uint8_t bytes[VARINT_MAX_BYTES];
    assert_int_equal(varint_put(bytes, 300) - bytes, 2);
    assert_memory_equal(bytes, "\xac\x02", 2);
    assert_int_equal(varint_put(bytes, UINT64_MAX) - bytes, VARINT_MAX_BYTES);
    assert_int_equal(cursor_varint(&(struct cursor){bytes, bytes + sizeof bytes}), UINT64_MAX);
    assert_int_equal(zigzag_encode((uint64_t)-1), 1);
    assert_int_equal(zigzag_encode(1), 2);
    assert_int_equal(zigzag_decode(5), -3);
}

static void a_cursor_stays_failed_after_its_end(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0x80, 0x80, 0x01, 0x07};
    struct cursor cursor = {bytes, bytes + 2};
    assert_int_equal(cursor_varint(&cursor), 0);
    assert_true(cursor.at > cursor.end);
    assert_null(cursor_take(&cursor, 0));
    assert_null(cursor_take(&(struct cursor){bytes, bytes + 2}, UINT64_MAX));
}

static uint64_t parsed(bool (*parse)(const char *, void *, struct problem *), const char *text)
{
    uint64_t value = 0;
    struct problem problem;
    return parse(text, &value, &problem) ? value : UINT64_MAX;
}

static void sizes_and_times_are_read_as_people_type_them(void **state)
{
    (void)state;
    assert_int_equal(parsed(setting_parse_size, "1.5G"), 3 << 29);
    assert_int_equal(parsed(setting_parse_size, "100 MiB"), 100 << 20);
    assert_int_equal(parsed(setting_parse_size, "64kb"), 65536);
    assert_int_equal(parsed(setting_parse_duration, "1.5"), 1500000000);
    assert_int_equal(parsed(setting_parse_duration, ".25 MS"), 250000);
    const char *bad_sizes[] = {"", "-1G", "1,5G", "5", "1Gx", "G", "99999999T"};
    for (size_t i = 0; i < COUNT_OF(bad_sizes); i++)
        assert_int_equal(parsed(setting_parse_size, bad_sizes[i]), UINT64_MAX);
    assert_int_equal(parsed(setting_parse_duration, ".s"), UINT64_MAX);
    assert_int_equal(parsed(setting_parse_count, "-1"), UINT64_MAX);
}

static void only_a_near_name_is_suggested(void **state)
{
    (void)state;
    struct suggestion suggestion = {.typed = "sumary"};
    suggestion_consider(&suggestion, "record");
    assert_string_equal(suggestion.text, "");
    suggestion_consider(&suggestion, "summary");
    suggestion_consider(&suggestion, "summaries");
    assert_string_equal(suggestion.text, "; did you mean summary?");
}

static void the_clock_is_monotonic_and_keeps_to_the_systems(void **state)
{
    (void)state;
    enum { TOLERANCE_NS = 20000 };
    clock_init();
    struct clock clocks[2] = {{0}};
    uint64_t last_ns = 0;
    for (int i = 0; i < 400000; i++) {
        if (i % 100000 == 0)
            usleep(3000);
        uint64_t before_ns = clock_read_ns(CLOCK_MONOTONIC);
        uint64_t now_ns = clock_now_ns(&clocks[i % 2], true);
        assert_in_range(now_ns, word_max(last_ns, before_ns - TOLERANCE_NS),
                        clock_read_ns(CLOCK_MONOTONIC) + TOLERANCE_NS);
        last_ns = now_ns;
    }
}

static void a_module_knows_its_constants(void **state)
{
    (void)state;
    static int variable;
    struct module module;
    const char *constant = "/some/prefix/a constant of this test";
    assert_true(module_find((uintptr_t)constant, &module));
    assert_true(module_is_read_only(&module, (uintptr_t)constant));
    assert_false(module_is_read_only(&module, (uintptr_t)&variable));
    assert_non_null(strstr(module_find_string(&module, constant + 12), constant));
    char start_only[16] = {0};
    assert_null(module_find_string(&module, memcpy(start_only, constant + 1, 11)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_have_the_specified_bytes),
        cmocka_unit_test(a_cursor_stays_failed_after_its_end),
        cmocka_unit_test(sizes_and_times_are_read_as_people_type_them),
        cmocka_unit_test(only_a_near_name_is_suggested),
        cmocka_unit_test(the_clock_is_monotonic_and_keeps_to_the_systems),
        cmocka_unit_test(a_module_knows_its_constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
