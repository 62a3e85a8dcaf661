/* Kernels that really run, on each kind of memory. */
#include "tests/mock/fixture.h"

static void run_once(cl_kernel kernel, size_t count)
{
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &count, NULL, NO_EVENTS));
    OK(clFinish(f.queue));
    OK(clReleaseKernel(kernel));
}

static void the_kernel_has_the_macros_of_its_device(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k(global uchar *p) { p[3] = GIVEN;\n"
                                      "#ifdef __NV_CL_C_VERSION\np[0] = 7;\n#endif\n"
                                      "#ifdef __x86_64__\np[1] = 7;\n#endif\n"
                                      "p[2] = __OPENCL_C_VERSION__; }",
                                      "-DGIVEN=\"4 + 5\"");
    cl_mem buffer = fixture_buffer(0, 4);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    run_once(kernel, 1);
    assert_holds(buffer, ((uint8_t[]){7, 1, 120, 9}), 4);
}

static void it_works_on_the_hosts_memory_and_on_parts(void **state)
{
    (void)state;
    uint8_t host[133];
    fixture_count(host, sizeof host);
    cl_mem whole = fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 132, host + 1, NULL));
    cl_mem part =
        fixture_keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 2}, NULL));
    cl_kernel kernel = fixture_kernel(
        "kernel void k(global uchar *to, constant uchar *from, local uchar *l, global int *none)"
        "{ size_t i = get_global_id(0); l[i] = from[i]; barrier(CLK_LOCAL_MEM_FENCE); to[i] += l[1 - i] + !none; }",
        "");
    OK(clSetKernelArg(kernel, 0, sizeof part, &part));
    OK(clSetKernelArg(kernel, 1, sizeof whole, &whole));
    OK(clSetKernelArg(kernel, 2, 2, NULL));
    OK(clSetKernelArg(kernel, 3, sizeof whole, NULL));
    run_once(kernel, 2);
    assert_memory_equal(host + 128, ((uint8_t[]){128, 132, 132, 131}), 4);
}

static void the_hosts_memory_is_written_only_if_the_kernel_writes(void **state)
{
    (void)state;
    static const int fixed = 5;
    int host = 0;
    cl_mem buffers[] = {fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 4, &host, NULL)),
                        fixture_keep(clCreateBuffer(f.context, CL_MEM_USE_HOST_PTR, 4, (void *)&fixed, NULL))};
    cl_kernel kernel =
        fixture_kernel("kernel void k(global const int *a, global int *b) { *(global int *)a = *b; }", "");
    OK(clSetKernelArg(kernel, 0, sizeof *buffers, &buffers[0]));
    OK(clSetKernelArg(kernel, 1, sizeof *buffers, &buffers[1]));
    run_once(kernel, 1);
    assert_int_equal(host, 5);
}

static void it_writes_an_image_of_a_buffer(void **state)
{
    (void)state;
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 2, .buffer = fixture_buffer(0, 8)};
    cl_mem image =
        fixture_keep(clCreateImage(f.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, NULL, NULL));
    cl_kernel kernel =
        fixture_kernel("kernel void k(write_only image1d_buffer_t i) { write_imageui(i, 1, (uint4)9); }", "");
    OK(clSetKernelArg(kernel, 0, sizeof image, &image));
    run_once(kernel, 1);
    assert_holds(desc.buffer, ((uint8_t[]){0, 1, 2, 3, 9, 9, 9, 9}), 8);
}

static void a_large_group_has_room_for_its_private_memory(void **state)
{
    (void)state;
    cl_kernel kernel =
        fixture_kernel("kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void k(global uchar *p) { volatile "
                       "int a[8000]; a[p[0]] = 7; barrier(CLK_GLOBAL_MEM_FENCE); p[1] = a[p[0]]; }",
                       "");
    cl_mem buffer = fixture_buffer(0, 2);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    run_once(kernel, 1024);
    assert_holds(buffer, ((uint8_t[]){0, 7}), 2);
}

