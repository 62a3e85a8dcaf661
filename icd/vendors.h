/* Which drivers a loader opens, and which ones the program should get. */
#pragma once

#include "base/problem.h"
#include "icd/driver.h"
#include "icd/loader.h"

struct vendors {
    struct driver *drivers; /* opened, in the loader's order, failures included */
    size_t count;
};

/* What the loader opens by itself in this environment. */
void vendors_of_loader(struct vendors *vendors, const struct loader *loader);

/* What the program would have had without cltap, narrowed by CLTAP_DRIVER if `choice` is not NULL. Returns
 * false if that leaves no platform. */
bool vendors_wanted(struct vendors *vendors, const struct loader *loader, const char *choice, struct problem *problem);

/* The driver that runs the mock's kernels. Unsets the loader's variables, which lead to the mock. */
bool vendors_of_reference(struct vendors *vendors, const char *choice, struct problem *problem);

/* The choice that means the mock which was built with this code. */
#define VENDORS_MOCK "mock"
#define VENDORS_MOCK_LIBRARY "libcltap-mock.so"
bool vendors_means_mock(const char *choice);

void vendors_finish(struct vendors *vendors);

size_t vendors_platform_count(const struct vendors *vendors);
const struct platform *vendors_find_platform(const struct vendors *vendors, cl_platform_id id);
/* The last that is a copy of libcltap.so, or NULL. */
const struct driver *vendors_find_cltap(const struct vendors *vendors);

/* `cltap record` keeps the values that it replaces in these. */
#define VENDORS_SAVED_FOLDER "CLTAP_SAVED_ICD_VENDORS"
#define VENDORS_SAVED_FILENAMES "CLTAP_SAVED_ICD_FILENAMES"
