/* What an ICD loader does. Loaders have no query for that, and calling one during its start-up deadlocks.
 * But a loader that reads a variable has the variable's name among its constants. */
#pragma once

#include "base/module.h"

struct loader {
    struct module module;
    bool takes_any;  /* platform that some loader would take */
    bool is_ocl_icd; /* else Khronos' loader, or one derived from it such as CUDA's */
    bool has_layers;
    bool has_icd2;        /* cl_khr_icd 2.0 */
    bool moves_icd2;      /* ocl-icd 2.3.3 loses such a platform's table when it enlarges or sorts its list */
    bool unloads;         /* cl_khr_icd_unloadable */
    bool reads_filenames; /* OCL_ICD_FILENAMES */
    bool omits_slash;     /* between its folder and a file's name, as CUDA's does */
    const char *built_in_folder;
};

#define LOADER_USUAL_FOLDER "/etc/OpenCL/vendors"

/* What we go by where there is no loader to inspect. */
#define LOADER_ASSUMED                                                                                                 \
    ((struct loader){.takes_any = true, .built_in_folder = LOADER_USUAL_FOLDER, .reads_filenames = true})

void loader_inspect(struct loader *loader, uintptr_t address_in_loader);

/* The folder that it reads without OCL_ICD_VENDORS. */
const char *loader_default_folder(const struct loader *loader);

/* As the loader's own dlopen() would, which goes by the loader's RUNPATH and $ORIGIN. After NULL, dlerror() tells why.
 */
void *loader_open_library(const struct loader *loader, const char *name);
