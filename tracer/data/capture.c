#include "tracer/data/capture.h"

#include "api/role.h"
#include "tracer/data/allocations.h"
#include "tracer/data/devices.h"
#include "tracer/data/holders.h"
#include "tracer/data/programs.h"
#include "tracer/data/transfers.h"
#include "tracer/thread.h"

static enum role roles[API_FUNCTION_COUNT];
static bool takes_data, takes_hashes;

void capture_init(const struct settings *settings)
{
    takes_data = settings->data;
    takes_hashes = settings->hashes;
    for (size_t i = 0; i < API_FUNCTION_COUNT; i++)
        roles[i] = role_of(&api_functions[i]);
}

static bool is_blocking(const struct call *call)
{
    return call->function->blocking >= 0 && call->args[call->function->blocking];
}

/* Returns whether other commands have some of them. */
static bool find_claims(struct call *call, struct blob *claims)
{
    if (roles[call->function->id] == ROLE_SIGNAL)
        return claims_find(claims, CLAIM_BUSY);
    struct blob leads = {0};
    bool is_busy = false;
    holders_follow(call, &leads);
    for (size_t i = 0; i < leads.size / sizeof(struct lead); i++)
        is_busy |= claims_find(claims, ((const struct lead *)leads.bytes)[i].address);
    blob_free(&leads);
    return is_busy;
}

/* Drafts what the host has written to the fine-grained memory that the call lets a device read. */
static void claim_memory(struct call *call, struct blob *claims)
{
    if (!allocations_any_fine())
        return;
    data_lock();
    if (find_claims(call, claims)) {
        /* If those commands have ended, what they wrote need not pass for the host's. */
        claims->size = 0;
        data_unlock();
        pending_sweep(call, POLL_QUICKLY);
        data_lock();
        find_claims(call, claims);
    }
    bool is_shared = claims_take(call, claims);
    data_unlock();
    if (is_shared)
        pending_sweep_running(call, claims);
}

/* The part of capture_begin() that calls the driver. Returns false if the call can have no note before it. */
static bool prepare(struct capture *capture, struct call *call, enum role role)
{
    switch (role) {
    case ROLE_UNMAP:
    case ROLE_SIGNAL:
        pending_sweep(call, POLL_QUICKLY);
        claim_memory(call, &capture->usage.claims);
        return true;
    case ROLE_FREE:
        pending_sweep(call, POLL_QUICKLY);
        return true;
    case ROLE_COMMAND:
        claim_memory(call, &capture->usage.claims);
        return capture->usage.claims.size > 0 || call->function->moves != API_MOVES_NOTHING;
    case ROLE_NEW_OBJECT:
        if (call->function->host < 0 || !call->args[call->function->host])
            return false;
        claim_memory(call, &capture->usage.claims);
        return true;
    case ROLE_BUILD:
        programs_draft_files(call, &capture->drafts);
        return true;
    case ROLE_NEW_CONTEXT:
    case ROLE_GIVE_PROGRAM:
        return true;
    case ROLE_NONE:
    case ROLE_ALLOCATE:
    case ROLE_SET_ARGUMENT:
    case ROLE_SET_EXEC_INFO:
    case ROLE_RECORD_COMMAND:
    case ROLE_UPDATE_COMMANDS:
    case ROLE_PROGRAM_QUERY:
    case ROLE_EVENT_QUERY:
    case ROLE_TIMES_QUERY:
    case ROLE_EVENT_CALLBACK:
        break;
    }
    return false;
}

