/* libcltap-test.so takes over its process as it is loaded, and arranges each test. */
#include "testkit/kit.h"

#include "base/module.h"
#include "base/settings.h"
#include "icd/installation.h"
#include "icd/vendors.h"
#include "testkit/log.h"
#include "testkit/strict.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>

static const struct tracer_control *tracer;
static const struct mock_control *mock;
static struct settings settings; /* of the environment */
static struct problem start_problem;
static bool is_started;

static GPrivate last_error = G_PRIVATE_INIT(g_free);
static char *_Atomic unseen_refusal;
static unsigned inherited_rule_count;

bool kit_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_private_replace(&last_error, g_strdup_vprintf(format, args));
    va_end(args);
    return false;
}

const char *cltap_error(void)
{
    const char *text = g_private_get(&last_error);
    char *unseen = atomic_exchange(&unseen_refusal, NULL);
    /* An earlier one, or another thread's, has still not been seen. */
    if (!unseen || g_strcmp0(unseen, text) == 0 ||
        !atomic_compare_exchange_strong(&unseen_refusal, &(char *){0}, unseen))
        g_free(unseen);
    return text ? text : "";
}

/* A test that goes on after this would not test what it says, so cltap_check_clean() remembers. */
static bool refuse(const char *request, const char *reason)
{
    char *text = g_strdup_printf("%s: %s", request, reason);
    kit_fail("%s", text);
    if (!atomic_compare_exchange_strong(&unseen_refusal, &(char *){0}, text))
        g_free(text);
    return false;
}

static bool check_started(void)
{
    return is_started || kit_fail("the test kit could not start: %s", start_problem.text);
}

bool kit_lock(void)
{
    if (!check_started())
        return false;
    feed_lock();
    feed_catch_up();
    return true;
}

void kit_unlock(void)
{
    feed_unlock();
}

static int note_module(struct dl_phdr_info *info, size_t size, void *paths)
{
    (void)size;
    if (*info->dlpi_name && !g_str_has_prefix(basename(info->dlpi_name), "libOpenCL"))
        g_ptr_array_add(paths, (void *)info->dlpi_name);
    return 0;
}

/* Loaders read their drivers once, and cannot be asked whether they have. But it shows. */
static bool check_no_driver(struct problem *problem)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    dl_iterate_phdr(note_module, paths);
    const char *driver = NULL;
    for (size_t i = 0; i < paths->len && !driver; i++) {
        void *handle = dlopen(paths->pdata[i], RTLD_LAZY | RTLD_NOLOAD);
        void *look_up = handle ? dlsym(handle, "clGetExtensionFunctionAddress") : NULL;
        struct module owner;
        if (look_up && module_find((uintptr_t)look_up, &owner) && owner.path == paths->pdata[i] &&
            !module_find_string(&owner, "OCL_ICD_VENDORS"))
            driver = owner.path;
        if (handle)
            dlclose(handle);
    }
    dlerror();
    return !driver ||
           problem_set(problem, "the driver %s is loaded already; load the kit before the first OpenCL call", driver);
}

static const void *load_control(const char *library, const char *name, struct problem *problem)
{
    void *(*look_up)(const char *) = module_load_beside(library, 0, "clGetExtensionFunctionAddress", problem);
    const void *control = look_up ? look_up(name) : NULL;
    if (look_up && !control)
        problem_set(problem, "%s is of an older cltap", library);
    return control;
}

static void count_inherited_rules(void)
{
    struct fault_tally tally;
    for (inherited_rule_count = 0; tracer->faults_tally(inherited_rule_count, &tally);)
        inherited_rule_count++;
}

static void leave_parent(void)
{
    strict_leave_parent();
    log_restart();
}

static bool start(struct problem *problem)
{
    if (!check_no_driver(problem) || !installation_activate_mock(problem) ||
        !settings_from_environment(&settings, problem) ||
        !(tracer = load_control(TRACER_LIBRARY, TRACER_CONTROL_NAME, problem)) ||
        !(mock = load_control(VENDORS_MOCK_LIBRARY, MOCK_CONTROL_NAME, problem)) || !tracer->start_for_kit(problem))
        return false;
    count_inherited_rules();
    feed_init(tracer, mock);
    if (settings.strict)
        strict_start();
    feed.log = FEED_LOG_WHOLE;
    log_restart();
    feed.forked = leave_parent;
    feed.takes_stacks = settings.strict || settings.stacks;
    return true;
}

