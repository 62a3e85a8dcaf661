/* Changing the mock between tests, and resetting it. */
#include "tests/mock/fixture.h"

#include <stdio.h>

static int calls;

static int reset(void **state)
{
    (void)state;
    fixture_control()->reset();
    calls = 0;
    return 0;
}

static void open_device(const char *name)
{
    OK(fixture_setup(&(void *){(void *)name}));
}

static void write_profile(const char *device_name)
{
    FILE *file = fopen("own.json", "w");
    assert_non_null(file);
    fprintf(file, "{\"extends\": \"generic-gpu\", \"CL_DEVICE_NAME\": \"%s\"}", device_name);
    fclose(file);
}

static void profiles_change_on_the_same_platform(void **state)
{
    (void)state;
    open_device("Generic");
    struct fixture first = f;
    cl_mem old = fixture_buffer(0, 4);
    fixture_set("profile", "nvidia-h100:minimal-1.2");
    open_device("H100");
    assert_ptr_equal(f.platform, first.platform);
    cl_uint count = 0;
    OK(clGetDeviceIDs(f.platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count));
    assert_int_equal(count, 2);
    for (int i = 0; i < 4; i++)
        fixture_keep(clCreateBuffer(f.context, 0, 18UL << 30, NULL, NULL));
    f.queue = first.queue;
    assert_holds(old, "\0\1\2\3", 4);
    reset(NULL);
    assert_ptr_equal(fixture_device(NULL), first.device);
}

static void a_file_is_read_again_only_when_it_has_changed(void **state)
{
    (void)state;
    write_profile("One");
    fixture_set("profile", "own.json");
    cl_device_id device = fixture_device("One");
    reset(NULL);
    fixture_set("profile", "own.json");
    assert_ptr_equal(fixture_device(NULL), device);
    write_profile("Another");
    fixture_set("profile", "own.json");
    assert_ptr_not_equal(fixture_device("Another"), device);
}

static void a_refused_option_changes_nothing(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"profile", "nvidia-h10", "nvidia-h100"},
        {"sead", "1", "did you mean seed?"},
        {"seed", "-1", "whole number"},
        {"seed", "18446744073709551616", "whole number"},
        {"stubs", "absent.so", "absent.so"},
        {"output", "trace", "no option"},
        {"empty-platform", "1", "CLTAP_EMPTY_PLATFORM"},
    };
    cl_device_id device = fixture_device(NULL);
    EACH_ROW (row, rows) {
        struct problem problem;
        assert_false(fixture_control()->set_option((*row)[0], (*row)[1], &problem));
        assert_non_null(strstr(problem.text, (*row)[2]));
    }
    assert_ptr_equal(fixture_device(NULL), device);
}

static int count_launch(const struct cltap_launch *launch, void *user_data)
{
    (void)launch, (void)user_data;
    calls++;
    return 0;
}

static void CL_CALLBACK count_event(cl_event event, cl_int status, void *user_data)
{
    (void)event, (void)status, (void)user_data;
    calls++;
}

static void CL_CALLBACK count_destruction(cl_mem mem, void *user_data)
{
    (void)mem, (void)user_data;
    calls++;
}

/* Takes all of the device's memory, and leaves commands waiting. Returns the time of the first command. */
static cl_ulong leave_a_mess(size_t *buffer_count)
{
    struct problem problem;
    open_device(NULL);
    cl_kernel kernel = fixture_kernel("kernel void k(void) {}", NULL);
    cl_event event = NULL;
    cl_ulong end_ns = 0;
    OK(clEnqueueTask(f.queue, kernel, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL));
    cl_mem buffer = fixture_buffer(0, 64);
    assert_non_null(clSVMAlloc(f.context, 0, 1 << 20, 0));
    for (*buffer_count = 0; clCreateBuffer(f.context, 0, 64 << 20, NULL, NULL);)
        ++*buffer_count;
    assert_true(fixture_control()->set_stub("k", count_launch, NULL, &problem));
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clEnqueueTask(f.queue, kernel, 1, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, count_event, NULL));
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, NULL));
    assert_non_null(clEnqueueMapBuffer(f.queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, 64, NO_EVENTS, NULL));
    OK(clFlush(f.queue));
    return end_ns;
}

static void a_reset_leaves_nothing_of_the_last_test(void **state)
{
    (void)state;
    size_t first_count = 0;
    cl_ulong first_ns = leave_a_mess(&first_count);
    for (int round = 0; round < 4; round++) {
        fixture_control()->reset();
        assert_int_equal(clRetainContext(f.context), CL_INVALID_CONTEXT);
        if (round % 2 == 0)
            fixture_set("strict", "1");
        size_t count = 0;
        assert_int_equal(leave_a_mess(&count), first_ns);
        assert_int_equal(count, first_count);
        assert_int_equal(calls, 0);
    }
}

static jmp_buf escape;

static int jump_out(const struct cltap_launch *launch, void *user_data)
{
    (void)launch, (void)user_data;
    longjmp(escape, 1);
}

/* As a failed assertion does. */
static void a_reset_recovers_from_a_jump_out_of_a_stub(void **state)
{
    (void)state;
    struct problem problem;
    fixture_set("strict", "1");
    open_device(NULL);
    assert_true(fixture_control()->set_stub("k", jump_out, NULL, &problem));
    OK(clEnqueueTask(f.queue, fixture_kernel("kernel void k(void) {}", NULL), NO_EVENTS));
    if (!setjmp(escape)) {
        clFinish(f.queue);
        fail();
    }
    reset(NULL);
    assert_int_equal(clRetainContext(f.context), CL_INVALID_CONTEXT);
    open_device(NULL);
    assert_holds(fixture_buffer(0, 2), "\0\1", 2);
}

static void what_was_deferred_runs_when_strict_goes_off(void **state)
{
    (void)state;
    fixture_set("strict", "1");
    open_device(NULL);
    uint8_t bytes[2] = {9, 9};
    cl_mem buffer = fixture_buffer(0, 2);
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clEnqueueReadBuffer(f.queue, buffer, CL_FALSE, 0, 1, bytes, NO_EVENTS));
    OK(clEnqueueReadBuffer(f.queue, buffer, CL_FALSE, 1, 1, bytes + 1, 1, &gate, NULL));
    fixture_set("strict", "0");
    assert_memory_equal(bytes, "\0\11", 2);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_memory_equal(bytes, "\0\1", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(profiles_change_on_the_same_platform, reset),
        cmocka_unit_test_teardown(a_file_is_read_again_only_when_it_has_changed, reset),
        cmocka_unit_test_teardown(a_refused_option_changes_nothing, reset),
        cmocka_unit_test_teardown(a_reset_leaves_nothing_of_the_last_test, reset),
        cmocka_unit_test_teardown(a_reset_recovers_from_a_jump_out_of_a_stub, reset),
        cmocka_unit_test_teardown(what_was_deferred_runs_when_strict_goes_off, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