/* The part that looks at memory, and so decides the order among threads. */
static void announce(struct capture *capture, struct call *call, enum role role)
{
    uint64_t address = 0;
    data_lock();
    bool moves = role == ROLE_COMMAND && transfers_begin(call, &capture->usage);
    if (role == ROLE_UNMAP)
        transfers_begin_unmap(call, &capture->drafts);
    if (role == ROLE_SIGNAL)
        pending_draft_sources(call, &capture->drafts);
    for (uint64_t i = 0; role == ROLE_FREE && call_freed_address(call, i, &address); i++)
        transfers_lose(address, allocations_begin_free(address));
    capture->wants_event = call->function->event >= 0 && !is_blocking(call) && (moves || capture->usage.claims.size);
    capture->before_ns = notes_now(call);
    call->start_ns = notes_now(call);
    claims_publish(call, &capture->usage.claims, capture->before_ns);
    drafts_publish(call, &capture->drafts, capture->before_ns);
    data_unlock();
}

static bool may_show_ends(const struct call *call, enum role role)
{
    return call->function->waits || is_blocking(call) || role == ROLE_EVENT_QUERY || role == ROLE_TIMES_QUERY ||
           role == ROLE_EVENT_CALLBACK;
}

void capture_begin(struct capture *capture, struct call *call)
{
    const struct api_function *function = call->function;
    enum role role = roles[function->id];
    if (takes_hashes && may_show_ends(call, role) && notes_are_kept(call))
        watches_look(call);
    if (takes_hashes && role == ROLE_EVENT_CALLBACK && notes_are_kept(call))
        watches_hash_downloads();
    if (takes_hashes && notes_are_kept(call))
        watches_hash_upload(call, &capture->upload);
    if (!takes_data)
        return;
    if (role == ROLE_EVENT_CALLBACK)
        events_enter_callback(call_pointer(call, 0), (cl_int)call->args[1]);
    /* Those that repeat report errors and builds, which say nothing about commands. */
    if (function->is_callback && !function->repeats)
        pending_sweep(call, POLL_THOROUGHLY);
    if (notes_are_kept(call) && prepare(capture, call, role))
        announce(capture, call, role);
    if (!notes_are_kept(call))
        call->level = NULL;
}

static struct image_kind ask_image_kind(const struct call *call)
{
    const struct api_function *function = call->function;
    if (function->returned < 0 || function->image != function->returned)
        return (struct image_kind){0};
    return transfers_ask_image_kind(call, call->result);
}

static void add_allocation(const struct call *call)
{
    int flags = api_find_param(call->function, API_TYPE_MEM_FLAGS);
    bool is_fine = call->function->shares || (flags >= 0 && call->args[flags] & CL_MEM_SVM_FINE_GRAIN_BUFFER);
    uint64_t bytes = call->args[call->function->extent];
    data_lock();
    transfers_lose(call->result, bytes);
    allocations_add(call, call->result, bytes, is_fine);
    data_unlock();
}

static void add_object(struct call *call)
{
    struct image_kind image = ask_image_kind(call);
    data_lock();
    holders_add(call, image);
    data_unlock();
}

static void change_object(struct call *call, void (*change)(struct call *call))
{
    data_lock();
    change(call);
    data_unlock();
}

/* Keeps our tables in step with a call that has succeeded. */
static void learn(const struct capture *capture, struct call *call, enum role role)
{
    switch (role) {
    case ROLE_NEW_OBJECT:
        add_object(call);
        break;
    case ROLE_ALLOCATE:
        add_allocation(call);
        break;
    case ROLE_NEW_CONTEXT:
        devices_describe(call, capture->before_ns);
        break;
    case ROLE_SET_ARGUMENT:
        if (allocations_any_fine())
            change_object(call, holders_set_argument);
        break;
    case ROLE_SET_EXEC_INFO:
        change_object(call, holders_set_exec_info);
        break;
    case ROLE_RECORD_COMMAND:
        change_object(call, holders_record_command);
        break;
    case ROLE_UPDATE_COMMANDS:
        change_object(call, holders_update_commands);
        break;
    case ROLE_PROGRAM_QUERY:
        programs_note_binaries(call);
        break;
    case ROLE_NONE:
    case ROLE_COMMAND:
    case ROLE_UNMAP:
    case ROLE_FREE:
    case ROLE_SIGNAL:
    case ROLE_BUILD:
    case ROLE_GIVE_PROGRAM:
    case ROLE_EVENT_QUERY:
    case ROLE_TIMES_QUERY:
    case ROLE_EVENT_CALLBACK:
        break;
    }
}

