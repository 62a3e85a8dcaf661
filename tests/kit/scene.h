/* What the tests of the kit set up through OpenCL. */
#pragma once

#include "api/opencl.h"

#include <cltap/cmocka.h>

#define OK(status) assert_int_equal(status, CL_SUCCESS)

enum { SCENE_COUNT = 8 };

struct scene {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel scale; /* scale(global float *data, float factor), built without -cl-kernel-arg-info */
    cl_mem buffer;   /* 1, 2, 3... */
};

extern struct scene scene;

cl_device_id scene_find_device(void);
void scene_open(void);
void scene_close(void);
cl_int scene_launch(cl_float factor);
cl_float scene_read_last(void);

/* Counts its launches in the int at `user_data`, if there is one. */
int scene_scale_stub(const struct cltap_launch *launch, void *user_data);

/* The kit's fixture around an open scene with that stub. */
int scene_set_up(void **state);
int scene_tear_down(void **state);

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)
