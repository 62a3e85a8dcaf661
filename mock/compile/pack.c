#include "mock/compile/pack.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void blob_add_format(struct blob *to, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = NULL;
    int length = vasprintf(&text, format, args);
    va_end(args);
    to->failed |= length < 0;
    if (length >= 0) {
        blob_add(to, text, (size_t)length);
        free(text);
    }
}
