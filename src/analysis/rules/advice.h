/* Notes, which fail no run: calls that failed, and time that was spent for nothing. */
#pragma once

#include "analysis/rules/uses.h"

struct advice *advice_new(void);
void advice_free(struct advice *advice);

/* The call at hand has returned. What it has made must have been described. */
void advice_take_call(struct rules *rules);
void advice_take_note(struct rules *rules, const struct trace_call *note);

/* A command moves bytes between the host's memory, `host`, and `device`. */
void advice_take_transfer(struct rules *rules, const struct task *task, const struct use *host,
                          const struct use *device);

/* A command may write device memory. */
void advice_take_write(struct rules *rules, const struct task *task, const struct use *use);
