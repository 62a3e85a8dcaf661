#include "icd/attach.h"

#include "base/module.h"
#include "base/words.h"
#include "icd/control.h"
#include "tracer/recording.h"
#include "tracer/tracer.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

static struct attachment attachment;

/* What the variables say, while `attachment.settings` lack what is not for the mock alone. */
static struct settings chosen;
static struct problem bad_setting;
static bool is_for_mock_alone, is_for_kit, has_loader;

EXPORTED bool cltap_is_in_charge(void);

bool cltap_is_in_charge(void)
{
    return attachment.is_in_charge;
}

struct copies {
    const char *paths[8];
    size_t count;
};

static int note_copy(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct copies *copies = data;
    if (strstr(basename(info->dlpi_name), "cltap") && copies->count < COUNT_OF(copies->paths))
        copies->paths[copies->count++] = info->dlpi_name;
    return 0;
}

/* An installed cltap and one in a build tree can meet in one process. */
static bool another_copy_is_in_charge(void)
{
    struct copies copies = {.count = 0};
    dl_iterate_phdr(note_copy, &copies);
    bool found = false;
    for (size_t i = 0; i < copies.count && !found; i++) {
        void *handle = dlopen(copies.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        bool (*is_in_charge)(void) = handle ? dlsym(handle, DRIVER_MARKER) : NULL;
        found = is_in_charge && is_in_charge();
        if (handle)
            dlclose(handle);
    }
    dlerror();
    return found;
}

static char *keep(const char *text)
{
    return text ? strdup(text) : NULL;
}

static void attach_once(void)
{
    attachment.is_in_charge = !another_copy_is_in_charge();
    if (!attachment.is_in_charge)
        return;
    struct settings *settings = &attachment.settings;
    bool is_valid = settings_from_environment(settings, &bad_setting);
    /* The file is made later, and the program may rewrite its environment in place before then. */
    settings->output = keep(settings->output);
    settings->driver = keep(settings->driver);
    chosen = *settings;
    if (is_for_mock_alone) {
        settings->driver = NULL;
        settings->no_trace |= settings->disable || !(settings->output || settings->live);
    }
    if ((settings->disable && !is_for_mock_alone) || getauxval(AT_SECURE))
        return;
    attachment.is_tracing = is_valid;
    if (!is_valid) {
        message("%s; the program runs untraced", bad_setting.text);
        return;
    }
    tracer_init(settings);
    tracer_hide_frames((uintptr_t)attach_once);
}

const struct attachment *attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_once);
    return &attachment;
}

const struct attachment *attach_for_mock(void)
{
    const char *layers = getenv("OPENCL_LAYERS");
    if (!attachment.is_in_charge)
        is_for_mock_alone = !layers || !strstr(layers, TRACER_LIBRARY);
    return attach();
}

const struct attachment *attach_as_driver(void)
{
    attach();
    if (is_for_mock_alone && attachment.is_tracing && !chosen.disable) {
        attachment.settings = chosen;
        recording_init(&attachment.settings);
    }
    is_for_mock_alone = false;
    return &attachment;
}

bool attach_for_kit(struct problem *problem)
{
    is_for_kit = true;
    attach_for_mock();
    if (!attachment.is_in_charge || has_loader)
        return problem_set(problem, "OpenCL was in use before the test kit was loaded; load the kit first");
    return attachment.is_tracing ||
           problem_set(problem, "%s",
                       *bad_setting.text ? bad_setting.text : "CLTAP_DISABLE is set, or the program is set-uid");
}

void attach_loader(uintptr_t address_in_loader)
{
    has_loader = true;
    /* After the program's dlclose(), we still call the loader, and must not be asked for platforms again. */
    struct module loader;
    if (module_find(address_in_loader, &loader) && *loader.path)
        (void)dlopen(loader.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    tracer_hide_frames(address_in_loader);
}

static void start_rules(driver_look_up mock_look_up)
{
    static bool is_started;
    if (is_started)
        return;
    is_started = true;
    struct problem problem;
    strict_entry *start = module_load_beside(STRICT_LIBRARY, 0, STRICT_ENTRY, &problem);
    if (start)
        start(&tracer_control, mock_look_up);
    else
        message("%s; misuse goes unreported", problem.text);
}

void attach_platform(const struct platform *platform)
{
    /* Not through the loader, which would ask any driver whose suffix fits. */
    if (!platform_is_mock(platform))
        return;
    driver_look_up look_up = platform_table(platform->id)->cl.clGetExtensionFunctionAddress;
    tracer_ask_reasons(look_up(API_TAKE_REASON));
    tracer_ask_params(look_up(API_GET_PARAM_INFO));
    if (attachment.settings.strict && !is_for_kit)
        start_rules(look_up);
}

void attach_complain(const struct problem *problem)
{
    static bool told;
    if (!told)
        message("%s", problem->text);
    told = true;
}
