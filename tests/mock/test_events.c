/* The order of commands, events, callbacks, threads and forks, on generic-gpu. */
#include "tests/mock/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILURE = -1234 };

/* A letter for each command or callback that has run. */
static char history[32];

static void CL_CALLBACK note(void *letter)
{
    strncat(history, letter, 1);
}

static void assert_history(const char *expected)
{
    assert_string_equal(history, expected);
    history[0] = '\0';
}

static void enqueue(cl_command_queue queue, char letter, cl_event after, cl_event *event)
{
    OK(clEnqueueNativeKernel(queue, note, &letter, 1, 0, NULL, NULL, after != NULL, after ? &after : NULL, event));
}

static cl_event new_gate(void)
{
    return clCreateUserEvent(f.context, NULL);
}

static void end_gate(cl_event gate, cl_int status)
{
    OK(clSetUserEventStatus(gate, status));
    OK(clReleaseEvent(gate));
}

static void release_all(const cl_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        OK(clReleaseEvent(events[i]));
}

static void use_queue(cl_command_queue_properties flags)
{
    OK(clReleaseCommandQueue(f.queue));
    f.queue = clCreateCommandQueue(f.context, f.device, flags, NULL);
}

static void only_in_order_queues_hold_later_commands_back(void **state)
{
    (void)state;
    for (int is_free = 0; is_free < 2; is_free++) {
        use_queue(is_free ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        cl_event gate = new_gate();
        enqueue(f.queue, 'a', gate, NULL);
        enqueue(f.queue, 'b', NULL, NULL);
        assert_history(is_free ? "b" : "");
        end_gate(gate, CL_COMPLETE);
        OK(clFinish(f.queue));
        assert_history(is_free ? "a" : "ab");
    }
}

static void barriers_hold_commands_back_and_markers_do_not(void **state)
{
    (void)state;
    use_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gates[] = {new_gate(), new_gate(), new_gate()};
    cl_event marker = NULL;
    enqueue(f.queue, 'a', gates[0], NULL);
    OK(clEnqueueMarker(f.queue, &marker));
    enqueue(f.queue, 'b', NULL, NULL);
    OK(clEnqueueBarrierWithWaitList(f.queue, 2, (cl_event[]){gates[1], gates[1]}, NULL));
    enqueue(f.queue, 'c', NULL, NULL);
    OK(clEnqueueBarrier(f.queue));
    enqueue(f.queue, 'd', NULL, NULL);
    OK(clEnqueueWaitForEvents(f.queue, 1, &gates[2]));
    enqueue(f.queue, 'e', NULL, NULL);
    assert_history("b");
    end_gate(gates[1], CL_COMPLETE);
    assert_history("c");
    assert_state(marker, CL_QUEUED);
    end_gate(gates[0], CL_COMPLETE);
    assert_history("ad");
    assert_state(marker, CL_COMPLETE);
    end_gate(gates[2], CL_COMPLETE);
    assert_history("e");
    OK(clReleaseEvent(marker));
}

static void failure_spreads_along_wait_lists(void **state)
{
    (void)state;
    cl_command_queue other = clCreateCommandQueue(f.context, f.device, 0, NULL);
    cl_event events[4] = {new_gate()};
    enqueue(f.queue, 'a', events[0], &events[1]);
    enqueue(other, 'b', events[1], &events[2]);
    enqueue(f.queue, 'c', NULL, NULL);
    OK(clReleaseCommandQueue(other));
    OK(clSetUserEventStatus(events[0], FAILURE));
    enqueue(f.queue, 'd', events[2], &events[3]);
    assert_history("c");
    assert_state(events[0], FAILURE);
    for (size_t i = 1; i < 4; i++)
        assert_state(events[i], CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    REJECTS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &events[2]));
    char host = 'x';
    REJECTS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            clEnqueueReadBuffer(f.queue, fixture_buffer(0, 1), CL_TRUE, 0, 1, &host, 1, events, NULL));
    assert_int_equal(host, 'x');
    release_all(events, 4);
}

