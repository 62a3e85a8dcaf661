/* What export and diff decide from times alone. */
#include "unit.h"

#include "analysis/diff/timings.h"
#include "analysis/export/lanes.h"

static void commands_that_ran_in_reverse_share_a_lane(void **state)
{
    (void)state;
    struct lanes lanes;
    lanes_init(&lanes);
    for (uint64_t i = 5000; i > 0; i--)
        lanes_take(&lanes, 10 * i, 10 * i + 5);
    assert_int_equal(lanes.all->len, 1);
    lanes_finish(&lanes);
}

static void commands_of_a_lane_never_overlap(void **state)
{
    (void)state;
    enum { COMMANDS = 20000, SPAN = 1 << 16, LONGEST = 50 };
    struct lanes lanes;
    lanes_init(&lanes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < COMMANDS; i++) {
        uint64_t start = g_rand_int(random) % SPAN;
        uint64_t end = start + 1 + g_rand_int(random) % LONGEST;
        struct lane *lane = lanes_take(&lanes, start, end);
        if (!lane->track)
            lane->track = lanes.all->len;
        for (uint64_t ns = start; ns < end; ns++)
            assert_true(g_hash_table_add(taken, word_pointer(lane->track * 2 * SPAN + ns)));
    }
    assert_in_range(lanes.all->len, 8, 64);
    lanes_finish(&lanes);
}

enum { MOST_SAMPLES = 8 };

static void only_a_clear_loss_is_slower(void **state)
{
    (void)state;
    static const struct {
        uint64_t us[2][MOST_SAMPLES];
        bool is_slower;
    } cases[] = {
        {{{5000, 5100, 5000, 5050, 5000}, {7000, 7100, 7000, 7050, 7000}}, true},
        {{{5000, 5100, 5000, 5050, 5000}, {5400, 5500, 5400, 5450, 5400}}, false},
        {{{5000, 5100, 5000, 5050, 5000}, {5000, 20000, 30000, 25000, 90000}}, false}, /* a busy machine */
        {{{10, 100, 1000, 10000, 100000}, {30, 300, 3000, 30000, 300000}}, true},      /* several sizes */
        {{{2, 2, 2, 2, 2}, {9, 9, 9, 9, 9}}, false},
        {{{100}, {9000}}, false},
        {{{100}, {90000}}, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct histogram times[2] = {0};
        for (size_t side = 0; side < 2; side++)
            for (const uint64_t *us = cases[i].us[side]; *us; us++)
                histogram_add(&times[side], *us * 1000);
        assert_int_equal(timings_is_slower(&times[0], &times[1]), cases[i].is_slower);
        assert_false(timings_is_slower(&times[1], &times[0]));
        histogram_finish(&times[0]);
        histogram_finish(&times[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_that_ran_in_reverse_share_a_lane),
        cmocka_unit_test(commands_of_a_lane_never_overlap),
        cmocka_unit_test(only_a_clear_loss_is_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
