/* Tests that must fail, for their messages. A comment marks each line that a message must name. */
#include "scene.h"

static void wrong_count(void **state)
{
    (void)state;
    OK(clFinish(scene.queue));
    assert_cl_calls("clFinish", 2); /* count */
}

static void wrong_order(void **state)
{
    (void)state;
    scene_read_last();
    for (int i = 0; i < 6; i++) /* more than cmocka prints of a message */
        OK(scene_launch(2));
    OK(clFlush(scene.queue));
    assert_cl_order("kernel=scale clEnqueueReadBuffer"); /* order */
}

static void wrong_argument(void **state)
{
    (void)state;
    OK(scene_launch(2));
    assert_cl_argument("scale", 0, 1, cl_float, 2.5F); /* argument */
}

__attribute__((noinline)) static cl_event make_event(void)
{
    cl_event event = clCreateUserEvent(scene.context, NULL); /* leak */
    assert_non_null(event);
    return event;
}

/* The two stacks differ only in one return address. */
static void leak(void **state)
{
    (void)state;
    OK(clReleaseEvent(make_event()));
    assert_non_null(make_event()); /* caller */
}

static void idle_rule(void **state)
{
    (void)state;
    assert_cltap(cltap_fail("clFinish:error=CL_OUT_OF_RESOURCES"));
}

static int failing_stub(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    assert_int_equal(launch->global[0], 99); /* stub */
    return 0;
}

static void jump_out_of_a_stub(void **state)
{
    (void)state;
    assert_cltap(cltap_set_stub("scale", failing_stub, NULL));
    scene_launch(2);
}

static void crash_inside_the_mock(void **state)
{
    (void)state;
    clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, 4, (void *)16, 0, NULL, NULL);
}

/* From deeper in the stack than the call that was left. */
static void launch_deeply(void)
{
    volatile char padding[1 << 16] = {2};
    OK(scene_launch(padding[0]));
}

static void still_passes(void **state)
{
    (void)state;
    launch_deeply();
    assert_cl_launches("scale", 1);
    assert_true(scene_read_last() == 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(wrong_count),
        SCENE_TEST(wrong_order),
        SCENE_TEST(wrong_argument),
        SCENE_TEST(leak),
        SCENE_TEST(idle_rule),
        SCENE_TEST(jump_out_of_a_stub),
        SCENE_TEST(crash_inside_the_mock),
        SCENE_TEST(still_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
