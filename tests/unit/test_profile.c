/* The bytes that profiles give the mock, against Khronos' own types. */
#include "base/words.h"
#include "mock/profile/profile.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void load(struct profiles *profiles, const char *list)
{
    struct problem problem;
    if (!profiles_load(profiles, list, &problem))
        fail_msg("%s", problem.text);
}

static void load_text(struct profiles *profiles, const char *text)
{
    int fd = memfd_create("profile", MFD_CLOEXEC);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    load(profiles, path);
    close(fd);
}

static void assert_answer(const struct profile *profile, cl_uint key, const void *bytes, size_t size)
{
    const struct profile_answer *answer = profile_find(profile, key);
    assert_non_null(answer);
    assert_int_equal(answer->size, size);
    assert_memory_equal(answer->bytes, bytes, size);
}

static void the_default_answers_as_a_driver_would(void **state)
{
    (void)state;
    struct profiles profiles;
    errno = EDOM;
    load(&profiles, NULL);
    assert_int_equal(errno, EDOM);
    const struct profile *gpu = profiles.items;
    assert_string_equal(gpu->name, "generic-gpu");
    assert_int_equal(gpu->version, CL_MAKE_VERSION(3, 0, 0));
    assert_answer(gpu, CL_DEVICE_TYPE, &(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type));
    assert_answer(gpu, CL_DEVICE_IMAGE_SUPPORT, &(cl_bool){CL_TRUE}, sizeof(cl_bool));
    assert_answer(gpu, CL_DEVICE_GLOBAL_MEM_SIZE, &(cl_ulong){4294967296}, sizeof(cl_ulong));
    assert_answer(gpu, CL_DEVICE_MAX_WORK_ITEM_SIZES, (size_t[]){1024, 1024, 1024}, 3 * sizeof(size_t));
    assert_answer(gpu, CL_DEVICE_PROFILE, "FULL_PROFILE", sizeof "FULL_PROFILE");
    assert_answer(gpu, CL_DEVICE_IL_VERSION, "", 1);
    assert_int_equal(profile_find(gpu, CL_DEVICE_ILS_WITH_VERSION)->size, 0);
    const cl_name_version languages[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                         {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                         {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                         {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};
    assert_answer(gpu, CL_DEVICE_OPENCL_C_ALL_VERSIONS, languages, sizeof languages);
    assert_null(profile_find(gpu, CL_DEVICE_PLATFORM));
    assert_null(profile_find(gpu, CL_DEVICE_HALF_FP_CONFIG));
    profiles_finish(&profiles);
}

static void only_whole_names_are_had(void **state)
{
    (void)state;
    struct profiles profiles;
    load(&profiles, NULL);
    assert_true(profile_has(profiles.items, "cl_khr_fp64"));
    assert_true(profile_has(profiles.items, "__opencl_c_images"));
    assert_false(profile_has(profiles.items, "cl_khr_fp6"));
    assert_false(profile_has(profiles.items, "cl_khr_fp64x"));
    assert_false(profile_has(profiles.items, ""));
    profiles_finish(&profiles);
}

static void a_list_gives_its_profiles_in_order(void **state)
{
    (void)state;
    struct profiles profiles;
    load(&profiles, "nvidia-h100::minimal-1.1");
    assert_int_equal(profiles.count, 2);
    assert_true(profiles.items[0].is_captured);
    assert_int_equal(profile_number(&profiles.items[0], CL_DEVICE_WARP_SIZE_NV), 32);
    assert_string_equal(profiles.items[0].macros[1], "__NVPTX__=1");
    assert_int_equal(profiles.items[1].platform_version, CL_MAKE_VERSION(1, 1, 0));
    assert_string_equal(profile_text(&profiles.items[1], CL_DEVICE_BUILT_IN_KERNELS), "");
    profiles_finish(&profiles);

    struct problem problem;
    assert_false(profiles_load(&profiles, "pocl-cpu:pocl", &problem));
    assert_non_null(strstr(problem.text, "there is no built-in profile pocl,"));
    profiles_finish(&profiles);
}

static void structures_and_bytes_have_khronos_layout(void **state)
{
    (void)state;
    struct profiles profiles;
    load_text(&profiles, "{\"extends\": \"nvidia-h100\", \"CL_DEVICE_LUID_KHR\": \"0a0B-0c0d0e0f10ff\","
                         " \"CL_DEVICE_PCI_BUS_INFO_KHR\": {\"pci_function\": 3, \"pci_bus\": \"0xC1\"}}");
    assert_answer(profiles.items, CL_DEVICE_LUID_KHR, (uint8_t[]){10, 11, 12, 13, 14, 15, 16, 255}, 8);
    const cl_device_pci_bus_info_khr place = {.pci_bus = 0xC1, .pci_function = 3};
    assert_answer(profiles.items, CL_DEVICE_PCI_BUS_INFO_KHR, &place, sizeof place);
    profiles_finish(&profiles);
}

static void a_format_in_two_groups_is_listed_once(void **state)
{
    (void)state;
    struct profiles profiles;
    load_text(&profiles, "{\"image_formats\": ["
                         "{\"types\": [\"CL_MEM_OBJECT_IMAGE2D\"], \"access\": \"CL_MEM_WRITE_ONLY\","
                         " \"CL_RG\": [\"CL_FLOAT\"]},"
                         "{\"access\": \"CL_MEM_READ_ONLY\", \"CL_RG\": [\"CL_FLOAT\"]}]}");
    assert_int_equal(profiles.items->format_count, 6);
    for (const struct profile_format *each = profiles.items->formats; each < profiles.items->formats + 6; each++) {
        assert_int_equal(each->format.image_channel_order, CL_RG);
        assert_int_equal(each->format.image_channel_data_type, CL_FLOAT);
        assert_int_equal(each->access,
                         CL_MEM_READ_ONLY | (each->type == CL_MEM_OBJECT_IMAGE2D ? CL_MEM_WRITE_ONLY : 0));
    }
    profiles_finish(&profiles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_answers_as_a_driver_would),
        cmocka_unit_test(only_whole_names_are_had),
        cmocka_unit_test(a_list_gives_its_profiles_in_order),
        cmocka_unit_test(structures_and_bytes_have_khronos_layout),
        cmocka_unit_test(a_format_in_two_groups_is_listed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
