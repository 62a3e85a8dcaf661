/* The platforms that libcltap.so has given to any loader. */
#pragma once

#include "icd/driver.h"

void given_add(const struct platform *platform, const struct loader *loader);
size_t given_count(void);
cl_platform_id given_id(size_t index);
const struct platform *given_find(cl_platform_id id);

/* Notes the loader's whole list, once it is sorted. */
void given_note_order(const cl_platform_id *ids, size_t count);

/* The loader chose us by the first platform whose suffix ends the name, and so we choose the driver. */
void *given_look_up(const char *name);
