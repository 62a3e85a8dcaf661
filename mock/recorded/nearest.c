#include "mock/recorded/nearest.h"

#include "mock/recorded/results.h"

#include <stdlib.h>

enum { COMPARED_BYTES = 64 << 10, RANGE_OFFSET = 1, RANGE_GLOBAL = 4, RANGE_LOCAL = 7 };

/* What our input would be if the host had written it. */
struct known {
    enum { KNOWN_UNTRIED, KNOWN_HERE, KNOWN_NOT } state;
    struct digest content;
};

static bool is_result(const struct input *input)
{
    return !digest_equals(input->whole.symbol, (struct digest){0});
}

static bool has_shape(const struct input *a, const struct input *b)
{
    return a->shape == b->shape && a->size == b->size;
}

static bool holds_result(const struct view *view, struct source source)
{
    static uint8_t recorded[COMPARED_BYTES];
    for (struct walk walk = {.store = &(struct store){0}, .span = view->span}; walk_next(&walk);) {
        size_t size = word_min(piece_size(walk.piece), sizeof recorded);
        struct piece piece = {.start = (uintptr_t)recorded, .end = (uintptr_t)recorded + size, .kind = PIECE_RESULT};
        piece.source = (struct source){source.symbol, source.offset + walk.offset};
        walk.piece.end = walk.piece.start + size;
        if (!results_fetch(piece) || memcmp(recorded, word_pointer(walk.piece.start), size) != 0)
            return false;
    }
    return true;
}

static bool has_bytes_of(struct inputs *inputs, size_t index, const struct input *theirs, struct known *known)
{
    struct view view = *inputs_view(inputs, index);
    if (known->state == KNOWN_UNTRIED) {
        size_t count = inputs_record(inputs)->input_count;
        bool is_here = results_load(view.store, view.span, &(struct piece){0});
        known->content = is_here ? inputs_describe_as_known(inputs, index) : known->content;
        /* Pointers in it may have led to further inputs. */
        known->state = is_here && inputs->views.size == count * sizeof view ? KNOWN_HERE : KNOWN_NOT;
    }
    return known->state == KNOWN_HERE &&
           (digest_equals(known->content, theirs->content) || (is_result(theirs) && holds_result(&view, theirs->whole)));
}

static bool is_equal(struct inputs *inputs, const struct launch_record *theirs, struct known *knowns)
{
    const struct launch_record *ours = inputs_record(inputs);
    if (!digest_equals(ours->code, theirs->code) || ours->device != theirs->device ||
        memcmp(ours->range, theirs->range, sizeof ours->range) != 0 || ours->input_count != theirs->input_count)
        return false;
    for (size_t i = 0; i < ours->input_count; i++)
        if (!has_shape(&ours->inputs[i], &theirs->inputs[i]) ||
            (!inputs_view(inputs, i)->store && !digest_equals(ours->inputs[i].content, theirs->inputs[i].content)))
            return false;
    for (size_t i = 0; i < theirs->input_count; i++)
        if (!digest_equals(inputs_record(inputs)->inputs[i].content, theirs->inputs[i].content) &&
            !has_bytes_of(inputs, i, &theirs->inputs[i], &knowns[i]))
            return false;
    return true;
}

static size_t launch_count(void)
{
    size_t count = 0;
    index_table(results_index, INDEX_LAUNCHES, sizeof(struct extent), &count);
    return count;
}

bool nearest_find_equal(struct inputs *inputs, size_t *row)
{
    struct known *knowns = calloc(inputs_record(inputs)->input_count + 1, sizeof *knowns);
    size_t count = launch_count();
    bool is_found = false;
    for (size_t i = 0; knowns && i < count && !is_found; i++) {
        const struct launch_record *theirs = index_launch(results_index, (*row + i) % count);
        if ((is_found = theirs && is_equal(inputs, theirs, knowns))) {
            *row = (*row + i) % count;
            inputs_adopt(inputs, theirs);
        }
    }
    free(knowns);
    return is_found;
}

/* 0 for another kernel's. */
static uint64_t likeness(const struct launch_record *ours, const struct launch_record *theirs)
{
    if (memcmp(ours->name, theirs->name, sizeof ours->name) != 0)
        return 0;
    uint64_t score = 1 + ((uint64_t)digest_equals(ours->code, theirs->code) << 32) + (ours->device == theirs->device) +
                     (memcmp(ours->range, theirs->range, sizeof ours->range) == 0);
    for (size_t i = 0; i < word_min(ours->input_count, theirs->input_count); i++)
        score += has_shape(&ours->inputs[i], &theirs->inputs[i]) &&
                 digest_equals(ours->inputs[i].content, theirs->inputs[i].content);
    return score;
}

static void add_sizes(struct blob *to, const uint64_t *range, size_t first)
{
    if (first == RANGE_LOCAL && !range[first])
        blob_add_text(to, "none");
    for (size_t i = 0; i < word_min(range[0], 3) && (first != RANGE_LOCAL || range[first]); i++)
        blob_add_format(to, "%s%lu", i ? "x" : "", range[first + i]);
}

