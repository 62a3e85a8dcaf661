/* A profile's image formats, and the "image_formats" key of its file. */
#pragma once

#include "mock/profile/profile.h"

#include <jansson.h>

#define FORMATS_ANY_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_KERNEL_READ_AND_WRITE)

enum { FORMATS_FIRST_TYPE = CL_MEM_OBJECT_IMAGE2D, FORMATS_LAST_TYPE = CL_MEM_OBJECT_IMAGE1D_BUFFER };

/* Adds to the access of a format that is there already. Returns false if memory ran out. */
bool formats_add(struct profile *profile, struct profile_format format);

/* Takes that access from the formats of a type, or for 0 of every type. */
void formats_forbid(struct profile *profile, cl_mem_object_type type, cl_mem_flags access);

/* Replaces the profile's formats. */
bool formats_from_json(struct profile *profile, const json_t *groups, struct problem *problem);
json_t *formats_to_json(const struct profile *profile);
