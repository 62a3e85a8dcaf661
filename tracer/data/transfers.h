/* Which host memory a transfer, a map, an unmap or a new memory object uses. */
#pragma once

#include "tracer/data/pending.h"

/* These three need no lock. `pointer` is a parameter, or -1; `has_returned` says that the outputs are there. */
bool transfers_linear_span(const struct call *call, int pointer, struct span *span);
bool transfers_host_span(struct call *call, bool has_returned, struct image_kind image, struct span *span);
struct image_kind transfers_ask_image_kind(const struct call *call, uint64_t image);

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
