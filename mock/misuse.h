/* The misuse that does not show in the calls, or that the mock has to step in for. */
#pragma once

#include "mock/control.h"
#include "mock/mock.h"

void misuse_set_listener(mock_listener *listener, void *user_data);

/* Puts the current call's name before the text. */
void misuse_report(enum mock_misuse kind, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Call where the program asks for something that blocks. */
static inline void misuse_check_blocking(void)
{
    if (UNLIKELY(mock_call->callback_kind) && mock_settings.strict)
        misuse_report(MOCK_MISUSE_BLOCKING_IN_CALLBACK,
                      "a blocking call inside %s, which is undefined and can deadlock", mock_call->callback_kind);
}
