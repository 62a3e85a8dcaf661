/* Programs that are hard to write down as C again, or to cut one launch out of. */
#include "rig.h"

#include <stdint.h>
#include <sys/stat.h>

static cl_kernel kernel_of(cl_program program, const char *name)
{
    cl_int status = 0;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    return kernel;
}

static void set_mem(cl_kernel kernel, cl_uint index, cl_mem memory)
{
    OK(clSetKernelArg(kernel, index, sizeof memory, &memory));
}

static void launch(cl_kernel kernel, size_t count)
{
    OK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
}

static void read_back(cl_mem buffer, size_t bytes, void *to)
{
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, bytes, to, 0, NULL, NULL));
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void scale(void)
{
    cl_kernel kernel =
        kernel_of(rig_build("kernel void scale(global float *out, global const float *in, float factor)\n"
                            "{ size_t i = get_global_id(0); out[i] = i < 5 ? 0 : in[i] * factor; }\n",
                            "-cl-kernel-arg-info"),
                  "scale");
    float numbers[RIG_COUNT];
    for (int i = 0; i < RIG_COUNT; i++)
        numbers[i] = (float)i;
    cl_mem in =
        clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, sizeof numbers, numbers, NULL);
    cl_mem twin = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_mem out = clCreateBuffer(rig.context, CL_MEM_WRITE_ONLY, sizeof numbers, NULL, NULL);
    set_mem(kernel, 0, out);
    set_mem(kernel, 1, twin);
    set_mem(kernel, 1, in);
    OK(clSetKernelArg(kernel, 2, sizeof(float), &(float){2.5F}));
    /* The last numbers are never written. */
    launch(kernel, RIG_COUNT - 4);
    read_back(out, sizeof numbers, numbers);
}

static void triples(void)
{
    const char *source = "kernel void set(global int3 *out) { global int *all = (global int *)out;\n"
                         "  all[4] = 10; all[6] = 20; all[7] = 30; }";
    cl_kernel kernel = kernel_of(rig_build(source, "-cl-kernel-arg-info"), "set");
    set_mem(kernel, 0, rig.buffer);
    launch(kernel, 1);
    read_back(rig.buffer, RIG_BYTES, (cl_int[RIG_COUNT]){0});
}

/* The kernel stores the bits of each. */
static void values(void)
{
    const char *source = "typedef struct { char bytes[7]; } odd;\n"
                         "kernel void keep(global ulong *out, float a, float b, double c, long d, ulong e, char f,\n"
                         "                 float3 g, odd h, global int *none, local int *room) {\n"
                         "  out[0] = as_uint(a); out[1] = as_uint(b); out[2] = as_ulong(c); out[3] = d; out[4] = e;\n"
                         "  out[5] = f; out[6] = as_ulong(g.yz); out[7] = h.bytes[6]; out[8] = none == 0; }";
    for (int is_typed = 0; is_typed < 2; is_typed++) {
        cl_kernel kernel = kernel_of(rig_build(source, is_typed ? "-cl-kernel-arg-info" : "-w"), "keep");
        set_mem(kernel, 0, rig.buffer);
        OK(clSetKernelArg(kernel, 1, 4, &(float){0.1F}));
        OK(clSetKernelArg(kernel, 2, 4, &(cl_uint){0xffc12345}));
        OK(clSetKernelArg(kernel, 3, 8, &(double){1.0 / 3}));
        OK(clSetKernelArg(kernel, 4, 8, &(cl_long){INT64_MIN}));
        OK(clSetKernelArg(kernel, 5, 8, &(cl_ulong){UINT64_MAX}));
        OK(clSetKernelArg(kernel, 6, 1, &(cl_char){-128}));
        OK(clSetKernelArg(kernel, 7, 16, &(cl_float3){{1, -0.0F, 1e-45F}}));
        OK(clSetKernelArg(kernel, 8, 7, "abcdef\xff"));
        set_mem(kernel, 9, NULL);
        OK(clSetKernelArg(kernel, 10, 64, NULL));
        launch(kernel, 1);
        read_back(rig.buffer, 9 * sizeof(cl_ulong), (cl_ulong[9]){0});
    }
}

/* The result is right only if all four arguments share their storage. */
static void aliases(void)
{
    enum { ALIGNMENT = 4096 };
    cl_kernel kernel =
        kernel_of(rig_build("kernel void stir(volatile global int *a, volatile global int *same,\n"
                            "                volatile global int *inner, read_only image1d_buffer_t view)\n"
                            "{ a[0] += 5; same[0] *= 3; inner[1] = inner[0] + read_imagei(view, 2).x; }",
                            NULL),
                  "stir");
    static cl_int numbers[4 * ALIGNMENT];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = (cl_int)i;
    cl_mem whole = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_buffer_region regions[] = {{ALIGNMENT, ALIGNMENT}, {ALIGNMENT, 64}};
    cl_mem outer = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[0], NULL);
    cl_mem inner = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[1], NULL);
    cl_mem row = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, 64, numbers + 7, NULL);
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = row};
    cl_mem view = clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &desc, NULL, NULL);
    CHECK(outer && inner && view);
    set_mem(kernel, 0, outer);
    set_mem(kernel, 1, outer);
    set_mem(kernel, 2, inner);
    set_mem(kernel, 3, view);
    OK(clReleaseMemObject(row));
    launch(kernel, 1);
    read_back(outer, 8, numbers);
    CHECK(numbers[0] == (1024 + 5) * 3);
}

