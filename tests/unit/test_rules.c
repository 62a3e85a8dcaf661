#include "unit.h"

#include "analysis/rules/frontier.h"
#include "analysis/rules/kernel_scan.h"

static void frontiers_join_as_arrays_do(void **state)
{
    (void)state;
    enum { COUNT = 16, KEYS = 600 };
    static uint64_t arrays[COUNT][KEYS];
    struct frontier *frontiers[COUNT] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t step = 1; step < 3000; step++) {
        int to = g_rand_int_range(random, 0, COUNT);
        int from = g_rand_int_range(random, 0, COUNT);
        uint32_t key = (uint32_t)g_rand_int_range(random, 0, step % 3 ? 9 : KEYS);
        if (step % 7 == 0) {
            g_clear_pointer(&frontiers[to], frontier_unref);
            memset(arrays[to], 0, sizeof arrays[to]);
        } else if (step % 2) {
            frontier_raise(&frontiers[to], key, arrays[to][key] = step);
        } else {
            frontier_join(&frontiers[to], frontiers[from]);
            for (size_t i = 0; i < KEYS; i++)
                arrays[to][i] = word_max(arrays[to][i], arrays[from][i]);
        }
        for (uint32_t i = 0; i < KEYS; i++)
            assert_int_equal(frontier_at(frontiers[to], i), arrays[to][i]);
    }
    for (size_t i = 0; i < COUNT; i++)
        frontier_unref(frontiers[i]);
}

static bool take_if_below(void *limit, struct interval *interval)
{
    bool is_taken = interval->start < *(uint64_t *)limit;
    if (is_taken)
        *interval = (struct interval){0};
    return is_taken;
}

static void intervals_find_what_a_search_of_all_finds(void **state)
{
    (void)state;
    enum { COUNT = 600 };
    struct interval all[COUNT] = {0};
    struct intervals *set = NULL;
    struct interval *found[COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t step = 0; step < 5000; step++) {
        struct interval *changed = &all[g_rand_int_range(random, 0, COUNT)];
        uint64_t start = (uint64_t)g_rand_int_range(random, 0, 500);
        uint64_t end = start + (uint64_t)g_rand_int_range(random, 1, 40);
        size_t expected = 0;
        for (size_t i = 0; i < COUNT; i++)
            expected += all[i].start < end && all[i].end > start;
        assert_int_equal(intervals_find(set, start, end, found, COUNT), expected);
        for (size_t i = 0; i < expected; i++)
            assert_true(found[i]->start < end && found[i]->end > start);
        if (changed->end)
            intervals_remove(&set, changed);
        *changed = (struct interval){.start = start, .end = end};
        intervals_add(&set, changed);
        if (step % 1500 == 1499)
            intervals_sift(&set, take_if_below, &start);
    }
    intervals_sift(&set, take_if_below, &(uint64_t){UINT64_MAX});
    assert_null(set);
}

static struct span draw_span(GRand *random)
{
    struct span span = {.address = (uint64_t)g_rand_int_range(random, 0, 60)};
    for (size_t i = 0; i < 3; i++)
        span.region[i] = (uint64_t)g_rand_int_range(random, 1, 4);
    span.pitch[0] = span.region[0] + (uint64_t)g_rand_int_range(random, 0, 8);
    span.pitch[1] = span.pitch[0] * span.region[1] + (uint64_t)g_rand_int_range(random, 0, 8);
    return span;
}

static void spans_overlap_when_they_share_a_byte(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t step = 0; step < 5000; step++) {
        struct span a = draw_span(random);
        struct span b = draw_span(random);
        bool shares = false;
        for (uint64_t i = 0; i < span_bytes(&a); i++)
            for (uint64_t j = 0; j < span_bytes(&b); j++)
                shares |= span_address(&a, i) == span_address(&b, j);
        assert_int_equal(span_overlaps(&a, &b), shares);
    }
}

/* Letters for the first parameter: const, read, stored, may store, escapes, own element; ! or ? if it needs
 * content, or may. */
