#include "analysis/diff/contents.h"

#include "analysis/stable/step.h"
#include "trace/read/content.h"

void contents_init(struct contents *contents)
{
    contents->calls = g_array_new(false, false, sizeof(struct call_content));
}

void contents_finish(struct contents *contents)
{
    g_array_unref(contents->calls);
}

void contents_add(struct contents *contents, const struct trace_call *call)
{
    struct trace_note note;
    if (!trace_call_note(call, &note) || (note.kind != TRACE_NOTE_WRITTEN && note.kind != TRACE_NOTE_READ) ||
        !content_is_sound(&note))
        return;
    struct content content = content_of(NULL, &note);
    struct call_content entry = {call->process, note.subject, step_mix(note.kind, content.total_bytes), 0};
    while (content_next(&content))
        entry.bytes = step_mix(entry.bytes, content.in_note ? hash_bytes(content.in_note, content.bytes, 0)
                                                            : content.block.digest.low);
    g_array_append_val(contents->calls, entry);
}

static int compare_calls(const void *a_data, const void *b_data)
{
    const struct call_content *a = a_data;
    const struct call_content *b = b_data;
    return words_compare((uint64_t[]){(uintptr_t)a->process, a->subject},
                         (uint64_t[]){(uintptr_t)b->process, b->subject}, 2);
}

void contents_settle(struct contents *contents)
{
    g_array_sort(contents->calls, compare_calls);
    struct call_content *calls = (struct call_content *)contents->calls->data;
    guint kept = 0;
    for (size_t i = 0; i < contents->calls->len; i++) {
        if (kept == 0 || compare_calls(&calls[kept - 1], &calls[i]) != 0) {
            calls[kept++] = calls[i];
            continue;
        }
        calls[kept - 1].pieces = step_mix(calls[kept - 1].pieces * 3, calls[i].pieces);
        calls[kept - 1].bytes = step_mix(calls[kept - 1].bytes * 3, calls[i].bytes);
    }
    g_array_set_size(contents->calls, kept);
}

const struct call_content *contents_find(const struct contents *contents, const struct trace_process *process,
                                         uint64_t subject)
{
    struct call_content key = {.process = process, .subject = subject};
    const GArray *calls = contents->calls;
    return calls->len ? bsearch(&key, calls->data, calls->len, sizeof key, compare_calls) : NULL;
}
