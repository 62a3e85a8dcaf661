#include "replay/survey.h"

#include "replay/origin.h"
#include "replay/script/script.h"
#include "trace/read/address_tree.h"

struct recorded_root *survey_root(const struct survey *survey, uint64_t handle)
{
    for (guint i = 0; i < survey->roots->len; i++)
        if (((struct recorded_root *)survey->roots->pdata[i])->handle == handle)
            return survey->roots->pdata[i];
    return NULL;
}

static void free_root(void *data)
{
    struct recorded_root *root = data;
    g_free(root->name);
    g_free(root->driver_version);
    needs_finish(&root->needs);
    g_free(root);
}

static void free_survey(void *data)
{
    struct survey *survey = data;
    g_free(survey->path);
    g_free(survey->title);
    g_array_unref(survey->numbering);
    g_ptr_array_unref(survey->roots);
    g_tree_unref(survey->hosts);
    g_hash_table_unref(survey->sources);
    g_free(survey);
}

static struct survey *new_survey(const struct plan *plan, const struct trace_file *file)
{
    g_autofree char *program = g_path_get_basename(file->header.command);
    g_autofree char *name = layout_plain_name(trace_value_of_text(program));
    struct survey survey = {
        .path = g_canonicalize_filename(file->path, NULL),
        .title = g_strdup_printf("%.64s (process %u)", name, file->header.pid),
        .numbering = g_array_new(false, false, sizeof(struct renumbering)),
        .roots = g_ptr_array_new_with_free_func(free_root),
        .hosts = address_tree_new(g_free),
        .sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .origins = plan->origins,
    };
    char *real = realpath(file->path, NULL); /* the lexical path is wrong where .. follows a link */
    if (real) {
        g_free(survey.path);
        survey.path = real;
    }
    return g_memdup2(&survey, sizeof survey);
}

/* Each process is read alone, but its calls go by the numbers that they have in the whole trace. */
static void renumber(struct plan *plan, struct trace_reader *reader)
{
    g_autoptr(GHashTable) surveys = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < plan->surveys->len; i++)
        g_hash_table_insert(surveys, reader->processes->pdata[i], plan->surveys->pdata[i]);
    const struct trace_process *last = NULL;
    struct survey *survey = NULL;
    for (const struct trace_call *call = NULL; (call = trace_reader_next(reader)); last = call->process) {
        if (call->process != last || !survey) {
            survey = g_hash_table_lookup(surveys, call->process);
            g_array_append_vals(survey->numbering, &(struct renumbering){survey->calls + 1, call->seq}, 1);
        }
        survey->calls++;
    }
}

static bool list_processes(struct plan *plan, const char *path, bool needs_data)
{
    plan->path = path;
    plan->surveys = g_ptr_array_new_with_free_func(free_survey);
    plan->origins = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, origin_unref);
    struct trace_reader reader;
    struct problem problem;
    bool is_open = trace_reader_init(&reader, path, &problem);
    for (guint i = 0; is_open && i < reader.processes->len; i++) {
        const struct trace_file *file = &((struct trace_process *)reader.processes->pdata[i])->file;
        g_ptr_array_add(plan->surveys, new_survey(plan, file));
        is_open = !needs_data || file->header.flags & TRACE_HAS_DATA ||
                  problem_set(&problem,
                              "%s was recorded without --data, so it has no buffer contents; record it again "
                              "with `cltap record --data`",
                              file->path);
    }
    if (!is_open)
        message("%s", problem.text);
    else if (plan->surveys->len > 1)
        renumber(plan, &reader);
    if (is_open && needs_data)
        trace_reader_report_ends(&reader);
    is_open = is_open && !trace_reader_is_damaged(&reader);
    trace_reader_finish(&reader);
    return is_open;
}

struct surveyor {
    struct survey *survey;
    GHashTable *unused; /* the replacements that no program has taken */
};

static bool take(void *data, const struct step *step)
{
    struct surveyor *surveyor = data;
    if (step->kind != STEP_CALL || !step->recorded || step->status != CL_SUCCESS || step->expectation != EXPECT_STATUS)
        return true;
    struct recorded_root *platform = survey_root(surveyor->survey, step->platform->recorded);
    if (platform)
        needs_add(&platform->needs, step);
    if (step->function->id == API_clCreateProgramWithSource && step->args[step->function->returned].entity)
        g_hash_table_remove(surveyor->unused, word_pointer(step->args[step->function->returned].entity->number));
    return true;
}

static void add_key(void *key, void *value, void *set)
{
    (void)value;
    g_hash_table_add(set, key);
}

bool plan_init(struct plan *plan, const char *path, const struct script_options *options)
{
    if (!list_processes(plan, path, true))
        return false;
    g_autoptr(GHashTable) unused = g_hash_table_new(NULL, NULL);
    if (options->replacements)
        g_hash_table_foreach(options->replacements, add_key, unused);
    uint64_t launches = 0;
    for (guint i = 0; i < plan->surveys->len; i++) {
        struct survey *survey = plan->surveys->pdata[i];
        survey->first_launch = launches;
        if (script_survey(survey, options, take, &(struct surveyor){survey, unused}) != SCRIPT_DONE)
            return false;
        launches += survey->launches;
    }
    g_autoptr(GList) numbers = g_hash_table_get_keys(unused);
    if (numbers)
        message("--replace-program: no program#%" G_GUINT64_FORMAT " is made from a source or a binary in %s%s",
                (uint64_t)(uintptr_t)numbers->data, path, options->until ? " up to that call" : "");
    return !numbers;
}

bool plan_init_blank(struct plan *plan, const char *path)
{
    return list_processes(plan, path, false);
}

void plan_finish(struct plan *plan)
{
    g_ptr_array_unref(plan->surveys);
    g_hash_table_unref(plan->origins);
}
