/* One launch, with the inputs that it has when the trace is replayed up to there. */
#include "replay/extract/extract.h"
#include "replay/extract/recipe.h"
#include "replay/extract/snapshot.h"
#include "replay/extract/statement.h"
#include "replay/replay.h"
#include "trace/read/address_tree.h"

#include <inttypes.h>
#include <sys/mman.h>

enum progress { PROGRESS_NONE, PROGRESS_REFUSED, PROGRESS_UNCHECKED, PROGRESS_DONE };

/* The observer's, in the replay's child process. */
struct cutting {
    const struct extract_request *request;
    enum progress *progress; /* shared with the parent */
    struct reproducer reproducer;
    struct snapshot snapshot;
    struct entity *queue;
    struct entity *newest; /* an allocation that the player is about to make; counted */
};

static void track_allocations(struct cutting *cutting, const struct step *step, int player)
{
    GTree *live = cutting->snapshot.allocations;
    struct entity *newest = g_steal_pointer(&cutting->newest);
    if (newest)
        g_tree_insert(live, word_pointer(newest->values[player]), newest);
    if (step->kind == STEP_GONE && step->target->kind == ENTITY_ALLOCATION)
        g_tree_remove(live, word_pointer(step->target->values[player]));
    int8_t returned = step->kind == STEP_CALL ? step->function->returned : -1;
    struct entity *made = returned >= 0 ? step->args[returned].entity : NULL;
    if (made && made->kind == ENTITY_ALLOCATION && made->memory)
        cutting->newest = entity_ref(made);
}

/* The options of a build name the folders of the replay's scratch folder that its files are in. */
static bool copy_build_files(struct reproducer *reproducer, const char *options)
{
    g_autoptr(GDir) homes = g_dir_open("files", 0, NULL);
    for (const char *name = NULL; homes && (name = g_dir_read_name(homes));) {
        g_autofree char *path = g_build_filename("files", name, NULL);
        if (strstr(options, path) && !output_folder_copy(reproducer->folder, path, &reproducer->problem))
            return false;
    }
    return true;
}

static bool has_no_pipe(const GPtrArray *entities, struct problem *problem)
{
    for (guint i = 0; i < entities->len; i++)
        if (entity_is(entities->pdata[i], API_TYPE_PIPE))
            return problem_set(problem, "the launch takes a pipe, whose packets cannot be read; extract the whole "
                                        "trace, or use --until");
    return true;
}

static void write_launch(struct cutting *cutting, const struct step *step)
{
    struct listing *listing = &cutting->reproducer.listing;
    struct step alone = *step;
    alone.expectation = EXPECT_STATUS;
    /* The wait list comes just before the event. */
    for (int i = step->function->event - 2; i <= step->function->event; i++)
        alone.args[i] = operand_number(0);
    listing_remark(listing, "Launch %" PRIu64 ": %s", step->launch->number, step->launch->kernel->kernel.name);
    listing->seq = step->seq;
    statement_call(&cutting->reproducer, &alone);
    listing->seq = 0;
    listing_add(listing, "CHECK(clFinish(%s));", reproducer_name(&cutting->reproducer, cutting->queue));
}

static bool write_inputs(struct cutting *cutting, const struct step *step)
{
    struct reproducer *reproducer = &cutting->reproducer;
    const struct launch *launch = step->launch;
    g_autoptr(GPtrArray) made = g_ptr_array_new();
    g_autoptr(GString) options = g_string_new(NULL);
    struct cooking cooking = {reproducer, made, options};
    cutting->queue = step->args[step->function->queue].entity;
    recipe_write(&cooking, cutting->queue);
    listing_remark(&reproducer->listing, "The kernel and its arguments");
    recipe_write(&cooking, launch->kernel);
    if (!has_no_pipe(made, &reproducer->problem) || !copy_build_files(reproducer, options->str))
        return false;
    snapshot_read_inputs(&cutting->snapshot, launch, made);
    for (guint i = 0; i < cutting->snapshot.parts->len; i++)
        recipe_write(&cooking, g_array_index(cutting->snapshot.parts, struct part, i).root);
    if (cutting->snapshot.parts->len > 0)
        listing_remark(&reproducer->listing, "What their memory held");
    snapshot_write_loads(&cutting->snapshot, cutting->queue);
    write_launch(cutting, step);
    return true;
}

