/* What clUpdateMutableCommandsKHR takes. Headers declare only one revision, so it is spelled out here. */
#pragma once

#include "api/api.h"

/* cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr. */
struct mutable_item {
    cl_uint key;
    size_t size;
    uint64_t value;
};

/* cl_mutable_dispatch_config_khr from revision 0.9.2 on. */
struct mutable_config {
    uint64_t command;
    cl_uint item_counts[3];
    cl_uint work_dim;
    uint64_t item_lists[3]; /* arguments, SVM arguments, execution information */
    uint64_t ranges[3];     /* offset, global size, local size */
};

enum { MUTABLE_SVM_LIST = 1, MUTABLE_DISPATCH_CONFIG = 0 };
