/* A context and a queue on the mock, reached through the loader as any program would. */
#pragma once

#include "api/opencl.h"
#include "base/words.h"
#include "mock/control.h"
#include "tests/unit/unit.h"

#include <stdbool.h>
#include <string.h>

struct fixture {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* in order, with profiling */
    cl_int status;          /* for errcode_ret */
    char reason[600];       /* the last that the context's callback got */
    bool is_strict;         /* FIXTURE_STRICT_SEED makes the mock hostile, without the rules that these tests break */
    size_t kept_count;
    cl_mem kept[256];
};

extern struct fixture f;

/* Each test starts on the device that is named so, or with NULL on the first. */
#define TEST_ON(device_name, test)                                                                                     \
    cmocka_unit_test_prestate_setup_teardown(test, fixture_setup, fixture_teardown, device_name)
#define TEST(test) TEST_ON(NULL, test)

int fixture_setup(void **state);

/* Fails if anything still holds the context. */
int fixture_teardown(void **state);

const struct mock_control *fixture_control(void);
void fixture_set(const char *flag, const char *value);

cl_device_id fixture_device(const char *name);
void CL_CALLBACK fixture_take_reason(const char *text, const void *data, size_t size, void *user_data);

/* The object must have been made. The fixture releases it. */
cl_mem fixture_keep(cl_mem mem);

/* Kept, and filled with 0, 1, 2... */
cl_mem fixture_buffer(cl_mem_flags flags, size_t size);
void fixture_count(uint8_t *bytes, size_t size);

/* Not built; the caller releases it. */
cl_program fixture_program(const char *source);

/* The kernel `k` of the source, which must build; the caller releases it. */
cl_kernel fixture_kernel(const char *source, const char *options);

#define OK(call) assert_int_equal(call, CL_SUCCESS)

/* The call gives the status, and the context's callback hears why. */
#define REJECTS(expected, call)                                                                                        \
    do {                                                                                                               \
        f.reason[0] = '\0';                                                                                            \
        assert_int_equal(call, expected);                                                                              \
        assert_non_null(strstr(f.reason, ": "));                                                                       \
    } while (0)

/* The status of a call that was given &f.status, and should have returned NULL. */
#define STATUS_OF(call) ((call) ? CL_SUCCESS : f.status)
#define REFUSES(expected, call) REJECTS(expected, STATUS_OF(call))

#define assert_reason(text) assert_string_equal(strstr(f.reason, text) ? (text) : f.reason, text)

/* The answer is of this type and value. */
#define assert_info(function, object, name, type, expected)                                                            \
    do {                                                                                                               \
        uint64_t info_value = 0;                                                                                       \
        size_t info_size = 0;                                                                                          \
        OK(function(object, name, sizeof info_value, &info_value, &info_size));                                        \
        assert_int_equal(info_size, sizeof(type));                                                                     \
        assert_int_equal(info_value, (uint64_t)(expected)&word_mask(sizeof(type)));                                    \
    } while (0)

#define assert_state(event, state) assert_info(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, state)

#define assert_holds(buffer, expected, size)                                                                           \
    do {                                                                                                               \
        uint8_t held[size];                                                                                            \
        OK(clEnqueueReadBuffer(f.queue, buffer, CL_TRUE, 0, size, held, NO_EVENTS));                                   \
        assert_memory_equal(held, expected, size);                                                                     \
    } while (0)

#define NO_EVENTS 0, NULL, NULL
#define XYZ(x, y, z) ((const size_t[]){x, y, z})
#define ORIGIN XYZ(0, 0, 0)
#define EACH_ROW(row, table)                                                                                           \
    for (const __typeof__((table)[0]) *(row) = (table); (row) < (table) + COUNT_OF(table); (row)++)
