#include "analysis/printer.h"

#include "analysis/varying.h"
#include "base/files.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

enum { SHORT_STRING = 100, SHORT_BYTES = 32, MOST_DIGITS = 20 };

static const char hex_digits[] = "0123456789abcdef";

void print_quote(struct printer *printer)
{
    if (printer->is_json)
        print_text(printer, "\"");
}

void print_open(struct printer *printer, enum color color)
{
    static const char *const codes[] = {
        [COLOR_FUNCTION] = "\033[1m", [COLOR_OBJECT] = "\033[36m", [COLOR_STRING] = "\033[32m",
        [COLOR_ERROR] = "\033[1;31m", [COLOR_FAINT] = "\033[2m",   [COLOR_DEVICE] = "\033[35m",
    };
    if (printer->has_color)
        print_text(printer, codes[color]);
    print_quote(printer);
}

void print_close(struct printer *printer)
{
    print_quote(printer);
    if (printer->has_color)
        print_text(printer, "\033[m");
}

void print_symbol(struct printer *printer, const char *symbol)
{
    print_quote(printer);
    print_text(printer, symbol);
    print_quote(printer);
}

/* Most of a dump is numbers, and printf() would take longer than all the rest. */
void print_padded(struct printer *printer, uint64_t number, size_t width, char padding)
{
    if (!blob_reserve(&printer->out, MOST_DIGITS + width))
        return;
    size_t digits = 1;
    for (uint64_t power = 10; digits < MOST_DIGITS && number >= power; power *= 10)
        digits++;
    uint8_t *start = printer->out.bytes + printer->out.size;
    uint8_t *at = start + word_max(digits, width);
    printer->out.size += (size_t)(at - start);
    for (; digits > 0; digits--, number /= 10)
        *--at = (uint8_t)('0' + number % 10);
    while (at > start)
        *--at = (uint8_t)padding;
}

void print_signed(struct printer *printer, int64_t number)
{
    if (number < 0)
        print_text(printer, "-");
    print_unsigned(printer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void print_hex(struct printer *printer, uint64_t number)
{
    char text[2 + 16];
    char *at = text + sizeof text;
    do
        *--at = hex_digits[number & 15];
    while (number >>= 4);
    *--at = 'x';
    *--at = '0';
    blob_add(&printer->out, at, (size_t)(text + sizeof text - at));
}

void print_real(struct printer *printer, double number, bool is_single)
{
    if (!isfinite(number)) {
        print_symbol(printer, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    char text[40];
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    print_text(printer, text);
    if (!strpbrk(text, ".e"))
        print_text(printer, ".0");
}

void print_duration(struct printer *printer, uint64_t ns)
{
    if (ns < 1000) {
        print_unsigned(printer, ns);
        print_text(printer, "ns");
        return;
    }
    uint64_t unit = ns < 1000000 ? 1000 : ns < 1000000000 ? 1000000 : 1000000000;
    uint64_t hundredths = ns / (unit / 100);
    print_unsigned(printer, hundredths / 100);
    if (hundredths < 10000) {
        print_text(printer, ".");
        print_padded(printer, hundredths < 1000 ? hundredths % 100 : hundredths % 100 / 10, hundredths < 1000 ? 2 : 1,
                     '0');
    }
    print_text(printer, unit == 1000 ? "us" : unit == 1000000 ? "ms" : "s");
}

static int append_json(const char *text, size_t size, void *out)
{
    blob_add(out, text, size);
    return 0;
}

void print_string(struct printer *printer, const void *text, size_t length)
{
    size_t shown = printer->is_json || printer->is_full ? length : word_min(length, SHORT_STRING);
    if (printer->is_json) {
        g_autofree char *valid = g_utf8_make_valid(text, (gssize)shown);
        json_t *string = json_string_nocheck(valid);
        json_dump_callback(string, append_json, &printer->out, JSON_ENCODE_ANY);
        json_decref(string);
        return;
    }
    g_autofree char *copy = g_strndup(text, shown);
    g_autofree char *escaped = g_strescape(copy, NULL);
    print_open(printer, COLOR_STRING);
    print_text(printer, "\"");
    print_text(printer, escaped);
    print_text(printer, shown < length ? "\"..." : "\"");
    print_close(printer);
}

void print_bytes(struct printer *printer, struct trace_value value)
{
    size_t shown = printer->is_json || printer->is_full ? value.word : word_min(value.word, SHORT_BYTES);
    print_text(printer, printer->is_json ? "\"<" : "<");
    for (size_t i = 0; i < shown; i++) {
        char pair[] = {' ', hex_digits[value.bytes[i] >> 4], hex_digits[value.bytes[i] & 15]};
        if (printer->mentioned && (i | 7) < value.word && varying_word(word_at(value.bytes, i / 8)))
            pair[1] = pair[2] = '*';
        blob_add(&printer->out, pair + (i == 0), sizeof pair - (i == 0));
    }
    print_text(printer, shown < value.word ? " ...>" : ">");
    print_quote(printer);
}

bool printer_flush(struct printer *printer, int fd)
{
    size_t size = printer->out.size;
    printer->out.size = 0;
    errno = ENOMEM;
    return !printer->out.failed && file_write_all(fd, printer->out.bytes, size);
}
