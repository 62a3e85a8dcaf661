/* How the mock behaves under --strict. No rules run here. */
#include "tests/mock/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATTERN "\xDB\xDB\xDB\xDB"

static char complaint[600];
static atomic_int callback_count;

static void hear(enum mock_misuse kind, const char *text, void *user_data)
{
    (void)kind;
    snprintf(user_data, sizeof complaint, "%s", text);
}

static int start(void **state)
{
    fixture_control()->reset();
    fixture_control()->set_listener(hear, complaint);
    fixture_set("strict", "1");
    complaint[0] = '\0';
    callback_count = 0;
    return fixture_setup(state);
}

static int stop(void **state)
{
    (void)state;
    fixture_control()->reset();
    assert_string_equal(complaint, "");
    return 0;
}

static void expect_complaint(const char *text)
{
    assert_string_equal(strstr(complaint, text) ? text : complaint, text);
    complaint[0] = '\0';
}

static cl_command_queue new_queue(cl_command_queue_properties flags)
{
    return clCreateCommandQueue(f.context, f.device, flags, NULL);
}

static cl_event fill(cl_command_queue queue, cl_mem buffer, char byte)
{
    cl_event event = NULL;
    OK(clEnqueueFillBuffer(queue, buffer, &byte, 1, 0, 1, 0, NULL, &event));
    return event;
}

static void CL_CALLBACK count(cl_event event, cl_int status, void *gate)
{
    (void)event, (void)status;
    if (gate)
        clSetUserEventStatus(gate, CL_COMPLETE);
    callback_count++;
}

static void await_callbacks(int wanted)
{
    for (int i = 0; i < 10000 && callback_count < wanted; i++)
        usleep(1000);
    assert_int_equal(callback_count, wanted);
}

static void transfers_touch_the_host_as_late_as_allowed(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 1);
    char source = 'a';
    char result = 0;
    cl_event written = NULL;
    OK(clEnqueueWriteBuffer(f.queue, buffer, CL_FALSE, 0, 1, &source, 0, NULL, &written));
    OK(clEnqueueReadBuffer(f.queue, buffer, CL_FALSE, 0, 1, &result, NO_EVENTS));
    assert_state(written, CL_QUEUED);
    OK(clFlush(f.queue));
    cl_event other = fill(new_queue(0), fixture_buffer(0, 1), 0);
    OK(clWaitForEvents(1, &other));
    source = 'b';
    assert_state(written, CL_COMPLETE);
    assert_int_equal(result, 0);
    OK(clFinish(f.queue));
    assert_int_equal(result, 'b');
}

static void a_blocking_write_is_complete_unless_writes_are_late(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 1);
    cl_command_queue writer = new_queue(0);
    OK(clEnqueueWriteBuffer(writer, buffer, CL_TRUE, 0, 1, "a", NO_EVENTS));
    assert_holds(buffer, "a", 1);
    fixture_set("late-writes", "1");
    char source = 'b';
    OK(clEnqueueReadBuffer(writer, fixture_buffer(0, 8), CL_FALSE, 7, 1, &source, NO_EVENTS));
    OK(clEnqueueWriteBuffer(writer, buffer, CL_TRUE, 0, 1, &source, NO_EVENTS));
    source = 'c';
    assert_holds(buffer, "a", 1);
    OK(clFinish(writer));
    assert_holds(buffer, "\7", 1);
}

static void CL_CALLBACK count_destruction(cl_mem mem, void *user_data)
{
    (void)mem, (void)user_data;
    callback_count++;
}

/* It races with the driver, as the programs do that wait in this way. */
__attribute__((no_sanitize("thread"))) static char spin_on(const volatile char *byte)
{
    for (time_t end = time(NULL) + 10; !*byte && time(NULL) < end;)
        continue;
    return *byte;
}

static void flushed_commands_complete_without_a_call(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 1);
    cl_command_queue queue = new_queue(0);
    OK(clSetEventCallback(fill(queue, buffer, 'a'), CL_COMPLETE, count, NULL));
    usleep(50000);
    assert_int_equal(callback_count, 0);
    OK(clReleaseCommandQueue(queue));
    await_callbacks(1);

    static volatile char result;
    OK(clEnqueueReadBuffer(f.queue, buffer, CL_FALSE, 0, 1, (char *)&result, NO_EVENTS));
    OK(clFlush(f.queue));
    assert_int_equal(spin_on(&result), 'a');

    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, NULL));
    fill(f.queue, buffer, 'b');
    OK(clFlush(f.queue));
    OK(clReleaseMemObject(buffer));
    await_callbacks(2);
}

static void a_callback_may_end_a_wait_for_a_user_event(void **state)
{
    (void)state;
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clSetEventCallback(fill(f.queue, fixture_buffer(0, 1), 0), CL_COMPLETE, count, gate));
    OK(clFlush(f.queue));
    OK(clWaitForEvents(1, &gate));
}

