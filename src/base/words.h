/* Numbers in memory that may not be aligned, and their variable-length encoding. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { VARINT_MAX_BYTES = 10 };

static inline uint64_t word_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t word_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For sorting by several keys. */
static inline int words_compare(const uint64_t *a, const uint64_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static inline uint64_t word_mask(size_t bytes)
{
    return bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << (8 * bytes)) - 1;
}

static inline int64_t word_signed(uint64_t word, size_t bytes)
{
    size_t unused_bits = 64 - 8 * bytes;
    return (int64_t)(word << unused_bits) >> unused_bits;
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t word_load(const void *at, size_t bytes)
{
    /* Each in a variable of its own: to load a word of which half was just stored stalls the processor. */
    uint32_t half = 0;
    uint64_t whole = 0;
    uint64_t part = 0;
    if (bytes == 4)
        memcpy(&half, at, 4);
    else if (bytes >= 8)
        memcpy(&whole, at, 8);
    else
        memcpy(&part, at, bytes);
    return bytes == 4 ? half : bytes >= 8 ? whole : part;
}

/* As memcpy(), but without a call for the usual sizes. */
ALWAYS_INLINE void *bytes_copy(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(uint64_t))
        return memcpy(to, from, sizeof(uint64_t));
    if (bytes == sizeof(uint32_t))
        return memcpy(to, from, sizeof(uint32_t));
    return memcpy(to, from, bytes);
}

static inline uint64_t word_at(const void *array, size_t index)
{
    return word_load((const uint8_t *)array + 8 * index, 8);
}

static inline void *word_pointer(uint64_t word)
{
    return (void *)(uintptr_t)word; /* NOLINT(performance-no-int-to-ptr): arguments travel as words */
}

static inline uint64_t zigzag_encode(uint64_t difference)
{
    return difference << 1 ^ (uint64_t)((int64_t)difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

ALWAYS_INLINE uint8_t *varint_put(uint8_t *to, uint64_t value)
{
    for (; UNLIKELY(value >= 0x80); value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Reads from memory that may be damaged. After a read past the end, `at` is beyond `end` for good. */
struct cursor {
    const uint8_t *at, *end;
};

/* How many bytes are left. */
static inline size_t cursor_size(struct cursor cursor)
{
    return cursor.at < cursor.end ? (size_t)(cursor.end - cursor.at) : 0;
}

ALWAYS_INLINE uint64_t cursor_varint(struct cursor *cursor)
{
    if (LIKELY(cursor->at < cursor->end && *cursor->at < 0x80))
        return *cursor->at++;
    if (LIKELY(cursor->end - cursor->at >= 2 && cursor->at[1] < 0x80)) {
        cursor->at += 2;
        return (uint64_t)(cursor->at[-2] & 0x7f) | (uint64_t)cursor->at[-1] << 7;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->at = cursor->end + 1;
    return 0;
}

/* Returns NULL if fewer bytes are left. */
ALWAYS_INLINE const uint8_t *cursor_take(struct cursor *cursor, uint64_t bytes)
{
    const uint8_t *start = cursor->at;
    if (UNLIKELY(start > cursor->end || bytes > (uint64_t)(cursor->end - start))) {
        cursor->at = cursor->end + 1;
        return NULL;
    }
    cursor->at += bytes;
    return start;
}
