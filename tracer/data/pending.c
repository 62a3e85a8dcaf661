#include "tracer/data/pending.h"

#include "tracer/data/allocations.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
    SWEEP_EVERY = 256, /* commands, for programs that never wait */
    /* A program may have as many user events as writes. Each of either pays for this many second looks at a source. */
    LOOKS_EACH = 16,
};

struct pending {
    TAILQ_ENTRY(pending) link; /* in `writes`, if it has a source, and then in `ended` */
    uint64_t subject;
    struct usage usage;
    bool has_succeeded, is_noted_running;
};

struct running_watch {
    const struct call *call;
    const struct blob *claims;
};

TAILQ_HEAD(pending_list, pending);

static struct pending_list writes = TAILQ_HEAD_INITIALIZER(writes);
static struct pending_list ended = TAILQ_HEAD_INITIALIZER(ended);
static _Atomic size_t count; /* of those whose last note has not been written */
static size_t count_after_sweep;
static uint64_t looks_left;

void usage_draft_source(const struct call *call, struct usage *usage, uint64_t subject, enum trust trust,
                        struct blob *drafts)
{
    size_t before = drafts->size;
    results_draft_around(call, drafts,
                         (struct trace_note){.kind = TRACE_NOTE_WRITTEN, .subject = subject, .span = usage->source},
                         trust);
    struct digest state = hash_digest(trace_value_of_blob(drafts).bytes + before, drafts->size - before);
    if (digest_equals(state, usage->source_state))
        drafts->size = before;
    usage->source_state = state;
}

void pending_draft_sources(const struct call *call, struct blob *drafts)
{
    looks_left += LOOKS_EACH;
    for (struct pending *each = TAILQ_FIRST(&writes); each && looks_left > 0; each = TAILQ_NEXT(each, link)) {
        usage_draft_source(call, &each->usage, each->subject, TRUST_DOUBTFUL, drafts);
        looks_left--;
    }
}

static void enter(struct pending *pending)
{
    count++;
    if (pending->usage.source.address) {
        TAILQ_INSERT_TAIL(&writes, pending, link);
        looks_left += LOOKS_EACH;
    }
}

void pending_hear(struct pending *pending, cl_int status, void *data)
{
    const struct running_watch *watch = data;
    if (status <= CL_COMPLETE) {
        pending->has_succeeded = status == CL_COMPLETE;
        if (pending->usage.source.address)
            TAILQ_REMOVE(&writes, pending, link);
        TAILQ_INSERT_TAIL(&ended, pending, link);
    } else if (status == CL_RUNNING && watch && !pending->is_noted_running &&
               claims_overlap(&pending->usage.claims, watch->claims)) {
        pending->is_noted_running = true;
        notes_mark(watch->call, notes_now(watch->call), TRACE_NOTE_ENDED, pending->subject);
    }
}

bool pending_add(const struct call *call, struct usage *usage)
{
    data_lock();
    struct pending *pending = data_allocate(call, sizeof *pending);
    if (pending) {
        *pending = (struct pending){.subject = call->start_ns, .usage = *usage};
        *usage = (struct usage){0};
        enter(pending);
    }
    /* A sweep may look at every command of an out-of-order queue, so a long list has to double first. */
    bool is_due = count >= count_after_sweep + word_max(count_after_sweep, SWEEP_EVERY);
    data_unlock();
    if (!pending || !events_add(call, pending))
        return false;
    if (is_due)
        pending_sweep(call, POLL_THOROUGHLY);
    return true;
}

/* All ends come first: memory shows what the last of several commands has left, and a replay must get that far. */
static void publish_ended(const struct call *call)
{
    uint64_t ns = notes_now(call);
    struct pending *pending = NULL;
    TAILQ_FOREACH(pending, &ended, link)
    {
        notes_mark(call, ns, TRACE_NOTE_ENDED, pending->subject);
        result_arrive(&pending->usage.result, pending->has_succeeded);
    }
    for (struct pending *next = TAILQ_FIRST(&ended); (pending = next);) {
        next = TAILQ_NEXT(pending, link);
        result_publish(call, &pending->usage.result, pending->subject, TRUST_DOUBTFUL, ns);
        claims_release(call, &pending->usage.claims, true, ns);
        free(pending);
        count--;
    }
    TAILQ_INIT(&ended);
}

static void sweep(const struct call *call, enum poll_depth depth, struct running_watch *watch)
{
    if (count == 0)
        return;
    events_poll(depth, watch);
    data_lock();
    if (!TAILQ_EMPTY(&ended))
        publish_ended(call);
    if (depth == POLL_THOROUGHLY || count < count_after_sweep)
        count_after_sweep = count;
    data_unlock();
}

void pending_sweep(const struct call *call, enum poll_depth depth)
{
    sweep(call, depth, NULL);
}

void pending_sweep_running(const struct call *call, const struct blob *claims)
{
    sweep(call, POLL_THOROUGHLY, &(struct running_watch){call, claims});
}

void pending_forget(void)
{
    TAILQ_INIT(&writes);
    TAILQ_INIT(&ended);
    count = count_after_sweep = 0;
}
