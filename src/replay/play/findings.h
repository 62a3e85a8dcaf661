/* Differences in words. Each function appends whole lines. */
#pragma once

#include "replay/play/compare.h"
#include "replay/player.h"

#define FINDING_UNSTEADY "  a second run found other bytes there, so the result is not the same each time\n"

/* `device` may be NULL, if there is only one. */
void findings_add_status(GString *to, const struct step *step, struct outcome outcome, const char *device,
                         const char *build_log);

void findings_add_data(GString *to, const struct step *step, const struct comparison *comparison);

/* For a check that left more bytes uncompared than it does with the recorded sources. */
void findings_add_omission(GString *to, const struct step *step, const struct comparison *comparison, uint64_t bytes,
                           uint64_t recorded_bytes);

/* Names the comparison's unwritten_writer, without ending the line. */
void findings_add_unwritten(GString *to, const struct step *step, const struct comparison *comparison);

/* For --against: the first device's output counts as expected. */
void findings_add_launch(GString *to, const struct launch *launch, const struct use *use, const struct reading *reading,
                         const struct comparison *comparison, const char *const devices[2]);
