/* Which version or extension brings each query of a platform or a device. Vendors have given the same number to
 * different queries, and some drivers abort on one that they lack. */
#pragma once

#include "api/api.h"

/* Queries of a device that Debian 12's headers lack. */
enum { API_SPIRV_INSTRUCTION_SETS = 0x12B9, API_SPIRV_EXTENSIONS, API_SPIRV_CAPABILITIES };

/* 0 if it is in no core. */
cl_version api_query_since(cl_uint key);

/* The start of the name of the extension that has it, or NULL. */
const char *api_query_extension(const struct api_member *query);

/* Whether the version has it in its core; whether that version or one of the extensions has it. */
bool api_query_is_core(cl_uint key, cl_version version);
bool api_query_is_defined(const struct api_member *query, cl_version version, const char *extensions);

/* Whether it tells what the device is like, and not how this process came by it. */
bool api_query_is_trait(const struct api_member *query);
