#include "mock/stages.h"

#include "base/module.h"
#include "icd/control.h"
#include "mock/mock.h"

#include <dlfcn.h>

void stages_attach(uintptr_t address_in_loader)
{
    const struct settings *settings = &mock_settings;
    bool is_wanted = settings->output || settings->live || settings->fail || settings->strict;
    /* The test kit loads it beforehand. */
    struct problem problem;
    void *(*look_up)(const char *) =
        module_load_beside(TRACER_LIBRARY, is_wanted ? 0 : RTLD_NOLOAD, "clGetExtensionFunctionAddress", &problem);
    const struct tracer_control *tracer = look_up ? look_up(TRACER_CONTROL_NAME) : NULL;
    if (tracer)
        tracer->attach_mock(address_in_loader, (uintptr_t)stages_attach);
    else if (is_wanted)
        message("%s; the mock runs without a trace, faults or rules",
                look_up ? TRACER_LIBRARY " is of an older cltap" : problem.text);
}
