#include "mock/compile/cache.h"

#include "base/files.h"
#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEMORY_ENTRIES = 256,
    LARGEST_IN_MEMORY = 256 << 10,
    SHELVES = 16, /* folders with an equal share of the limit, so that adding a file lists only a part of them */
    BLOCK_BYTES = 4096,
};

struct entry {
    struct cache_key key;
    struct binary *binary;
    struct blob notes; /* the log and the dependencies */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry entries[MEMORY_ENTRIES];
static uint64_t shelf_limit;

void cache_init(uint64_t disk_limit)
{
    shelf_limit = disk_limit / SHELVES;
}

void cache_forget(void)
{
    if (pthread_mutex_trylock(&lock) != 0) /* another thread was changing them */
        memset(entries, 0, sizeof entries);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static uint64_t hash_of(const struct cursor *content)
{
    return content ? hash_bytes(content->at, cursor_size(*content), 0) | 1 : 0;
}

void dependency_pack(struct blob *to, const char *path, const struct cursor *content)
{
    pack_text(to, path);
    pack_number(to, hash_of(content));
}

/* By content and not by time, which misses a change within one tick of the file system's clock. */
static bool are_current(struct cursor dependencies)
{
    bool is_current = true;
    while (is_current && cursor_size(dependencies)) {
        struct blob file = {0};
        bool exists = file_read_all(unpack_text(&dependencies), &file);
        struct cursor content = blob_cursor(&file);
        is_current = cursor_varint(&dependencies) == hash_of(exists ? &content : NULL);
        blob_free(&file);
    }
    return is_current;
}

static bool use_notes(struct cursor notes, struct blob *log)
{
    struct cursor text = unpack_span(&notes);
    if (!are_current(unpack_span(&notes)))
        return false;
    blob_add(log, text.at, cursor_size(text));
    return true;
}

static void remember(struct cache_key key, struct binary *binary, struct cursor notes)
{
    if (binary->bytes.size + cursor_size(notes) > LARGEST_IN_MEMORY)
        return;
    pthread_mutex_lock(&lock);
    struct entry *entry = &entries[key.halves[0] % MEMORY_ENTRIES];
    binary_drop(entry->binary);
    blob_free(&entry->notes);
    blob_add(&entry->notes, notes.at, cursor_size(notes));
    entry->key = key;
    entry->binary = entry->notes.failed ? NULL : binary_hold(binary);
    pthread_mutex_unlock(&lock);
}

static char *path_of(struct cache_key key)
{
    char name[64];
    snprintf(name, sizeof name, "programs/%lx/%016lx%016lx", key.halves[1] % SHELVES, key.halves[0], key.halves[1]);
    return folder_in_cache(name);
}

/* A file is the notes, their hash, and the binary, which has its own. */
static struct binary *find_on_disk(struct cache_key key, struct blob *log)
{
    char *path = path_of(key);
    struct blob file = {0};
    struct cursor rest = path && file_read_all(path, &file) ? blob_cursor(&file) : blob_cursor(&(struct blob){0});
    struct cursor notes = unpack_span(&rest);
    struct binary *binary = cursor_varint(&rest) == hash_of(&notes) ? binary_read(rest) : NULL;
    if (binary && use_notes(notes, log)) {
        utimensat(AT_FDCWD, path, NULL, 0); /* the least recently used goes first */
        remember(key, binary, notes);
    } else {
        binary_drop(binary);
        binary = NULL;
    }
    blob_free(&file);
    free(path);
    return binary;
}

struct binary *cache_find(struct cache_key key, struct blob *log)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = &entries[key.halves[0] % MEMORY_ENTRIES];
    bool is_there = entry->binary && memcmp(&entry->key, &key, sizeof key) == 0;
    struct binary *binary = is_there && use_notes(blob_cursor(&entry->notes), log) ? binary_hold(entry->binary) : NULL;
    pthread_mutex_unlock(&lock);
    return binary ? binary : find_on_disk(key, log);
}

struct shelved {
    uint64_t used_ns, bytes;
    char name[64];
};

static int compare_use(const void *a, const void *b)
{
    return (word_at(a, 0) < word_at(b, 0)) - (word_at(a, 0) > word_at(b, 0));
}

void cache_trim(const char *path, uint64_t limit)
{
    DIR *shelf = opendir(path);
    if (!shelf)
        return;
    struct blob list = {0};
    struct stat status;
    for (const struct dirent *each = NULL; (each = readdir(shelf));) {
        struct shelved file = {0};
        if (strlen(each->d_name) >= sizeof file.name || fstatat(dirfd(shelf), each->d_name, &status, 0) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        file.used_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        file.bytes = ((uint64_t)status.st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
        memcpy(file.name, each->d_name, strlen(each->d_name));
        blob_add(&list, &file, sizeof file);
    }
    struct shelved *files = (struct shelved *)list.bytes;
    uint64_t total = 0;
    if (files)
        qsort(files, list.size / sizeof *files, sizeof *files, compare_use);
    for (size_t i = 0; files && i < list.size / sizeof *files; i++)
        if ((total += files[i].bytes) > limit)
            unlinkat(dirfd(shelf), files[i].name, 0);
    blob_free(&list);
    closedir(shelf);
}

/* Under another name first, so that no process reads half of it. A failure only costs time later. */
static void store(char *path, const struct blob *file)
{
    char *partial = path_format("%s.XXXXXX", path);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int fd = partial && folder_make(path, 0700) ? mkostemp(partial, O_CLOEXEC) : -1;
    if (fd >= 0) {
        bool is_whole = file_write_all(fd, file->bytes, file->size);
        *slash = '/';
        if (close(fd) != 0 || !is_whole || rename(partial, path) != 0)
            unlink(partial);
        *slash = '\0';
        cache_trim(path, shelf_limit);
    }
    free(partial);
}

void cache_add(struct cache_key key, struct binary *binary, struct cursor log, struct cursor dependencies)
{
    struct blob notes = {0};
    struct blob file = {0};
    pack_span(&notes, log);
    pack_span(&notes, dependencies);
    struct cursor span = blob_cursor(&notes);
    pack_blob(&file, &notes);
    pack_number(&file, hash_of(&span));
    blob_add(&file, binary->bytes.bytes, binary->bytes.size);
    if (!notes.failed)
        remember(key, binary, span);
    char *path = file.failed || file.size > word_min(shelf_limit, file_size_limit()) ? NULL : path_of(key);
    if (path)
        store(path, &file);
    free(path);
    blob_free(&file);
    blob_free(&notes);
}
