#include "replay/script/build_options.h"

#include "base/directives.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glib.h>

static const struct {
    const char *name;
    enum build_option_kind kind;
} valued[] = {
    {"-D", BUILD_OPTION_MACRO},        {"-U", BUILD_OPTION_MACRO},       {"-I", BUILD_OPTION_FOLDER},
    {"-isystem", BUILD_OPTION_FOLDER}, {"-iquote", BUILD_OPTION_FOLDER}, {"-idirafter", BUILD_OPTION_FOLDER},
    {"-include", BUILD_OPTION_FILE},   {"-imacros", BUILD_OPTION_FILE},
};

/* Patterns for fnmatch(), with its extensions. No * matches a path or a list: see kind_of_flag(). */
static const char *const plain_flags[] = {
    "-cl-@(std=*|single-precision-constant|denorms-are-zero|fp32-correctly-rounded-divide-sqrt|opt-disable)",
    "-cl-@(strict-aliasing|mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math)",
    "-cl-@(kernel-arg-info|uniform-work-group-size|no-subgroup-ifp)",
    "-@(create-library|enable-link-options|spir-std=*)",
    "-@(w|W*|pedantic|pedantic-errors)",
    "-g?([0-3]|line-tables-only)",
    "-O?([0-9sgz]|fast)",
    "-f?(no-)@(fast-math|finite-math-only|unsafe-math-optimizations|signed-zeros|math-errno|strict-aliasing)",
    "-f?(no-)@(unroll-loops|vectorize|slp-vectorize|inline|inline-functions|builtin|wrapv)",
    "-f@(fp-contract|denormal-fp-math|error-limit)=*",
};

static const char *const vendor_flags[] = {
    "-cl-*",
    "-nv-m@(32|64)",
    "-ze-opt-*",
    "-qcom-accelerate-16-bit",
    "-f?(no-)bin-@(source|llvmir|amdil|exe|hsail)",
    "-m?(no-)@(cumode|wavefrontsize64)",
    "-@(legacy|frontend=*)",
};

static bool matches(const char *word, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], word, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* A comma would hand options on to another tool, as in -Wp,-MD,file. */
static enum build_option_kind kind_of_flag(const char *word)
{
    enum { MAX_FLAG_BYTES = 1024 };
    const char *allowed = g_str_has_prefix(word, "-cl-ext=") ? G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_=+-,"
                                                             : G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_=+-.#";
    if (word[strspn(word, allowed)] || strstr(word, "..") || strlen(word) > MAX_FLAG_BYTES)
        return BUILD_OPTION_UNSAFE;
    if (matches(word, plain_flags, COUNT_OF(plain_flags)))
        return BUILD_OPTION_PLAIN;
    return matches(word, vendor_flags, COUNT_OF(vendor_flags)) ? BUILD_OPTION_VENDOR : BUILD_OPTION_UNSAFE;
}

/* A word may start at any white space or after a closing quote. A minus that no letter follows names no option. */
bool build_option_hides_another(const char *text, size_t bytes)
{
    enum { WITHIN, AT_START, AFTER_DASH } place = WITHIN;
    bool is_quoted = false;
    for (const char *at = text; at < text + bytes; at++) {
        is_quoted ^= *at == '"';
        if (isspace((unsigned char)*at) || (*at == '"' && !is_quoted && place == WITHIN))
            place = AT_START;
        else if ((place == AT_START && *at == '@') || (place == AFTER_DASH && (g_ascii_isalpha(*at) || *at == '_')))
            return true;
        else if (!strchr("\"'\\", *at))
            place = *at == '-' && place != WITHIN ? AFTER_DASH : WITHIN;
    }
    return false;
}

static bool is_value_safe(const struct build_option *option)
{
    /* Without a value, the option would take the next word for one. */
    const char *value = option->value + strspn(option->value, "'");
    if (option->kind == BUILD_OPTION_MACRO)
        return identifier_length(skip_blanks(value));
    return *value && !isspace((unsigned char)*value) && !strchr("-@", *value);
}

/* Moves past the next word if the pattern matches it. */
static bool take_word(struct option_words *words, const char *pattern)
{
    enum { MAX_WORD_BYTES = 32 };
    const char *before = words->rest;
    const char *word = option_words_next(words);
    bool is_taken = word && strlen(word) <= MAX_WORD_BYTES && matches(word, &pattern, 1);
    if (!is_taken)
        words->rest = before;
    return is_taken;
}

static void classify(struct option_words *words, const char *word, struct build_option *option)
{
    for (size_t i = 0; i < COUNT_OF(valued); i++) {
        if ((option->value = option_words_value(words, valued[i].name))) {
            option->name = valued[i].name;
            option->kind = valued[i].kind;
            if (!is_value_safe(option))
                option->kind = BUILD_OPTION_UNSAFE;
            return;
        }
    }
    if (strcmp(word, "-x") == 0)
        option->kind = take_word(words, "@(spir|cl|clc|clc[+][+]|clcpp)") ? BUILD_OPTION_PLAIN : BUILD_OPTION_UNSAFE;
    else if ((option->kind = kind_of_flag(word)) == BUILD_OPTION_VENDOR)
        take_word(words, "?(sm_)+([0-9])"); /* as in -cl-nv-maxrregcount 32 */
}

bool build_option_next(struct option_words *words, struct build_option *option)
{
    const char *word = option_words_next(words);
    if (!word)
        return false;
    *option = (struct build_option){.written = words->written};
    classify(words, word, option);
    option->written_bytes = (size_t)(words->rest - option->written);
    if (build_option_hides_another(option->written, option->written_bytes))
        option->kind = BUILD_OPTION_UNSAFE;
    return true;
}
