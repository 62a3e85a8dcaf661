#include "mock/lineup.h"

#include "base/hash.h"
#include "mock/arena.h"
#include "mock/profile/built_in.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct lineup {
    struct lineup *next;
    uint64_t key;
    struct profiles profiles;
    size_t device_count;
    struct device *devices[];
};

static struct lineup *lineups;
static const struct lineup *offered;

/* Of the names, and of the files that they stand for now. */
static uint64_t key_of(const char *list)
{
    int saved_errno = errno;
    uint64_t key = hash_bytes(list, strlen(list), 0);
    for (size_t length = 0; *(list += strspn(list, ":")); list += length) {
        char name[PATH_MAX];
        struct stat file;
        length = strcspn(list, ":");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        if (!built_in_find(name) && stat(name, &file) == 0) {
            uint64_t facts[] = {file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
            key = hash_bytes(facts, sizeof facts, key);
        }
    }
    errno = saved_errno;
    return key;
}

static uint8_t count_twins(const struct profile *first, const struct profile *profile)
{
    const struct profile_answer *uuid = profile_find(profile, CL_DEVICE_UUID_KHR);
    uint8_t count = 0;
    for (const struct profile *each = first; uuid && each < profile; each++) {
        const struct profile_answer *other = profile_find(each, CL_DEVICE_UUID_KHR);
        count += other && memcmp(uuid->bytes, other->bytes, uuid->size) == 0;
    }
    return count;
}

struct lineup *lineup_new(struct profiles profiles)
{
    size_t count = profiles.count;
    struct lineup *lineup = calloc(1, sizeof *lineup + count * sizeof(void *));
    if (!lineup)
        return NULL;
    lineup->profiles = profiles;
    lineup->next = lineups;
    lineups = lineup;
    uint64_t bytes = 0;
    for (; lineup->device_count < count; lineup->device_count++) {
        const struct profile *profile = &profiles.items[lineup->device_count];
        bytes += word_min(profile_number(profile, CL_DEVICE_GLOBAL_MEM_SIZE), UINT64_MAX / count);
        if (!(lineup->devices[lineup->device_count] = device_new_root(profile)))
            return NULL;
        lineup->devices[lineup->device_count]->twin_count = count_twins(profiles.items, profile);
    }
    arena_expect(bytes);
    return lineup;
}

struct lineup *lineup_load(const char *list, struct problem *problem)
{
    uint64_t key = key_of(list ? list : PROFILE_DEFAULT);
    struct lineup *lineup = lineups;
    while (lineup && lineup->key != key)
        lineup = lineup->next;
    if (lineup)
        return lineup;
    struct profiles profiles;
    if (!profiles_load(&profiles, list, problem))
        profiles_finish(&profiles);
    else if ((lineup = lineup_new(profiles)))
        lineup->key = key;
    else
        problem_set(problem, "out of memory");
    return lineup;
}

uint64_t lineup_fingerprint(const struct lineup *lineup)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < lineup->device_count; i++)
        hash = hash_bytes(&lineup->devices[i]->fingerprint, sizeof hash, hash);
    return hash;
}

bool lineup_offer(struct lineup *lineup, struct problem *problem)
{
    if (lineup != offered && !platforms_offer(lineup->devices, lineup->device_count))
        return problem_set(problem, "out of memory");
    offered = lineup;
    return true;
}
