#include "index/devices.h"

#include "base/option_words.h"
#include "mock/profile/answers.h"
#include "mock/profile/built_in.h"
#include "mock/profile/formats.h"
#include "mock/profile/queries.h"
#include "mock/profile/write.h"
#include "trace/read/content.h"
#include "trace/read/reader.h"

static uint64_t find_number(struct trace_value facts, uint64_t handle, uint64_t key)
{
    struct cursor rest = trace_value_open(facts);
    for (struct trace_fact fact; trace_fact_take(&rest, &fact);)
        if (fact.handle == handle && fact.key == key)
            return trace_value_number(fact.answer);
    return 0;
}

static void add_formats(struct profile *profile, const struct trace_fact *fact)
{
    struct profile_format format = {(cl_mem_object_type)fact->detail, fact->detail >> 32, {0}};
    if (format.type < FORMATS_FIRST_TYPE || format.type > FORMATS_LAST_TYPE)
        return;
    for (size_t at = 0; at + sizeof format.format <= fact->answer.word; at += sizeof format.format) {
        memcpy(&format.format, fact->answer.bytes + at, sizeof format.format);
        formats_add(profile, format);
    }
}

static void add_facts(struct profile *profile, struct trace_value facts, uint64_t device)
{
    uint64_t platform = find_number(facts, device, CL_DEVICE_PLATFORM);
    struct cursor rest = trace_value_open(facts);
    for (struct trace_fact fact; trace_fact_take(&rest, &fact);) {
        const struct api_member *query = fact.key <= UINT32_MAX ? query_of((cl_uint)fact.key) : NULL;
        if (fact.answer.bytes && fact.handle == device && fact.key == TRACE_FACT_IMAGE_FORMATS)
            add_formats(profile, &fact);
        else if (fact.answer.bytes && query && !query_is_mocks(query) &&
                 fact.handle == (query_is_platforms((cl_uint)fact.key) ? platform : device))
            profile_set(profile, (cl_uint)fact.key, fact.answer.bytes, fact.answer.word);
    }
    profile->platform_version = api_version_after(profile_text(profile, CL_PLATFORM_VERSION), "OpenCL ");
    profile->version = api_version_after(profile_text(profile, CL_DEVICE_VERSION), "OpenCL ");
    for (size_t i = 0; i < query_count(); i++)
        if (!query_is_offered(profile, query_at(i)))
            profile_remove(profile, query_at(i)->value);
}

/* No query tells what a vendor's compiler defines, so a built-in profile of the same platform must. */
static void add_macros(json_t *object)
{
    for (const struct embedded_file *each = built_in_profiles; each->name; each++) {
        json_auto_t *known = json_loads(each->text, 0, NULL);
        json_t *macros = json_object_get(known, "macros");
        if (macros &&
            json_equal(json_object_get(known, "CL_PLATFORM_NAME"), json_object_get(object, "CL_PLATFORM_NAME")))
            json_object_set(object, "macros", macros);
    }
}

static json_t *describe(struct trace_value facts, uint64_t device, char **name)
{
    struct profile profile = {.is_captured = true, .description = strdup("")};
    add_facts(&profile, facts, device);
    *name = g_strconcat(profile_text(&profile, CL_PLATFORM_NAME), "\n", profile_text(&profile, CL_DEVICE_NAME), NULL);
    json_t *object = profile_to_json(&profile);
    add_macros(object);
    profile_finish(&profile);
    return object;
}

/* Answers such as the free memory differ between processes, so devices go by their names: there are as many of a name
 * as any one process had. */
struct census {
    json_t *profiles;
    GHashTable *options; /* the words in the builds that succeeded */
    GHashTable *counts;  /* by name, and by process and name */
    GHashTable *handles; /* by process and handle */
};

static size_t count_up(GHashTable *counts, const char *key)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, g_strdup(key), word_pointer(count));
    return count;
}

static void add_devices(struct census *census, const struct trace_process *process, struct trace_value facts)
{
    struct cursor rest = trace_value_open(facts);
    for (struct trace_fact fact; trace_fact_take(&rest, &fact);) {
        if (fact.key != CL_DEVICE_PLATFORM || find_number(facts, fact.handle, CL_DEVICE_PARENT_DEVICE) ||
            !g_hash_table_add(census->handles, g_strdup_printf("%p %" G_GUINT64_FORMAT, (void *)process, fact.handle)))
            continue;
        g_autofree char *name = NULL;
        json_auto_t *json = describe(facts, fact.handle, &name);
        g_autofree char *own = g_strdup_printf("%p %s", (void *)process, name);
        if (json && count_up(census->counts, own) > GPOINTER_TO_SIZE(g_hash_table_lookup(census->counts, name))) {
            count_up(census->counts, name);
            json_array_append(census->profiles, json);
        }
    }
}

/* No query tells which options a vendor's compiler takes either. Those that bring in a file would hide code from us. */
static void add_options(struct census *census, const struct trace_call *call)
{
    enum api_function_id id = call->function->id;
    if ((id != API_clBuildProgram && id != API_clCompileProgram && id != API_clLinkProgram) || !call->is_finished ||
        call->status != CL_SUCCESS)
        return;
    struct trace_value value = call->values[api_find_named(call->function, "options")];
    g_autofree char *text =
        value.bytes ? g_utf8_make_valid((const char *)value.bytes, (gssize)value.word) : g_strdup("");
    struct option_words words = {.rest = text};
    for (const char *word = NULL; (word = option_words_next(&words));) {
        bool is_valued =
            option_words_value(&words, "-D") || option_words_value(&words, "-U") || option_words_value(&words, "-I");
        if (!is_valued && !g_str_has_prefix(word, "-i") && !g_str_has_prefix(word, "--i") && !strchr(word, ' '))
            g_hash_table_add(census->options, g_strdup(word));
    }
    blob_free(&words.word);
}

static void write_profiles(const struct census *census, GPtrArray *to)
{
    g_autofree char **words = (char **)g_hash_table_get_keys_as_array(census->options, NULL);
    g_autofree char *options = g_strjoinv(" ", words);
    for (size_t i = 0; i < json_array_size(census->profiles); i++) {
        json_t *profile = json_array_get(census->profiles, i);
        if (*options)
            json_object_set_new(profile, "build_options", json_string(options));
        g_ptr_array_add(to, json_dumps(profile, JSON_COMPACT));
    }
}

GPtrArray *devices_of_trace(const char *path)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) handles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_auto_t *described = json_array();
    struct census census = {described, options, counts, handles};
    struct trace_reader reader;
    struct problem problem;
    bool is_open = trace_reader_init(&reader, path, &problem);
    reader.shows_hidden = true;
    struct trace_note note;
    for (const struct trace_call *call = NULL; is_open && (call = trace_reader_next(&reader));)
        if (trace_call_note(call, &note) && note.kind == TRACE_NOTE_FACTS)
            add_devices(&census, call->process, note.text);
        else
            add_options(&census, call);
    trace_reader_finish(&reader);
    write_profiles(&census, profiles);
    if (!is_open)
        message("%s", problem.text);
    else if (profiles->len == 0)
        message("%s describes no device, as its program made no context", path);
    return profiles->len ? g_steal_pointer(&profiles) : NULL;
}
