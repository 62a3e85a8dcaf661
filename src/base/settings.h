/* What the user chose for a recording, by flag or by variable. */
#pragma once

#include "base/problem.h"

#include <stddef.h>
#include <stdint.h>

typedef bool setting_flag;
typedef const char *setting_text;  /* NULL if not given */
typedef const char *setting_list;  /* separated by colons */
typedef const char *setting_rules; /* separated by semicolons */
typedef uint64_t setting_number;
typedef uint64_t setting_size;
typedef uint64_t setting_duration;
typedef struct {
    bool skips;
    const char *trace; /* or NULL */
} setting_kernels;

struct settings {
#define SETTING(member, kind, ...) setting_##kind member;
#include "base/settings.def"
};

struct setting {
    const char *flag; /* NULL if there is only the variable */
    char letter;
    const char *variable;
    const char *value_name; /* NULL for an on-off setting */
    const char *fallback;
    const char *help;
    size_t offset;
    bool (*parse)(const char *text, void *value, struct problem *problem);
};

/* Ends with a row of zeros. */
extern const struct setting setting_table[];

/* For a row of that table. */
bool setting_is_for_mock(const struct setting *setting);

bool setting_parse_text(const char *text, void *value, struct problem *problem);
bool setting_parse_list(const char *text, void *value, struct problem *problem);
bool setting_parse_rules(const char *text, void *value, struct problem *problem);
bool setting_parse_kernels(const char *text, void *value, struct problem *problem);
bool setting_parse_flag(const char *text, void *value, struct problem *problem);
bool setting_parse_number(const char *text, void *value, struct problem *problem);
/* These give a uint64_t: bytes, nanoseconds, and a number above 0. */
bool setting_parse_size(const char *text, void *value, struct problem *problem);
bool setting_parse_duration(const char *text, void *value, struct problem *problem);
bool setting_parse_count(const char *text, void *value, struct problem *problem);

/* Like setting_parse_size(), but of any size. */
bool setting_parse_bytes(const char *text, void *value, struct problem *problem);

/* Reads digits with an optional point, whatever the locale, and moves past them. */
double setting_take_decimal(const char **text);

/* Defaults, overridden by variables. Text stays in the environment's memory. A set-uid program gets the
 * defaults. After a problem, the other settings are still read. */
bool settings_from_environment(struct settings *settings, struct problem *problem);
