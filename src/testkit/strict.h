/* What CLTAP_STRICT asks of the rules: misuse goes to stderr as it is found, leaks are judged at the very end, and
 * either turns a status of 0 into 1. */
#pragma once

/* Call once, after feed_init() and before any call. */
void strict_start(void);

/* These two need the lock of the feed. The objects so far are no longer this process's to release. */
void strict_forget_objects(void);
/* In the child of a fork. */
void strict_leave_parent(void);
