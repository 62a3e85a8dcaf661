/* The public API, as a user's test sees it. */
#include "scene.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define assert_holds(text, part) check_holds(text, part, __LINE__)

static void check_holds(const char *text, const char *part, int line)
{
    if (!strstr(text, part))
        _assert_string_equal(text, part, __FILE__, line);
}

#define assert_refused(request, part)                                                                                  \
    do {                                                                                                               \
        assert_false(request);                                                                                         \
        assert_holds(cltap_error(), part);                                                                             \
    } while (0)

static void calls_come_back_as_lines_and_values(void **state)
{
    (void)state;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(scene.context, CL_MEM_READ_ONLY, 48, NULL, &status);
    assert_int_equal(clEnqueueReadBuffer(scene.queue, buffer, CL_TRUE, 40, 9, &(char[9]){0}, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    OK(clReleaseMemObject(buffer));

    assert_int_equal(cltap_call_count(NULL), 3);
    const struct cltap_call *made = cltap_get_call(NULL, 0);
    assert_string_equal(made->line, "clCreateBuffer(context#1, flags=CL_MEM_READ_ONLY, size=48, host_ptr=NULL, "
                                    "errcode_ret=CL_SUCCESS) = buffer#2");
    assert_int_equal(made->number, 10);
    assert_int_equal(made->argument_count, 5);
    assert_string_equal(made->arguments[1].name, "flags");
    assert_string_equal(made->arguments[1].text, "CL_MEM_READ_ONLY");
    assert_int_equal(made->arguments[2].number, 48);
    assert_int_equal(made->returned.number, (uintptr_t)buffer);
    assert_null(made->launch);
    const struct cltap_call *read = cltap_get_call("clEnqueue*", 0);
    assert_int_equal(read->status, CL_INVALID_VALUE);
    assert_false(read->is_injected);
    assert_string_equal(read->reason, "9 bytes at 40 overrun a buffer of 48");
    assert_null(cltap_get_call("clEnqueue*", 1));
}

static void what_a_pointer_led_to_is_kept(void **state)
{
    (void)state;
    char name[] = "scale";
    OK(clReleaseKernel(clCreateKernel(scene.program, name, NULL)));
    name[0] = 'X';
    assert_string_equal(cltap_get_call("clCreateKernel", 0)->arguments[1].data, "scale");
    assert_string_equal(cltap_get_call("clReleaseKernel", 0)->line, "clReleaseKernel(kernel#2<scale>) = CL_SUCCESS");
}

static void a_launch_has_the_arguments_of_its_time(void **state)
{
    (void)state;
    OK(scene_launch(2));
    assert_string_equal(cltap_get_launch("scale", 0)->launch_line, "scale(data=buffer#1, factor=2.0) global=[8]");
    cl_kernel clone = clCloneKernel(scene.scale, NULL);
    OK(scene_launch(0.5F));
    OK(clEnqueueTask(scene.queue, clone, 0, NULL, NULL));
    OK(clReleaseKernel(clone));
    assert_int_equal(clEnqueueNDRangeKernel(scene.queue, scene.scale, 9, NULL, NULL, NULL, 0, NULL, NULL),
                     CL_INVALID_WORK_DIMENSION);
    assert_cl_launches("scale", 3);
    assert_cl_launches("all", 0);
    assert_cl_argument("scale", 0, 1, cl_float, 2);
    assert_cl_argument("scale", 1, 1, cl_float, 0.5F);
    assert_cl_argument("scale", 2, 1, cl_float, 2);
    assert_cl_argument("scale", 2, 0, cl_mem, scene.buffer);
    assert_cl_global_size("scale", 2, 1);
}

static void each_kind_of_argument_is_told(void **state)
{
    (void)state;
    assert_cltap(cltap_set("kernels", "skip"));
    cl_kernel all = clCreateKernel(scene.program, "all", NULL);
    cl_int *svm = clSVMAlloc(scene.context, CL_MEM_READ_WRITE, 64, 0);
    cl_mem image = clCreateImage2D(scene.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 2,
                                   2, 0, (cl_uint[4]){0}, NULL);
    cl_sampler sampler = clCreateSampler(scene.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    OK(clEnqueueSVMMemFill(scene.queue, svm, &(cl_int){0}, sizeof(cl_int), 64, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(all, 0, svm + 4));
    OK(clSetKernelArg(all, 1, 8, NULL));
    OK(clSetKernelArg(all, 2, sizeof(cl_int2), &(cl_int2){{3, -4}}));
    OK(clSetKernelArg(all, 3, sizeof(cl_mem), &image));
    OK(clSetKernelArg(all, 4, sizeof(cl_sampler), &sampler));
    OK(clSetKernelArg(all, 5, sizeof(cl_mem), NULL));
    const size_t global[] = {8, 4};
    const size_t local[] = {4, 2};
    OK(clEnqueueNDRangeKernel(scene.queue, all, 2, (size_t[]){1, 0}, global, local, 0, NULL, NULL));
    OK(clFinish(scene.queue));

    const struct cltap_call *call = cltap_get_launch(NULL, 0);
    assert_string_equal(call->launch_line,
                        "all(in=svm#1+16, spare=local[8 bytes], pair=[3, -4], image=image#1, sampler=sampler#1, "
                        "none=NULL) global=[8, 4] local=[4, 2] offset=[1, 0]");
    static const enum cltap_argument_kind kinds[] = {CLTAP_ARGUMENT_SVM,     CLTAP_ARGUMENT_LOCAL,
                                                     CLTAP_ARGUMENT_VALUE,   CLTAP_ARGUMENT_IMAGE,
                                                     CLTAP_ARGUMENT_SAMPLER, CLTAP_ARGUMENT_BUFFER};
    assert_int_equal(call->launch->argument_count, 6);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(call->launch->arguments[i].kind, kinds[i]);
    assert_cl_argument("all", 0, 0, void *, svm + 4);
    assert_cltap(cltap_check_argument("all", 0, 1, 8, NULL));
    assert_cl_argument("all", 0, 2, cl_int2, {{3, -4}});
    assert_cl_argument("all", 0, 5, cl_mem, NULL);
    assert_cltap(cltap_check_sizes("all", 0, 2, global, local));
    assert_refused(cltap_check_sizes("all", 0, 2, global, global), "expected global=[8, 4] local=[8, 4], but");
    assert_refused(cltap_check_argument("all", 0, 1, 4, NULL), "expected local[4 bytes] for argument 1");
    assert_refused(cltap_check_argument("all", 0, 3, sizeof(cl_mem), &scene.buffer), "expected buffer#1 for");
    assert_refused(cltap_check_argument("all", 0, 2, 4, &(cl_int){3}), "which has 8 bytes, not 4");
    assert_refused(cltap_check_argument("all", 0, 6, 4, &(cl_int){3}), "expected an argument 6");
    assert_refused(cltap_check_argument("all", 1, 0, 4, &(cl_int){3}), "there is no launch 1 of all");

    clSVMFree(scene.context, svm);
    OK(clReleaseSampler(sampler));
    OK(clReleaseMemObject(image));
    OK(clReleaseKernel(all));
}

static void the_programs_own_questions_are_answered_as_ever(void **state)
{
    (void)state;
    assert_int_equal(clGetKernelArgInfo(scene.scale, 0, CL_KERNEL_ARG_NAME, 0, NULL, &(size_t){0}),
                     CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    cl_command_queue_properties flags = 1;
    OK(clGetCommandQueueInfo(scene.queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    assert_int_equal(flags, 0);
}

static void flush_on_destruction(cl_mem buffer, void *queue)
{
    (void)buffer;
    clFlush(queue);
}

static void calls_are_in_the_order_of_their_start(void **state)
{
    (void)state;
    cl_mem buffer = clCreateBuffer(scene.context, 0, 4, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, flush_on_destruction, scene.queue));
    OK(clReleaseMemObject(buffer));
    assert_string_equal(cltap_get_call(NULL, 2)->function, "clReleaseMemObject");
    assert_cl_order("clCreateBuffer clReleaseMemObject mem_destructor clFlush");
    assert_refused(cltap_check_order("clFlush clRelease*"), "no clRelease* after clFlush, which is call 14");
    assert_refused(cltap_check_order("clFlush clFlush"), "no clFlush after clFlush");
}

static void live_objects_are_listed(void **state)
{
    (void)state;
    OK(clRetainMemObject(scene.buffer));
    assert_int_equal(cltap_object_count(NULL), 5);
    assert_int_equal(cltap_object_count("mem"), 1);
    assert_int_equal(cltap_object_count("event"), 0);
    const struct cltap_object *buffer = cltap_get_object("buffer", 0);
    assert_ptr_equal(buffer->handle, scene.buffer);
    assert_int_equal(buffer->references, 2);
    assert_int_equal(buffer->size, SCENE_COUNT * sizeof(cl_float));
    assert_string_equal(cltap_get_object("kernel", 0)->name, "kernel#1<scale>");
    assert_refused(cltap_check_clean(), "buffer#1");
    OK(clReleaseMemObject(scene.buffer));
}

static void a_fault_counts_from_its_adding(void **state)
{
    (void)state;
    OK(scene_launch(2));
    assert_cltap(cltap_fail("clEnqueueNDRangeKernel:error=CL_OUT_OF_RESOURCES:when=2"));
    OK(scene_launch(2));
    assert_refused(cltap_check_clean(), "when=2' never fired; it matched 1 call");
    assert_int_equal(scene_launch(2), CL_OUT_OF_RESOURCES);
    assert_true(scene_read_last() == 32);
    assert_cl_launches(NULL, 2);
    const struct cltap_call *failed = cltap_get_call("%launch", 2);
    assert_true(failed->is_injected);
    assert_holds(failed->line, " = CL_OUT_OF_RESOURCES (injected)");
}

static void bad_requests_name_their_cause(void **state)
{
    (void)state;
    assert_refused(cltap_fail("clFinish:error=CL_OUT_OF_RESOURCE"), "CL_OUT_OF_RESOURCES");
    assert_refused(cltap_fail(" "), "no rule is given");
    assert_refused(cltap_fail(NULL), "no rule is given");
    assert_refused(cltap_set("profil", "x"), "did you mean profile");
    assert_refused(cltap_set("profile", "nvidia-h10"), "nvidia-h100");
    assert_refused(cltap_set("log", "maybe"), "neither 1 nor 0");
    assert_refused(cltap_set(NULL, NULL), "NULL");
    assert_refused(cltap_set_stub(NULL, scene_scale_stub, NULL), "NULL");
    assert_refused(cltap_call_count("clFinnish") >= 0, "did you mean clFinish");
    assert_refused(cltap_check_calls("clFinnish", 0), "did you mean clFinish");
    assert_refused(cltap_check_calls("", 0), "no function is named");
    assert_refused(cltap_check_order(" "), "no step");
    assert_refused(cltap_object_count("bufer") >= 0, "did you mean buffer");
}

static void a_refusal_that_nobody_saw_is_not_clean(void **state)
{
    (void)state;
    cltap_fail("clFinnish:error=CL_OUT_OF_RESOURCES");
    assert_refused(cltap_check_clean(), "a request failed, and the test went on: cltap_fail:");
}

static void device_name_is(const char *part)
{
    char name[100];
    OK(clGetDeviceInfo(scene_find_device(), CL_DEVICE_NAME, sizeof name, name, NULL));
    assert_holds(name, part);
}

static void a_reset_forgets_everything(void **state)
{
    (void)state;
    int launches = 0;
    assert_cltap(cltap_set("--profile", "nvidia-h100"));
    assert_cltap(cltap_set_stub("scale", scene_scale_stub, &launches));
    assert_cltap(cltap_fail("clFinish:error=CL_OUT_OF_RESOURCES"));
    device_name_is("H100");
    scene_open();
    OK(scene_launch(2));
    OK(clReleaseKernel(scene.scale));
    clReleaseKernel(scene.scale);

    assert_cltap(cltap_reset());
    assert_cl_calls(NULL, 0);
    assert_cl_clean();
    assert_int_equal(clFlush(scene.queue), CL_INVALID_COMMAND_QUEUE);
    assert_cltap(cltap_reset());
    device_name_is("eneric");
    assert_cltap(cltap_set("kernels", "skip"));
    scene_open();
    OK(scene_launch(2));
    OK(clFinish(scene.queue));
    assert_int_equal(launches, 1);
    assert_string_equal(cltap_get_object("buffer", 0)->name, "buffer#1");
    scene_close();
}

static void misuse_is_listed_with_its_lines(void **state)
{
    (void)state;
    scene_open();
    scene_close();
    assert_int_equal(cltap_misuse_count(), 0);
    char place[100];
    for (int i = 0; i < 3; i++) {
        snprintf(place, sizeof place, "test_api.c:%d", __LINE__ + 1);
        clReleaseKernel(scene.scale);
    }
    assert_int_equal(cltap_misuse_count(), 1);
    const struct cltap_misuse *misuse = cltap_get_misuse(0);
    assert_string_equal(misuse->rule, "double-release");
    assert_int_equal(misuse->count, 3);
    assert_holds(misuse->text, place);
    assert_holds(misuse->text, "scene_close");
    assert_refused(cltap_check_clean(), place);
    assert_cltap(cltap_reset());
}

static void host_memory_in_flight_is_watched(void **state)
{
    (void)state;
    scene_open();
    cl_float numbers[SCENE_COUNT] = {0};
    OK(clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    numbers[3] = 1;
    OK(clFinish(scene.queue));
    assert_int_equal(cltap_misuse_count(), 1);
    assert_holds(cltap_get_misuse(0)->rule, "host");
    assert_cltap(cltap_reset());
}

static void an_unflushed_wait_is_one_misuse(void **state)
{
    (void)state;
    assert_cltap(cltap_set("strict", "1"));
    scene_open();
    cl_command_queue other = clCreateCommandQueue(scene.context, scene.device, 0, NULL);
    cl_event event = NULL;
    OK(clEnqueueMarkerWithWaitList(other, 0, NULL, &event));
    OK(clEnqueueMarkerWithWaitList(scene.queue, 1, &event, NULL));
    OK(clFinish(scene.queue));
    assert_int_equal(cltap_misuse_count(), 1);
    assert_string_equal(cltap_get_misuse(0)->rule, "missing-flush");
    assert_cltap(cltap_reset());
}

static void the_log_and_the_rules_can_be_off(void **state)
{
    (void)state;
    assert_cltap(cltap_set("rules", "0"));
    assert_refused(cltap_misuse_count() >= 0, "switched off");
    assert_refused(cltap_set("rules", "1"), "stays off");
    assert_cltap(cltap_set_stub("scale", scene_scale_stub, NULL));
    scene_open();
    assert_cl_calls("clCreateBuffer", 1);
    assert_refused(cltap_check_clean(), "buffer#1 is never released");
    assert_cltap(cltap_set("log", "0"));
    assert_refused(cltap_check_calls("clCreateBuffer", 1), "switched off");
    assert_cltap(cltap_fail("clFinish:error=CL_OUT_OF_RESOURCES"));
    OK(scene_launch(3));
    assert_true(scene_read_last() == 24);
    assert_int_equal(clFinish(scene.queue), CL_OUT_OF_RESOURCES);
    assert_cl_clean();
    assert_cltap(cltap_reset());
    scene_find_device();
    assert_cl_calls(NULL, 2);
}

static void a_full_log_gives_no_wrong_answer(void **state)
{
    (void)state;
    enum { BYTES = 60 << 20 };
    void *value = calloc(1, BYTES);
    for (int i = 0; i < 5; i++)
        assert_int_equal(clSetKernelExecInfo(scene.scale, 0, BYTES, value), CL_INVALID_VALUE);
    free(value);
    assert_refused(cltap_check_calls("clFinish", 0), "more than the log's 256 MiB");
}

static void a_forked_test_starts_clean(void **state)
{
    (void)state;
    OK(scene_launch(2));
    if (fork() == 0)
        _exit(!(clFinish(scene.queue) == CL_SUCCESS && cltap_check_calls(NULL, 1) && cltap_check_clean()));
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
    assert_cl_calls(NULL, 2);
}

enum { THREADS = 4, ROUNDS = 500 };

static void *churn(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        clSVMFree(scene.context, clSVMAlloc(scene.context, CL_MEM_READ_WRITE, 64, 0));
        cl_event event = NULL;
        clEnqueueMarkerWithWaitList(scene.queue, 0, NULL, &event);
        clWaitForEvents(1, &event);
        clReleaseEvent(event);
    }
    return unused;
}

static void threads_lose_no_call(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_cl_calls(NULL, (size_t)THREADS * ROUNDS * 5);
    assert_refused(cltap_check_calls("clReleaseEvent", 1), "... 1960 more");
}

/* So many that the locks have a favourite, and that a thread of the kit takes the calls. */
enum { MANY_LAUNCHES = 8000 };

static void launch_many(int first)
{
    for (int i = first; i < first + MANY_LAUNCHES; i++)
        OK(scene_launch((cl_float)i));
}

static void threads_can_join_one_that_was_alone(void **state)
{
    (void)state;
    pthread_t other;
    launch_many(0);
    pthread_create(&other, NULL, churn, NULL);
    launch_many(0);
    pthread_join(other, NULL);
    assert_cl_launches("scale", (size_t)2 * MANY_LAUNCHES);
    assert_cl_calls(NULL, (size_t)4 * MANY_LAUNCHES + (size_t)5 * ROUNDS);
}

static void a_long_test_loses_no_value_and_no_misuse(void **state)
{
    (void)state;
    cl_event event = NULL;
    OK(clEnqueueMarkerWithWaitList(scene.queue, 0, NULL, &event));
    OK(clReleaseEvent(event));
    assert_int_equal(clRetainEvent(event), CL_INVALID_EVENT);
    launch_many(0);

    cl_float source[SCENE_COUNT] = {1};
    OK(clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, sizeof source, source, 0, NULL, NULL));
    source[0] = 2;
    OK(clFinish(scene.queue));
    source[0] = 1; /* rules that looked only from here on would see no change */
    launch_many(MANY_LAUNCHES);

    assert_cl_argument("scale", 2, 1, cl_float, 2);
    assert_cl_argument("scale", MANY_LAUNCHES + 1, 1, cl_float, MANY_LAUNCHES + 1);
    assert_string_equal(cltap_get_call("clRetainEvent", 0)->reason, "event has been released");
    assert_null(cltap_get_call("clReleaseEvent", 0)->reason);
    assert_int_equal(cltap_misuse_count(), 2);
    assert_string_equal(cltap_get_misuse(0)->rule, "use-after-release");
    assert_string_equal(cltap_get_misuse(1)->rule, "host-changed");
    scene_set_up(NULL);
}

static void without_the_log_a_long_test_keeps_its_rules(void **state)
{
    (void)state;
    assert_cltap(cltap_set("log", "0"));
    cl_event event = clCreateUserEvent(scene.context, NULL);
    launch_many(0);
    OK(clReleaseEvent(event));
    launch_many(0);
    assert_int_equal(clReleaseEvent(event), CL_INVALID_EVENT);
    assert_int_equal(cltap_misuse_count(), 1);
    assert_holds(cltap_get_misuse(0)->text, "double-release: event#1");
    scene_set_up(NULL);
}

struct attempts {
    bool leaks;
    int count;
};

static void make_context_and_buffer(void *data)
{
    struct attempts *attempts = data;
    attempts->count++;
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    cl_mem buffer = context ? clCreateBuffer(context, 0, 4, NULL, NULL) : NULL;
    if (buffer)
        clReleaseMemObject(buffer);
    if (context && (buffer || !attempts->leaks))
        clReleaseContext(context);
}

static void do_nothing(void *data)
{
    (void)data;
}

static void each_call_of_some_work_is_failed(void **state)
{
    (void)state;
    struct attempts attempts = {false, 0};
    assert_cl_survives_faults(make_context_and_buffer, &attempts);
    assert_int_equal(attempts.count, 4 + 2);
    attempts.leaks = true;
    assert_refused(cltap_check_faults(make_context_and_buffer, &attempts), "'*:when=2', which hit\n  clCreateBuffer(");
    assert_holds(cltap_error(), "leak: context#1");
    assert_refused(cltap_check_faults(do_nothing, NULL), "no OpenCL call");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(calls_come_back_as_lines_and_values),
        SCENE_TEST(what_a_pointer_led_to_is_kept),
        SCENE_TEST(a_launch_has_the_arguments_of_its_time),
        SCENE_TEST(each_kind_of_argument_is_told),
        SCENE_TEST(the_programs_own_questions_are_answered_as_ever),
        SCENE_TEST(calls_are_in_the_order_of_their_start),
        SCENE_TEST(live_objects_are_listed),
        SCENE_TEST(a_fault_counts_from_its_adding),
        SCENE_TEST(bad_requests_name_their_cause),
        SCENE_TEST(a_full_log_gives_no_wrong_answer),
        SCENE_TEST(a_forked_test_starts_clean),
        SCENE_TEST(threads_can_join_one_that_was_alone),
        SCENE_TEST(threads_lose_no_call),
        SCENE_TEST(a_long_test_loses_no_value_and_no_misuse),
        SCENE_TEST(without_the_log_a_long_test_keeps_its_rules),
        cltap_unit_test(a_refusal_that_nobody_saw_is_not_clean),
        cltap_unit_test(each_call_of_some_work_is_failed),
        cltap_unit_test(a_reset_forgets_everything),
        cltap_unit_test(misuse_is_listed_with_its_lines),
        cltap_unit_test(host_memory_in_flight_is_watched),
        cltap_unit_test(an_unflushed_wait_is_one_misuse),
        cltap_unit_test(the_log_and_the_rules_can_be_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