/* Now, since a test may make its first OpenCL call before its first call to us. */
__attribute__((constructor)) static void start_at_load(void)
{
    int saved_errno = errno;
    is_started = start(&start_problem);
    if (!check_started())
        message("%s", cltap_error());
    errno = saved_errno;
}

bool cltap_reset(void)
{
    if (!check_started())
        return false;
    mock->reset();
    tracer->leave_calls();
    tracer->faults_clear();
    feed_lock();
    strict_forget_objects();
    feed_restart();
    log_restart();
    feed.log = FEED_LOG_WHOLE;
    feed.takes_stacks = settings.strict || settings.stacks;
    kit_unlock();
    tracer->set_listener(&feed_listener);
    g_free(atomic_exchange(&unseen_refusal, NULL));
    return true;
}

/* Neither can come on again, since each would have missed calls. Both need the lock. */
static bool switch_log(bool is_on)
{
    if (!is_on)
        feed.log = FEED_LOG_OFF;
    return is_on == (feed.log != FEED_LOG_OFF);
}

static bool switch_rules(bool is_on)
{
    if (!is_on) {
        feed_settle();
        feed_stop_rules();
    }
    return is_on == (feed.rules != NULL);
}

static bool switch_stacks(bool is_on)
{
    feed.takes_stacks = is_on;
    return true;
}

static bool set_own(bool (*change)(bool is_on), const char *value, struct problem *problem)
{
    bool is_on = false;
    if (!setting_parse_flag(value, &is_on, problem))
        return false;
    kit_lock();
    bool is_changed = change(is_on);
    if (!feed.log && !feed.rules) {
        strict_forget_objects();
        tracer->set_listener(NULL);
    }
    kit_unlock();
    return is_changed || problem_set(problem, "once off, it stays off until cltap_reset()");
}

bool cltap_set(const char *option, const char *value)
{
    static const struct {
        const char *name;
        bool (*change)(bool is_on);
    } own[] = {{"log", switch_log}, {"rules", switch_rules}, {"stacks", switch_stacks}};
    if (!check_started())
        return false;
    if (!option || !value)
        return refuse("cltap_set", option ? "the value is NULL" : "the option is NULL");
    option += strspn(option, "-");
    if (strcmp(option, "fail") == 0)
        return cltap_fail(value);
    size_t i = 0;
    while (i < COUNT_OF(own) && strcmp(own[i].name, option) != 0)
        i++;
    struct problem problem;
    if (i < COUNT_OF(own) ? set_own(own[i].change, value, &problem) : mock->set_option(option, value, &problem))
        return true;
    g_autofree char *request = g_strdup_printf("cltap_set(\"%s\", \"%s\")", option, value);
    return refuse(request, problem.text);
}

bool cltap_set_stub(const char *kernel, cltap_stub *stub, void *user_data)
{
    struct problem problem = {"the kernel's name is NULL"};
    return check_started() &&
           ((kernel && mock->set_stub(kernel, stub, user_data, &problem)) || refuse("cltap_set_stub", problem.text));
}

bool cltap_fail(const char *rules)
{
    struct problem problem = {"no rule is given"};
    bool has_rule = rules && rules[strspn(rules, " \t\r\n;")];
    return check_started() && ((has_rule && tracer->faults_add(rules, &problem)) || refuse("cltap_fail", problem.text));
}

bool kit_has_fired(void)
{
    struct fault_tally tally;
    return tracer->faults_tally(inherited_rule_count, &tally) && tally.fired;
}

void kit_append_loose_ends(GString *to)
{
    g_autofree char *refusal = atomic_exchange(&unseen_refusal, NULL);
    if (refusal)
        g_string_append_printf(to, "error: a request failed, and the test went on: %s\n", refusal);
    struct problem lack;
    if (mock->get_lack(&lack))
        g_string_append_printf(to, "error: %s\n", lack.text);
    struct fault_tally tally;
    for (unsigned i = inherited_rule_count; tracer->faults_tally(i, &tally); i++)
        if (!tally.fired)
            g_string_append_printf(to, "error: the rule '%s' never fired; it matched %" PRIu64 " call%s\n", tally.rule,
                                   tally.matched, tally.matched == 1 ? "" : "s");
}
