#include "unit.h"

#include "analysis/histogram.h"
#include "analysis/print_untyped.h"

static void assert_printed(struct printer *printer, const char *expected)
{
    blob_add(&printer->out, "", 1);
    assert_string_equal((const char *)printer->out.bytes, expected);
    blob_free(&printer->out);
}

static void durations_have_three_digits(void **state)
{
    (void)state;
    struct printer printer = {0};
    const uint64_t durations[] = {0, 999, 1050, 12399, 999999, 1000000, 61500000000, 3600000000000};
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        print_duration(&printer, durations[i]);
        print_text(&printer, " ");
    }
    assert_printed(&printer, "0ns 999ns 1.05us 12.3us 999us 1.00ms 61.5s 3600s ");
}

static void numbers_print_at_their_extremes(void **state)
{
    (void)state;
    struct printer printer = {0};
    print_unsigned(&printer, UINT64_MAX);
    print_signed(&printer, INT64_MIN);
    print_padded(&printer, 42, 5, '.');
    assert_printed(&printer, "18446744073709551615-9223372036854775808...42");
}

static void reals_give_their_value_back_and_stay_json(void **state)
{
    (void)state;
    struct printer printer = {.is_json = true};
    const float values[] = {0.1F, 16777216, 1.0F / 3, __builtin_inff()};
    assert_true(print_as(&printer, "float4", (struct trace_value){(const uint8_t *)values, sizeof values}));
    assert_true(print_as(&printer, "half", (struct trace_value){(const uint8_t *)"\x00\xc1", 2}));
    assert_false(print_as(&printer, "float4*", (struct trace_value){(const uint8_t *)values, sizeof values}));
    assert_false(print_as(&printer, "integer", (struct trace_value){(const uint8_t *)values, 4}));
    assert_printed(&printer, "[0.1,16777216.0,0.33333334,\"inf\"]-2.5");
}

static void the_users_text_stays_text(void **state)
{
    (void)state;
    const char text[] = "\"\\\n\x1b\xff";
    struct printer printer = {0};
    print_string(&printer, text, strlen(text));
    assert_printed(&printer, "\"\\\"\\\\\\n\\033\\377\"");
    printer.is_json = true;
    print_string(&printer, text, strlen(text));
    assert_printed(&printer, "\"\\\"\\\\\\n\\u001B\xef\xbf\xbd\"");
}

static void percentiles_are_within_one_percent(void **state)
{
    (void)state;
    struct histogram histogram = {0};
    assert_int_equal(histogram_percentile(&histogram, 50), 0);
    for (uint64_t i = 1; i <= 100000; i++)
        histogram_add(&histogram, i * i);
    for (uint64_t percent = 1; percent < 100; percent++) {
        uint64_t exact = percent * percent * 1000000;
        assert_in_range(histogram_percentile(&histogram, (unsigned)percent), exact - exact / 100, exact + exact / 100);
    }
    histogram_add(&histogram, UINT64_MAX);
    assert_int_equal(histogram_percentile(&histogram, 100), UINT64_MAX);
    histogram_finish(&histogram);
}

static uint64_t number_of(struct objects *objects, uint64_t handle)
{
    const struct object *object = objects_find(objects, &api_types[API_TYPE_MEM], handle, false);
    return object ? object->number : 0;
}

static void an_address_changes_hands_when_the_creation_returns(void **state)
{
    (void)state;
    struct memory_use memory = {0};
    struct objects objects;
    objects_init(&objects, &memory);
    struct object *old = objects_add(&objects, &api_types[API_TYPE_BUFFER], 0x1000, 0, 0);
    /* One thread starts a creation at 10; another releases the old buffer at 15; the creation returns at 20. */
    objects_advance(&objects, 10);
    objects_add(&objects, &api_types[API_TYPE_BUFFER], 0x1000, 0, 20);
    objects_advance(&objects, 15);
    assert_int_equal(number_of(&objects, 0x1000), 1);
    objects_release(&objects, old);
    objects_advance(&objects, 20);
    assert_int_equal(number_of(&objects, 0x1000), 2);
    objects_finish(&objects);
}

static void only_the_latest_released_objects_are_remembered(void **state)
{
    (void)state;
    struct memory_use memory = {0};
    struct objects objects;
    objects_init(&objects, &memory);
    for (uint64_t handle = 1; handle <= 100000; handle++)
        objects_release(&objects, objects_add(&objects, &api_types[API_TYPE_BUFFER], handle, 0, 0));
    assert_int_equal(number_of(&objects, 99000), 99000);
    assert_int_equal(number_of(&objects, 1), 0);
    objects_finish(&objects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(numbers_print_at_their_extremes),
        cmocka_unit_test(reals_give_their_value_back_and_stay_json),
        cmocka_unit_test(the_users_text_stays_text),
        cmocka_unit_test(percentiles_are_within_one_percent),
        cmocka_unit_test(an_address_changes_hands_when_the_creation_returns),
        cmocka_unit_test(only_the_latest_released_objects_are_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
