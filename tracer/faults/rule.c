#include "tracer/faults/rule.h"

#include "base/bom.h"
#include "base/hash.h"
#include "base/settings.h"
#include "base/suggestion.h"
#include "base/words.h"
#include "tracer/faults/errors.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define BLANKS " \t\r"

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static bool take_number(const char **text, int base, uint64_t *number)
{
    if (!(base == 16 ? isxdigit : isdigit)((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(*text, &end, base);
    *text = end + strspn(end, BLANKS);
    return errno == 0;
}

static bool take_sign(const char **text, const char *sign)
{
    if (strncmp(*text, sign, strlen(sign)) != 0)
        return false;
    *text += strlen(sign);
    *text += strspn(*text, BLANKS);
    return true;
}

/* A name that was cut short is nearer to its meaning than its edit distance says. */
static bool has_words_of(const char *name, const char *typed)
{
    for (; *typed; typed += *typed == '_') {
        char word[FAULT_LONGEST_RULE + 2];
        size_t length = strcspn(typed, "_");
        snprintf(word, sizeof word, "_%.*s", (int)length, typed);
        if (!(name = strcasestr(name, word)))
            return false;
        name += length;
        typed += length;
    }
    return true;
}

static bool read_error_name(const char *text, struct fault_rule *rule, struct problem *problem)
{
    const struct api_type *statuses = &api_types[API_TYPE_STATUS];
    const char *bare = strncasecmp(text, "CL_", 3) == 0 ? text + 3 : text;
    struct suggestion suggestion = {.typed = text};
    const char *completion = NULL;
    for (const struct api_member *each = statuses->members; each < statuses->members + statuses->member_count; each++) {
        if (strcasecmp(each->name + 3, bare) == 0) {
            rule->error = (cl_int)each->value;
            return rule->error != CL_SUCCESS || problem_set(problem, "CL_SUCCESS is no error");
        }
        suggestion_consider(&suggestion, each->name);
        if (*bare && has_words_of(each->name, bare) && (!completion || strlen(each->name) < strlen(completion)))
            completion = each->name;
    }
    return completion ? problem_set(problem, "no error is named %s; did you mean %s?", text, completion)
                      : problem_set(problem, "no error is named %s%s", text, suggestion.text);
}

static bool read_error(const char *text, struct fault_rule *rule, struct problem *problem)
{
    if (*text != '-' && !isdigit((unsigned char)*text))
        return read_error_name(text, rule, problem);
    const char *rest = text;
    uint64_t number = 0;
    if (!take_sign(&rest, "-") || !take_number(&rest, 10, &number) || *rest || number == 0 || number > INT32_MAX)
        return problem_set(problem, "error=%s is neither a name nor a negative number such as -5", text);
    rule->error = -(cl_int)number;
    return true;
}

static bool read_when(const char *text, struct fault_rule *rule, struct problem *problem)
{
    const char *rest = text;
    bool ok = take_number(&rest, 10, &rule->first);
    bool has_last = ok && take_sign(&rest, "..");
    ok = ok && (!has_last || take_number(&rest, 10, &rule->last));
    if (ok && take_sign(&rest, "+"))
        ok = !*rest || take_number(&rest, 10, &rule->step);
    else if (!has_last)
        rule->last = rule->first;
    if (!ok || *rest || rule->step == 0)
        return problem_set(problem, "when=%s is not like 3, 3+, 3..5, 3+2 or 3..9+2", text);
    if (rule->first == 0)
        return problem_set(problem, "when=%s: calls are counted from 1", text);
    return rule->first <= rule->last || problem_set(problem, "when=%s ends before it starts", text);
}

static bool read_kernel(const char *text, struct fault_rule *rule, struct problem *problem)
{
    (void)problem;
    snprintf(rule->kernel, sizeof rule->kernel, "%s", text);
    return true;
}

static bool read_site(const char *text, struct fault_rule *rule, struct problem *problem)
{
    const char *rest = text;
    return (take_number(&rest, 16, &rule->site) && !*rest && rule->site) ||
           problem_set(problem, "site=%s is not a site as `cltap sweep` prints it", text);
}

static bool read_rate(const char *text, struct fault_rule *rule, struct problem *problem)
{
    const char *unit = text;
    rule->rate = setting_take_decimal(&unit);
    unit += strspn(unit, BLANKS);
    if (take_sign(&unit, "%"))
        rule->rate /= 100;
    return (!*unit && rule->rate > 0 && rule->rate <= 1) ||
           problem_set(problem, "rate=%s is not a share above 0 and up to 1, such as 0.05 or 5%%", text);
}

static bool read_seed(const char *text, struct fault_rule *rule, struct problem *problem)
{
    const char *rest = text;
    return (take_number(&rest, 10, &rule->seed) && !*rest) || problem_set(problem, "seed=%s is not a number", text);
}

static bool read_at(const char *text, struct fault_rule *rule, struct problem *problem)
{
    static const char *const names[] = {[FAULT_REFUSE] = "call", [FAULT_LATE] = "event", [FAULT_FIRST_USE] = "use"};
    for (enum fault_action action = 0; action < COUNT_OF(names); action++) {
        if (strcasecmp(text, names[action]) == 0) {
            rule->action = action;
            return true;
        }
    }
    return problem_set(problem, "at=%s is none of call, event and use", text);
}

static bool read_lost(const char *text, struct fault_rule *rule, struct problem *problem)
{
    rule->action = FAULT_LOSE_DEVICE;
    return !*text || problem_set(problem, "lost takes no value; error= chooses the error");
}

static bool read_budget(const char *text, struct fault_rule *rule, struct problem *problem)
{
    rule->has_budget = true;
    return setting_parse_bytes(text, &rule->budget_bytes, problem);
}

static bool read_delay(const char *text, struct fault_rule *rule, struct problem *problem)
{
    return setting_parse_duration(text, &rule->delay_ns, problem);
}

enum key { ERROR, WHEN, KERNEL, SITE, RATE, SEED, AT, LOST, BUDGET, DELAY, KEY_COUNT };

#define BIT(key) (1U << (key))

static const struct {
    const char *name;
    bool (*read)(const char *text, struct fault_rule *rule, struct problem *problem);
    unsigned excludes;
} keys[KEY_COUNT] = {
    [ERROR] = {"error", read_error, 0},
    [WHEN] = {"when", read_when, 0},
    [KERNEL] = {"kernel", read_kernel, 0},
    [SITE] = {"site", read_site, 0},
    [RATE] = {"rate", read_rate, 0},
    [SEED] = {"seed", read_seed, 0},
    [AT] = {"at", read_at, 0},
    [LOST] = {"lost", read_lost, BIT(AT)},
    [BUDGET] = {"budget", read_budget, BIT(WHEN) | BIT(RATE) | BIT(LOST) | BIT(DELAY)},
    [DELAY] = {"delay", read_delay, 0},
};

static bool read_part(char *part, struct fault_rule *rule, unsigned *given, struct problem *problem)
{
    char *value = part;
    const char *name = trim(strsep(&value, "="));
    const char *text = value ? trim(value) : "";
    struct suggestion suggestion = {.typed = name};
    for (enum key key = 0; key < KEY_COUNT; key++) {
        suggestion_consider(&suggestion, keys[key].name);
        if (strcasecmp(name, keys[key].name) != 0)
            continue;
        if (*given & BIT(key))
            return problem_set(problem, "%s is given twice in %s", keys[key].name, rule->text);
        *given |= BIT(key);
        return *text || key == LOST ? keys[key].read(text, rule, problem)
                                    : problem_set(problem, "%s= needs a value in %s", keys[key].name, rule->text);
    }
    if (!value && strncasecmp(name, "CL_", 3) == 0)
        return problem_set(problem, "no key is named %s; did you mean error=%s?", name, name);
    return problem_set(problem, "no key is named %s%s", name,
                       suggestion.text[0]
                           ? suggestion.text
                           : "; there are error, when, kernel, site, rate, seed, at, lost, budget and delay");
}

static bool check_keys(const struct fault_rule *rule, unsigned given, struct problem *problem)
{
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (given & BIT(key) && given & keys[key].excludes)
            return problem_set(problem, "%s and %s exclude each other in %s", keys[key].name,
                               keys[__builtin_ctz(given & keys[key].excludes)].name, rule->text);
    return !(given & BIT(SEED)) || given & BIT(RATE) || problem_set(problem, "seed= needs rate= in %s", rule->text);
}

int fault_kernel_param(const struct api_function *function)
{
    int kernel = api_find_param(function, API_TYPE_KERNEL);
    return kernel >= 0 ? kernel : api_find_named(function, "kernel_name");
}

static const struct api_type *made_family(const struct api_function *function)
{
    const struct api_field *field = function->returned >= 0 ? &function->fields[function->returned] : NULL;
    return field && field->creates ? field->type->family : NULL;
}

bool fault_makes_mem(const struct api_function *function)
{
    return made_family(function) == &api_types[API_TYPE_MEM];
}

/* What the function would have to be for the rule to apply; NULL if it does apply. */
static const char *find_lack(const struct fault_rule *rule, const struct api_function *function)
{
    if (rule->action == FAULT_ONLY_DELAY ? function->is_callback : !errors_can_fail(function))
        return "can fail";
    if (*rule->kernel && fault_kernel_param(function) < 0)
        return "takes a kernel, as kernel= needs";
    if (rule->action == FAULT_LATE && function->event < 0)
        return "enqueues a command with an event, as at=event needs";
    if (rule->action == FAULT_FIRST_USE && !fault_makes_mem(function))
        return "makes a memory object, as at=use needs";
    if (rule->has_budget && !fault_makes_mem(function) && made_family(function) != &api_types[API_TYPE_SVM])
        return "allocates memory, as budget= needs";
    return NULL;
}

/* A glob or a group stands for those of its functions to which the rule can apply. */
static bool choose_functions(const char *names, struct fault_rule *rule, struct problem *problem)
{
    if (!function_set_choose(&rule->functions, *names ? names : NULL, NULL, problem))
        return false;
    const char *lack = NULL;
    bool has_any = false;
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++) {
        const char *own = rule->functions.has[i] ? find_lack(rule, &api_functions[i]) : NULL;
        if (own && (!lack || errors_can_fail(&api_functions[i])))
            lack = own;
        rule->functions.has[i] &= !own;
        has_any |= rule->functions.has[i];
    }
    return has_any || problem_set(problem, "no function in %s %s", rule->text, lack ? lack : "is named");
}

static bool read_rule(char *text, struct fault_rule *rule, struct problem *problem)
{
    *rule = (struct fault_rule){.first = 1, .last = UINT64_MAX, .step = 1, .rate = 1, .seed = 1};
    snprintf(rule->text, sizeof rule->text, "%s", text);
    const char *names = "";
    unsigned given = 0;
    for (char *part = NULL, *start = text; (part = strsep(&text, ":"));) {
        bool is_first = part == start;
        part = trim(part);
        if (is_first && !strchr(part, '=') && strcasecmp(part, keys[LOST].name) != 0)
            names = part;
        else if (*part && !read_part(part, rule, &given, problem))
            return false;
    }
    if (!*names && !given)
        return problem_set(problem, "'%s' names no function", rule->text);
    if (given & BIT(DELAY) && !(given & (BIT(ERROR) | BIT(AT) | BIT(LOST))))
        rule->action = FAULT_ONLY_DELAY;
    return check_keys(rule, given, problem) && choose_functions(names, rule, problem);
}

enum fault_reading fault_rule_read(const char **rest, struct fault_rule *rule, struct problem *problem)
{
    take_sign(rest, BOM);
    *rest += strspn(*rest, BLANKS ";\n");
    size_t length = strcspn(*rest, ";\r\n");
    if (length == 0)
        return FAULT_END;
    char text[FAULT_LONGEST_RULE + 1];
    snprintf(text, sizeof text, "%.*s", (int)word_min(length, FAULT_LONGEST_RULE), *rest);
    *rest += length;
    bool ok = length <= FAULT_LONGEST_RULE
                  ? read_rule(trim(text), rule, problem)
                  : problem_set(problem, "the rule %.40s... is over %d bytes long", text, FAULT_LONGEST_RULE);
    return ok ? FAULT_READ : FAULT_BAD;
}

bool fault_rules_check(const char *rules, unsigned room, struct problem *problem)
{
    struct fault_rule rule;
    enum fault_reading reading = FAULT_END;
    unsigned count = 0;
    while ((reading = fault_rule_read(&rules, &rule, problem)) == FAULT_READ)
        if (++count > room)
            return problem_set(problem, "there are more than %d rules", FAULT_MOST_RULES);
    return reading == FAULT_END && (count > 0 || problem_set(problem, "there is no rule"));
}

bool fault_rule_hits(const struct fault_rule *rule, uint64_t number)
{
    if (number < rule->first || number > rule->last || (number - rule->first) % rule->step != 0)
        return false;
    return rule->rate == 1 || (double)(hash_bytes(&number, sizeof number, rule->seed) >> 11) < rule->rate * 0x1p53;
}