/* Which of three independent commands came last. */
static char race(unsigned seed, bool has_one_queue, unsigned pause_us)
{
    char text[16];
    snprintf(text, sizeof text, "%u", seed);
    OK(start(&(void *){NULL}));
    fixture_set("seed", text);
    cl_mem buffer = fixture_buffer(0, 1);
    cl_command_queue queues[3];
    for (int i = 0; i < 3; i++) {
        queues[i] =
            has_one_queue && i > 0 ? queues[0] : new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE * has_one_queue);
        fill(queues[i], buffer, (char)i);
        OK(clFlush(queues[i]));
        usleep(pause_us);
    }
    for (int i = 0; i < 3; i++)
        OK(clFinish(queues[i]));
    char last = 0;
    OK(clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, 0, 1, &last, NO_EVENTS));
    return last;
}

static void the_seed_alone_orders_independent_commands(void **state)
{
    (void)state;
    for (int has_one_queue = 0; has_one_queue < 2; has_one_queue++) {
        unsigned winners = 0;
        for (unsigned seed = 0; seed < 30; seed++) {
            char last = race(seed, has_one_queue, 0);
            assert_int_equal(race(seed, has_one_queue, seed < 2 ? 30000 : 0), last);
            winners |= 1U << last;
        }
        assert_int_equal(winners, 7);
    }
}

static void wait_lists_and_barriers_hold_under_every_seed(void **state)
{
    (void)state;
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int round = 0; round < 50; round++) {
        cl_mem buffer = fixture_buffer(0, 3);
        cl_event filled = fill(queue, buffer, 'a');
        OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 1, 1, 1, &filled, NULL));
        OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
        cl_event copied = NULL;
        OK(clEnqueueCopyBuffer(queue, buffer, buffer, 1, 2, 1, 0, NULL, &copied));
        OK(clFlush(queue));
        OK(clEnqueueBarrierWithWaitList(f.queue, 1, &copied, NULL));
        assert_holds(buffer, "aaa", 3);
    }
}

/* TSan keeps four bytes of its own for each that is touched. */
#ifdef __SANITIZE_THREAD__
enum { RESIDENT_PER_BYTE = 5 };
#else
enum { RESIDENT_PER_BYTE = 1 };
#endif

static int touch_ends(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    uint8_t *bytes = CLTAP_MEMORY(launch, 0, uint8_t);
    bytes[launch->arguments[0].size / 2] = 'm';
    return bytes[0] == 0xDB && bytes[launch->arguments[0].size - 1] == 0xDB ? 0 : CL_INVALID_VALUE;
}

static void new_memory_holds_a_pattern_and_stays_sparse(void **state)
{
    (void)state;
    const size_t size = 18UL << 30;
    struct problem problem;
    fixture_set("profile", "nvidia-h100");
    OK(fixture_setup(state));
    assert_true(fixture_control()->set_stub("k", touch_ends, NULL, &problem));
    cl_kernel kernel = fixture_kernel("kernel void k(global char *data) {}", NULL);
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < 3; i++) {
        char bytes[4];
        cl_mem buffer = fixture_keep(clCreateBuffer(f.context, 0, size, NULL, NULL));
        OK(clEnqueueWriteBuffer(f.queue, buffer, CL_TRUE, size / 3, 1, "w", NO_EVENTS));
        OK(clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, size / 3 - 2, 4, bytes, NO_EVENTS));
        assert_memory_equal(bytes, "\xDB\xDBw\xDB", 4);
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
        OK(clEnqueueTask(f.queue, kernel, NO_EVENTS));
        OK(clFinish(f.queue));
        OK(clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, size / 2, 1, bytes, NO_EVENTS));
        assert_int_equal(bytes[0], 'm');
    }
    assert_memory_equal(clSVMAlloc(f.context, 0, size, 0), PATTERN, 4);
    getrusage(RUSAGE_SELF, &after);
    assert_in_range((after.ru_maxrss - before.ru_maxrss) / RESIDENT_PER_BYTE, 0, 128 << 10);
}

