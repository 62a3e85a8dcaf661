/* Telling of the misuse that the mock has to step in for. */
#pragma once

#include "mock/control.h"
#include "mock/mock.h"

void misuse_set_listener(mock_listener *listener, void *user_data);

/* Puts the current call's name before the text. */
void misuse_report(enum mock_misuse kind, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
