/* Makes up to LINKS objects, each from the one before it, and prints how many it got and the last status. */
#include "rig.h"

static void make_chain(void *first, void *(*extend)(void *, cl_int *), cl_int (*release)(void *))
{
    const char *wanted = getenv("LINKS");
    cl_int status = CL_SUCCESS;
    long count = 0;
    void *last = first;
    for (void *next = NULL; count < (wanted ? strtol(wanted, NULL, 10) : 1) && (next = extend(last, &status));
         count++) {
        OK(release(last));
        last = next;
    }
    OK(release(last));
    printf("%ld %d\n", count, status);
}

static void *image_of(void *other, cl_int *status)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 1, 1, .buffer = other};
    return clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &desc, NULL, status);
}

static cl_int release_image(void *image)
{
    return clReleaseMemObject(image);
}

static void images(void)
{
    make_chain(image_of(NULL, NULL), image_of, release_image);
}

static void *part_of(void *device, cl_int *status)
{
    const cl_device_partition_property one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part = NULL;
    *status = clCreateSubDevices(device, one, 1, &part, NULL);
    return part;
}

static cl_int release_device(void *device)
{
    return clReleaseDevice(device);
}

static void devices(void)
{
    make_chain(rig.device, part_of, release_device);
}

const struct scenario scenarios[] = {{"images", images}, {"devices", devices}, {0}};
