#include "mock/stubs.h"

#include "base/stub_library.h"
#include "base/suggestion.h"

#include <stdlib.h>
#include <unistd.h>

struct entry {
    struct entry *next;
    struct stub stub;
    cltap_stub *lasting;          /* what a reset goes back to; or NULL */
    bool awaits_kernel;           /* it is a library's, and no program has had its kernel */
    struct suggestion suggestion; /* among the kernels that they have had */
    char kernel[];
};

static struct entry *entries;
/* Kernels remember what they found, until this changes. */
static uint64_t generation = 1;
static pid_t loading_process;

static struct entry *find(const char *kernel)
{
    struct entry *entry = entries;
    while (entry && strcmp(entry->kernel, kernel) != 0)
        entry = entry->next;
    return entry;
}

static struct entry *set(const char *kernel, struct stub stub)
{
    struct entry *entry = find(kernel);
    if (!entry) {
        size_t bytes = strlen(kernel) + 1;
        if (!(entry = calloc(1, sizeof *entry + bytes)))
            return NULL;
        entry->suggestion.typed = memcpy(entry->kernel, kernel, bytes);
        entry->next = entries;
        entries = entry;
    }
    entry->stub = stub;
    generation++;
    return entry;
}

bool stubs_set(const char *kernel, struct stub stub, struct problem *problem)
{
    if (!kernel || !*kernel)
        return problem_set(problem, "a stub needs the name of its kernel");
    return set(kernel, stub) || problem_set(problem, "out of memory");
}

static bool take_from_library(const char *kernel, cltap_stub *function, void *lasts, struct problem *problem)
{
    struct entry *entry = set(kernel, (struct stub){function, NULL});
    if (!entry)
        return problem_set(problem, "out of memory");
    if (*(bool *)lasts) {
        entry->lasting = function;
        entry->awaits_kernel = true;
        loading_process = getpid();
    }
    return true;
}

bool stubs_load(const char *libraries, bool lasts, struct problem *problem)
{
    return stub_libraries_load(libraries, NULL, NULL, problem) &&
           stub_libraries_load(libraries, take_from_library, &lasts, problem);
}

void stubs_reset(void)
{
    for (struct entry **link = &entries, *entry = NULL; (entry = *link);) {
        entry->stub = (struct stub){entry->lasting, NULL};
        if (entry->lasting) {
            link = &entry->next;
        } else {
            *link = entry->next;
            free(entry);
        }
    }
    generation++;
}

const struct stub *stubs_find(struct kernel *kernel)
{
    if (UNLIKELY(kernel->stub_generation != generation)) {
        const struct entry *entry = find(kernel->signature->name);
        kernel->stub = entry && entry->stub.function ? &entry->stub : NULL;
        kernel->stub_generation = generation;
    }
    return kernel->stub;
}

void stubs_meet(const struct binary *binary)
{
    for (struct entry *entry = entries; entry; entry = entry->next) {
        entry->awaits_kernel = entry->awaits_kernel && !binary_find_kernel(binary, entry->kernel);
        for (size_t i = 0; entry->awaits_kernel && i < binary->kernel_count; i++)
            suggestion_consider(&entry->suggestion, binary->kernels[i].name);
    }
}

/* Not in the child of a fork, whose parent may yet build the program; nor if the program exits inside a call. */
__attribute__((destructor)) static void report_unused(void)
{
    if (!loading_process || loading_process != getpid() || !lock_take_within(&mock_lock, 0))
        return;
    for (const struct entry *entry = entries; entry; entry = entry->next)
        if (entry->awaits_kernel)
            message("the stub for '%s' was never used: no program had such a kernel%s", entry->kernel,
                    entry->suggestion.text);
    lock_give(&mock_lock);
}
