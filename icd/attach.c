#include "icd/attach.h"

#include "base/module.h"
#include "base/words.h"
#include "tracer/tracer.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

static struct attachment attachment;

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
    struct problem problem;
    bool is_valid = settings_from_environment(settings, &problem);
    /* The file is made later, and the program may rewrite its environment in place before then. */
    settings->output = keep(settings->output);
    settings->driver = keep(settings->driver);
    if (settings->disable || getauxval(AT_SECURE))
        return;
    attachment.is_tracing = is_valid;
    if (!is_valid) {
        message("%s; the program runs untraced", problem.text);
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

void attach_loader(uintptr_t address_in_loader)
{
    /* After the program's dlclose(), we still call the loader, and must not be asked for platforms again. */
    struct module loader;
    if (module_find(address_in_loader, &loader) && *loader.path)
        (void)dlopen(loader.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    tracer_hide_frames(address_in_loader);
}

void attach_platform(const struct platform *platform)
{
    /* Not through the loader, which would ask any driver whose suffix fits. */
    if (platform_is_mock(platform))
        tracer_ask_reasons(platform_table(platform->id)->cl.clGetExtensionFunctionAddress(API_TAKE_REASON));
}

void attach_complain(const struct problem *problem)
{
    static bool told;
    if (!told)
        message("%s", problem->text);
    told = true;
}
