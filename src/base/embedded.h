/* A text file that the build has put into the code: see embed() in src/SConscript. */
#pragma once

/* Tables of these end with a row of zeros. */
struct embedded_file {
    const char *name; /* without its folder and its ending */
    const char *text;
};
