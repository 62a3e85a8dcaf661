#include "icd/control.h"

#include "icd/attach.h"
#include "icd/layer.h"
#include "icd/patch.h"
#include "tracer/stacks.h"
#include "tracer/thread.h"

#include <errno.h>
#include <stdlib.h>

static void patch_mock(const struct loader *loader, uintptr_t address_in_mock)
{
    struct module mock;
    if (!module_find(address_in_mock, &mock))
        return;
    patch_note_start_up(loader);
    struct driver driver = {.library = strdup(mock.path)};
    if (driver.library)
        driver_open(&driver, &LOADER_ASSUMED);
    for (size_t i = 0; i < driver.platform_count; i++)
        patch_platform(&driver.platforms[i], loader);
    driver_finish(&driver);
}

static void attach_mock(uintptr_t address_in_loader, uintptr_t address_in_mock)
{
    int saved_errno = errno;
    const struct attachment *attachment = attach_for_mock();
    if (attachment->is_in_charge && attachment->is_tracing) {
        struct loader loader;
        loader_inspect(&loader, address_in_loader);
        attach_loader(address_in_loader);
        if (loader.has_layers)
            layer_announce(false);
        else
            patch_mock(&loader, address_in_mock);
    }
    errno = saved_errno;
}

const struct tracer_control tracer_control = {
    .attach_mock = attach_mock,
    .start_for_kit = attach_for_kit,
    .set_listener = listener_set,
    .leave_calls = thread_leave_calls,
    .is_hidden = stacks_is_hidden,
    .add_frame = stacks_add_frame,
    .faults_add = faults_add,
    .faults_clear = faults_clear,
    .faults_tally = faults_tally,
};
