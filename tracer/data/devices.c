#include "tracer/data/devices.h"

#include "api/query_origins.h"
#include "tracer/probe.h"
#include "tracer/thread.h"

enum { MOST_ANCESTORS = 16 };

struct described {
    uint64_t device, ns;
};

static struct blob described;

/* Another thread's note may have been written before ours and dated after it. */
static bool is_described(uint64_t device, uint64_t ns)
{
    bool found = false;
    data_lock();
    const struct described *all = (const struct described *)described.bytes;
    for (size_t i = 0; i < described.size / sizeof *all; i++)
        found |= all[i].device == device && all[i].ns < ns;
    data_unlock();
    return found;
}

/* `about` asks for the version, and `extensions_key` for the extensions. Returns the version. */
static cl_version add_traits(struct call *call, struct question about, cl_uint extensions_key, enum api_type_id queries,
                             struct blob *extensions)
{
    struct blob answer = {0};
    cl_version version = probe_ask(call, about, &answer) ? api_parse_version((const char *)answer.bytes) : 0;
    version = version ? version : OPENCL(1, 0);
    about.key = extensions_key;
    if (probe_ask(call, about, &answer))
        blob_add_text(extensions, (const char *)answer.bytes);
    blob_free(&answer);
    const char *names = "";
    if (blob_reserve(extensions, 1)) {
        extensions->bytes[extensions->size] = 0;
        names = (const char *)extensions->bytes;
    }
    const struct api_type *type = &api_types[queries];
    for (const struct api_member *query = type->members; query < type->members + type->member_count; query++) {
        about.key = (cl_uint)query->value;
        if (api_query_is_trait(query) && api_query_is_defined(query, version, names))
            probe_add_fact(call, about);
    }
    blob_add_text(extensions, " ");
    return version;
}

static void add_formats_of(struct call *call, uint64_t device, cl_mem_object_type type, cl_mem_flags access)
{
    const cl_icd_dispatch *next = call_next(call);
    cl_context context = word_pointer(call->result);
    struct blob formats = {0};
    cl_uint count = 0;
    call->thread->is_probing = true;
    if (next->clGetSupportedImageFormats(context, access, type, 0, NULL, &count) == CL_SUCCESS && count > 0 &&
        blob_reserve(&formats, count * sizeof(cl_image_format)) &&
        next->clGetSupportedImageFormats(context, access, type, count, (void *)formats.bytes, NULL) == CL_SUCCESS)
        trace_fact_add(&call->facts, (struct trace_fact){device,
                                                         TRACE_FACT_IMAGE_FORMATS,
                                                         access << 32 | type,
                                                         {formats.bytes, count * sizeof(cl_image_format)}});
    call->thread->is_probing = false;
    blob_free(&formats);
}

static void add_formats(struct call *call, uint64_t device, cl_version version)
{
    static const cl_mem_flags accesses[] = {CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY,
                                            CL_MEM_KERNEL_READ_AND_WRITE};
    if (!call_next(call)->clGetSupportedImageFormats ||
        !probe_number(call, (struct question){API_clGetDeviceInfo, device, 0, CL_DEVICE_IMAGE_SUPPORT}))
        return;
    cl_mem_object_type last = version >= OPENCL(1, 2) ? CL_MEM_OBJECT_IMAGE1D_BUFFER : CL_MEM_OBJECT_IMAGE3D;
    for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= last; type++)
        for (size_t i = 0; i < COUNT_OF(accesses) - (version < OPENCL(2, 0)); i++)
            add_formats_of(call, device, type, accesses[i]);
}

/* Returns its parent, or 0. */
static uint64_t add_device(struct call *call, uint64_t device)
{
    struct blob extensions = {0};
    struct question about = {API_clGetDeviceInfo, device, 0, CL_DEVICE_VERSION};
    cl_version version = add_traits(call, about, CL_DEVICE_EXTENSIONS, API_TYPE_DEVICE_INFO, &extensions);
    about.key = CL_DEVICE_PLATFORM;
    uint64_t platform = probe_add_fact(call, about) ? probe_number(call, about) : 0;
    if (platform)
        add_traits(call, (struct question){API_clGetPlatformInfo, platform, 0, CL_PLATFORM_VERSION},
                   CL_PLATFORM_EXTENSIONS, API_TYPE_PLATFORM_INFO, &extensions);
    if (platform) /* by which a replay knows the mock */
        probe_add_fact(call, (struct question){API_clGetPlatformInfo, platform, 0, CL_PLATFORM_ICD_SUFFIX_KHR});
    blob_free(&extensions);
    add_formats(call, device, version);
    about.key = CL_DEVICE_PARENT_DEVICE;
    return api_query_is_core(about.key, version) && probe_add_fact(call, about) ? probe_number(call, about) : 0;
}

void devices_describe(struct call *call, uint64_t ns)
{
    struct question members = {API_clGetContextInfo, call->result, 0, CL_CONTEXT_DEVICES};
    struct blob devices = {0};
    struct blob roots = {0};
    probe_add_fact(call, members);
    probe_ask(call, members, &devices);
    for (size_t i = 0; i < devices.size / sizeof(void *); i++) {
        uint64_t device = word_at(devices.bytes, i);
        for (int depth = 0; device && depth < MOST_ANCESTORS && !is_described(device, ns); depth++) {
            uint64_t parent = add_device(call, device);
            /* The handle of a sub-device may be another's the next time. */
            if (!parent)
                blob_add(&roots, &(struct described){device, ns}, sizeof(struct described));
            device = parent;
        }
    }
    struct blob drafts = {0};
    drafts_add(&drafts, &(struct trace_note){.kind = TRACE_NOTE_FACTS, .text = trace_value_of_blob(&call->facts)});
    data_lock();
    data_check(call, &call->facts);
    drafts_publish(call, &drafts, ns);
    blob_add(&described, roots.bytes, roots.size);
    data_unlock();
    blob_free(&call->facts);
    blob_free(&devices);
    blob_free(&roots);
}

void devices_forget(void)
{
    described.size = 0;
}
