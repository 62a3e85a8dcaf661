/* What --hashes does: notes that the source of a non-blocking write has changed, and that a write sends back what a
 * read brought. Whether a command had ended by then is for `cltap check` to say, so no event is held. These take the
 * lock. */
#pragma once

#include "tracer/call.h"

/* What one call has been given to send, so that it is hashed only once. Starts as zeros. */
struct upload {
    uint64_t hash;
    bool is_hashed;
};

/* Before a call from which the program may learn that commands have ended. */
void watches_look(const struct call *call);

/* Before any call. Notes the hash of what it is to write to a buffer, which shows repeated uploads. */
void watches_hash_upload(struct call *call, struct upload *upload);

/* After any call that has succeeded. */
void watches_add(struct call *call, struct upload *upload);

/* Just before the program may learn that commands have ended: as a call returns, or a callback starts. */
void watches_hash_downloads(void);

/* In the child of a fork. */
void watches_forget(void);
