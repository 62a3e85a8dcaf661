#include "mock/compile/options.h"

#include "api/api.h"
#include "base/hash.h"
#include "base/option_words.h"
#include "mock/profile/answers.h"

#include <ctype.h>
#include <stdlib.h>

enum { TO_CLANG = 1, TO_REFERENCE = 2, TO_BOTH = 3, IN_LINK = 4 };

static const struct flag {
    const char *name;
    unsigned use;
    cl_version since;
} flags[] = {
    {"-w", TO_CLANG, 0},
    {"-Werror", TO_CLANG, 0},
    {"-g", 0, 0},
    {"-cl-single-precision-constant", TO_BOTH, 0},
    {"-cl-denorms-are-zero", TO_REFERENCE | IN_LINK, 0},
    {"-cl-fp32-correctly-rounded-divide-sqrt", TO_REFERENCE, OPENCL(1, 2)},
    {"-cl-opt-disable", TO_REFERENCE, 0},
    {"-cl-strict-aliasing", 0, 0},
    {"-cl-mad-enable", TO_REFERENCE, 0},
    {"-cl-no-signed-zeros", TO_REFERENCE | IN_LINK, 0},
    {"-cl-unsafe-math-optimizations", TO_REFERENCE | IN_LINK, 0},
    {"-cl-finite-math-only", TO_BOTH | IN_LINK, 0},
    {"-cl-fast-relaxed-math", TO_BOTH | IN_LINK, 0},
    {"-cl-kernel-arg-info", 0, OPENCL(1, 2)},
    {"-cl-uniform-work-group-size", 0, OPENCL(2, 0)},
    {"-cl-no-subgroup-ifp", IN_LINK, OPENCL(2, 1)},
};

struct reader {
    struct options *options;
    const struct profile *profile;
    enum options_use use;
    struct blob *log;
    struct option_words words;
    cl_version language;
    unsigned effective; /* a bit for each of the flags that change results */
    bool is_il, enables_link_options, is_uniform;
    struct options given; /* the program's own, which come after the device's */
};

static void add_argument(struct options *options, const char *first, const char *second)
{
    pack_text(&options->arguments, first);
    if (second)
        pack_text(&options->arguments, second);
}

static void undefine(struct options *options, const char *name)
{
    add_argument(options, "-U", name);
    blob_add_format(&options->prelude, "#undef %.*s\n", (int)strcspn(name, "\r\n"), name);
}

/* NAME or NAME=VALUE. A compiler stops at a line break, and so must we. */
static void define(struct options *options, const char *definition)
{
    int name_length = (int)strcspn(definition, "=\r\n");
    const char *value = definition[name_length] == '=' ? definition + name_length + 1 : "1";
    add_argument(options, "-D", definition);
    blob_add_format(&options->prelude, "#undef %.*s\n#define %.*s %.*s\n\n", (int)strcspn(definition, "(=\r\n"),
                    definition, name_length, definition, (int)strcspn(value, "\r\n"), value);
}

static enum options_verdict refuse(struct reader *reader, enum options_verdict verdict, const char *option,
                                   const char *reason)
{
    blob_add_format(reader->log, "error: the option '%s' %s\n", option, reason);
    return verdict;
}

/* -D, -U and -I, whose value may be the next word. */
static enum options_verdict read_valued(struct reader *reader, const char *word)
{
    char option[3] = {word[0], word[1]};
    const char *value = option_words_value(&reader->words, option);
    if (!*value)
        return refuse(reader, OPTIONS_INVALID, option, "needs a value");
    if (option[1] != 'I' && !isalpha((unsigned char)*value) && *value != '_')
        return refuse(reader, OPTIONS_INVALID, option, "needs the name of a macro");
    if (option[1] == 'I')
        add_argument(&reader->given, option, value);
    else
        (option[1] == 'D' ? define : undefine)(&reader->given, value);
    return OPTIONS_VALID;
}

static cl_version own_language(const struct profile *profile)
{
    cl_version version = api_parse_version(profile_text(profile, CL_DEVICE_OPENCL_C_VERSION));
    return version ? version : OPENCL(1, 0);
}

static bool is_vendors(const struct profile *profile, const char *option)
{
    return words_have(profile->build_options, option);
}