static void add_range(struct blob *to, const uint64_t *ours, const uint64_t *theirs, size_t first, const char *name)
{
    if (memcmp(ours + first, theirs + first, 3 * sizeof *ours) == 0 && (first != RANGE_GLOBAL || ours[0] == theirs[0]))
        return;
    blob_add_format(to, "; the %s is ", name);
    add_sizes(to, ours, first);
    blob_add_text(to, ", and was ");
    add_sizes(to, theirs, first);
}

static void add_value(struct blob *to, const char *type, const struct input *input)
{
    static const char *const signed_types[] = {"char", "short", "int", "long"};
    union {
        struct source all;
        uint8_t bytes[sizeof(struct source)];
        float single;
        double twice;
    } value = {input->whole};
    bool is_signed = false;
    bool is_unsigned = false;
    for (size_t i = 0; i < COUNT_OF(signed_types) && input->size <= sizeof(uint64_t); i++) {
        is_signed |= strcmp(type, signed_types[i]) == 0;
        is_unsigned |= type[0] == 'u' && strcmp(type + 1, signed_types[i]) == 0;
    }
    if (strcmp(type, "float") == 0 || strcmp(type, "double") == 0) {
        blob_add_format(to, "%.*g", *type == 'f' ? 9 : 17, *type == 'f' ? (double)value.single : value.twice);
    } else if (is_signed) {
        blob_add_format(to, "%ld", word_signed(value.all.symbol.low, input->size));
    } else if (is_unsigned) {
        blob_add_format(to, "%lu", value.all.symbol.low);
    } else {
        for (size_t i = 0; i < word_min(input->size, sizeof value); i++)
            blob_add_format(to, "%s%02x", i ? "" : "the bytes ", value.bytes[i]);
        blob_add_text(to, input->size > sizeof value ? "..." : "");
    }
}

static void add_input(struct blob *to, const struct param *param, const struct view *view, const struct input *ours,
                      const struct input *theirs)
{
    if (ours->size != theirs->size) {
        blob_add_format(to, " has %lu bytes, and had %lu", ours->size, theirs->size);
    } else if (ours->shape != theirs->shape) {
        blob_add_text(to, view->store ? " has another format or offset, or overlaps other arguments in another way"
                                      : " has other properties");
    } else if (param && param->kind == PARAM_VALUE) {
        blob_add_text(to, " is ");
        add_value(to, param->type_name, ours);
        blob_add_text(to, ", and was ");
        add_value(to, param->type_name, theirs);
    } else {
        blob_add_text(to, view_is_output(view) ? " held other data, which the kernel may leave in place"
                                               : " holds other input data");
    }
}

static void add_differences(struct blob *to, const struct inputs *inputs, const struct signature *signature,
                            const struct launch_record *theirs)
{
    const struct launch_record *ours = inputs_record(inputs);
    if (!digest_equals(ours->code, theirs->code)) {
        blob_add_text(to, "; the kernel has another body, or other build options");
        return;
    }
    blob_add_text(to, ours->device == theirs->device ? "" : "; it runs on another device");
    add_range(to, ours->range, theirs->range, RANGE_GLOBAL, "global work size");
    add_range(to, ours->range, theirs->range, RANGE_LOCAL, "local work size");
    add_range(to, ours->range, theirs->range, RANGE_OFFSET, "global offset");
    for (size_t i = 0; i < word_min(ours->input_count, theirs->input_count); i++) {
        const struct param *param = i < signature->param_count ? &signature->params[i] : NULL;
        const struct view *view = inputs_view(inputs, i);
        if (has_shape(&ours->inputs[i], &theirs->inputs[i]) &&
            digest_equals(ours->inputs[i].content, theirs->inputs[i].content))
            continue;
        if (param)
            blob_add_format(to, "; argument %zu (%s %s)", i, param->type_name, param->name);
        else
            blob_add_text(to, view->store ? "; an allocation that a pointer leads to" : "; a variable of the program");
        add_input(to, param, view, &ours->inputs[i], &theirs->inputs[i]);
    }
    blob_add_text(to, ours->input_count == theirs->input_count ? "" : "; pointers lead to other SVM allocations");
}

cl_int nearest_fail(const struct inputs *inputs, const struct signature *signature, uint64_t number, size_t row)
{
    const struct launch_record *nearest = NULL;
    uint64_t best = 0;
    for (size_t i = 0, count = launch_count(); i < count; i++) {
        const struct launch_record *theirs = index_launch(results_index, (row + i) % count);
        uint64_t score = theirs ? likeness(inputs_record(inputs), theirs) : 0;
        nearest = score > best ? theirs : nearest;
        best = word_max(best, score);
    }
    if (!nearest)
        return results_fail("launch %lu, of the kernel '%s', was not recorded: %s has no launch of that kernel", number,
                            signature->name, results_index->path);
    struct blob text = {0};
    add_differences(&text, inputs, signature, nearest);
    cl_int status = results_fail("launch %lu, of the kernel '%s', differs from the nearest recorded one, launch %lu:%s",
                                 number, signature->name, nearest->number, blob_as_text(&text) + (text.size > 0));
    blob_free(&text);
    return status;
}
