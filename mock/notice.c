/* What the mock tells the program: callbacks, and the reasons for rejections. */
#include "mock/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

_Thread_local struct mock_call mock_own_call;
struct mock_call *mock_call;
size_t mock_unlocked_count;
struct lock mock_lock = LOCK_INITIALIZER;

struct notice *notice_new(void *function, void *handle, void *user_data)
{
    struct notice *notice = malloc(sizeof *notice);
    if (notice)
        *notice = (struct notice){.function = function, .handle = handle, .user_data = user_data};
    return notice;
}

void notice_post(struct notice *notice, void *object)
{
    struct mock_call *call = mock_call;
    notice->next = NULL;
    notice->held = object_hold(object);
    *(call->first_notice ? &call->last_notice->next : &call->first_notice) = notice;
    call->last_notice = notice;
}

void notices_free(struct notice *first)
{
    for (struct notice *notice = NULL; (notice = first); free(notice))
        first = notice->next;
}

void notices_discard(void)
{
    notices_free(mock_call->first_notice);
    mock_unlocked_count = 0;
    *mock_call = (struct mock_call){.function = mock_call->function};
}

static void deliver(const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_OF_OBJECT:
        ((void (*)(void *, void *))notice->function)(notice->handle, notice->user_data);
        break;
    case NOTICE_OF_EVENT:
        ((event_callback_fn)notice->function)(notice->handle, notice->status, notice->user_data);
        break;
    case NOTICE_OF_ERROR:
        ((context_callback_fn)notice->function)(notice->text, NULL, 0, notice->user_data);
        break;
    }
}

/* The reason is long and nearly always empty, and this is around each stub. */
static void copy_call(struct mock_call *to, const struct mock_call *from)
{
    to->function = from->function;
    to->context = from->context;
    to->reason[0] = '\0';
    if (UNLIKELY(from->reason[0]))
        memcpy(to->reason, from->reason, sizeof to->reason);
}

void mock_unlock(struct mock_call *saved)
{
    copy_call(saved, mock_call);
    mock_unlocked_count++;
    lock_give(&mock_lock);
}

void mock_relock(const struct mock_call *saved)
{
    lock_take(&mock_lock);
    mock_unlocked_count--;
    mock_call = &mock_own_call;
    copy_call(mock_call, saved);
}

void mock_notify(void)
{
    struct mock_call *call = mock_call;
    bool was_notifying = call->is_notifying;
    call->is_notifying = true;
    for (struct notice *notice = NULL; (notice = call->first_notice);) {
        call->first_notice = notice->next;
        struct mock_call outer;
        mock_unlock(&outer);
        deliver(notice);
        mock_relock(&outer);
        object_drop(notice->held);
        free(notice);
    }
    call->is_notifying = was_notifying;
}

void mock_explain(const char *format, ...)
{
    struct mock_call *call = mock_call;
    va_list args;
    va_start(args, format);
    vsnprintf(call->reason, sizeof call->reason, format, args);
    va_end(args);
    if (mock_settings.explain)
        message("%s: %s", api_functions[call->function].name, call->reason);
    const struct context *context = object_find(call->context, API_TYPE_CONTEXT);
    if (context)
        notice_post_reason(context->notify, context->user_data);
}

void notice_post_reason(context_callback_fn notify, void *user_data)
{
    const char *function = api_functions[mock_call->function].name;
    size_t bytes = strlen(function) + sizeof ": " + strlen(mock_call->reason);
    struct notice *notice = notify ? malloc(sizeof *notice + bytes) : NULL;
    if (notice) {
        *notice = (struct notice){.function = notify, .user_data = user_data, .kind = NOTICE_OF_ERROR};
        snprintf(notice->text, bytes, "%s: %s", function, mock_call->reason);
        notice_post(notice, NULL);
    }
}

cl_int mock_finish_query(cl_int status, cl_uint name, struct info_query query)
{
    if (status == UNKNOWN_QUERY)
        return reject(CL_INVALID_VALUE, "0x%X is not a query that this object answers at its OpenCL version", name);
    if (status == CL_INVALID_VALUE && !mock_call->reason[0])
        return reject(status, "the answer does not fit in %zu bytes", query.capacity);
    return status;
}