static void images(void)
{
    cl_kernel kernel =
        kernel_of(rig_build("kernel void shift(read_only image2d_t in, write_only image2d_t out,\n"
                            "                  sampler_t sampler) { int x = get_global_id(0);\n"
                            "  write_imagef(out, (int2)(x, 1), read_imagef(in, sampler, (int2)(x + 1, 2))); }",
                            NULL),
                  "shift");
    float pixels[3][32];
    for (int i = 0; i < 3 * 32; i++)
        pixels[i / 32][i % 32] = (float)i;
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 5, .image_height = 3};
    cl_mem out = clCreateImage(rig.context, 0, &format, &desc, NULL, NULL);
    desc.image_row_pitch = sizeof pixels[0];
    set_mem(kernel, 0, clCreateImage(rig.context, CL_MEM_COPY_HOST_PTR, &format, &desc, pixels, NULL));
    set_mem(kernel, 1, out);
    cl_sampler sampler = clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    OK(clSetKernelArg(kernel, 2, sizeof sampler, &sampler));
    launch(kernel, 5);
    CHECK(clEnqueueMapImage(rig.queue, out, CL_TRUE, CL_MAP_READ, (size_t[]){1, 0, 0}, (size_t[]){4, 3, 1},
                            &(size_t){0}, NULL, 0, NULL, NULL, NULL));
}

/* The kernel is told of the first two nodes, finds the third by itself and the fourth in a structure, and stores
 * pointers. */
static void pointers(void)
{
    struct node {
        struct node *next;
        cl_long value;
    } * nodes[5];
    for (int i = 4; i >= 0; i--) {
        nodes[i] = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 2 * sizeof(struct node), 0);
        struct node node = {i < 2 ? nodes[i + 1] + 1 : NULL, i + 1};
        OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, nodes[i] + 1, &node, sizeof node, 0, NULL, NULL));
    }
    cl_kernel kernel =
        kernel_of(rig_build("struct node { global struct node *next; long value; };\n"
                            "kernel void walk(global struct node *a, struct node extra) {\n"
                            "  global struct node *c = a->next->next;\n"
                            "  c->value += a->next->value + extra.next->value; c->next = a; a->next = c; }",
                            "-cl-std=CL3.0"),
                  "walk");
    OK(clSetKernelArgSVMPointer(kernel, 0, nodes[0] + 1));
    OK(clSetKernelArg(kernel, 1, sizeof(struct node), &(struct node){nodes[3] + 1, 0}));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *nodes, &nodes[1]));
    launch(kernel, 1);
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, nodes[2] + 1, sizeof(struct node), 0, NULL, NULL));
    CHECK(nodes[2][1].value == 9 && nodes[2][1].next == nodes[0] + 1);
}

static cl_program compiled(const char *source, const char *options, cl_program header, const char *header_name)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clCompileProgram(program, 0, NULL, options, !!header, header ? &header : NULL, header ? &header_name : NULL,
                        NULL, NULL));
    return program;
}

static void linked(void)
{
    CHECK(mkdir("headers", 0777) == 0);
    write_text("headers/factor.h", "#define FACTOR 7\n");
    cl_program header = clCreateProgramWithSource(rig.context, 1, (const char *[]){"int times(int);"}, NULL, NULL);
    cl_program parts[] = {
        compiled("#include \"factor.h\"\nint times(int x) { return x * FACTOR; }", "-I headers", NULL, NULL),
        compiled("#include \"times.h\"\nkernel void use(global int *a) { a[0] = times(a[1] + 1); }", NULL, header,
                 "times.h")};
    cl_kernel kernel = kernel_of(clLinkProgram(rig.context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL), "use");
    OK(clReleaseProgram(parts[0]));
    OK(clReleaseProgram(header));
    OK(rig_launch(rig.queue, NULL, NULL));
    set_mem(kernel, 0, rig.buffer);
    launch(kernel, 1);
    read_back(rig.buffer, RIG_BYTES, (cl_int[RIG_COUNT]){0});
}

/* Each text would end a string or a comment, if it were copied as it is. */
static void texts(void)
{
    const char *source = "#define QUOTE(text) #text\n#define TEXT(text) QUOTE(text)\n"
                         "kernel void spell(global char *out) { for (int i = 0; i < 8; i++) out[i] = TEXT(WORD)[i]; }";
    cl_program program = rig_build(source, "-w -DUNUSED=?\?/?\?) -DWORD=*/%s\\x41?\?!\xc3\xa9");
    cl_int status = 0;
    CHECK(!clCreateKernel(program, "*/\");abort();\n#error\\\r?\?/\0011\xff../../x", &status));
    cl_kernel kernel = kernel_of(program, "spell");
    set_mem(kernel, 0, rig.buffer);
    launch(kernel, 1);
    read_back(rig.buffer, 32, (char[32]){0});
}

static void gated(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    OK(rig_launch(rig.queue, &gate, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    read_back(rig.buffer, RIG_BYTES, (cl_int[RIG_COUNT]){0});
}

static void crash(void)
{
    cl_kernel kernel = kernel_of(rig_build("kernel void wild(global int *a, long far) { a[far] = 1; }", NULL), "wild");
    set_mem(kernel, 0, rig.buffer);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_long), &(cl_long){INT64_C(1) << 58}));
    launch(kernel, 1);
    clFinish(rig.queue);
}

static void long_run(void)
{
    for (cl_int i = 0; i < 110000; i++) {
        OK(clSetKernelArg(rig.add, 1, sizeof i, &i));
        if (i % 400 == 0 && i < 2000) {
            OK(rig_launch(rig.queue, NULL, NULL));
            read_back(rig.buffer, RIG_BYTES, (cl_int[RIG_COUNT]){0});
        }
    }
}

const struct scenario scenarios[] = {
    {"scale", scale},   {"triples", triples},   {"values", values}, {"aliases", aliases},
    {"images", images}, {"pointers", pointers}, {"linked", linked}, {"texts", texts},
    {"gated", gated},   {"crash", crash},       {"long", long_run}, {0},
};