static void events_and_wait_lists_are_checked(void **state)
{
    (void)state;
    cl_context other = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    cl_event events[3] = {new_gate(), clCreateUserEvent(other, NULL)};
    OK(clEnqueueMarker(f.queue, &events[2]));
    assert_state(events[0], CL_SUBMITTED);
    assert_info(clGetEventInfo, events[0], CL_EVENT_COMMAND_QUEUE, cl_command_queue, NULL);
    assert_info(clGetEventInfo, events[0], CL_EVENT_COMMAND_TYPE, cl_command_type, CL_COMMAND_USER);
    assert_info(clGetEventInfo, events[2], CL_EVENT_COMMAND_QUEUE, cl_command_queue, f.queue);
    assert_info(clGetEventInfo, events[2], CL_EVENT_COMMAND_TYPE, cl_command_type, CL_COMMAND_MARKER);
    REJECTS(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(f.queue, 1, NULL, NULL));
    REJECTS(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(f.queue, 0, events, NULL));
    REJECTS(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(f.queue, 1, (cl_event *)&f.queue, NULL));
    REJECTS(CL_INVALID_EVENT, clEnqueueWaitForEvents(f.queue, 1, (cl_event *)&f.queue));
    REJECTS(CL_INVALID_CONTEXT, clEnqueueMarkerWithWaitList(f.queue, 2, events, NULL));
    REJECTS(CL_INVALID_CONTEXT, clWaitForEvents(2, events));
    REJECTS(CL_INVALID_VALUE, clEnqueueMarker(f.queue, NULL));
    REJECTS(CL_INVALID_VALUE, clSetUserEventStatus(events[0], CL_RUNNING));
    REJECTS(CL_INVALID_EVENT, clSetUserEventStatus(events[2], CL_COMPLETE));
    OK(clSetUserEventStatus(events[0], CL_COMPLETE));
    REJECTS(CL_INVALID_OPERATION, clSetUserEventStatus(events[0], CL_COMPLETE));
    release_all(events, 3);
    OK(clReleaseContext(other));
}

static void CL_CALLBACK note_state(cl_event event, cl_int status, void *user_data)
{
    (void)user_data;
    assert_info(clGetEventInfo, event, CL_EVENT_CONTEXT, cl_context, f.context);
    note(status < 0 ? "!" : &"CRS"[status]);
}

static void callbacks_come_once_even_for_released_events(void **state)
{
    (void)state;
    for (int fails = 0; fails < 2; fails++) {
        cl_event gate = new_gate();
        cl_event event = NULL;
        OK(clEnqueueMarkerWithWaitList(f.queue, 1, &gate, &event));
        for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
            OK(clSetEventCallback(event, status, note_state, NULL));
        REJECTS(CL_INVALID_VALUE, clSetEventCallback(event, CL_QUEUED, note_state, NULL));
        REJECTS(CL_INVALID_VALUE, clSetEventCallback(event, CL_COMPLETE, NULL, NULL));
        OK(clReleaseEvent(event));
        assert_history("");
        OK(clSetUserEventStatus(gate, fails ? FAILURE : CL_COMPLETE));
        assert_history(fails ? "!!!" : "SRC");
        OK(clSetEventCallback(gate, CL_RUNNING, note_state, NULL));
        assert_history(fails ? "!" : "R");
        OK(clReleaseEvent(gate));
    }
}

static void CL_CALLBACK enqueue_next(cl_event event, cl_int status, void *left)
{
    (void)status;
    if ((*(int *)left)-- > 0) {
        OK(clEnqueueMarker(f.queue, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, enqueue_next, left));
        OK(clReleaseEvent(event));
    }
}

static void long_chains_do_not_use_up_the_stack(void **state)
{
    (void)state;
    int left = 100000;
    cl_event gate = new_gate();
    for (int i = 0; i < left; i++)
        OK(clEnqueueMarkerWithWaitList(f.queue, 1, &gate, NULL));
    enqueue_next(NULL, CL_COMPLETE, &left);
    end_gate(gate, CL_COMPLETE);
    assert_int_equal(left, -1);
}

static void CL_CALLBACK note_mem(cl_mem mem, void *letter)
{
    (void)mem;
    note(letter);
}

static void CL_CALLBACK note_context(cl_context context, void *letter)
{
    (void)context;
    note(letter);
}

static void destructors_run_in_reverse_after_the_last_use(void **state)
{
    (void)state;
    cl_context context = clCreateContext(NULL, 1, &f.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, f.device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 1, NULL, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clSetContextDestructorCallback(context, note_context, "c"));
    OK(clSetMemObjectDestructorCallback(buffer, note_mem, "1"));
    OK(clSetMemObjectDestructorCallback(buffer, note_mem, "2"));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1, "x", 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    assert_history("");
    end_gate(gate, CL_COMPLETE);
    assert_history("21c");
}

/* From when it was queued, to each later stage. */
static void time_fill(cl_mem buffer, size_t size, cl_ulong times_ns[5])
{
    cl_event event = NULL;
    OK(clEnqueueFillBuffer(f.queue, buffer, "x", 1, 0, size, 0, NULL, &event));
    for (cl_uint i = 5; i-- > 0;)
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times_ns, &times_ns[i], NULL));
    for (size_t i = 5; i-- > 0;)
        times_ns[i] -= times_ns[0];
    OK(clReleaseEvent(event));
}

static void the_clock_follows_the_work_and_nothing_else(void **state)
{
    (void)state;
    cl_mem buffer = fixture_buffer(0, 4096);
    cl_ulong small[5];
    cl_ulong again[5];
    cl_ulong large[5];
    cl_ulong timers[3];
    OK(clGetHostTimer(f.device, &timers[0]));
    time_fill(buffer, 16, small);
    usleep(2000);
    time_fill(buffer, 16, again);
    time_fill(buffer, 4096, large);
    OK(clGetDeviceAndHostTimer(f.device, &timers[1], &timers[2]));
    assert_true(0 < small[1] && small[1] < small[2] && small[2] < small[3] && small[3] == small[4]);
    assert_memory_equal(small, again, sizeof small);
    assert_true(large[3] > small[3]);
    assert_in_range(timers[1] - timers[0], 2 * small[3] + large[3], 100000);
}

