/* What a device lacks for a recording. */
#pragma once

#include "replay/needs.h"
#include "replay/play/stage.h"

/* Appends a line for each lack, which starts with a line feed. `takes_binaries`: its driver is the recorded one. */
void lacks_list(GString *lacks, const struct needs *needs, struct stage *stage, cl_device_id device,
                bool takes_binaries);
