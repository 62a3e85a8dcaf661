#include "icd/loader.h"

#include "base/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

void loader_inspect(struct loader *loader, uintptr_t address_in_loader)
{
    *loader = (struct loader){0};
    const struct module *module = &loader->module;
    loader->takes_any = !module_find(address_in_loader, &loader->module);
    loader->is_ocl_icd = module_find_string(module, "OCL_ICD_ASSUME_ICD_EXTENSION") != NULL;
    loader->has_layers = module_find_string(module, "OPENCL_LAYERS") != NULL;
    loader->has_icd2 = module_find_string(module, "clIcdSetPlatformDispatchDataKHR") != NULL;
    const char *version = loader->is_ocl_icd ? module_find_string(module, "2.3.3") : NULL;
    loader->moves_icd2 = version && !strstr(version, "GLIBC");
    loader->unloads = !loader->is_ocl_icd && module_find_string(module, "cl_khr_icd_unloadable");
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

/* Where dlopen() looks for a bare name when this module calls it, to be freed; or NULL. */
static Dl_serinfo *list_folders(const struct module *module)
{
    void *handle = dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    Dl_serinfo sizes;
    Dl_serinfo *list = dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) == 0 ? malloc(sizeof sizes + sizes.dls_size) : NULL;
    if (list) {
        *list = sizes;
        dlinfo(handle, RTLD_DI_SERINFO, list);
    }
    dlclose(handle);
    return list;
}

/* The rest of the loader's list is ours too, and the dynamic linker's cache comes before the system's folders in it. */
static size_t count_own_folders(const Dl_serinfo *folders)
{
    struct module self;
    Dl_serinfo *ours = module_find((uintptr_t)count_own_folders, &self) ? list_folders(&self) : NULL;
    size_t count = ours ? folders->dls_cnt : 0;
    for (size_t i = ours ? ours->dls_cnt : 0; i > 0 && count > 0; i--, count--)
        if (strcmp(ours->dls_serpath[i - 1].dls_name, folders->dls_serpath[count - 1].dls_name) != 0)
            break;
    free(ours);
    return count;
}

static void *open_bare_name(const struct module *loader, const char *name, int flags)
{
    Dl_serinfo *folders = list_folders(loader);
    size_t count = folders ? count_own_folders(folders) : 0;
    void *handle = count ? dlopen(name, flags | RTLD_NOLOAD) : NULL;
    char *found = NULL;
    /* A file that does not open may be for another architecture. */
    for (size_t i = 0; i < count && !handle; i++) {
        char *path = path_format("%s/%s", folders->dls_serpath[i].dls_name, name);
        bool exists = path && access(path, F_OK) == 0;
        free(exists ? found : path);
        found = exists ? path : found;
        handle = exists ? dlopen(path, flags) : NULL;
    }
    if (!handle)
        handle = dlopen(name, flags);
    if (!handle && found)
        handle = dlopen(found, flags); /* for its reason */
    free(found);
    free(folders);
    return handle;
}

void *loader_open_library(const struct loader *loader, const char *name)
{
    int flags = (loader->takes_any || loader->is_ocl_icd ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL;
    const char *own_path = loader->module.path;
    const char *rest = strchr(name, '/');
    if (own_path && !rest)
        return open_bare_name(&loader->module, name, flags);
    bool is_from_origin = own_path && strchr(own_path, '/') && !getauxval(AT_SECURE) &&
                          (strstr(name, "$ORIGIN/") == name || strstr(name, "${ORIGIN}/") == name);
    char *path =
        is_from_origin ? path_format("%.*s%s", (int)(basename(own_path) - own_path), own_path, rest + 1) : NULL;
    void *handle = dlopen(path ? path : name, flags);
    free(path);
    return handle;
}
