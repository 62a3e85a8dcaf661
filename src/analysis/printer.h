/* Text or JSON on its way out. One walk over a call serves both; they differ in punctuation. */
#pragma once

#include "trace/read/call.h"

struct printer {
    struct blob out;
    bool is_json, has_color;
    bool is_full; /* long strings and lists are not cut short */
    uint64_t origin_ns;
    struct symbols *symbols;
    /* If set, the text is the same in each run: addresses and answers that vary are left out, and for an object's
     * number there is a PRINT_MENTION, and the object is added here. */
    GPtrArray *mentioned;
};

#define PRINT_MENTION "\1"

enum color { COLOR_FUNCTION, COLOR_OBJECT, COLOR_STRING, COLOR_ERROR, COLOR_FAINT, COLOR_DEVICE };

ALWAYS_INLINE void print_text(struct printer *printer, const char *text)
{
    blob_add_text(&printer->out, text);
}

/* Around a word of ours, which needs no escaping: colour in text, quotes in JSON. */
void print_open(struct printer *printer, enum color color);
void print_close(struct printer *printer);
void print_quote(struct printer *printer);
void print_symbol(struct printer *printer, const char *symbol);

/* Right-aligned in `width` columns. */
void print_padded(struct printer *printer, uint64_t number, size_t width, char padding);

static inline void print_unsigned(struct printer *printer, uint64_t number)
{
    print_padded(printer, number, 0, ' ');
}

void print_signed(struct printer *printer, int64_t number);
void print_hex(struct printer *printer, uint64_t number);

/* With the fewest digits that give the same float or double back. */
void print_real(struct printer *printer, double number, bool is_single);

/* With three significant digits and a unit: 12.3us. */
void print_duration(struct printer *printer, uint64_t ns);

/* The user's text, quoted and escaped. */
void print_string(struct printer *printer, const void *text, size_t length);

void print_bytes(struct printer *printer, struct trace_value value);

/* Writes the output to a descriptor and empties it. Sets errno on failure. */
bool printer_flush(struct printer *printer, int fd);
