#include "unit.h"

#include "report/breakdown.h"

static void add(struct breakdown *breakdown, enum activity activity, uint64_t call_ns, uint64_t from_ns, uint64_t to_ns)
{
    breakdown_add_command(breakdown, (struct stretch){.start_ns = from_ns, .end_ns = to_ns, .activity = activity},
                          call_ns);
}

static const struct shares *settle(struct breakdown *breakdown)
{
    breakdown_settle(breakdown);
    return &g_array_index(breakdown->devices, struct device_use, 0).shares;
}

static void commands_count_in_the_order_in_which_they_ran(void **state)
{
    (void)state;
    struct breakdown breakdown;
    breakdown_init(&breakdown);
    breakdown_add_device(&breakdown, 0, NULL);
    add(&breakdown, ACTIVITY_KERNEL, 0, 100, 130);
    add(&breakdown, ACTIVITY_OTHER_COMMAND, 1, 5, 200);
    add(&breakdown, ACTIVITY_TRANSFER, 2, 90, 110);
    add(&breakdown, ACTIVITY_KERNEL, 3, 10, 20);
    add(&breakdown, ACTIVITY_KERNEL, 120, 125, 140);
    const struct shares *shares = settle(&breakdown);
    assert_int_equal(shares_ns(shares, 0), 10 + 40);
    assert_int_equal(shares_ns(shares, 1), 10);
    assert_int_equal(shares_ns(shares, 2), 195 - 60);
    assert_int_equal(breakdown.clipped_count, 0);
    breakdown_finish(&breakdown);
}

static void a_long_backlog_is_bounded_and_owns_up_to_what_it_missed(void **state)
{
    (void)state;
    const uint64_t count = 600000;
    struct breakdown breakdown;
    breakdown_init(&breakdown);
    breakdown_add_device(&breakdown, 0, NULL);
    for (uint64_t i = 0; i < count; i++)
        add(&breakdown, ACTIVITY_KERNEL, 0, 100 + 3 * i, 102 + 3 * i);
    assert_true(breakdown.pending->len < count);
    add(&breakdown, ACTIVITY_TRANSFER, 0, 10, 20);
    assert_int_equal(shares_ns(settle(&breakdown), 0), 2 * count);
    assert_int_equal(breakdown.clipped_count, 1);
    breakdown_finish(&breakdown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_count_in_the_order_in_which_they_ran),
        cmocka_unit_test(a_long_backlog_is_bounded_and_owns_up_to_what_it_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
