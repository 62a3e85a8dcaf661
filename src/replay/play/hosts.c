#include "replay/play/hosts.h"

#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* Counted atomically, as a driver's thread may be the last to let go. */
struct pages {
    uint8_t *start;
    size_t bytes;
    /* Programs send the same data again, or what they have just read. This says what a part is known to hold, as its
     * note did; else it is empty. */
    struct span known;
    struct blob known_content;
};

static void unmap(void *data)
{
    struct pages *pages = data;
    munmap(pages->start, pages->bytes);
    blob_free(&pages->known_content);
}

static void release_pages(void *pages)
{
    g_atomic_rc_box_release_full(pages, unmap);
}

static struct pages *make_pages(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED && bytes >= HUGE_PAGE)
        madvise(start, bytes, MADV_HUGEPAGE); /* only saves page faults */
    return start == MAP_FAILED
               ? NULL
               : g_atomic_rc_box_dup(sizeof(struct pages), (&(struct pages){.start = start, .bytes = bytes}));
}

bool hosts_make(const struct player *player, struct entity *host, struct problem *problem)
{
    struct pages *pages = make_pages(host->recorded % PAGE + host->bytes);
    if (!pages)
        return problem_set(problem, "there are no %" G_GUINT64_FORMAT " bytes of host memory: %m", host->bytes);
    host->attachments[player->index] = (struct attachment){pages, release_pages};
    host->values[player->index] = (uintptr_t)pages->start + host->recorded % PAGE;
    return true;
}

void hosts_drop(const struct player *player, struct entity *entity)
{
    g_clear_pointer(&entity->attachments[player->index].data, release_pages);
}

static void CL_CALLBACK on_destruction(cl_mem memory, void *pages)
{
    (void)memory;
    release_pages(pages);
}

void hosts_lend(const struct player *player, const struct entity *memory)
{
    const cl_icd_dispatch *cl = &player_stage(player, memory)->table.cl;
    hosts_forget(player, memory->memory->host);
    void *pages = g_atomic_rc_box_acquire(memory->memory->host->attachments[player->index].data);
    if (cl->clSetMemObjectDestructorCallback)
        cl->clSetMemObjectDestructorCallback(word_pointer(memory->values[player->index]), on_destruction, pages);
}

struct span hosts_span(const struct player *player, const struct step *step)
{
    const struct entity *target = step->target;
    struct span span = step->note->span;
    span.address = target->values[player->index] + step->origin[0];
    for (size_t i = 0; i < 2 && target->kind == ENTITY_MAPPING && target->mapping.pitches[i]; i++) {
        span.pitch[i] = target->mapping.pitches[i]->values[player->index];
        span.address += step->origin[i + 1] * span.pitch[i];
    }
    return span;
}

/* What a fine-grained allocation held when host and recording last agreed on it; else NULL. */
static uint8_t *baseline_of(const struct player *player, struct entity *target)
{
    struct attachment *attachment = &target->attachments[player->index];
    if (!target->memory || !target->memory->is_fine_grained)
        return NULL;
    if (!attachment->data)
        *attachment = (struct attachment){make_pages(target->bytes), release_pages};
    return attachment->data ? ((struct pages *)attachment->data)->start : NULL;
}

static void relocate_rows(const struct player *player, const struct step *step, const struct span *span)
{
    uint64_t total = span_bytes(span);
    uint64_t run = span_extent(span) == total ? total : span->region[0];
    for (uint64_t offset = 0; offset < total && step->allocations->high; offset += run)
        allocations_relocate(step->allocations, word_pointer(span_address(span, offset)), run,
                             span_address(&step->note->span, offset), player->index);
}

void hosts_forget(const struct player *player, const struct entity *entity)
{
    if (entity && entity->kind == ENTITY_HOST)
        ((struct pages *)entity->attachments[player->index].data)->known_content.size = 0;
}

