/* Reading the program's memory. Its pointers and lengths may be anything, since the driver is free to
 * reject a call without following them, and we may not install a signal handler. */
#pragma once

#include "trace/value.h"

struct guest {
    uintptr_t stack_low, stack_high; /* the part of this thread's stack that is in use */
    uintptr_t known_page;            /* readable, as found during this call */
};

enum { GUEST_PAGE = 4096 }; /* no supported machine has smaller ones */

size_t guest_probe(uintptr_t *known_page, uintptr_t address, size_t bytes);

/* The part of the memory that can be read; only its address if there is none. */
ALWAYS_INLINE struct trace_value guest_memory(struct guest *guest, uint64_t address, size_t bytes)
{
    bool on_stack = address >= guest->stack_low && address < guest->stack_high && bytes <= guest->stack_high - address;
    if (!address || !bytes || LIKELY(on_stack))
        return (struct trace_value){word_pointer(address), address ? bytes : 0};
    uintptr_t known_page = guest->known_page; /* a copy, so that the caller's state can stay in registers */
    bytes = guest_probe(&known_page, address, bytes);
    guest->known_page = known_page;
    return bytes ? (struct trace_value){word_pointer(address), bytes} : (struct trace_value){NULL, address};
}

/* The same for memory whose start the driver has used without complaint. */
ALWAYS_INLINE struct trace_value guest_used_memory(struct guest *guest, uint64_t address, size_t bytes)
{
    if (LIKELY(address % GUEST_PAGE + bytes <= GUEST_PAGE))
        return (struct trace_value){word_pointer(address), address ? bytes : 0};
    guest->known_page = address / GUEST_PAGE;
    return guest_memory(guest, address, bytes);
}

/* Copies all of the bytes, or none. */
bool guest_read(struct guest *guest, uint64_t address, void *to, size_t bytes);

/* Without the NUL. */
struct trace_value guest_string(struct guest *guest, uint64_t address);

/* With the terminator, if the list has one. */
struct trace_value guest_properties(struct guest *guest, const struct api_type *type, uint64_t address);

/* Appends `count` strings as nested values. `lengths` may be 0, and so may each length. */
void guest_add_strings(struct guest *guest, struct blob *to, uint64_t strings, uint64_t lengths, size_t count);

/* Not memcpy(): a sanitizer in the program would report a length that the driver rejects. */
__attribute__((no_sanitize("address"))) static inline uint8_t *guest_copy(void *destination, const void *source,
                                                                          size_t bytes)
{
    typedef uint64_t loose64 __attribute__((aligned(1), may_alias));
    typedef uint32_t loose32 __attribute__((aligned(1), may_alias));
    uint8_t *to = destination;
    const volatile uint8_t *from = source;
    for (; bytes >= 8; bytes -= 8, to += 8, from += 8)
        *(loose64 *)to = *(const volatile loose64 *)from;
    if (bytes >= 4) {
        *(loose32 *)to = *(const volatile loose32 *)from;
        bytes -= 4, to += 4, from += 4;
    }
    for (; bytes; bytes--)
        *to++ = *from++;
    return to;
}

/* The first 8 bytes, or as many as there are with zeros after them. */
ALWAYS_INLINE uint64_t guest_word(const uint8_t *source, size_t bytes)
{
    uint64_t word = 0;
    uint32_t half = 0;
    if (bytes >= sizeof word)
        guest_copy(&word, source, sizeof word);
    else if (bytes == sizeof half)
        word = (guest_copy(&half, source, sizeof half), half);
    else
        for (uint8_t i = 0, byte = 0; i < bytes; word |= (uint64_t)byte << 8 * i++)
            guest_copy(&byte, source + i, 1);
    return word;
}

ALWAYS_INLINE uint8_t *guest_put_value(uint8_t *to, struct trace_value value)
{
    to = trace_value_put_head(to, value);
    return value.bytes ? guest_copy(to, value.bytes, value.word) : to;
}

void guest_add_value(struct blob *to, struct trace_value value);
