/* Which trace the mock serves. */
#include "icd/ledger.h"
#include "mock/misuse.h"
#include "mock/recorded/recorded.h"
#include "mock/recorded/results.h"

#include <errno.h>

bool recorded_is_on;
struct ticket recorded_command;

static bool find_devices(struct recording *recording, struct problem *problem)
{
    struct index *index = recording->index;
    struct profiles profiles;
    if (!index->lineup && !index_load_profiles(index, &profiles, problem)) {
        profiles_finish(&profiles);
        return false;
    }
    recording->lineup = index->lineup = index->lineup ? index->lineup : lineup_new(profiles);
    return recording->lineup || problem_set(problem, "out of memory");
}

bool recorded_open(struct recording *recording, const struct settings *settings, struct problem *problem)
{
    const char *trace = settings->kernels.trace;
    const char *profiles =
        settings->profile && settings->profile[strspn(settings->profile, ":")] ? settings->profile : NULL;
    *recording = (struct recording){0};
    if ((profiles || !trace) && !(recording->lineup = lineup_load(profiles, problem)))
        return false;
    if (!trace)
        return true;
    recording->index = index_open(trace, profiles, profiles ? lineup_fingerprint(recording->lineup) : 0, problem);
    recording->lineup = recording->index ? recording->lineup : NULL;
    return recording->index && (profiles || find_devices(recording, problem));
}

bool recorded_use(struct recording recording, struct problem *problem)
{
    if (results_index && recording.index != results_index && store_count() > 0)
        return problem_set(problem,
                           "memory that holds the results of %s is still in use; release it, or reset the mock",
                           results_index->path);
    if (!lineup_offer(recording.lineup, problem))
        return false;
    if (recording.index != results_index) {
        results_index = recording.index;
        recorded_reset();
    }
    recorded_is_on = results_index || results_lessons;
    return true;
}

void recorded_reset(void)
{
    results_reset();
    recorded_forget_launches();
}

struct binary *recorded_find_binary(const struct device *device, const void *bytes, size_t size)
{
    size_t count = 0;
    const struct index_binary *rows =
        results_index ? index_table(results_index, INDEX_BINARIES, sizeof *rows, &count) : NULL;
    struct digest digest = hash_digest(bytes, size);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *own = digest_equals(rows[i].foreign, digest) ? index_bytes(results_index, rows[i].own) : NULL;
        struct binary *binary = own ? binary_read((struct cursor){own, own + rows[i].own.size}) : NULL;
        if (binary && binary->device == device->fingerprint)
            return binary;
        binary_drop(binary);
    }
    return NULL;
}

void recorded_tell_failure(const char *text)
{
    static struct ledger *ledger;
    int saved_errno = errno;
    if (ledger || (ledger = ledger_join()))
        ledger->lacks_results = true;
    errno = saved_errno;
    misuse_tell_lack(text);
}