bool hosts_is_still(const struct step *step)
{
    const struct entity *host = step->target;
    /* A command or an object may change it unseen, and a pointer in it means what is allocated now. */
    return host->kind == ENTITY_HOST && host->host.users == 0 && !host->host.is_lent && !step->allocations->high;
}

bool hosts_is_same_content(const struct trace_note *note, const struct span *span, const struct blob *content)
{
    return content->size == note->content.word && memcmp(span, &note->span, sizeof *span) == 0 &&
           memcmp(content->bytes, note->content.bytes, content->size) == 0;
}

void hosts_remember(const struct player *player, const struct step *step)
{
    const struct entity *host = step->target;
    hosts_forget(player, host);
    if (!hosts_is_still(step))
        return;
    struct pages *pages = host->attachments[player->index].data;
    pages->known = step->note->span;
    blob_add(&pages->known_content, step->note->content.bytes, step->note->content.word);
}

static bool is_stored(const struct player *player, const struct step *step)
{
    const struct pages *pages =
        step->target->kind == ENTITY_HOST ? step->target->attachments[player->index].data : NULL;
    return pages && !step->allocations->high && hosts_is_same_content(step->note, &pages->known, &pages->known_content);
}

bool hosts_store(const struct player *player, const struct step *step)
{
    static uint8_t spare[TRACE_BLOCK_BYTES];
    if (is_stored(player, step))
        return true;
    hosts_remember(player, step);
    struct span span = hosts_span(player, step);
    bool has_gaps = span_extent(&span) != span_bytes(&span);
    for (struct content content = content_of(step->file, step->note); content_next(&content);) {
        if (!content_load(&content, has_gaps ? spare : word_pointer(span.address + content.offset)))
            return false;
        if (has_gaps)
            span_scatter(&span, content.offset, content.bytes, spare);
    }
    relocate_rows(player, step, &span);
    uint8_t *baseline = baseline_of(player, step->target);
    if (baseline)
        memcpy(baseline + step->origin[0], word_pointer(span.address), span_extent(&span));
    return true;
}

/* By words, so that a wrong number does not pass because the device happened to leave one of its bytes alone. */
static uint64_t merge_words(uint8_t *now, uint8_t *baseline, const uint8_t *recorded, size_t bytes, size_t word_bytes)
{
    uint64_t taken = 0;
    for (size_t at = 0; at < bytes; at += word_bytes) {
        size_t size = word_min(word_bytes, bytes - at);
        uint64_t word = word_load(now + at, size);
        uint64_t wanted = word_load(recorded + at, size);
        if (word != wanted && word != word_load(baseline + at, size))
            continue;
        if (word != wanted) {
            memcpy(now + at, &wanted, size);
            taken += size;
        }
        memcpy(baseline + at, &wanted, size);
    }
    return taken;
}

bool hosts_merge(const struct player *player, const struct step *step, uint64_t *taken)
{
    static uint8_t recorded[TRACE_BLOCK_BYTES];
    uint8_t *now = word_pointer(hosts_span(player, step).address);
    uint8_t *baseline = baseline_of(player, step->target);
    if (!baseline) {
        message("there is no memory for a copy of " ENTITY_FORMAT, ENTITY_NAME(step->target));
        return false;
    }
    baseline += step->origin[0];
    for (struct content content = content_of(step->file, step->note); content_next(&content);) {
        uint64_t offset = content.offset;
        bool is_equal = content_equals(&content, now + offset);
        if (!is_equal && !content_load(&content, recorded))
            return false;
        if (!is_equal) {
            allocations_relocate(step->allocations, recorded, content.bytes, step->note->span.address + offset,
                                 player->index);
            *taken +=
                merge_words(now + offset, baseline + offset, recorded, content.bytes, entity_word_bytes(step->target));
        }
        if (is_equal || step->kind == STEP_SETTLE)
            memcpy(baseline + offset, now + offset, content.bytes);
    }
    return true;
}
