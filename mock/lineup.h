/* The devices that the platforms offer, which a test may change. */
#pragma once

#include "mock/platform.h"

/* A list of profiles and their devices. It is never freed, since objects may outlast its turn. */
struct lineup;

/* Reads the list only if it is new, or one of its files has changed. NULL on a problem. */
struct lineup *lineup_load(const char *list, struct problem *problem);

/* Takes profiles that do not come from a list, for good. NULL if out of memory. */
struct lineup *lineup_new(struct profiles profiles);

/* Of everything in its profiles. */
uint64_t lineup_fingerprint(const struct lineup *lineup);

bool lineup_offer(struct lineup *lineup, struct problem *problem);
