/* Host memory, and loading the data files into it. */
#pragma once
#include "devices.h"

/* Zeros that start so many bytes into a page, as drivers care about alignment. */
static char *host_memory(size_t size, size_t in_page)
{
    char *start = zeros(size + 8192 + sizeof start);
    char *memory = start + sizeof start;
    memory += (in_page - (uintptr_t)memory) % 4096;
    memcpy(memory - sizeof start, &start, sizeof start);
    return memory;
}

static void free_host_memory(char *memory)
{
    char *start = NULL;
    memcpy(&start, memory - sizeof start, sizeof start);
    free(start);
}

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot open %s", path);
    return file;
}

/* With a NUL at its end. Valid until the program ends. */
static void *read_file(const char *path)
{
    FILE *file = open_file(path);
    REQUIRE(fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    char *content = zeros(size + 1);
    REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fread(content, 1, size, file) == size);
    fclose(file);
    return content;
}

/* Rows of memory. A data file holds them without the gaps. */
struct area {
    char *start;
    size_t row_bytes, rows, slices, row_pitch, slice_pitch;
};

static struct area linear(char *start, size_t size)
{
    return (struct area){start, size, 1, 1, size, size};
}

static struct area pitched(char *start, size_t row_bytes, size_t rows, size_t slices, size_t row_pitch,
                           size_t slice_pitch)
{
    return (struct area){start, row_bytes, rows, slices, row_pitch, slice_pitch};
}

/* Some bytes of a data file, and where they belong. */
struct piece {
    size_t offset, size;
    char *place;
    char data[1 << 16];
};

static void (*fix_pointers)(struct piece *part, bool is_result);

static bool next_piece(struct piece *part, struct area where, FILE *file, bool is_result)
{
    part->offset += part->size;
    size_t row = part->offset / where.row_bytes, column = part->offset % where.row_bytes;
    if (row == where.rows * where.slices)
        return false;
    part->place = where.start + row / where.rows * where.slice_pitch + row % where.rows * where.row_pitch + column;
    size_t room = sizeof part->data - (fix_pointers ? (uintptr_t)part->place % 8 : 0);
    part->size = where.row_bytes - column < room ? where.row_bytes - column : room;
    REQUIRE(fread(part->data, 1, part->size, file) == part->size);
    if (fix_pointers)
        fix_pointers(part, is_result);
    return true;
}

/* The newest comes first. */
static struct allocation {
    uint64_t then, now, size;
    struct allocation *older;
} * allocations;

/* Any aligned word that points into an allocation is taken for a pointer. A result may hold stale ones, so there the
 * word that was found decides what was meant. */
static void relocate(struct piece *part, bool is_result)
{
    for (size_t i = -(uintptr_t)part->place % 8; i + 8 <= part->size; i += 8) {
        uint64_t word = 0, found = 0;
        memcpy(&word, part->data + i, 8);
        memcpy(&found, part->place + i, is_result ? 8 : 0);
        bool is_moved = false;
        for (const struct allocation *each = allocations; each && word; each = each->older) {
            uint64_t offset = word - each->then, moved = each->now + offset;
            /* The end of one allocation can be the start of another. */
            if (offset > each->size || (is_result && moved != found) || (is_moved && offset > 0))
                continue;
            memcpy(part->data + i, &moved, 8);
            is_moved = true;
            if (offset < each->size)
                break;
        }
    }
}

/* The data files hold pointers from a run in which this allocation had another address. */
static void was_at(const char *now, uint64_t then, size_t size)
{
    struct allocation *added = zeros(sizeof *added);
    *added = (struct allocation){then, (uintptr_t)now, size, allocations};
    allocations = added;
    fix_pointers = relocate;
}

static void load(struct area where, const char *path)
{
    FILE *file = open_file(path);
    for (struct piece part = {0}; next_piece(&part, where, file, false);)
        memcpy(part.place, part.data, part.size);
    fclose(file);
}
