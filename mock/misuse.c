#include "mock/misuse.h"

#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>

/* A loop would say the same thing without end. */
static void print(enum mock_misuse kind, const char *text, void *user_data)
{
    (void)kind, (void)user_data;
    static uint64_t last;
    uint64_t hash = hash_bytes(text, strlen(text), 0);
    if (hash != last)
        message("%s", text);
    last = hash;
}

static mock_listener *listener = print;
static void *listener_data;

void misuse_set_listener(mock_listener *new_listener, void *user_data)
{
    listener = new_listener ? new_listener : print;
    listener_data = user_data;
}

struct problem misuse_first_lack;

void misuse_tell_lack(const char *text)
{
    message("%s", text);
    if (!*misuse_first_lack.text)
        problem_set(&misuse_first_lack, "%s", text);
}

void misuse_report(enum mock_misuse kind, const char *format, ...)
{
    char text[REASON_BYTES];
    size_t length = (size_t)snprintf(text, sizeof text, "%s: ", api_functions[mock_call->function].name);
    va_list args;
    va_start(args, format);
    vsnprintf(text + length, sizeof text - length, format, args);
    va_end(args);
    listener(kind, text, listener_data);
}
