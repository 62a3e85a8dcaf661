#include "api/function_set.h"

#include "base/suggestion.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool in_group(const struct api_function *function, const char *group)
{
    for (const char *name = function->groups; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        if (strncasecmp(name, group, length) == 0 && !group[length])
            return true;
        name += length;
    }
    return false;
}

static bool refuse_pattern(const char *pattern, struct problem *problem)
{
    bool is_group = pattern[0] == '%';
    struct suggestion suggestion = {.typed = pattern + is_group};
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++) {
        if (each->id == API_data_note)
            continue;
        char groups[128];
        snprintf(groups, sizeof groups, "%s", each->groups);
        char *rest = NULL;
        for (char *name = strtok_r(groups, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
            suggestion_consider(&suggestion, name);
        if (!is_group)
            suggestion_consider(&suggestion, each->name);
    }
    return problem_set(problem, "no %s matches %s%s", is_group ? "group" : "function or group", pattern,
                       suggestion.text);
}

static bool mark_pattern(struct function_set *set, const char *pattern, bool mark, struct problem *problem)
{
    bool is_group = pattern[0] == '%';
    const char *name = pattern + is_group;
    bool found = false;
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++) {
        const struct api_function *function = &api_functions[i];
        if (function->id != API_data_note &&
            (in_group(function, name) || (!is_group && fnmatch(name, function->name, FNM_CASEFOLD) == 0))) {
            set->has[i] = mark;
            found = true;
        }
    }
    return found || refuse_pattern(pattern, problem);
}

static bool mark_patterns(struct function_set *set, const char *patterns, bool mark, struct problem *problem)
{
    char *copy = strdup(patterns);
    if (!copy)
        return problem_set(problem, "out of memory");
    bool ok = true;
    char *rest = NULL;
    for (char *each = strtok_r(copy, ", \t\r\n", &rest); each && ok; each = strtok_r(NULL, ", \t\r\n", &rest))
        ok = mark_pattern(set, each, mark, problem);
    free(copy);
    return ok;
}

bool function_set_choose(struct function_set *set, const char *only, const char *skip, struct problem *problem)
{
    memset(set->has, !only, sizeof set->has);
    set->has_unknown = !only;
    return (!only || mark_patterns(set, only, true, problem)) && (!skip || mark_patterns(set, skip, false, problem));
}
