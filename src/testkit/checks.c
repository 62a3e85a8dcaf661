/* The logic of the assertions, and what they say when they fail. */
#include "testkit/kit.h"

#include "testkit/details.h"
#include "testkit/log.h"
#include "testkit/report.h"

#include <inttypes.h>

enum { MOST_SHOWN = 40 };

static const struct log_choice all_calls = {NULL, false}, all_launches = {NULL, true};

static void append_call(GString *to, size_t position, bool is_launch)
{
    const struct cltap_call *call = log_details(position);
    g_string_append_printf(to, "\n%6" PRIu64 "  %s", call->number, is_launch ? call->launch_line : call->line);
    if (call->reason)
        g_string_append_printf(to, "\n          ! %s", call->reason);
}

/* Of a long list, the start and the end. */
static void append_calls(GString *to, const char *title, struct log_choice choice)
{
    struct problem problem;
    const GArray *positions = log_choose(choice, &problem);
    size_t count = positions ? positions->len : 0;
    g_string_append_printf(to, "\n%s:%s", title, !positions ? " unknown" : count ? "" : " none");
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_SHOWN / 2 && count > MOST_SHOWN) {
            g_string_append_printf(to, "\n        ... %zu more", count - MOST_SHOWN);
            i = count - MOST_SHOWN / 2;
        }
        append_call(to, g_array_index(positions, size_t, i), choice.is_launches);
    }
}

/* Each check takes the lock, writes why it fails, and ends here. */
static bool conclude(GString *failure)
{
    kit_unlock();
    return failure->len == 0 || kit_fail("%s", g_strchomp(failure->str));
}

static const GArray *choose(struct log_choice choice, GString *failure)
{
    struct problem problem;
    const GArray *positions = log_choose(choice, &problem);
    if (!positions)
        g_string_append(failure, problem.text);
    return positions;
}

static void append_findings(GString *failure)
{
    g_autoptr(GPtrArray) objects = kit_list_objects();
    for (guint i = objects->len; i-- > 0;)
        if (object_is_excused(objects->pdata[i]))
            g_ptr_array_remove_index(objects, i);
    feed_settle();
    if (feed.rules && objects->len > 0)
        rules_judge_leaks(feed.rules);
    for (size_t i = 0; feed.findings.list && i < feed.findings.list->len; i++) {
        const struct finding *finding = feed.findings.list->pdata[i];
        if (finding->is_error && (finding->rule != RULE_LEAK || objects->len > 0))
            report_append(finding, failure);
    }
    for (size_t i = 0; !feed.rules && feed.log && i < MIN(objects->len, MOST_SHOWN); i++) {
        const struct object *object = objects->pdata[i];
        g_string_append_printf(failure, "error: leak: %s#%" PRIu64 " is never released\n", object->type->name,
                               object->number);
    }
}

bool cltap_check_clean(void)
{
    if (!kit_lock())
        return false;
    g_autoptr(GString) failure = g_string_new(NULL);
    append_findings(failure);
    kit_unlock();
    kit_append_loose_ends(failure);
    return failure->len == 0 || kit_fail("%s", g_strchomp(failure->str));
}

/* cltap_error() has what the run left wrong. */
static bool blame_fault(const char *rule)
{
    g_autofree char *findings = g_strdup(cltap_error());
    const struct cltap_call *call = NULL;
    for (size_t i = 0; (call = cltap_get_call(NULL, i)) && !call->is_injected;)
        i++;
    g_autofree char *text = g_strdup_printf("with the rule '%s'%s%s\n%s", rule, call ? ", which hit\n  " : "",
                                            call ? call->line : "", findings);
    cltap_reset();
    return kit_fail("%s", text);
}

bool cltap_check_faults(void (*work)(void *user_data), void *user_data)
{
    if (!work)
        return kit_fail("the work is NULL");
    if (!cltap_reset())
        return false;
    work(user_data);
    if (!cltap_check_clean())
        return false;
    for (unsigned long number = 1;; number++) {
        g_autofree char *rule = g_strdup_printf("*:when=%lu", number);
        if (!cltap_reset() || !cltap_fail(rule))
            return false;
        work(user_data);
        if (!kit_has_fired())
            return cltap_reset() && (number > 1 || kit_fail("the work made no OpenCL call that could be failed"));
        if (!cltap_check_clean())
            return blame_fault(rule);
    }
}

static bool check_count(struct log_choice choice, size_t expected)
{
    if (!kit_lock())
        return false;
    g_autoptr(GString) failure = g_string_new(NULL);
    const GArray *positions = choose(choice, failure);
    size_t count = positions ? positions->len : expected;
    if (count == expected)
        return conclude(failure);
    const char *noun = choice.is_launches ? "launch" : "call";
    g_string_printf(failure, "expected %zu %s%s%s%s, but there %s %zu", expected, noun,
                    expected == 1        ? ""
                    : choice.is_launches ? "es"
                                         : "s",
                    choice.text ? " of " : "", choice.text ? choice.text : "", count == 1 ? "was" : "were", count);
    if (choice.is_launches)
        append_calls(failure, "The launches", all_launches);
    if (choice.is_launches && count < expected)
        append_calls(failure, "The calls that launch", (struct log_choice){"%launch", false});
    if (!choice.is_launches)
        append_calls(failure, count ? "These" : "The calls", count ? choice : all_calls);
    return conclude(failure);
}