/* Publishes the folder before the launch runs, which the driver may not survive. */
static bool cut_before(struct cutting *cutting, const struct step *step)
{
    struct reproducer *reproducer = &cutting->reproducer;
    if (step->launch->is_late)
        return problem_set(&reproducer->problem,
                           "launch %" PRIu64 " was enqueued while a user event or a semaphore held commands back, so "
                           "there is no moment at which to read its inputs; extract the whole trace, or use --until",
                           step->launch->number);
    if (!write_inputs(cutting, step))
        return false;
    reproducer_tell(reproducer,
                    "This program makes one kernel launch of %s: launch %" PRIu64 ", of %s, which was call %" PRIu64
                    ". cltap extract wrote it from a trace. The inputs are those of a replay on %s.",
                    reproducer->survey->title, step->launch->number, step->launch->kernel->kernel.name, step->seq,
                    player_device_name(cutting->snapshot.player));
    size_t length = reproducer->about->len;
    reproducer_tell(reproducer, "The launch did not end there, so no output is checked.");
    bool ok = reproducer_publish(reproducer);
    g_string_truncate(reproducer->about, length);
    return ok;
}

static bool cut_after(struct cutting *cutting, const struct launch *launch)
{
    struct reproducer *reproducer = &cutting->reproducer;
    snapshot_read_outputs(&cutting->snapshot);
    listing_remark(&reproducer->listing, "What it may have written");
    guint count = snapshot_write_checks(&cutting->snapshot, cutting->queue);
    reproducer_tell(reproducer, "The expected output is what the launch gave there, not what was recorded.");
    if (!reproducer_publish(reproducer))
        return false;
    message("wrote %s: launch %" PRIu64 " of %s, and %u result%s to check; the expected output is that of %s",
            reproducer->folder->name, launch->number, launch->kernel->kernel.name, count, count == 1 ? "" : "s",
            player_device_name(cutting->snapshot.player));
    return true;
}

static bool observe(void *data, const struct step *step, struct player *player, enum replay_verdict *verdict)
{
    struct cutting *cutting = data;
    cutting->snapshot.player = player;
    track_allocations(cutting, step, player_index(player));
    recipe_learn(step);
    if (step->kind == STEP_READY || !step->launch || step->launch->number != cutting->request->script.watched_launch)
        return true;
    bool is_before = step->kind == STEP_CALL;
    bool ok = is_before ? cut_before(cutting, step) : cut_after(cutting, step->launch);
    if (!ok)
        message("%s", cutting->reproducer.problem.text);
    if (ok || is_before)
        *cutting->progress = !ok ? PROGRESS_REFUSED : is_before ? PROGRESS_UNCHECKED : PROGRESS_DONE;
    if (ok && is_before)
        return true;
    *verdict = ok ? REPLAY_CLEAN : REPLAY_FAILED;
    return false;
}

static struct survey *find_process(const struct plan *plan, uint64_t launch)
{
    uint64_t total = 0;
    for (guint i = 0; i < plan->surveys->len; i++) {
        struct survey *survey = plan->surveys->pdata[i];
        if (launch > survey->first_launch && launch - survey->first_launch <= survey->launches)
            return survey;
        total += survey->launches;
    }
    message("there is no launch %" PRIu64 "; the trace has %" PRIu64, launch, total);
    return NULL;
}

static enum progress replay_to_launch(const struct plan *plan, const struct survey *survey,
                                      const struct extract_request *request, enum progress *progress)
{
    struct cutting cutting = {.request = request, .progress = progress};
    reproducer_init(&cutting.reproducer, request->folder, survey, &request->tolerance);
    g_autoptr(GTree) allocations = address_tree_new(entity_unref);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct part));
    cutting.snapshot = (struct snapshot){&cutting.reproducer, NULL, allocations, parts};
    struct replay_request replay = {.driver = request->driver,
                                    .tolerance = request->tolerance,
                                    .script = request->script,
                                    .observe = observe,
                                    .observer_data = &cutting};
    replay.script.from_source = true;
    replay_run(plan, &replay);
    reproducer_finish(&cutting.reproducer);
    return *progress;
}

bool extract_launch(const struct plan *plan, const struct extract_request *request)
{
    uint64_t launch = request->script.watched_launch;
    struct survey *survey = find_process(plan, launch);
    if (!survey)
        return false;
    enum progress *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        message("out of memory");
        return false;
    }
    enum progress progress = replay_to_launch(plan, survey, request, shared);
    munmap(shared, sizeof *shared);
    if (progress == PROGRESS_NONE)
        message("the replay did not get as far as launch %" PRIu64 "; try another --driver, or extract the trace "
                "without --launch, which needs none",
                launch);
    if (progress == PROGRESS_UNCHECKED)
        message("wrote %s: launch %" PRIu64 ", whose output could not be had, so the reproducer checks only statuses",
                request->folder->name, launch);
    return progress >= PROGRESS_UNCHECKED;
}
