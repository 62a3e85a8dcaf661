#include "tracer/output.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/module.h"
#include "trace/folder.h"
#include "tracer/state_folder.h"

#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Kept across a fork, so that the child writes beside its parent wherever it has moved to. */
static char *folder;
static uint64_t run;

struct process {
    int pid, parent;
    uint64_t start_ticks;
};

static bool read_process(int pid, struct process *process)
{
    enum { PARENT_FIELD = 4, START_FIELD = 22 }; /* see proc_pid_stat(5) */
    char path[64];
    char stat[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    file_read_start(path, stat, sizeof stat);
    *process = (struct process){.pid = pid};
    const char *space = strrchr(stat, ')');
    for (int field = 3; space && (space = strchr(space + 1, ' ')); field++) {
        if (field == PARENT_FIELD)
            process->parent = (int)strtol(space, NULL, 10);
        if (field == START_FIELD)
            process->start_ticks = strtoull(space, NULL, 10);
    }
    return process->start_ticks != 0;
}

static bool was_started_with_output(int pid, const char *output)
{
    static const char name[] = "CLTAP_OUTPUT=";
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    char *entry = NULL;
    size_t capacity = 0;
    bool found = false;
    while (file && !found && getdelim(&entry, &capacity, '\0', file) > 0)
        found = strncmp(entry, name, strlen(name)) == 0 && strcmp(entry + strlen(name), output) == 0;
    free(entry);
    if (file)
        fclose(file);
    return found;
}

/* A run is the tree of processes under the one that was given CLTAP_OUTPUT. Its members share the folder;
 * any other trace in there is an earlier one, which needs CLTAP_APPEND or CLTAP_FORCE. */
static uint64_t identify_run(const char *output, bool *is_orphan)
{
    struct process root;
    struct process parent;
    read_process(getpid(), &root);
    while (was_started_with_output(root.parent, output) && read_process(root.parent, &parent))
        root = parent;
    /* A process whose parent has ended is adopted from outside its session. Its run can no longer be told, and
     * may well be the one in the folder. */
    *is_orphan = getsid(root.pid) != root.pid && getsid(root.parent) != getsid(root.pid);
    return hash_bytes(&root.start_ticks, sizeof root.start_ticks, (uint64_t)root.pid);
}

static bool choose_folder(const struct settings *settings, struct problem *problem)
{
    if (!settings->output)
        return (folder = state_folder_make(settings->state_limit, problem)) != NULL;
    bool appends = settings->append;
    run = appends ? 0 : identify_run(settings->output, &appends);
    if (!trace_folder_claim(settings->output, run, appends, settings->force, problem))
        return false;
    folder = realpath(settings->output, NULL);
    return folder || problem_set(problem, "cannot find %s: %m", settings->output);
}

/* The reader does not belong in the program, so the command does the printing. It detaches itself at once,
 * which leaves the program no child to wonder about. */
static void start_printing(const char *path)
{
    char *library = module_own_path();
    char *command = library ? path_format("%s/../bin/cltap", dirname(library)) : NULL;
    char *argv[] = {command, "dump", "--follow", "--detach", "--", (char *)path, NULL};
    pid_t child = 0;
    if (command && posix_spawn(&child, command, NULL, NULL, argv, environ) == 0)
        waitpid(child, NULL, 0);
    else
        message("CLTAP_LIVE: cannot run %s", command ? command : "cltap");
    free(command);
    free(library);
}

bool output_open(struct trace_writer *writer, const struct settings *settings, struct problem *problem)
{
    if (!folder && !choose_folder(settings, problem))
        return false;
    uint32_t flags = (settings->data ? TRACE_HAS_DATA : 0) | (settings->hashes ? TRACE_HAS_HASHES : 0);
    if (!flags && (settings->only || settings->skip))
        flags = TRACE_IS_FILTERED;
    if (!trace_writer_init(writer, folder, run, flags, settings->size_limit, problem))
        return false;
    trace_folder_take_receipt(folder, settings->receipt);
    if (!settings->output) {
        state_folder_watch(writer);
        message("tracing to %s", writer->path);
    }
    if (settings->live)
        start_printing(writer->path);
    return true;
}
