/* Tests of brighten.c that need no GPU and no driver. Each also fails if the library leaks or misuses OpenCL.
 *
 *     cc *.c $(pkg-config --cflags --libs cltap cmocka) -o test_brighten && ./test_brighten
 */
#include "brighten.h"

#include <cltap/cmocka.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1000 };

static struct brightener brightener;
static cl_uchar pixels[COUNT];

/* Stands in for the whole of a launch, with buffers as plain memory. */
static int brighten_stub(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    cl_uchar *data = CLTAP_MEMORY(launch, 0, cl_uchar);
    for (size_t i = 0; i < CLTAP_VALUE(launch, 1, cl_uint); i++) {
        int sum = data[i] + CLTAP_VALUE(launch, 2, cl_uchar);
        data[i] = sum > 255 ? 255 : (cl_uchar)sum;
    }
    return 0;
}

static int set_up(void **state)
{
    cltap_setup(state);
    assert_cltap(cltap_set_stub("brighten", brighten_stub, NULL));
    memset(pixels, 100, sizeof pixels);
    return 0;
}

static int tear_down(void **state)
{
    brightener_close(&brightener);
    return cltap_teardown(state);
}

static void assert_pixels(int value)
{
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(pixels[i], value);
}

static void one_launch_does_it(void **state)
{
    (void)state;
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 20), CL_SUCCESS);
    assert_pixels(120);
    assert_cl_launches("brighten", 1);
    assert_cl_argument("brighten", 0, 2, cl_uchar, 20);
    assert_cl_global_size("brighten", 0, 1024);
    assert_cl_order("clEnqueueWriteBuffer kernel=brighten clEnqueueReadBuffer");
}

static void the_kernel_is_built_once(void **state)
{
    (void)state;
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    cltap_forget_calls();
    assert_int_equal(brighten(&brightener, pixels, COUNT, 100), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 100), CL_SUCCESS);
    assert_pixels(255);
    assert_cl_calls("clBuildProgram", 0);
    assert_int_equal(cltap_object_count("buffer"), 0);
}

static void a_small_device_gets_small_groups(void **state)
{
    (void)state;
    assert_cltap(cltap_set("profile", "minimal-1.2"));
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 20), CL_SUCCESS);
    assert_int_equal(cltap_get_launch("brighten", 0)->launch->local[0], 1);
}

static void a_hostile_driver_gives_the_same(void **state)
{
    (void)state;
    assert_cltap(cltap_set("strict", "1"));
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 20), CL_SUCCESS);
    assert_pixels(120);
}

static void short_of_memory_it_works_in_halves(void **state)
{
    (void)state;
    assert_cltap(cltap_fail("clCreateBuffer:error=CL_MEM_OBJECT_ALLOCATION_FAILURE:when=1"));
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 20), CL_SUCCESS);
    assert_pixels(120);
    assert_cl_launches("brighten", 2);
    assert_cl_argument("brighten", 1, 1, cl_uint, COUNT / 2);
}

static void a_failed_launch_leaves_the_pixels(void **state)
{
    (void)state;
    assert_cltap(cltap_fail("clEnqueueNDRangeKernel:error=CL_OUT_OF_RESOURCES"));
    assert_int_equal(brightener_open(&brightener), CL_SUCCESS);
    assert_int_equal(brighten(&brightener, pixels, COUNT, 20), CL_OUT_OF_RESOURCES);
    assert_pixels(100);
    assert_cl_calls("clEnqueueReadBuffer", 0);
}

static void opening_cleans_up_after_any_failure(void **state)
{
    static const char *const steps[] = {"clCreateContext", "clCreateCommandQueue", "clCreateProgramWithSource",
                                        "clBuildProgram",  "clCreateKernel",       "clGetKernelWorkGroupInfo"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        char rule[100];
        snprintf(rule, sizeof rule, "%s:error=CL_OUT_OF_HOST_MEMORY", steps[i]);
        cltap_setup(state);
        assert_cltap(cltap_fail(rule));
        assert_int_equal(brightener_open(&brightener), CL_OUT_OF_HOST_MEMORY);
        assert_cl_clean();
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_launch_does_it),
        TEST(the_kernel_is_built_once),
        TEST(a_small_device_gets_small_groups),
        TEST(a_hostile_driver_gives_the_same),
        TEST(short_of_memory_it_works_in_halves),
        TEST(a_failed_launch_leaves_the_pixels),
        TEST(opening_cleans_up_after_any_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
