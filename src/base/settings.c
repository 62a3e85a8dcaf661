#include "base/settings.h"

#include "base/size_unit.h"
#include "base/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

bool setting_parse_text(const char *text, void *value, struct problem *problem)
{
    (void)problem;
    *(setting_text *)value = text;
    return true;
}

bool setting_parse_list(const char *text, void *value, struct problem *problem)
{
    (void)problem;
    *(setting_list *)value = text;
    return true;
}

bool setting_parse_kernels(const char *text, void *value, struct problem *problem)
{
    bool skips = strcasecmp(text, "skip") == 0;
    *(setting_kernels *)value = (setting_kernels){skips, skips || strcasecmp(text, "run") == 0 ? NULL : text};
    return *text || problem_set(problem, "'' is neither run nor skip, and no trace");
}

bool setting_parse_rules(const char *text, void *value, struct problem *problem)
{
    return setting_parse_text(text, value, problem);
}

bool setting_parse_flag(const char *text, void *value, struct problem *problem)
{
    static const char *const off_then_on[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(off_then_on); i++) {
        if (strcasecmp(text, off_then_on[i]) == 0) {
            *(setting_flag *)value = i % 2;
            return true;
        }
    }
    return problem_set(problem, "'%s' is neither 1 nor 0", text);
}

/* Not strtod(): the program may have set a locale with a decimal comma. */
double setting_take_decimal(const char **text)
{
    double number = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        number = number * 10 + (**text - '0');
    if (**text == '.') {
        double place = 1;
        for (++*text; isdigit((unsigned char)**text); ++*text)
            number += (**text - '0') * (place /= 10);
    }
    return number;
}

bool setting_parse_bytes(const char *text, void *value, struct problem *problem)
{
    const char *rest = text;
    double bytes = setting_take_decimal(&rest);
    uint64_t unit = size_unit_bytes(rest);
    bytes *= (double)unit;
    if (!isdigit((unsigned char)*text) || !unit || bytes > 0x1p62)
        return problem_set(problem, "'%s' is not a size such as 500M or 1.5G", text);
    *(setting_size *)value = (uint64_t)bytes;
    return true;
}

bool setting_parse_size(const char *text, void *value, struct problem *problem)
{
    setting_size bytes = 0;
    if (!setting_parse_bytes(text, &bytes, problem))
        return false;
    if (bytes < 64 << 10)
        return problem_set(problem, "'%s' is less than 64K, the least that holds a trace", text);
    *(setting_size *)value = bytes;
    return true;
}

bool setting_parse_duration(const char *text, void *value, struct problem *problem)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"\xc2\xb5s", 1e3}, {"ns", 1}, {"min", 60e9}};
    const char *unit = text;
    double number = setting_take_decimal(&unit);
    bool has_number = strcspn(text, "0123456789") < (size_t)(unit - text);
    unit += strspn(unit, " ");
    for (size_t i = 0; has_number && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0 && number * units[i].ns < 0x1p62) {
            *(uint64_t *)value = word_max((uint64_t)(number * units[i].ns + 0.5), number > 0);
            return true;
        }
    }
    return problem_set(problem, "'%s' is not a time such as 1.5s, 20ms or 100us", text);
}

bool setting_parse_number(const char *text, void *value, struct problem *problem)
{
    const char *digits = text + strspn(text, " \t");
    char *end = NULL;
    int saved_errno = errno;
    errno = 0;
    *(setting_number *)value = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    bool is_good = isdigit((unsigned char)*digits) && errno == 0 && !end[strspn(end, " \t\r\n")];
    errno = saved_errno;
    return is_good || problem_set(problem, "'%s' is not a whole number from 0 to 2^64 - 1", text);
}

bool setting_parse_count(const char *text, void *value, struct problem *problem)
{
    char *end = NULL;
    uint64_t count = *(uint64_t *)value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && count > 0 && count < UINT64_MAX) ||
           problem_set(problem, "'%s' is not a number from 1 up", text);
}

const struct setting setting_table[] = {
#define SETTING(member, kind, ...) {__VA_ARGS__, offsetof(struct settings, member), setting_parse_##kind},
#include "base/settings.def"
    {0},
};

bool setting_is_for_mock(const struct setting *setting)
{
    static const bool rows[] = {
#define SETTING(...) false,
#define MOCK_SETTING(...) true,
#include "base/settings.def"
    };
    return rows[setting - setting_table];
}

bool settings_from_environment(struct settings *settings, struct problem *problem)
{
    *settings = (struct settings){0};
    bool ok = true;
    for (const struct setting *setting = setting_table; setting->parse; setting++) {
        void *value = (char *)settings + setting->offset;
        struct problem cause;
        if (setting->fallback)
            setting->parse(setting->fallback, value, &cause);
        const char *text = secure_getenv(setting->variable);
        if (text && *text && !setting->parse(text, value, &cause))
            ok = problem_set(problem, "%s: %s", setting->variable, cause.text);
    }
    if (settings->append && settings->force)
        return problem_set(problem, "--append and --force (CLTAP_APPEND, CLTAP_FORCE) exclude each other");
    return ok;
}