static void a_waiting_launch_keeps_its_arguments(void **state)
{
    (void)state;
    cl_kernel kernel = fixture_kernel("kernel void k(global uchar *p, uchar n) { p[get_global_id(0)] = n; }", "");
    cl_mem buffer = fixture_buffer(0, 4);
    cl_event gate = clCreateUserEvent(f.context, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, 1, &(uint8_t){8}));
    OK(clEnqueueNDRangeKernel(f.queue, kernel, 1, XYZ(1, 0, 0), XYZ(2, 0, 0), NULL, 1, &gate, NULL));
    OK(clSetKernelArg(kernel, 1, 1, &(uint8_t){9}));
    OK(clReleaseKernel(kernel));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    assert_holds(buffer, ((uint8_t[]){0, 8, 8, 3}), 4);
}

static void it_samples_a_pitched_image(void **state)
{
    (void)state;
    uint8_t pixels[32];
    fixture_count(pixels, sizeof pixels);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2, .image_row_pitch = 16};
    cl_mem image = fixture_keep(clCreateImage(f.context, CL_MEM_USE_HOST_PTR,
                                              &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, pixels, NULL));
    cl_mem buffer = fixture_buffer(0, 4);
    cl_sampler sampler = clCreateSampler(f.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel kernel = fixture_kernel("kernel void k(global uchar4 *p, read_only image2d_t i, sampler_t s)"
                                      "{ *p = convert_uchar4(read_imageui(i, s, (int2)(9, 1))); }",
                                      "");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof image, &image));
    OK(clSetKernelArg(kernel, 2, sizeof sampler, &sampler));
    run_once(kernel, 1);
    OK(clReleaseSampler(sampler));
    assert_holds(buffer, pixels + 20, 4);
}

static void it_follows_pointers_stored_in_svm(void **state)
{
    (void)state;
    int **list = clSVMAlloc(f.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * sizeof *list, 0);
    list[1] = clSVMAlloc(f.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof **list, 0);
    *list[1] = 20;
    cl_kernel kernel = fixture_kernel("kernel void k(global ulong *p) { *(global int *)*p += 1; }", "");
    OK(clSetKernelArgSVMPointer(kernel, 0, list + 1));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *list, list + 1));
    run_once(kernel, 1);
    assert_int_equal(*list[1], 21);
    clSVMFree(f.context, list[1]);
    clSVMFree(f.context, list);
}

static void a_linked_program_runs_with_its_headers(void **state)
{
    (void)state;
    cl_program parts[] = {fixture_program("#include \"in/g.h\"\nkernel void k(global uchar *p) { *p = g() + H; }"),
                          fixture_program("int g(void) { return G; }"), fixture_program("int g(void);\n#define H 2\n")};
    OK(clCompileProgram(parts[0], 0, NULL, NULL, 1, &parts[2], (const char *[]){"in/g.h"}, NULL, NULL));
    OK(clCompileProgram(parts[1], 0, NULL, "-DG=40", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(f.context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(linked, "k", NULL);
    cl_mem buffer = fixture_buffer(0, 1);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    run_once(kernel, 1);
    assert_holds(buffer, ((uint8_t[]){42}), 1);
    OK(clReleaseProgram(linked));
    EACH_ROW (part, parts)
        OK(clReleaseProgram(*part));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_ON("H100", the_kernel_has_the_macros_of_its_device),
        TEST(it_works_on_the_hosts_memory_and_on_parts),
        TEST(the_hosts_memory_is_written_only_if_the_kernel_writes),
        TEST(it_writes_an_image_of_a_buffer),
        TEST(a_large_group_has_room_for_its_private_memory),
        TEST(a_waiting_launch_keeps_its_arguments),
        TEST(it_samples_a_pitched_image),
        TEST(it_follows_pointers_stored_in_svm),
        TEST(a_linked_program_runs_with_its_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
