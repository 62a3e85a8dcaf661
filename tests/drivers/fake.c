/* A driver that does nothing but note what it is given. A test copies it under a name that sets its character:
 *   libfake-ALPHA-3.0-0.9.5.so   the platform's name and suffix, its version, its revision of command buffers
 * Its table is read-only, and for OpenCL 1.2 ends at that version's last slot. Some names mean more:
 *   GPU...      its device is a GPU, and its suffix the rest of the name
 *   BLANK, MUTE its suffix is empty; it tells none
 *   SHY, PLAIN  it offers no clGetPlatformInfo by name; no cl_khr_icd
 *   STUCK       it names cl_khr_icd_unloadable, and does not answer that extension's query
 *   MANAGED     it follows cl_khr_icd 2.0; EXPORTING has those functions only as symbols, and TAGGED only one tag */
#include "api/info.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MOST_ARGS = 16,
    MOST_CALLS = 64,
    PLATFORM_UNLOADABLE = 0x0921,
    SLOTS_OF_1_2 = API_SLOT(clCreateFromGLTexture) + 1
};

/* For the test to read and reset. */
uint64_t fake_calls[MOST_CALLS][MOST_ARGS];
unsigned fake_call_count;
const void *fake_object(void);
int fake_table_is_overrun(void);

void *clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *func_name);
cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *dispatch_data);

struct object {
    const union api_dispatch *table;
    void *dispatch_data;
};

static char name[32], version[32] = "OpenCL ";
static cl_version revision;

static bool is(const char *character)
{
    return strcmp(name, character) == 0;
}

static bool has_gpu(void)
{
    return strncmp(name, "GPU", 3) == 0;
}

/* Stands for every function. It reads more arguments than most are given, which is harmless on these ABIs. */
__attribute__((no_sanitize("address"))) static uint64_t note(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                                             uint64_t f, uint64_t g, uint64_t h, uint64_t i, uint64_t j,
                                                             uint64_t k, uint64_t l, uint64_t m, uint64_t n, uint64_t o,
                                                             uint64_t p)
{
    uint64_t args[MOST_ARGS] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p};
    memcpy(fake_calls[fake_call_count++ % MOST_CALLS], args, sizeof args);
    return 0;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info key, size_t capacity, void *value,
                                size_t *size_ret)
{
    struct info_query query = {capacity, value, size_ret};
    switch (key) {
    case CL_PLATFORM_NAME:
        return info_reply_text(query, name);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return is("MUTE") ? CL_INVALID_VALUE : info_reply_text(query, is("BLANK") ? "" : name + (has_gpu() ? 3 : 0));
    case PLATFORM_UNLOADABLE:
        return CL_INVALID_VALUE;
    case CL_PLATFORM_VERSION:
        return info_reply_text(query, version);
    case CL_PLATFORM_EXTENSIONS:
        return info_reply_text(query, is("PLAIN")   ? ""
                                      : is("STUCK") ? "cl_khr_icd cl_khr_icd_unloadable"
                                                    : "cl_khr_icd");
    default:
        return (cl_int)note((uintptr_t)platform, key, capacity, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                             cl_uint *count_ret)
{
    note((uintptr_t)platform, type, capacity, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    static struct object device;
    device = *(const struct object *)fake_object();
    const void *handle = &device;
    return type == CL_DEVICE_TYPE_GPU && !has_gpu() ? CL_DEVICE_NOT_FOUND
                                                    : info_reply_list(capacity, devices, count_ret, &handle, 1);
}

static cl_int get_device_info(cl_device_id device, cl_device_info key, size_t capacity, void *value, size_t *size_ret)
{
    const cl_name_version extensions[] = {{revision, "cl_khr_command_buffer_mutable_dispatch"},
                                          {revision, "cl_khr_command_buffer"}};
    if (key == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return info_reply((struct info_query){capacity, value, size_ret}, extensions, sizeof extensions);
    return (cl_int)note((uintptr_t)device, key, capacity, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static cl_int get_platform_ids(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    const void *platform = fake_object();
    return info_reply_list(capacity, platforms, count_ret, &platform, 1);
}

static void *look_up(const char *function)
{
    if (strcmp(function, "clIcdGetPlatformIDsKHR") == 0)
        return get_platform_ids;
    if (strcmp(function, "clGetPlatformInfo") == 0)
        return is("SHY") ? NULL : get_platform_info;
    return strstr(function, "Missing") ? NULL : note;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (is("MANAGED") && strcmp(func_name, "clIcdGetFunctionAddressForPlatformKHR") == 0)
        return clIcdGetFunctionAddressForPlatformKHR;
    if (is("MANAGED") && strcmp(func_name, "clIcdSetPlatformDispatchDataKHR") == 0)
        return clIcdSetPlatformDispatchDataKHR;
    return strncmp(func_name, "clIcd", 5) == 0 && !strstr(func_name, "PlatformIDs") ? NULL : look_up(func_name);
}

static void *look_up_for_platform(cl_platform_id platform, const char *function)
{
    (void)platform;
    return strcmp(function, "clIcdGetPlatformIDsKHR") == 0 ? (void *)note : look_up(function);
}

#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define TEN_TIMES(...) TWICE(TWICE(TWICE(__VA_ARGS__))), TWICE(__VA_ARGS__)
#pragma GCC diagnostic ignored "-Woverride-init"
static const union api_dispatch table = {
    .slots = {
        TEN_TIMES(TEN_TIMES(note)),
        TEN_TIMES(TWICE(TWICE(note))),
        TEN_TIMES(note),
        [API_SLOT(clGetPlatformInfo)] = get_platform_info,
        [API_SLOT(clGetDeviceIDs)] = get_device_ids,
        [API_SLOT(clGetDeviceInfo)] = get_device_info,
        [API_SLOT(clGetExtensionFunctionAddressForPlatform)] = look_up_for_platform,
    }};
static struct object object = {.table = &table};

void *clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *func_name)
{
    (void)platform;
    return strcmp(func_name, "clGetDeviceIDs") == 0 ? (void *)get_device_ids : look_up(func_name);
}

cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *dispatch_data)
{
    (void)platform;
    object.dispatch_data = dispatch_data;
    return CL_SUCCESS;
}

const void *fake_object(void)
{
    return &object;
}

/* Whether something past the end of an OpenCL 1.2 table has been written. */
int fake_table_is_overrun(void)
{
    void *const volatile *slots = table.slots;
    for (size_t i = SLOTS_OF_1_2; i < API_SLOT_COUNT; i++)
        if (slots[i] != note)
            return 1;
    return 0;
}

__attribute__((constructor)) static void read_own_name(void)
{
    Dl_info self;
    unsigned patch = 0;
    dladdr(&table, &self);
    /* NOLINTNEXTLINE(cert-err34-c): the test chose the name */
    sscanf(basename(self.dli_fname), "libfake-%20[A-Z]-%3s-0.9.%u", name, version + strlen(version), &patch);
    revision = CL_MAKE_VERSION(0, 9, patch);
    static union api_dispatch tagged;
    if (is("TAGGED") || is("MANAGED") || is("EXPORTING")) {
        tagged = table;
        memcpy(&tagged.slots[API_SLOT(clGetPlatformIDs)], "13LCNEPO", sizeof(void *));
        if (!is("TAGGED"))
            tagged.slots[API_SLOT(clUnloadCompiler)] = tagged.slots[API_SLOT(clGetPlatformIDs)];
        object.table = &tagged;
    }
}
