/* Telling of the misuse that the mock has to step in for, and of results that it lacks. */
#pragma once

#include "mock/control.h"
#include "mock/mock.h"

void misuse_set_listener(mock_listener *listener, void *user_data);

/* Puts the current call's name before the text. */
void misuse_report(enum mock_misuse kind, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Prints the text, and keeps the first one for the test kit. */
void misuse_tell_lack(const char *text);

/* Its text is empty if there has been none since a reset. */
extern struct problem misuse_first_lack;