/* Writes the notes that are dated before the call, and had to wait for it to vouch for its sizes. */
static void date_back(struct capture *capture, struct call *call, enum role role, bool is_pending)
{
    bool has_succeeded = !call_has_failed(call, call->function);
    uint64_t address = 0;
    if (role == ROLE_GIVE_PROGRAM)
        programs_draft_given(call, &capture->drafts);
    data_lock();
    if (has_succeeded && (role == ROLE_COMMAND || role == ROLE_NEW_OBJECT))
        transfers_accept(call, &capture->usage, &capture->drafts);
    if (has_succeeded && role == ROLE_UNMAP)
        transfers_accept_unmap(call);
    for (uint64_t i = 0; role == ROLE_FREE && call_freed_address(call, i, &address); i++)
        allocations_end_free(address, has_succeeded);
    drafts_publish(call, &capture->drafts, capture->before_ns);
    if (is_pending)
        notes_mark(call, capture->before_ns, TRACE_NOTE_PENDING, call->start_ns);
    data_unlock();
}

static bool shows_completion(const struct call *call, enum role role)
{
    if (role == ROLE_EVENT_QUERY && call->status == CL_SUCCESS) {
        const void *value = call_query(call).value;
        return call->args[1] == CL_EVENT_COMMAND_EXECUTION_STATUS && value &&
               (cl_int)word_load(value, sizeof(cl_int)) <= CL_COMPLETE;
    }
    return call->function->waits || is_blocking(call) || (role == ROLE_TIMES_QUERY && call->status == CL_SUCCESS);
}

/* For a call that leaves nothing pending. */
static void conclude(struct usage *usage, const struct call *call)
{
    bool has_run = call->status == CL_SUCCESS && is_blocking(call);
    data_lock();
    uint64_t ns = notes_now(call);
    result_arrive(&usage->result, has_run);
    result_publish(call, &usage->result, call->start_ns, TRUST_STEADY, ns);
    claims_release(call, &usage->claims, has_run, ns);
    data_unlock();
}

void capture_end(struct capture *capture, struct call *call, bool is_timed)
{
    const struct api_function *function = call->function;
    enum role role = roles[function->id];
    if (takes_hashes && notes_are_kept(call) && call->status == CL_SUCCESS)
        watches_add(call, &capture->upload);
    if (takes_hashes && may_show_ends(call, role) && notes_are_kept(call))
        watches_hash_downloads();
    if (!takes_data)
        return;
    if (role == ROLE_EVENT_CALLBACK)
        events_leave_callback(call_pointer(call, 0));
    if (call->level && !call->level->notes)
        return; /* a callback has forked, and what the call refers to is the parent's */
    if (notes_are_kept(call) && !call_has_failed(call, function))
        learn(capture, call, role);
    bool is_pending = capture->wants_event && call_has_event(call);
    if (is_pending && (is_timed || call->args[function->event]))
        is_pending = call_next(call)->clRetainEvent(call->event) == CL_SUCCESS;
    if (capture->before_ns)
        date_back(capture, call, role, is_pending);
    if (is_pending && !pending_add(call, &capture->usage))
        call_next(call)->clReleaseEvent(call->event);
    if (shows_completion(call, role))
        pending_sweep(call, POLL_THOROUGHLY);
    if (capture->usage.result.target || capture->usage.claims.bytes)
        conclude(&capture->usage, call);
    if (call->level && !notes_are_kept(call)) {
        trace_stream_abandon(&call->level->stream);
        call->level = NULL;
    }
}

void capture_forget(void)
{
    allocations_forget();
    devices_forget();
    events_forget();
    notes_forget();
    holders_forget();
    pending_forget();
    results_forget();
    transfers_forget();
    watches_forget();
}