static void scan_tells_what_is_plain_to_see(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"k(global int *a) {}", ""},
        {"k(global int *a) { s.a = 1; /* a[0] = 1; */ printf(\"a[0] = 1\"); }", ""},
        {"k(global int *a, int n) { if (i >= n) return; x = a[i] + 1; }", "r!"},
        {"k(global int *a) { x = a[i] == 1; }", "r!"},
        {"k(global int *a) { x = mask & a[i]; x = 1 & a[i]; x = b[i] & a[i]; }", "r!"},
        {"k(global int *a) { p = (global int *)&a[i]; }", "e"},
        {"k(global int *a) { if (mode == 1) x = a[i]; }", "r?"},
        {"k(global int *a) { a[b[i]].x = 1; x = a[i]; }", "rs"},
        {"k(global int *a) { a[i] = a[i] * 2; }", "rs!"},
        {"k(global int *a) {\r\n a[i] <<= 2;\r\n}", "s!"},
        {"k(global int *a) { *a = 1; }", "s"},
        {"k(global int *a) { atomic_inc(&a[i]); }", "m!"},
        {"k(global int *a) { SET(a[i], 1); x = a[i]; }", "rm"},
        {"k(global int *a) { global int *p = a + 1; }", "e"},
        {"k(global int *a) { vstore4(v, 0, a); }", "s"},
        {"k(global int *const a) { x = vload4(0, a); }", "r!"},
        {"k(__constant int *a) { helper(a); }", "ce!"},
        {"k(image2d_t a) { read_imagef(a, p); }", "cr!"},
        {"k(WRITABLE image2d_t a) { write_imagef(a, p, c); }", "s"},
        {"k(global int *a); other_k(int b) {} k(global int *a) { a[0]++; }", "s!"},
        {"#if A\nk(global int *a) {}\n#else\nk(const global int *a) {}\n#endif", NULL},
        {"k(\n#if A\nconst\n#endif\nglobal int *a) {}", NULL},
        {"k(global int *a) { a[0] = \"", NULL},
        {"k(", NULL},
        {"k(global int *a, int n) { x = n && a[i]; }", "r?"},
        {"k(global int *a, int n) { if (n < 1) x = a[i]; }", "r?"},
        {"k(global int *a, int n) { if (i < n) x = 0; else x = a[i]; }", "r?"},
        {"k(global int *a, int n) { if (i < n && j < n) x = a[i]; }", "r!"},
        {"k(global int *a, int n) { int i = get_global_id(0); if (i >= n) { return; } a[i] = 1; }", "so"},
        {"k(global int *a, int n) { int i = get_global_id(0); if (i >= n) a[i] = 1; }", "s"},
        {"k(global int *a, int n) { int i = get_global_id(0); n /= 2; if (i < n) a[i] = 1; }", "s"},
        {"k(global int *a) { int i = get_global_id(0); i *= 2; a[i] = 1; }", "s"},
        {"k(global int *a) { int i = get_global_id(0); a[i] = 1; a[i + 1] = 1; }", "s"},
        {"k(global int2 *a) { a[get_global_id(0)].x = 1; }", "s"},
        {"// k(global int *a) {}\nk(global int *a) /* ( */ { a[0] = 1 / 2; }", "s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct kernel_scan *scan = kernel_scan_new(cases[i][0]);
        g_autoptr(GArray) params = kernel_scan_params(scan, "k");
        kernel_scan_free(scan);
        const struct param_use *use = params ? &g_array_index(params, struct param_use, 0) : NULL;
        g_autofree char *seen =
            use ? g_strconcat(use->is_const ? "c" : "", use->is_read ? "r" : "", use->is_stored ? "s" : "",
                              use->may_store ? "m" : "", use->escapes ? "e" : "", use->keeps_to_own ? "o" : "",
                              (const char *[]){"", "?", "!"}[use->need], NULL)
                : NULL;
        if (g_strcmp0(seen, cases[i][1]) != 0)
            fail_msg("%s gives %s", cases[i][0], seen ? seen : "nothing");
    }
}

static void scan_knows_the_size_of_an_element(void **state)
{
    (void)state;
    struct kernel_scan *scan =
        kernel_scan_new("k(global unsigned short int *a, global long int *b, global int short *c, "
                        "global unsigned int *d, global float3 *e, global struct s *f) {}");
    g_autoptr(GArray) params = kernel_scan_params(scan, "k");
    kernel_scan_free(scan);
    static const size_t sizes[] = {2, 8, 2, 4, 16, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(g_array_index(params, struct param_use, i).element_bytes, sizes[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frontiers_join_as_arrays_do),
        cmocka_unit_test(scan_knows_the_size_of_an_element),
        cmocka_unit_test(intervals_find_what_a_search_of_all_finds),
        cmocka_unit_test(spans_overlap_when_they_share_a_byte),
        cmocka_unit_test(scan_tells_what_is_plain_to_see),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