static void times_need_profiling_and_completion(void **state)
{
    (void)state;
    cl_event events[3] = {new_gate()};
    OK(clEnqueueMarkerWithWaitList(f.queue, 1, events, &events[1]));
    use_queue(0);
    OK(clEnqueueMarker(f.queue, &events[2]));
    EACH_ROW (event, events)
        REJECTS(CL_PROFILING_INFO_NOT_AVAILABLE,
                clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
    OK(clSetUserEventStatus(events[0], CL_COMPLETE));
    OK(clGetEventProfilingInfo(events[1], CL_PROFILING_COMMAND_END, 0, NULL, NULL));
    release_all(events, 3);
}

enum { THREADS = 4, ROUNDS = 2000 };

static atomic_int mistakes;
static int unguarded_count;

static void CL_CALLBACK count_unguarded(void *args)
{
    (void)args;
    int before = unguarded_count;
    if (before % 64 == 0)
        usleep(1);
    unguarded_count = before + 1;
}

static void *work(void *data)
{
    for (uintptr_t value = (uintptr_t)data; value < (uintptr_t)data + ROUNDS; value++) {
        uintptr_t read = 0;
        cl_mem buffer = clCreateBuffer(f.context, 0, sizeof value, NULL, NULL);
        cl_event gate = new_gate();
        mistakes += clEnqueueWriteBuffer(f.queue, buffer, CL_FALSE, 0, sizeof value, &value, 1, &gate, NULL) ||
                    clEnqueueNativeKernel(f.queue, count_unguarded, NULL, 0, 0, NULL, NULL, NO_EVENTS) ||
                    clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate) ||
                    clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, 0, sizeof read, &read, NO_EVENTS) ||
                    clReleaseMemObject(buffer) || read != value;
    }
    return NULL;
}

static void threads_share_an_in_order_queue(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, word_pointer(i * ROUNDS)), 0);
    EACH_ROW (thread, threads)
        pthread_join(*thread, NULL);
    assert_int_equal(mistakes, 0);
    assert_int_equal(unguarded_count, THREADS * ROUNDS);
}

static void *wait_for_event(void *event)
{
    mistakes += clWaitForEvents(1, (cl_event[]){event}) != CL_SUCCESS;
    return NULL;
}

static pthread_t start_waiting(cl_event gate)
{
    pthread_t thread = 0;
    mistakes += pthread_create(&thread, NULL, wait_for_event, gate) != 0;
    usleep(20000);
    return thread;
}

/* Without assertions, which would go on to the next test in the child. */
static int work_in_child(cl_mem inherited)
{
    alarm(20);
    char read[3] = "";
    cl_mem own = clCreateBuffer(f.context, 0, 2, NULL, NULL);
    mistakes += clEnqueueFillBuffer(f.queue, inherited, "c", 1, 0, 1, NO_EVENTS) ||
                clEnqueueCopyBuffer(f.queue, inherited, own, 0, 0, 2, NO_EVENTS) ||
                clEnqueueReadBuffer(f.queue, own, CL_TRUE, 0, 2, read, NO_EVENTS) || strcmp(read, "c\1") != 0;
    for (int i = 0; i < 2; i++) {
        cl_event gate = new_gate();
        pthread_t thread = start_waiting(gate);
        clSetUserEventStatus(gate, CL_COMPLETE);
        pthread_join(thread, NULL);
    }
    return mistakes;
}

static void a_child_works_on_its_own_while_a_thread_of_the_parent_waits(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* TSan lets no child of a process with threads start one */
#endif
    cl_mem buffer = fixture_buffer(0, 2);
    cl_event gate = new_gate();
    pthread_t thread = start_waiting(gate);
    pid_t child = fork();
    if (child == 0)
        _exit(work_in_child(buffer));
    int status = -1;
    waitpid(child, &status, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    pthread_join(thread, NULL);
    OK(clReleaseEvent(gate));
    assert_int_equal(status, 0);
    assert_int_equal(mistakes, 0);
    assert_holds(buffer, "\0\1", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_in_order_queues_hold_later_commands_back),
        TEST(barriers_hold_commands_back_and_markers_do_not),
        TEST(failure_spreads_along_wait_lists),
        TEST(events_and_wait_lists_are_checked),
        TEST(callbacks_come_once_even_for_released_events),
        TEST(long_chains_do_not_use_up_the_stack),
        TEST(destructors_run_in_reverse_after_the_last_use),
        TEST(the_clock_follows_the_work_and_nothing_else),
        TEST(times_need_profiling_and_completion),
        TEST(threads_share_an_in_order_queue),
        TEST(a_child_works_on_its_own_while_a_thread_of_the_parent_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
