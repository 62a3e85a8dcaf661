/* Which host memory a transfer, a map, an unmap or a new memory object uses. */
#pragma once

#include "tracer/data/pending.h"

/* Before the driver has the call: expects its result. Returns whether the command moves host memory. */
bool transfers_begin(struct call *call, struct usage *usage);

/* After success: drafts its source, or expects the result of a map. */
void transfers_accept(struct call *call, struct usage *usage, struct blob *drafts);

/* Before the driver has the call, drafts what the host may have written; after success, forgets the map. */
void transfers_begin_unmap(const struct call *call, struct blob *drafts);
void transfers_accept_unmap(const struct call *call);

/* The memory is about to be freed, or has a new owner. */
void transfers_lose(uint64_t address, uint64_t bytes);

void transfers_forget(void);
