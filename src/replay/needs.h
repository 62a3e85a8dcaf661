/* What a recording asks of a device. */
#pragma once

#include "replay/step.h"

struct image_need {
    cl_image_format format;
    cl_mem_object_type type;
    cl_mem_flags access;
};

struct needs {
    bool functions[API_FUNCTION_COUNT];
    GArray *images;            /* struct image_need, or NULL */
    uint64_t image_size[2][3]; /* the largest, of up to two dimensions and of three */
    uint64_t allocation_bytes, group_size;
    uint64_t sub_buffer_offsets; /* all of them, or'ed */
    cl_device_svm_capabilities svm;
    cl_command_queue_properties queue_flags;
    bool has_doubles;
    uint64_t bare_binary; /* the first program that is a binary whose source the trace lacks, or 0 */
};

void needs_add(struct needs *needs, const struct step *step);
void needs_finish(struct needs *needs);

/* Of a step that makes a queue. */
cl_command_queue_properties needs_queue_flags(const struct step *step);