static enum options_verdict read_language(struct reader *reader, const char *word)
{
    static const char *const known[] = {"CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1"};
    reader->language = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(strchr(word, '=') + 1, known[i]) == 0)
            reader->language = api_parse_version(known[i]);
    if (!reader->language)
        return refuse(reader, OPTIONS_INVALID, word, "names no version of OpenCL C");
    bool is_supported = reader->language <= own_language(reader->profile) || is_vendors(reader->profile, word);
    size_t count = 0;
    const cl_name_version *all = profile_names(reader->profile, CL_DEVICE_OPENCL_C_ALL_VERSIONS, &count);
    for (size_t i = 0; i < count; i++)
        is_supported |= all[i].version == reader->language;
    return is_supported ? OPTIONS_VALID
                        : refuse(reader, OPTIONS_UNSUPPORTED, word, "names a version that this device does not have");
}

static enum options_verdict read_flag(struct reader *reader, const struct flag *flag)
{
    if (strstr(flag->name, "correctly-rounded") &&
        !(profile_number(reader->profile, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
        return refuse(reader, OPTIONS_INVALID, flag->name,
                      "needs CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, which this device lacks");
    reader->options->tells_params |= strcmp(flag->name, "-cl-kernel-arg-info") == 0;
    reader->is_uniform |= strcmp(flag->name, "-cl-uniform-work-group-size") == 0;
    if (flag->use & TO_CLANG)
        add_argument(&reader->given, flag->name, NULL);
    if (flag->use & TO_REFERENCE) {
        blob_add_format(&reader->options->flags, "%s ", flag->name);
        reader->effective |= 1U << (flag - flags);
    }
    return OPTIONS_VALID;
}

static bool starts_with(const char *word, const char *start)
{
    return strncmp(word, start, strlen(start)) == 0;
}

static enum options_verdict read_option(struct reader *reader, const char *word)
{
    bool links = reader->use == OPTIONS_LINK;
    if (words_have(reader->profile->refused_build_options, word))
        return refuse(reader, OPTIONS_UNSUPPORTED, word, "is one that this device's compiler refuses");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (strcmp(word, flag->name) == 0 &&
            (reader->profile->version >= flag->since || is_vendors(reader->profile, word)) &&
            (!links || flag->use & IN_LINK))
            return read_flag(reader, flag);
    if (links && strcmp(word, "-create-library") == 0)
        reader->options->makes_library = true;
    else if (links && strcmp(word, "-enable-link-options") == 0)
        reader->enables_link_options = true;
    else if (!links && word[0] == '-' && word[1] && strchr("DUI", word[1]))
        return read_valued(reader, word);
    else if (!links && starts_with(word, "-cl-std="))
        return reader->is_il ? OPTIONS_VALID : read_language(reader, word);
    /* They tune a compiler that is not here. */
    else if (!is_vendors(reader->profile, word) &&
             !(starts_with(word, "-cl-nv-") && profile_has(reader->profile, "cl_nv_compiler_options")))
        return refuse(reader, OPTIONS_INVALID, word,
                      links ? "is not one of this device's linker" : "is not one of this device's compiler");
    else if (strcmp(word, "-cl-nv-verbose") != 0)
        reader->options->effects += hash_bytes(word, strlen(word), 0);
    return OPTIONS_VALID;
}

static void add_extension(struct options *options, struct blob *switches, const char *name, size_t length)
{
    struct blob copy = {0};
    blob_add(&copy, name, length);
    blob_add_format(switches, ",+%s", blob_as_text(&copy));
    define(options, blob_as_text(&copy));
    blob_free(&copy);
}

static void add_extensions(struct options *options, const struct profile *profile, cl_version language)
{
    struct blob switches = {0};
    blob_add_text(&switches, "-cl-ext=-all");
    for (struct word word = {profile_text(profile, CL_DEVICE_EXTENSIONS), 0}; word_next(&word);)
        add_extension(options, &switches, word.start, word.length);
    size_t count = 0;
    const cl_name_version *features = profile_names(profile, CL_DEVICE_OPENCL_C_FEATURES, &count);
    for (size_t i = 0; language >= OPENCL(3, 0) && i < count; i++)
        add_extension(options, &switches, features[i].name, strnlen(features[i].name, sizeof features->name));
    add_argument(options, "-Xclang", blob_as_text(&switches));
    blob_free(&switches);
}

/* Only NVIDIA's own target knows the constraints of inline PTX, and the built-in functions that stand for it. */
static const char *target_of(const struct profile *profile)
{
    bool is_narrow = profile_number(profile, CL_DEVICE_ADDRESS_BITS) == 32;
    if (profile_has(profile, "cl_nv_compiler_options"))
        return is_narrow ? "--target=nvptx-nvidia-nvcl" : "--target=nvptx64-nvidia-nvcl";
    return is_narrow ? "--target=spir" : "--target=spir64";
}

static void add_device(struct options *options, const struct profile *profile, cl_version language)
{
    /* Those of the target that libclang parses for. Under them, its header defines features that we did not ask for. */
    static const char *const foreign[] = {"__SPIR__",   "__SPIR",   "__SPIR32__",       "__SPIR32",
                                          "__SPIR64__", "__SPIR64", "__IMAGE_SUPPORT__"};
    struct blob text = {0};
    language = (cl_version)word_min(language, OPENCL(3, 0)); /* the newest that libclang knows */
    blob_add_format(&text, "-cl-std=CL%u.%u", CL_VERSION_MAJOR(language), CL_VERSION_MINOR(language));
    add_argument(options, blob_as_text(&text), target_of(profile));
    blob_add_format(&options->flags, "%s", language == OPENCL(1, 0) ? "-cl-std=CL1.1" : blob_as_text(&text));
    if (!profile_has(profile, "cl_khr_fp64")) /* as libclang then takes 1.0 */
        blob_add_text(&options->flags, " -cl-single-precision-constant");
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        undefine(options, foreign[i]);
    text.size = 0;
    blob_add_format(&text, "__OPENCL_VERSION__=%u",
                    CL_VERSION_MAJOR(profile->version) * 100 + CL_VERSION_MINOR(profile->version) * 10);
    define(options, blob_as_text(&text));
    blob_free(&text);
    if (profile_number(profile, CL_DEVICE_IMAGE_SUPPORT))
        define(options, "__IMAGE_SUPPORT__");
    if (!profile_number(profile, CL_DEVICE_ENDIAN_LITTLE))
        undefine(options, "__ENDIAN_LITTLE__");
    bool is_embedded = strcmp(profile_text(profile, CL_DEVICE_PROFILE), "EMBEDDED_PROFILE") == 0;
    if (is_embedded)
        define(options, "__EMBEDDED_PROFILE__");
    if (is_embedded && !profile_has(profile, "cles_khr_int64") && !profile_has(profile, "__opencl_c_int64"))
        add_argument(options, "-include", OPTIONS_NO_LONG);
    if (profile_has(profile, "cl_nv_compiler_options")) /* that compiler has the keyword */
        define(options, "asm=__asm__");
    add_extensions(options, profile, language);
    for (size_t i = 0; i < profile->macro_count; i++)
        define(options, profile->macros[i]);
}

enum options_verdict options_init(struct options *options, const char *text, enum options_use use, bool is_il,
                                  const struct profile *profile, struct blob *log)
{
    *options = (struct options){0};
    struct reader reader = {.options = options,
                            .profile = profile,
                            .use = use,
                            .is_il = is_il,
                            .log = log,
                            .words.rest = text,
                            .language = (cl_version)word_min(own_language(profile), OPENCL(1, 2))};
    enum options_verdict verdict = OPTIONS_VALID;
    for (const char *word = NULL; verdict == OPTIONS_VALID && (word = option_words_next(&reader.words));)
        verdict = read_option(&reader, word);
    if (verdict == OPTIONS_VALID && reader.enables_link_options && !options->makes_library)
        verdict = refuse(&reader, OPTIONS_INVALID, "-enable-link-options", "needs -create-library");
    if (verdict == OPTIONS_VALID && use != OPTIONS_LINK)
        add_device(options, profile, reader.language);
    if (use != OPTIONS_LINK || reader.effective)
        options->effects += hash_bytes(&reader.effective, sizeof reader.effective, reader.language);
    options->allows_uneven = !reader.is_uniform && (CL_VERSION_MAJOR(profile->version) == 2 ||
                                                    profile_number(profile, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
    options->may_be_uneven = options->allows_uneven && reader.language >= OPENCL(2, 0);
    blob_add(&options->arguments, reader.given.arguments.bytes, reader.given.arguments.size);
    blob_add(&options->prelude, reader.given.prelude.bytes, reader.given.prelude.size);
    options_finish(&reader.given);
    blob_free(&reader.words.word);
    return verdict;
}

void options_finish(struct options *options)
{
    blob_free(&options->arguments);
    blob_free(&options->flags);
    blob_free(&options->prelude);
}
