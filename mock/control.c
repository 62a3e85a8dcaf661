/* The mock's start, and what a test changes after it. */
#include "mock/control.h"

#include "base/suggestion.h"
#include "mock/arena.h"
#include "mock/compile/cache.h"
#include "mock/compile/compile.h"
#include "mock/deferral.h"
#include "mock/lineup.h"
#include "mock/misuse.h"
#include "mock/recorded/recorded.h"
#include "mock/reference.h"
#include "mock/stubs.h"
#include "mock/wait.h"
#include "mock/watchdog.h"

#include <stdlib.h>

struct settings mock_settings;

/* What a reset goes back to. */
static struct settings first_settings;
static struct recording first_recording;

/* The values that set_option() has been given, which settings point into. */
static struct blob texts;

static void before_fork(void)
{
    lock_take_mutex(&mock_lock);
}

static void after_fork_in_parent(void)
{
    lock_give(&mock_lock);
}

static void after_fork_in_child(void)
{
    arena_leave_parent();
    wait_forget_threads();
    watchdog_forget();
    compile_forget();
    reference_forget();
    lock_give(&mock_lock);
}

static void start(void)
{
    struct problem problem;
    lock_allow_favour(&mock_lock);
    if (!settings_from_environment(&mock_settings, &problem) || !stubs_load(mock_settings.stubs, true, &problem) ||
        !recorded_open(&first_recording, &mock_settings, &problem) || !recorded_use(first_recording, &problem))
        message("%s; the mock has no device", problem.text);
    first_settings = mock_settings;
    cache_init(mock_settings.cache_limit);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void mock_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

static void enter(void)
{
    mock_start();
    mock_enter(API_clGetExtensionFunctionAddress);
    /* The arena cannot grow, and a later test may choose any device. */
    arena_expect(UINT64_MAX);
}

static bool set_stub(const char *kernel, cltap_stub *stub, void *user_data, struct problem *problem)
{
    enter();
    bool ok = stubs_set(kernel, (struct stub){stub, user_data}, problem);
    mock_leave();
    return ok;
}

static const struct setting *find_setting(const char *flag, struct problem *problem)
{
    struct suggestion suggestion = {.typed = flag};
    for (const struct setting *each = setting_table; each->parse; each++)
        if (each->flag && strcmp(each->flag, flag) == 0 && setting_is_for_mock(each))
            return each;
    for (const struct setting *each = setting_table; each->parse; each++)
        if (each->flag && setting_is_for_mock(each))
            suggestion_consider(&suggestion, each->flag);
    problem_set(problem, "the mock has no option '%s'%s", flag, suggestion.text);
    return NULL;
}

/* Does what it takes for one changed member to have its effect. */
static bool apply(const struct setting *setting, const struct settings *settings, struct problem *problem)
{
    struct recording recording;
    switch (setting->offset) {
    case offsetof(struct settings, profile):
    case offsetof(struct settings, kernels):
        return recorded_open(&recording, settings, problem) && recorded_use(recording, problem);
    case offsetof(struct settings, stubs):
        return stubs_load(settings->stubs, false, problem);
    case offsetof(struct settings, strict):
        if (!settings->strict)
            command_run_deferred();
        return true;
    case offsetof(struct settings, reference):
    case offsetof(struct settings, empty_platform):
        return problem_set(problem, "'%s' cannot change in a running process; set %s", setting->flag,
                           setting->variable);
    default:
        return true;
    }
}

static bool change(const char *flag, const char *value, struct problem *problem)
{
    const struct setting *setting = find_setting(flag, problem);
    if (!setting)
        return false;
    char *text = blob_reserve(&texts, sizeof text) ? strdup(value) : NULL;
    if (!text)
        return problem_set(problem, "out of memory");
    blob_add(&texts, &text, sizeof text);
    struct settings settings = mock_settings;
    if (!setting->parse(text, (char *)&settings + setting->offset, problem) || !apply(setting, &settings, problem))
        return false;
    mock_settings = settings;
    return true;
}

static bool set_option(const char *flag, const char *value, struct problem *problem)
{
    enter();
    bool ok = change(flag ? flag : "", value ? value : "", problem);
    mock_leave();
    return ok;
}

static void reset(void)
{
    struct problem problem;
    enter();
    watchdog_reset();
    notices_discard();
    objects_destroy_all(command_abandon);
    deferrals_reset();
    wait_reset();
    stubs_reset();
    *misuse_first_lack.text = '\0';
    event_clock_reset();
    mock_settings = first_settings;
    for (; texts.size > 0; texts.size -= sizeof(char *))
        free(word_pointer(word_at(texts.bytes + texts.size - sizeof(char *), 0)));
    recorded_reset();
    if (first_recording.lineup && !recorded_use(first_recording, &problem))
        message("%s", problem.text);
    mock_leave();
}

static void set_listener(mock_listener *listener, void *user_data)
{
    enter();
    misuse_set_listener(listener, user_data);
    mock_leave();
}

static bool get_lack(struct problem *lack)
{
    enter();
    bool has_lack = *misuse_first_lack.text;
    if (has_lack)
        *lack = misuse_first_lack;
    mock_leave();
    return has_lack;
}

const struct mock_control mock_control = {set_stub, set_option, reset, set_listener, get_lack};
