/* Makes merged layers agree with each other, so that changing one value is enough. */
#pragma once

#include "mock/profile/draft.h"

/* Checks the values, then takes the steps below and the smaller ones. */
bool settle(struct draft *draft, struct problem *problem);

/* The version strings, the profile's two versions, and the list of language versions. */
void settle_version_strings(struct draft *draft);

/* What cannot be had without something else: pipes need generic pointers, and the like. */
void settle_needs(struct draft *draft);

/* What is stated in several places: doubles, images, pipes and the like. */
void settle_capabilities(struct draft *draft);

/* The answers that repeat a string as numbers. */
bool settle_numeric_versions(struct draft *draft, struct problem *problem);
