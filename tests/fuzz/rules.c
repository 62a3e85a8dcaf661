/* Each input is taken for fault rules, and for a file of suppressions. */
#include "harness.h"

#include "analysis/suppressions.h"
#include "tracer/faults/rule.h"

/* A rule's text is shown to users and kept in traces, so it must mean that rule again. */
static void read_again(const struct fault_rule *rule)
{
    struct problem problem;
    struct fault_rule again;
    const char *rest = rule->text;
    g_assert_true(fault_rule_read(&rest, &again, &problem) == FAULT_READ && !*rest);
    g_assert_true(again.action == rule->action && again.error == rule->error && again.delay_ns == rule->delay_ns);
    g_assert_cmpmem(&again.functions, sizeof again.functions, &rule->functions, sizeof rule->functions);
    g_assert_true(rule->rate < 1 || fault_rule_hits(&again, rule->first));
    g_assert_false(fault_rule_hits(&again, rule->first - 1));
}

static void try_faults(const char *text)
{
    struct problem problem = {""};
    struct fault_rule rule;
    if (!fault_rules_check(text, FAULT_MOST_RULES, &problem))
        g_assert_true(problem.text[0]);
    while (fault_rule_read(&text, &rule, &problem) == FAULT_READ)
        read_again(&rule);
}

static void try_suppressions(const char *path)
{
    struct problem problem = {""};
    struct suppressions *suppressions = suppressions_read(path, &problem);
    g_assert_true(suppressions || problem.text[0]);
    struct finding finding = {.calls[0].site = {.function = &api_functions[API_clEnqueueTask], .kernel = "blur"}};
    for (; suppressions && finding.rule < RULE_COUNT; finding.rule++)
        suppressions_match(suppressions, &finding);
    suppressions_free(suppressions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    try_faults(text);
    try_suppressions(harness_save(data, size));
    return 0;
}
