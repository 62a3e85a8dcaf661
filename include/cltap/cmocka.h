/* The test kit for cmocka: a fixture, and assertions whose failures show what did happen. This header brings cmocka's
 * own with it. Build with `pkg-config --cflags --libs cltap cmocka`. */
#ifndef CLTAP_CMOCKA_H
#define CLTAP_CMOCKA_H

#include "cltap.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

/* Not fail_msg(), which leaves the text out of cmocka's XML and TAP. Its plain output cuts a message at 1 KiB, with the
 * line's number, so a long text goes to stderr as well. */
static inline void cltap_assert_at(bool is_ok, const char *file, int line)
{
    if (is_ok)
        return;
    if (strlen(cltap_error()) + strlen(file) > 950)
        fprintf(stderr, "%s:%d: %s\n", file, line, cltap_error());
    _assert_true(false, cltap_error(), file, line);
}

/* For any request that returns false on failure, such as assert_cltap(cltap_fail("clFinish:error=...")). */
#define assert_cltap(request) cltap_assert_at(request, __FILE__, __LINE__)

#define assert_cl_clean() assert_cltap(cltap_check_clean())
#define assert_cl_survives_faults(work, user_data) assert_cltap(cltap_check_faults(work, user_data))
#define assert_cl_calls(functions, count) assert_cltap(cltap_check_calls(functions, count))
#define assert_cl_launches(kernel, count) assert_cltap(cltap_check_launches(kernel, count))
#define assert_cl_order(steps) assert_cltap(cltap_check_order(steps))

/* assert_cl_argument("scale", 0, 1, cl_float, 2.0F): in launch 0 of the kernel, argument 1 had that type and value. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define assert_cl_argument(kernel, launch, index, type, ...)                                                           \
    do {                                                                                                               \
        type cltap_expected = __VA_ARGS__;                                                                             \
        assert_cltap(cltap_check_argument(kernel, launch, index, sizeof(type), &cltap_expected));                      \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* assert_cl_global_size("blur", 0, 640, 480) */
#define assert_cl_global_size(kernel, launch, ...)                                                                     \
    do {                                                                                                               \
        const size_t cltap_expected[] = {__VA_ARGS__};                                                                 \
        assert_cltap(cltap_check_sizes(kernel, launch, sizeof cltap_expected / sizeof(size_t), cltap_expected, NULL)); \
    } while (0)

/* The fixture. A test with one of its own calls these first in its set-up and last in its tear-down. */
static inline int cltap_setup(void **state)
{
    (void)state;
    assert_cltap(cltap_reset());
    return 0;
}

static inline int cltap_teardown(void **state)
{
    (void)state;
    assert_cl_clean();
    return 0;
}

#define cltap_unit_test(test) cmocka_unit_test_setup_teardown(test, cltap_setup, cltap_teardown)

#endif
