/* What every reproducer starts with, and the checks of statuses. */
#pragma once
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    bool is_set;
    uint64_t ulps;
    double relative, absolute;
} tolerance = {false, 0, 0, 0};

static cl_int status;

static unsigned long result_count, unwritten_bytes;

static const char *wanted_platform, *wanted_device;

/* Skips the driver's exit handlers, which may wait for commands that never end. */
static _Noreturn void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stdout);
    vprintf(format, arguments); /* NOLINT(clang-diagnostic-format-nonliteral) */
    va_end(arguments);
    puts("");
    fflush(stdout);
    _Exit(1);
}

static void expect_status(cl_int expected, cl_int found, const char *call, int line)
{
    if (found != expected)
        fail("line %d: %s gave the status %d, expected %d", line, call, found, expected);
}

#define CHECK(call) expect_status(CL_SUCCESS, call, #call, __LINE__)

#define CREATE(assignment) ((assignment), expect_status(CL_SUCCESS, status, #assignment, __LINE__))

#define EXPECT(expected, call) expect_status(expected, call, #call, __LINE__)

#define REQUIRE(condition) ((condition) ? (void)0 : fail("line %d: not true: %s", __LINE__, #condition))

static void *zeros(size_t size)
{
    void *memory = calloc(1, size);
    REQUIRE(memory != NULL);
    return memory;
}

static void print_build_logs(cl_program program)
{
    cl_device_id devices[64];
    size_t size = 0;
    if (!program || clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS)
        return;
    for (size_t i = 0, log_size = 0; i < size / sizeof *devices; i++) {
        clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_LOG, 0, NULL, &log_size);
        char *text = zeros(log_size + 1);
        clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_LOG, log_size, text, NULL);
        puts(text);
        free(text);
    }
}

#define CHECK_BUILD(program)                                                                                           \
    (status ? print_build_logs(program) : (void)0, expect_status(CL_SUCCESS, status, "building " #program, __LINE__))
