#include "tracer/data/programs.h"

#include "tracer/data/includes.h"
#include "tracer/probe.h"

#include <stdlib.h>
#include <unistd.h>

static bool read_word(struct call *call, int list, uint64_t index, uint64_t *word)
{
    return guest_read(&call->guest, call->args[list] + index * sizeof *word, word, sizeof *word);
}

static void draft_given(const struct call *call, struct blob *drafts, uint64_t address, uint64_t bytes)
{
    struct trace_note note = {.kind = TRACE_NOTE_GIVEN, .span = span_linear(address, bytes)};
    if (!address || !span_is_sound(&note.span))
        return;
    data_lock();
    drafts_add_memory(call, drafts, note, TRUST_DOUBTFUL);
    data_unlock();
}

void programs_draft_given(struct call *call, struct blob *drafts)
{
    /* The bytes are why these fail, so a replay needs them to fail too. */
    if (call->status != CL_SUCCESS && call->status != CL_INVALID_BINARY && call->status != CL_INVALID_VALUE)
        return;
    int il = api_find_named(call->function, "il");
    if (il >= 0) {
        draft_given(call, drafts, call->args[il], call->args[il + 1]);
        return;
    }
    int binaries = api_find_named(call->function, "binaries");
    uint64_t count = call->args[call->function->fields[binaries].count];
    uint64_t address = 0;
    uint64_t bytes = 0;
    for (uint64_t i = 0;
         i < count && read_word(call, binaries, i, &address) && read_word(call, binaries - 1, i, &bytes); i++)
        draft_given(call, drafts, address, bytes);
}

struct file_drafts {
    const struct call *call;
    struct blob *drafts;
};

static void draft_file(void *data, const char *path, const struct blob *bytes)
{
    const struct file_drafts *to = data;
    struct span ours = span_linear((uintptr_t)bytes->bytes, bytes->size);
    struct blob content = {0};
    data_lock();
    if (notes_store(to->call, &ours, TRUST_STEADY, &content))
        drafts_add(to->drafts, &(struct trace_note){.kind = TRACE_NOTE_FILE,
                                                    .span = span_linear(0, bytes->size),
                                                    .text = trace_value_of_text(path),
                                                    .content = trace_value_of_blob(&content)});
    data_unlock();
    blob_free(&content);
}

static void add_source(const struct call *call, uint64_t program, struct blob *to)
{
    struct blob answer = {0};
    if (program && probe_ask(call, (struct question){API_clGetProgramInfo, program, 0, CL_PROGRAM_SOURCE}, &answer))
        blob_add_text(to, (const char *)answer.bytes);
    blob_free(&answer);
}

static void add_headers(struct call *call, struct blob *to)
{
    int list = api_find_named(call->function, "input_headers");
    uint64_t count = list < 0 ? 0 : call->args[call->function->fields[list].count];
    uint64_t program = 0;
    for (uint64_t i = 0; i < count && read_word(call, list, i, &program); i++) {
        add_source(call, program, to);
        blob_add_text(to, "\n");
    }
}

static void add_options(struct call *call, struct blob *to)
{
    struct trace_value options = guest_string(&call->guest, call->args[api_find_named(call->function, "options")]);
    if (options.bytes)
        blob_add(to, options.bytes, options.word);
    blob_add(to, "", 1);
}

void programs_draft_files(struct call *call, struct blob *drafts)
{
    char *folder = getcwd(NULL, 0);
    if (folder)
        drafts_add(drafts, &(struct trace_note){.kind = TRACE_NOTE_FOLDER, .text = trace_value_of_text(folder)});
    struct blob source = {0};
    struct blob headers = {0};
    struct blob options = {0};
    add_source(call, call->args[0], &source);
    if (source.size) {
        add_headers(call, &headers);
        add_options(call, &options);
    }
    if (source.size && !options.failed)
        includes_find(&(struct build_input){.source = (const char *)source.bytes,
                                            .source_bytes = source.size,
                                            .options = (const char *)options.bytes,
                                            .folder = folder ? folder : "/",
                                            .headers = (const char *)trace_value_of_blob(&headers).bytes,
                                            .headers_bytes = headers.size},
                      draft_file, &(struct file_drafts){call, drafts});
    blob_free(&source);
    blob_free(&headers);
    blob_free(&options);
    free(folder);
}

void programs_note_binaries(struct call *call)
{
    enum { PROGRAM, NAME };
    struct info_query query = call_query(call);
    if (call->args[NAME] != CL_PROGRAM_BINARIES || !query.value)
        return;
    struct blob sizes = {0};
    struct blob drafts = {0};
    probe_ask(call, (struct question){API_clGetProgramInfo, call->args[PROGRAM], 0, CL_PROGRAM_BINARY_SIZES}, &sizes);
    for (size_t i = 0; i < word_min(sizes.size, query.capacity) / sizeof(void *); i++) {
        struct trace_value binary = guest_memory(&call->guest, word_at(query.value, i), word_at(sizes.bytes, i));
        if (!binary.bytes || !binary.word)
            continue;
        struct digest digest = hash_digest(binary.bytes, binary.word);
        drafts_add(&drafts, &(struct trace_note){.kind = TRACE_NOTE_BINARY,
                                                 .subject = call->args[PROGRAM],
                                                 .text = {(const uint8_t *)&digest, sizeof digest}});
    }
    blob_free(&sizes);
    data_lock();
    drafts_publish(call, &drafts, notes_now(call));
    data_unlock();
}
