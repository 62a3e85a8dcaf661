/* Commands that meet in device memory: with each other, with a mapping, with a free. */
#include "analysis/rules/device_memory.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/lifetimes.h"

enum { MOST_MAPPINGS = 16 };

struct mapping {
    struct interval on_device, on_host;
    struct touch touch;
    struct site site;
    uint64_t host_end;
};

static const char *verb_of(enum effect effect)
{
    static const char *const verbs[] = {
        [EFFECT_READS] = "reads", [EFFECT_MAY_WRITE] = "may write", [EFFECT_WRITES] = "writes"};
    return verbs[effect];
}

static const char *role_of_effect(enum effect effect)
{
    static const char *const roles[] = {
        [EFFECT_READS] = "read by", [EFFECT_MAY_WRITE] = "used by", [EFFECT_WRITES] = "written by"};
    return roles[effect];
}

static void judge_race(struct rules *rules, const struct task *task, struct device_memory *root,
                       const struct touch *touch)
{
    struct conflict conflict;
    if (accesses_meet(rules, &root->accesses, task, touch, &conflict)) {
        const struct conflict *other = &conflict;
        rules_report(
            rules,
            &(struct finding){.rule = RULE_RACE,
                              .is_error = conflict.is_sure,
                              .calls = {{role_of_effect(touch->effect), task->site},
                                        {role_of_effect(other->touch.effect), other->site}},
                              .objects = {touch->object, other->touch.object, task->queue, other->queue}},
            "a command of " LABEL_FORMAT " %s " LABEL_FORMAT ", and nothing orders it after one of " LABEL_FORMAT
            " that %s " LABEL_FORMAT "%s%s",
            LABEL_PARTS(task->queue), verb_of(touch->effect), LABEL_PARTS(touch->object), LABEL_PARTS(other->queue),
            verb_of(other->touch.effect), LABEL_PARTS(other->touch.object),
            other->has_returned
                ? "; on drivers that follow OpenCL 1.2, a blocking write may return before the device has the data"
                : "",
            conflict.is_sure || other->has_returned
                ? ""
                : "; that is harmless if they only read, or keep to different parts");
    }
}

/* For a kernel, the specification goes by objects and not by bytes. */
static void judge_mappings(struct rules *rules, const struct task *task, const struct device_memory *root,
                           const struct use *use)
{
    struct touch touch = use->touch;
    if (use->kind == USE_ARGUMENT && use->memory->label.type->kind != API_KIND_SVM)
        touch.span = use->memory->memory->layout;
    struct interval range = interval_of_span(&touch.span);
    struct interval *found[MOST_MAPPINGS];
    size_t count = intervals_find(root->mappings, range.start, range.end, found, MOST_MAPPINGS);
    for (size_t i = 0; i < count; i++) {
        const struct mapping *mapping = (struct mapping *)found[i];
        bool is_for_writing = mapping->touch.effect == EFFECT_WRITES;
        bool may_meet = false;
        bool meets = touches_meet(&touch, &mapping->touch, &may_meet) || use->memory->label.type->kind != API_KIND_SVM;
        if (!may_meet || (!is_for_writing && use->touch.effect == EFFECT_READS))
            continue;
        bool is_error = use->kind == USE_ARGUMENT && meets && (is_for_writing || use->touch.effect == EFFECT_WRITES);
        rules_report(
            rules,
            &(struct finding){.rule = RULE_USE_WHILE_MAPPED,
                              .is_error = is_error,
                              .calls = {{role_of_effect(use->touch.effect), task->site}, {"mapped by", mapping->site}},
                              .objects = {use->touch.object, mapping->touch.object}},
            "a %s %s " LABEL_FORMAT " while " LABEL_FORMAT " is mapped for %s",
            use->kind == USE_ARGUMENT ? "kernel" : "transfer", verb_of(use->touch.effect),
            LABEL_PARTS(use->touch.object), LABEL_PARTS(mapping->touch.object), is_for_writing ? "writing" : "reading");
        return;
    }
}

static void map(struct rules *rules, const struct task *task, struct device_memory *root, const struct use *use)
{
    struct mapping *mapping = g_new(struct mapping, 1);
    /* Mappings may lie within one another, and an unmap names one by its first byte. */
    struct interval first_byte = {.start = use->host_start, .end = use->host_start + 1};
    *mapping = (struct mapping){interval_of_span(&use->touch.span), first_byte, use->touch, task->site, use->host_end};
    intervals_add(&root->mappings, &mapping->on_device);
    intervals_add(&root->mapped_pointers, &mapping->on_host);
    host_memory_excuse(rules, &(struct interval){.start = use->host_start, .end = use->host_end});
}

/* Of several mappings at one pointer, the program may mean any; the one for writing leaves the least to report. */
static struct mapping *find_mapping(const struct device_memory *root, uint64_t pointer)
{
    struct interval *found[MOST_MAPPINGS];
    struct mapping *best = NULL;
    size_t count = intervals_find(root->mapped_pointers, pointer, pointer + 1, found, MOST_MAPPINGS);
    for (size_t i = 0; i < count; i++) {
        struct mapping *each = (struct mapping *)((char *)found[i] - offsetof(struct mapping, on_host));
        if (!best || each->touch.effect > best->touch.effect)
            best = each;
    }
    return best;
}

static void unmap(struct rules *rules, const struct task *task, struct device_memory *root, uint64_t pointer)
{
    struct mapping *mapping = find_mapping(root, pointer);
    if (!mapping)
        return;
    intervals_remove(&root->mappings, &mapping->on_device);
    intervals_remove(&root->mapped_pointers, &mapping->on_host);
    host_memory_excuse(rules, &(struct interval){.start = pointer, .end = mapping->host_end});
    /* What meets it while it is mapped has been reported as that. */
    if (!task->is_cancelled)
        accesses_add(rules, &root->accesses, task, &mapping->touch);
    g_free(mapping);
}

void device_memory_judge(struct rules *rules, const struct task *task, const struct use *use)
{
    struct device_memory *root = device_memory_root(use->memory);
    if (use->kind == USE_UNMAP)
        unmap(rules, task, root, use->host_start);
    if (use->kind == USE_UNMAP || task->is_cancelled || use->touch.effect == EFFECT_NONE)
        return;
    if (use->kind == USE_MAP && root->is_fine_grained)
        return;
    judge_race(rules, task, root, &use->touch);
    if (use->kind == USE_MAP)
        map(rules, task, root, use);
    else if (root->mappings)
        judge_mappings(rules, task, root, use);
}

void device_memory_judge_free(struct rules *rules, struct tracked *tracked)
{
    struct touch all = {.span = tracked->memory->layout, .effect = EFFECT_WRITES, .is_whole = true};
    struct conflict conflict;
    if (!tracked->memory->is_described ||
        !accesses_find_conflict(rules, &tracked->memory->accesses, NULL, &all, &conflict))
        return;
    rules_report(rules,
                 &(struct finding){.rule = RULE_USE_AFTER_RELEASE,
                                   .is_error = plan_of(conflict.site.function)->role != ROLE_UNMAP,
                                   .calls = {{"freed by", rules->site}, {"in use by", conflict.site}},
                                   .objects = {tracked->label}},
                 LABEL_FORMAT " is freed, and nothing has waited for a command that uses it",
                 LABEL_PARTS(tracked->label));
}
