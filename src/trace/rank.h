/* The number that the launcher of a parallel job gave this process. */
#pragma once

/* -1 if there is none. */
int rank_from_environment(void);
