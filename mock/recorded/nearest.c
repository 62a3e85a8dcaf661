#include "mock/recorded/nearest.h"

#include "mock/recorded/known.h"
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

static bool are_alike(const struct input *a, const struct input *b)
{
    return has_shape(a, b) && digest_equals(a->content, b->content);
}

/* `offset` counts without the gaps. */
static bool holds_part(const struct view *view, uint64_t offset, struct part part)
{
    static uint8_t recorded[COMPARED_BYTES];
    const struct span *span = &view->span;
    if (part.size > span_bytes(span) - offset)
        return false;
    if (part.kind == PIECE_KNOWN)
        return span_run_bytes(span, offset, part.size) == part.size &&
               digest_equals(part.source.symbol, known_digest(word_pointer(span_address(span, offset)), part.size));
    for (uint64_t done = 0, size = 0; done < part.size; done += size) {
        uint64_t address = span_address(span, offset + done);
        size = span_run_bytes(span, offset + done, word_min(part.size - done, sizeof recorded));
        struct piece ours = store_piece(view->store, address, address + size);
        struct piece theirs = {.start = (uintptr_t)recorded, .end = (uintptr_t)recorded + piece_size(ours)};
        theirs.source = (struct source){part.source.symbol, part.source.offset + done};
        size = piece_size(ours);
        if (part.kind == PIECE_RESULT ? !results_fetch(theirs) || memcmp(recorded, word_pointer(address), size) != 0
                                      : part.kind != PIECE_NEW || ours.kind != PIECE_NEW)
            return false;
    }
    return true;
}

static bool holds_results(const struct view *view, const struct input *theirs)
{
    size_t at = 0;
    if (is_result(theirs))
        return holds_part(view, 0, (struct part){PIECE_RESULT, theirs->size, theirs->whole});
    const uint64_t *count = index_find_key(results_index, theirs->content, &at)
                                ? index_bytes(results_index, (struct extent){at, sizeof *count})
                                : NULL;
    const struct part *parts =
        count ? index_bytes(results_index, (struct extent){at + sizeof *count, *count * sizeof *parts}) : NULL;
    uint64_t offset = 0;
    for (size_t i = 0; parts && i < *count && holds_part(view, offset, parts[i]); i++)
        offset += parts[i].size;
    return parts && offset == theirs->size;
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
           (digest_equals(known->content, theirs->content) || holds_results(&view, theirs));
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

/* 0 for another kernel's. An equal value says more than equal memory does. */
static uint64_t likeness(const struct inputs *inputs, const struct launch_record *theirs)
{
    const struct launch_record *ours = inputs_record(inputs);
    if (memcmp(ours->name, theirs->name, sizeof ours->name) != 0)
        return 0;
    uint64_t score = 1 + ((uint64_t)digest_equals(ours->code, theirs->code) << 32) + (ours->device == theirs->device) +
                     (memcmp(ours->range, theirs->range, sizeof ours->range) == 0);
    for (size_t i = 0; i < word_min(ours->input_count, theirs->input_count); i++)
        if (are_alike(&ours->inputs[i], &theirs->inputs[i]))
            score += inputs_view(inputs, i)->store ? 2 : 3;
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
        if (are_alike(&ours->inputs[i], &theirs->inputs[i]))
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
        uint64_t score = theirs ? likeness(inputs, theirs) : 0;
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
