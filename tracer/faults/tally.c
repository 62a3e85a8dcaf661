#include "tracer/faults/tally.h"

#include "base/files.h"
#include "base/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t hash_rules(const char *rules)
{
    return hash_bytes(rules, strlen(rules), 0);
}

/* Closes `fd`. */
static struct tally *map_file(int fd)
{
    struct stat status;
    bool fits = fstat(fd, &status) == 0 && status.st_size == sizeof(struct tally);
    void *mapping = fits ? mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    return mapping == MAP_FAILED ? NULL : mapping;
}

struct tally *tally_create(const char *rules)
{
    const char *folder = getenv("TMPDIR");
    char *path = path_format("%s/cltap-tally-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
    int fd = path && file_size_limit() >= sizeof(struct tally) ? mkostemp(path, O_CLOEXEC) : -1;
    struct tally *tally = NULL;
    if (fd >= 0) {
        file_write_all(fd, &(struct tally){.rules_hash = hash_rules(rules)}, sizeof *tally);
        tally = map_file(fd);
    }
    if (tally)
        setenv(TALLY_VARIABLE, path, 1);
    else if (fd >= 0)
        unlink(path);
    free(path);
    return tally;
}

void tally_finish(struct tally *tally, const char *rules)
{
    const char *path = getenv(TALLY_VARIABLE);
    if (path)
        unlink(path);
    struct fault_rule rule;
    for (size_t i = 0; i < FAULT_MOST_RULES && fault_rule_read(&rules, &rule, &(struct problem){""}) == FAULT_READ; i++)
        tally_report(&rule, &tally->rows[i]);
    munmap(tally, sizeof *tally);
}

struct tally *tally_join(const char *rules)
{
    const char *path = secure_getenv(TALLY_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    struct tally *tally = fd >= 0 ? map_file(fd) : NULL;
    if (!tally || tally->rules_hash == hash_rules(rules))
        return tally;
    munmap(tally, sizeof *tally);
    return NULL;
}

void tally_report(const struct fault_rule *rule, const struct tally_row *row)
{
    uint64_t matched = row->matched;
    if (row->fired > 0)
        return;
    const char *detail = rule->has_budget ? ", and stayed within the budget"
                         : rule->action == FAULT_FIRST_USE && matched >= rule->first
                             ? ", and no memory that it hit was used"
                             : "";
    if (matched == 0)
        message("--fail: %s never fired: no call matched it", rule->text);
    else
        message("--fail: %s never fired: %" PRIu64 " call%s matched it%s", rule->text, matched, matched == 1 ? "" : "s",
                detail);
}
