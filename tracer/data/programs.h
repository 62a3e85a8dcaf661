/* What programs are made of, beyond the sources that calls hold. These take the lock. */
#pragma once

#include "tracer/data/notes.h"

/* The binaries or the IL that a creation was given. */
void programs_draft_given(struct call *call, struct blob *drafts);

/* The folder of a build, and the files that it may include. */
void programs_draft_files(struct call *call, struct blob *drafts);

/* The digests of the binaries that a query has handed out, if it has. */
void programs_note_binaries(struct call *call);
