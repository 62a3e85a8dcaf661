/* The steps of one recorded call. */
#pragma once

#include "replay/script/state.h"

void calls_take(struct script *script);
