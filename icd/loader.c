#include "icd/loader.h"

#include <stdlib.h>
#include <string.h>

void loader_inspect(struct loader *loader, uintptr_t address_in_loader)
{
    *loader = (struct loader){0};
    const struct module *module = &loader->module;
    module_find(address_in_loader, &loader->module);
    loader->is_ocl_icd = module_find_string(module, "OCL_ICD_ASSUME_ICD_EXTENSION") != NULL;
    loader->has_layers = module_find_string(module, "OPENCL_LAYERS") != NULL;
    loader->has_icd2 = module_find_string(module, "clIcdSetPlatformDispatchDataKHR") != NULL;
    const char *version = loader->is_ocl_icd ? module_find_string(module, "2.3.3") : NULL;
    loader->moves_icd2 = version && !strstr(version, "GLIBC");
    loader->reads_filenames = module_find_string(module, "OCL_ICD_FILENAMES") != NULL;
    /* conda's loaders, for one, look under their own prefix. */
    const char *folder = module_find_string(module, "/OpenCL/vendors");
    if (!folder) {
        folder = module_find_string(module, "/OpenCL/vendors/");
        loader->omits_slash = folder && !loader->is_ocl_icd;
    }
    loader->built_in_folder = folder ? strchr(folder, '/') : LOADER_USUAL_FOLDER;
}

const char *loader_default_folder(const struct loader *loader)
{
    const char *folder = loader->is_ocl_icd ? secure_getenv("OPENCL_VENDOR_PATH") : NULL;
    return folder && *folder ? folder : loader->built_in_folder;
}
