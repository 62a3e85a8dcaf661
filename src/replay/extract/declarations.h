/* A reproducer includes only <CL/cl.h>, and declares what it needs of extensions: their headers differ from one release
 * to the next. */
#pragma once

#include "api/api.h"
#include "replay/extract/listing.h"
#include "replay/play/compare.h"

void declarations_add_types(struct listing *listing);

/* These return the name. */
const char *declarations_add_constant(struct listing *listing, const struct api_type *type,
                                      const struct api_member *constant);
const char *declarations_add_callback(struct listing *listing, const struct api_type *type); /* it does nothing */
const char *declarations_add_element(struct listing *listing, struct number_type type);

/* Returns false if the loader has the function. Otherwise its name is that of a pointer to look it up in. */
bool declarations_add_function(struct listing *listing, const struct api_function *function);