bool cltap_check_calls(const char *functions, size_t count)
{
    return check_count((struct log_choice){functions, false}, count);
}

bool cltap_check_launches(const char *kernel, size_t count)
{
    return check_count((struct log_choice){kernel, true}, count);
}

/* Moves *seq on to the first call of the step that comes later. */
static bool find_step(const char *step, uint64_t *seq, GString *failure)
{
    bool is_launch = g_str_has_prefix(step, "kernel=");
    const GArray *positions =
        choose((struct log_choice){step + (is_launch ? strlen("kernel=") : 0), is_launch}, failure);
    for (size_t i = 0; positions && i < positions->len; i++) {
        const struct log_entry *entry = log_entry(g_array_index(positions, size_t, i));
        if (entry->seq > *seq) {
            *seq = entry->seq;
            return true;
        }
    }
    return false;
}

bool cltap_check_order(const char *steps)
{
    if (!steps || !steps[strspn(steps, " \t\r\n")])
        return kit_fail("no step is given");
    if (!kit_lock())
        return false;
    g_autoptr(GString) failure = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(steps, " \t\r\n", -1);
    const char *before = NULL;
    uint64_t seq = 0;
    for (char **step = words; *step && failure->len == 0; step++) {
        if (**step && find_step(*step, &seq, failure)) {
            before = *step;
        } else if (**step && failure->len == 0) {
            g_string_printf(failure, "expected the order %s, but there was no %s", steps, *step);
            if (before)
                g_string_append_printf(failure, " after %s, which is call %" PRIu64, before, seq);
            append_calls(failure, "The calls", all_calls);
        }
    }
    return conclude(failure);
}

static const struct cltap_call *find_launch(const char *kernel, size_t index, GString *failure)
{
    const GArray *positions = choose((struct log_choice){kernel, true}, failure);
    if (positions && index < positions->len)
        return log_details(g_array_index(positions, size_t, index));
    if (positions) {
        g_string_printf(failure, "there is no launch %zu of %s; they count from 0", index,
                        kernel ? kernel : "any kernel");
        append_calls(failure, "The launches", all_launches);
    }
    return NULL;
}

static bool has_value(const struct cltap_argument *argument, size_t size, const void *value)
{
    switch (argument->kind) {
    case CLTAP_ARGUMENT_VALUE:
        return value && argument->data && size == argument->size && memcmp(value, argument->data, size) == 0;
    case CLTAP_ARGUMENT_LOCAL:
        return !value && size == argument->size;
    case CLTAP_ARGUMENT_BUFFER:
    case CLTAP_ARGUMENT_SVM:
    case CLTAP_ARGUMENT_IMAGE:
    case CLTAP_ARGUMENT_SAMPLER:
    case CLTAP_ARGUMENT_PIPE:
        break;
    }
    return size == sizeof(void *) && (value ? word_at(value, 0) : 0) == (uintptr_t)argument->handle;
}

static void append_launch(GString *failure, const struct cltap_call *call, size_t index)
{
    g_string_append_printf(failure, ", but launch %zu was:\n%6" PRIu64 "  %s", index, call->number, call->launch_line);
}

bool cltap_check_argument(const char *kernel, size_t launch, size_t index, size_t size, const void *value)
{
    if (!kit_lock())
        return false;
    g_autoptr(GString) failure = g_string_new(NULL);
    const struct cltap_call *call = find_launch(kernel, launch, failure);
    if (!call)
        return conclude(failure);
    if (index >= call->launch->argument_count) {
        g_string_printf(failure, "expected an argument %zu, counted from 0", index);
        append_launch(failure, call, launch);
        return conclude(failure);
    }
    const struct cltap_argument *argument = &call->launch->arguments[index];
    if (has_value(argument, size, value))
        return conclude(failure);
    g_autofree char *expected = details_show_value(argument, size, value);
    g_string_printf(failure, "expected %s for argument %zu, %s %s", expected, index, argument->type_name,
                    argument->name);
    if (argument->kind == CLTAP_ARGUMENT_VALUE && size != argument->size)
        g_string_append_printf(failure, " (which has %zu bytes, not %zu)", argument->size, size);
    append_launch(failure, call, launch);
    return conclude(failure);
}

bool cltap_check_sizes(const char *kernel, size_t launch, size_t dimensions, const size_t *global, const size_t *local)
{
    if (dimensions < 1 || dimensions > 3 || !global)
        return kit_fail("a launch has a global size in 1 to 3 dimensions");
    if (!kit_lock())
        return false;
    g_autoptr(GString) failure = g_string_new(NULL);
    const struct cltap_call *call = find_launch(kernel, launch, failure);
    size_t bytes = dimensions * sizeof *global;
    if (!call || (dimensions == call->launch->dimensions && memcmp(global, call->launch->global, bytes) == 0 &&
                  (!local || memcmp(local, call->launch->local, bytes) == 0)))
        return conclude(failure);
    details_append_sizes(g_string_append(failure, "expected global="), global, dimensions);
    if (local)
        details_append_sizes(g_string_append(failure, " local="), local, dimensions);
    append_launch(failure, call, launch);
    return conclude(failure);
}
