/* Turns a recorded call's arguments into operands, once for each kind. All of the trace's lengths and handles are
 * checked here. */
#pragma once

#include "replay/script/state.h"

/* Fills in step->args, or finds a flaw. */
void translate_call(struct script *script, struct step *step);

/* These are for mutable.c. The value is memory that holds the type. */
struct operand translate_memory(struct script *script, const struct api_type *type, struct trace_value value);
struct operand translate_svm(struct script *script, uint64_t address);

/* Rebuilds the structures of clUpdateMutableCommandsKHR, and makes the step one of its later revision. */
void translate_mutable(struct script *script, struct step *step, struct trace_value configs);

/* The host pointer of a step whose other arguments are done; and either end of a copy by pointers. */
struct operand translate_host(struct script *script, const struct step *step, uint64_t pointer);
struct operand translate_copied(struct script *script, uint64_t address);
