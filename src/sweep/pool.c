#include "sweep/pool.h"

#include "base/files.h"
#include "trace/writer.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct job {
    pid_t keeper; /* or 0 */
    struct trial *trial;
};

/* Signals are taken where we wait, so that nothing is left running or lying about. */
static void block_signals(struct pool *pool)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(&pool->stops);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (numbers[i] == SIGTERM || (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&pool->stops, numbers[i]);
    }
    sigset_t blocked = pool->stops;
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGPIPE);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &pool->mask_before);
}

static void choose_input(struct pool *pool)
{
    struct stat status;
    bool has_input = fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
    bool can_reopen = has_input && S_ISREG(status.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 &&
                      access("/proc/self/fd/0", R_OK) == 0;
    pool->needs_input = has_input && !can_reopen;
    pool->input = pool->needs_input ? g_build_filename(pool->folder, "input", NULL)
                                    : g_strdup(can_reopen ? "/proc/self/fd/0" : "/dev/null");
}

bool pool_init(struct pool *pool, struct problem *problem)
{
    block_signals(pool);
    struct rlimit cores;
    getrlimit(RLIMIT_CORE, &cores);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("cltap-sweep-XXXXXX", &error);
    if (!folder)
        return problem_set(problem, "cannot make a scratch folder; set TMPDIR: %s", error->message);
    pool->folder = g_canonicalize_filename(folder, NULL);
    if (!trace_writer_try_folder(pool->folder, problem))
        return false;
    choose_input(pool);
    void *records = mmap(NULL, pool->jobs * sizeof *pool->records, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pool->records = records == MAP_FAILED ? NULL : records;
    return pool->records || problem_set(problem, "no memory for %zu jobs: %m", pool->jobs);
}

void pool_finish(struct pool *pool)
{
    if (pool->folder)
        folder_remove(pool->folder);
    if (pool->records)
        munmap(pool->records, pool->jobs * sizeof *pool->records);
    g_free(pool->folder);
    g_free(pool->input);
    if (pool->stop_signal)
        raise(pool->stop_signal);
    sigprocmask(SIG_SETMASK, &pool->mask_before, NULL);
}

static bool start_job(struct pool *pool, struct job *job, struct trial *trial, struct run_record *record)
{
    g_autofree char *trace = g_strdup_printf("%s/%" G_GUINT64_FORMAT, pool->folder, ++pool->run_count);
    g_autofree char *both = pool->rules && trial->rule ? g_strjoin(";", pool->rules, trial->rule, NULL) : NULL;
    struct run_order order = {.argv = pool->argv,
                              .rules = both          ? both
                                       : trial->rule ? trial->rule
                                                     : pool->rules,
                              .own_rule = trial->rule,
                              .trace = trace,
                              .stacks = trial->keeps_trace,
                              .input = pool->input,
                              .saves_input = pool->needs_input,
                              .timeout_ns = pool->timeout_ns};
    pool->needs_input = false;
    pid_t keeper = fork();
    if (keeper == 0)
        keeper_run(&order, record, &pool->stops, &pool->mask_before);
    if (keeper < 0)
        message("cannot start a process: %m");
    *job = (struct job){keeper > 0 ? keeper : 0, trial};
    trial->trace = trial->keeps_trace ? g_steal_pointer(&trace) : NULL;
    return keeper > 0;
}

static void stop_jobs(const struct pool *pool, const struct job *jobs)
{
    for (size_t i = 0; i < pool->jobs; i++)
        if (jobs[i].keeper)
            kill(jobs[i].keeper, SIGTERM);
    for (size_t i = 0; i < pool->jobs; i++)
        if (jobs[i].keeper)
            waitpid(jobs[i].keeper, NULL, 0);
}

bool pool_run(struct pool *pool, struct trial *trials, size_t count, trial_taker take, void *data)
{
    struct job *jobs = g_new0(struct job, pool->jobs);
    sigset_t awaited = pool->stops;
    sigaddset(&awaited, SIGCHLD);
    size_t started = 0;
    bool ok = true;
    for (size_t ended = 0; ok && ended < count;) {
        for (size_t i = 0; ok && i < pool->jobs && started < count; i++)
            if (!jobs[i].keeper)
                ok = start_job(pool, &jobs[i], &trials[started++], &pool->records[i]);
        int number = ok ? sigwaitinfo(&awaited, NULL) : 0;
        pool->stop_signal = number > 0 && number != SIGCHLD ? number : 0;
        ok = ok && !pool->stop_signal;
        for (size_t i = 0; ok && i < pool->jobs; i++) {
            int status = 0;
            if (!jobs[i].keeper || waitpid(jobs[i].keeper, &status, WNOHANG) <= 0)
                continue;
            jobs[i].keeper = 0;
            ended++;
            ok = status == 0;
            if (ok)
                take(data, jobs[i].trial, &pool->records[i]);
            else if (WIFSIGNALED(status))
                message("the process that watched a run was killed: %s", strsignal(WTERMSIG(status)));
        }
    }
    stop_jobs(pool, jobs);
    g_free(jobs);
    return ok;
}