static void maps_are_copies_except_of_the_hosts_memory(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(CL_MEM_ALLOC_HOST_PTR, 6);
    char *mapped = clEnqueueMapBuffer(f.queue, buffer, CL_FALSE, CL_MAP_WRITE, 2, 4, NO_EVENTS, NULL);
    assert_memory_equal(mapped, PATTERN, 4);
    OK(clFinish(f.queue));
    assert_memory_equal(mapped, "\2\3\4\5", 4);
    mapped[0] = 'a';
    assert_holds(buffer, "\0\1\2\3\4\5", 6);
    OK(clEnqueueUnmapMemObject(f.queue, buffer, mapped, NO_EVENTS));
    mapped = clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 6, NO_EVENTS, NULL);
    mapped[0] = 'b';
    OK(clEnqueueUnmapMemObject(f.queue, buffer, mapped, NO_EVENTS));
    assert_holds(buffer, "\0\1a\3\4\5", 6);
    mapped = clEnqueueMapBuffer(f.queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4, NO_EVENTS, NULL);
    assert_memory_equal(mapped, PATTERN, 4);

    char host[8] = "";
    cl_mem used = fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL));
    assert_ptr_equal(clEnqueueMapBuffer(f.queue, used, CL_TRUE, CL_MAP_WRITE, 3, 2, NO_EVENTS, NULL), host + 3);
}

static void released_memory_is_free_though_its_commands_were_never_waited_for(void **state)
{
    (void)state;
    for (int i = 0; i < 200; i++) {
        cl_mem buffer = clCreateBuffer(f.context, 0, 256 << 20, NULL, &f.status);
        OK(f.status);
        fill(f.queue, buffer, 0);
        OK(clReleaseMemObject(buffer));
    }
}

static int give_up(const struct cltap_launch *launch, void *user_data)
{
    (void)launch, (void)user_data;
    return CL_INVALID_VALUE;
}

static void a_failed_launch_fails_its_event_and_the_next_wait(void **state)
{
    (void)state;
    struct problem problem;
    cl_event event = NULL;
    assert_true(fixture_control()->set_stub("k", give_up, NULL, &problem));
    OK(clEnqueueTask(f.queue, fixture_kernel("kernel void k(void) {}", NULL), 0, NULL, &event));
    REJECTS(CL_OUT_OF_RESOURCES, clFinish(f.queue));
    assert_state(event, CL_INVALID_VALUE);
    OK(clFinish(f.queue));
}

static void poll_to_the_end(cl_event event)
{
    cl_int status = CL_QUEUED;
    for (int i = 0; i < 10000 && status != CL_COMPLETE; i++)
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    assert_int_equal(status, CL_COMPLETE);
}

static void *flush_soon(void *queue)
{
    usleep(50000);
    clFlush(queue);
    return NULL;
}

static void a_wait_for_an_unflushed_queue_is_broken_unless_a_thread_flushes(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 1);
    cl_command_queue other = new_queue(0);
    pthread_t thread;
    OK(clEnqueueBarrierWithWaitList(f.queue, 1, (cl_event[]){fill(other, buffer, 'a')}, NULL));
    assert_int_equal(pthread_create(&thread, NULL, flush_soon, other), 0);
    assert_holds(buffer, "a", 1);
    pthread_join(thread, NULL);
    assert_string_equal(complaint, "");
    OK(clEnqueueBarrierWithWaitList(f.queue, 1, (cl_event[]){fill(other, buffer, 'b')}, NULL));
    assert_holds(buffer, "b", 1);
    expect_complaint("clEnqueueReadBuffer: this wait would never end: it needs a CL_COMMAND_FILL_BUFFER");

    poll_to_the_end(fill(other, buffer, 'c'));
    expect_complaint("clGetEventInfo: this polling would never end: it needs");
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clSetEventCallback(fill(other, buffer, 'd'), CL_COMPLETE, count, gate));
    poll_to_the_end(gate);
    expect_complaint("the user event is set by the callback");
}

static void a_wait_for_the_callback_of_an_unflushed_command_is_broken(void **state)
{
    (void)state;
    OK(clSetEventCallback(fill(f.queue, fixture_buffer(0, 1), 0), CL_COMPLETE, count, NULL));
    await_callbacks(1);
    OK(clFinish(f.queue));
    expect_complaint("clFinish: before this call the program waited for the callback");
}

#define STRICT_TEST(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STRICT_TEST(transfers_touch_the_host_as_late_as_allowed),
        STRICT_TEST(a_blocking_write_is_complete_unless_writes_are_late),
        STRICT_TEST(flushed_commands_complete_without_a_call),
        STRICT_TEST(a_callback_may_end_a_wait_for_a_user_event),
        STRICT_TEST(the_seed_alone_orders_independent_commands),
        STRICT_TEST(wait_lists_and_barriers_hold_under_every_seed),
        STRICT_TEST(new_memory_holds_a_pattern_and_stays_sparse),
        STRICT_TEST(maps_are_copies_except_of_the_hosts_memory),
        STRICT_TEST(released_memory_is_free_though_its_commands_were_never_waited_for),
        STRICT_TEST(a_failed_launch_fails_its_event_and_the_next_wait),
        STRICT_TEST(a_wait_for_an_unflushed_queue_is_broken_unless_a_thread_flushes),
        STRICT_TEST(a_wait_for_the_callback_of_an_unflushed_command_is_broken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
