#include "tracer/guest.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_PROPERTIES = 1024 /* words */ };

/* This moves no waiter, so all that it does is have the kernel read the word. Sandboxes allow it. */
static bool is_readable(uintptr_t address)
{
    uintptr_t word = address & ~(uintptr_t)3;
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, word + 4, 0) >= 0 || errno != EFAULT;
}

size_t guest_probe(uintptr_t *known_page, uintptr_t address, size_t bytes)
{
    size_t readable = 0;
    while (readable < bytes) {
        uintptr_t at = address + readable;
        if (at < GUEST_PAGE || (at / GUEST_PAGE != *known_page && !is_readable(at)))
            return readable;
        *known_page = at / GUEST_PAGE;
        readable += GUEST_PAGE - at % GUEST_PAGE;
    }
    return bytes;
}

__attribute__((no_sanitize("address"))) static size_t length_within(const volatile uint8_t *text, size_t bytes)
{
    size_t length = 0;
    while (length < bytes && text[length])
        length++;
    return length;
}

struct trace_value guest_string(struct guest *guest, uint64_t address)
{
    size_t length = 0;
    while (length < API_COUNT_LIMIT) {
        uint64_t at = address + length;
        struct trace_value page = guest_memory(guest, at, GUEST_PAGE - at % GUEST_PAGE);
        if (!page.bytes && length == 0)
            return page;
        size_t found = page.bytes ? length_within(page.bytes, page.word) : 0;
        length += found;
        if (!page.bytes || found < page.word)
            break;
    }
    return (struct trace_value){word_pointer(address), length};
}

bool guest_read(struct guest *guest, uint64_t address, void *to, size_t bytes)
{
    struct trace_value value = guest_memory(guest, address, bytes);
    if (!value.bytes || value.word != bytes)
        return false;
    guest_copy(to, value.bytes, bytes);
    return true;
}

static bool read_word(struct guest *guest, uint64_t array, size_t index, uint64_t *word)
{
    return guest_read(guest, array + index * sizeof *word, word, sizeof *word);
}

struct trace_value guest_properties(struct guest *guest, const struct api_type *type, uint64_t address)
{
    uint64_t words[LONGEST_PROPERTIES];
    size_t count = 0;
    size_t key = 0;
    while (address && count < LONGEST_PROPERTIES && read_word(guest, address, count, &words[count])) {
        count++;
        if (words[key] == 0)
            break;
        if (key + api_property_words(type, &words[key], count - key) == count)
            key = count;
    }
    return count ? (struct trace_value){word_pointer(address), count * sizeof *words}
                 : (struct trace_value){NULL, address};
}

void guest_add_value(struct blob *to, struct trace_value value)
{
    if (blob_reserve(to, TRACE_VALUE_OVERHEAD + (value.bytes ? value.word : 0)))
        to->size = (size_t)(guest_put_value(to->bytes + to->size, value) - to->bytes);
}

void guest_add_strings(struct guest *guest, struct blob *to, uint64_t strings, uint64_t lengths, size_t count)
{
    uint64_t string = 0;
    for (size_t i = 0; i < count && to->size < API_COUNT_LIMIT && read_word(guest, strings, i, &string); i++) {
        uint64_t length = 0;
        if (lengths)
            read_word(guest, lengths, i, &length);
        guest_add_value(to, length ? guest_memory(guest, string, word_min(length, API_COUNT_LIMIT))
                                   : guest_string(guest, string));
    }
}
