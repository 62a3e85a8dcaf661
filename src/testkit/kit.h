/* What the parts of libcltap-test.so share. */
#pragma once

#include "include/cltap/cltap.h"
#include "testkit/feed.h"

/* Leaves the text for cltap_error(), and returns false. */
bool kit_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes the feed's lock, and the calls that are waiting. Fails, without it, if the kit could not start. */
bool kit_lock(void);
void kit_unlock(void);

/* Adds a line for each request whose failure nobody has looked at, each of the test's rules that has not fired, and
 * the first result that the mock lacked. Call it without the lock. */
void kit_append_loose_ends(GString *to);

/* Whether the first rule that the test has added has fired. */
bool kit_has_fired(void);

/* The objects that the program has yet to release, as struct object, in the order of their names; to be freed. Needs
 * the lock. */
GPtrArray *kit_list_objects(void);
