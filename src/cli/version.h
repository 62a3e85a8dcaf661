#pragma once

/* The build reads this line too. */
#define VERSION "0.3.0"
