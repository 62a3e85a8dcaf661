#include "mock/recorded/index.h"

#include "api/stamp.h"
#include "base/files.h"
#include "mock/compile/cache.h"
#include "mock/helper.h"
#include "mock/mock.h"
#include "trace/data_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static struct index *indexes;

static bool is_whole(const uint8_t *bytes, size_t size)
{
    const struct index_header *header = (const struct index_header *)bytes;
    uint64_t check = 0;
    for (const struct extent *table = header->tables; table < header->tables + INDEX_TABLE_COUNT; table++) {
        if (table->offset < sizeof *header || table->offset > size || table->size > size - table->offset)
            return false;
        check = hash_bytes(bytes + table->offset, table->size, check);
    }
    return check == header->check;
}

static bool map(struct index *index, int fd)
{
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0 || (size_t)file.st_size < sizeof(struct index_header))
        return false;
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    if (!is_whole(bytes, (size_t)file.st_size)) {
        munmap(bytes, (size_t)file.st_size);
        return false;
    }
    index->bytes = bytes;
    index->size = (size_t)file.st_size;
    return true;
}

static bool map_cached(struct index *index, const char *path)
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_mapped = map(index, fd);
    if (is_mapped)
        futimens(fd, NULL); /* the least recently used goes first */
    if (fd >= 0)
        close(fd);
    return is_mapped;
}

/* See src/index/indexer.c for the request and the reply. */
static bool ask_indexer(const struct index *index, const char *profiles, const struct descriptor *output,
                        struct problem *problem)
{
    struct helper indexer = {.name = "cltap-indexer", .share = output};
    struct blob request = {0};
    struct blob reply = {0};
    pack_text(&request, index->path);
    pack_text(&request, profiles ? profiles : "");
    for (size_t i = 0; i < index->files.count; i++)
        pack_text(&request, index->files.paths[i]);
    bool is_made = helper_ask(&indexer, &request, &reply, problem);
    helper_forget(&indexer);
    blob_free(&request);
    blob_free(&reply);
    if (!is_made && strncmp(problem->text, "cltap: ", strlen("cltap: ")) == 0)
        memmove(problem->text, problem->text + strlen("cltap: "), sizeof problem->text - strlen("cltap: "));
    return is_made;
}

/* The file has no name until it is whole. Without a cache it lives in memory. */
static bool make(struct index *index, const char *folder, const char *path, const char *profiles,
                 struct problem *problem)
{
    char *partial = path ? path_format("%s.XXXXXX", path) : NULL;
    struct descriptor output;
    bool is_kept = partial && descriptor_init(&output, mkostemp(partial, O_CLOEXEC));
    bool is_made = (is_kept || descriptor_init(&output, memfd_create("cltap-index", MFD_CLOEXEC)) ||
                    problem_set(problem, "cannot make an index: %m")) &&
                   ask_indexer(index, profiles, &output, problem) &&
                   (map(index, output.fd) || problem_set(problem, "cannot read the index that has been made"));
    if (is_kept && (!is_made || rename(partial, path) != 0))
        unlink(partial);
    else if (is_kept)
        cache_trim(folder, word_max(mock_settings.cache_limit, 2 * index->size));
    descriptor_finish(&output);
    free(partial);
    return is_made;
}

static bool find_or_make(struct index *index, const char *profiles, struct problem *problem)
{
    char *folder = folder_in_cache("recordings");
    char *path = folder ? path_format("%s/%016lx%016lx", folder, index->key.high, index->key.low) : NULL;
    bool is_there = map_cached(index, path);
    if (!is_there) {
        /* Only so that tests which start together do not all do the work. */
        int lock = folder && folder_make(folder, 0700) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
        TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
        is_there = map_cached(index, path) || make(index, folder, path, profiles, problem);
        flock(lock, LOCK_UN); /* a child that another thread has forked keeps it open */
        if (lock >= 0)
            close(lock);
    }
    free(path);
    free(folder);
    return is_there;
}

static struct index *open_index(struct index *index, const char *profiles, uint64_t fingerprint,
                                struct problem *problem)
{
    struct blob identity = {0};
    blob_add_text(&identity, INDEX_STAMP);
    blob_add(&identity, &fingerprint, sizeof fingerprint);
    bool is_trace = data_files_list(&index->files, index->path, &identity, problem);
    index->key = hash_digest(identity.bytes, identity.size);
    blob_free(&identity);
    if (!is_trace)
        return NULL;
    for (struct index *each = indexes; each; each = each->next)
        if (digest_equals(each->key, index->key) && strcmp(each->path, index->path) == 0)
            return each;
    if (!find_or_make(index, profiles, problem))
        return NULL;
    index->next = indexes;
    return indexes = index;
}

struct index *index_open(const char *path, const char *profiles, uint64_t fingerprint, struct problem *problem)
{
    int saved_errno = errno;
    struct index *index = calloc(1, sizeof *index);
    struct index *opened = NULL;
    if (!index)
        problem_set(problem, "out of memory");
    else if ((index->path = data_files_resolve(path, problem)))
        opened = open_index(index, profiles, fingerprint, problem);
    if (index && opened != index) {
        trace_folder_finish(&index->files);
        free(index->path);
        free(index);
    }
    errno = saved_errno;
    return opened;
}

bool index_load_profiles(const struct index *index, struct profiles *profiles, struct problem *problem)
{
    size_t count = 0;
    const struct extent *rows = index_table(index, INDEX_PROFILES, sizeof *rows, &count);
    *profiles = (struct profiles){0};
    for (size_t i = 0; i < count; i++) {
        const char *json = index_bytes(index, rows[i]);
        if (!profiles_add_text(profiles, "the recorded device", json, json ? rows[i].size : 0, problem))
            return false;
    }
    return true;
}
