/* The hooks that the description names with hook=. */
#pragma once

#include "tracer/call.h"

/* profiling.c */
void hook_create_queue(struct call *call);
void hook_create_queue_from_list(struct call *call);
void hook_retain_queue(struct call *call);
void hook_release_queue(struct call *call);
void hook_set_queue_property(struct call *call);
void hook_queue_info(struct call *call);
void hook_event_info(struct call *call);
void hook_profiling_info(struct call *call);

/* facts.c */
void hook_describe_kernel(struct call *call);
void hook_describe_kernels(struct call *call);
void hook_describe_mem(struct call *call);
void hook_build_log(struct call *call);
void hook_fill_color(struct call *call);
void facts_describe_device(struct call *call, cl_device_id device);

/* look_up.c */
void hook_look_up(struct call *call);

/* native_kernel.c */
void hook_native_kernel(struct call *call);

/* mutable_dispatch.c */
void hook_linked_configs(struct call *call);
void hook_config_array(struct call *call);
