#include "sweep/sweep.h"

#include "analysis/symbols.h"
#include "sweep/baseline.h"
#include "sweep/pool.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE = 10, /* a run hangs if it takes this many times as long as a clean one */
    CLEAN_RUNS = 2,
    SHELL_SIGNAL_BASE = 128,
};

#define LEAST_TIMEOUT_NS UINT64_C(3000000000)

struct sweep {
    const struct sweep_request *request;
    struct pool pool;
    struct baseline baseline;
    struct census usual;
    uint64_t longest_ns;
    bool is_warm, has_failed;
    GArray *sites;
    size_t done, total;
};

/* A shell that runs the program gives its signal as a status. */
static int find_crash_signal(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    int number = WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT ? number
                                                                                                              : 0;
}

static char *describe_end(const struct sweep *sweep, const struct run_end *end)
{
    int number = find_crash_signal(end->status);
    if (end->has_timed_out)
        return g_strdup_printf("still running after %.3gs", (double)sweep->pool.timeout_ns / 1e9);
    if (end->status == 0 && (end->has_misuse || end->lacks_results))
        return g_strdup(end->has_misuse ? "it misuses OpenCL" : "it needs results that were not recorded");
    if (end->has_sanitizer_error)
        return g_strdup("stopped by AddressSanitizer");
    return number ? g_strdup(strsignal(number)) : g_strdup_printf("exit status %d", WEXITSTATUS(end->status));
}

static void show_progress(const struct sweep *sweep, bool is_over)
{
    if (!isatty(STDERR_FILENO))
        return;
    size_t found = 0;
    for (guint i = 0; sweep->sites && i < sweep->sites->len; i++)
        found += report_is_finding(&g_array_index(sweep->sites, struct site, i));
    fputs("\r\033[K", stderr);
    if (!is_over && sweep->total)
        fprintf(stderr, "%zu of %zu runs, %zu found", sweep->done, sweep->total, found);
    else if (!is_over)
        fputs("running without a fault", stderr);
}

static void refuse_program(struct sweep *sweep, const struct run_end *end)
{
    g_autofree char *how = describe_end(sweep, end);
    show_progress(sweep, true);
    if (!sweep->has_failed && !sweep->is_warm)
        message("the program fails without a fault (%s), so there is nothing to compare with", how);
    else if (!sweep->has_failed)
        message("the program passed once, and then failed without a fault (%s)%s", how,
                sweep->pool.jobs > 1 ? "; if two runs of it disturb each other, try --jobs 1" : "");
    if (!sweep->has_failed && *end->errors)
        message("its stderr ends:\n%.*s", (int)strlen(end->errors) - g_str_has_suffix(end->errors, "\n"), end->errors);
    sweep->has_failed = true;
}

/* Its later calls would go untried, and its leaks unseen. A run that hangs may well fill any disk. */
static void refuse_if_cut(struct sweep *sweep, const struct run_end *end)
{
    if (sweep->has_failed || end->has_timed_out || !*end->census.stop_reason)
        return;
    show_progress(sweep, true);
    message("a run could not be recorded to its end in %s: %s", sweep->pool.folder, end->census.stop_reason);
    sweep->has_failed = true;
}

static void take_clean(void *data, struct trial *trial, const struct run_record *record)
{
    (void)trial;
    struct sweep *sweep = data;
    const struct run_end *end = &record->end;
    if (end->has_timed_out || end->status != 0 || end->has_misuse || end->lacks_results)
        refuse_program(sweep, end);
    refuse_if_cut(sweep, end);
    /* The first run fills caches, and may well take another course than the others. */
    if (!sweep->is_warm)
        return;
    g_autoptr(GBytes) output = g_bytes_new(record->output, record->output_bytes);
    baseline_add(&sweep->baseline, output);
    sweep->longest_ns = word_max(sweep->longest_ns, end->duration_ns);
    census_merge(&sweep->usual, &end->census);
}

static bool run_clean(struct sweep *sweep, struct trial *trials, size_t count)
{
    return pool_run(&sweep->pool, trials, count, take_clean, sweep) && !sweep->has_failed;
}

/* For a run that has ended by itself. */
static void judge(const struct sweep *sweep, struct site *site)
{
    g_autofree char *difference = site->output ? baseline_compare(&sweep->baseline, site->output) : NULL;
    if (!difference)
        g_clear_pointer(&site->output, g_bytes_unref);
    site->outcome = difference     ? SWEEP_IGNORED
                    : site->misuse ? SWEEP_MISUSED
                    : site->leaks  ? SWEEP_LEAKED
                                   : SWEEP_HANDLED;
    g_free(site->detail);
    site->detail =
        g_strdup_printf("exit status %d%s%s%s%s%s%s%s", WEXITSTATUS(site->status),
                        site->lacks_results ? " after work that was not recorded" : "", difference ? ", but " : "",
                        difference ? difference : "", site->misuse ? "; " : "", site->misuse ? site->misuse : "",
                        site->leaks ? "; did not release " : "", site->leaks ? site->leaks : "");
}

static void take_faulted(void *data, struct trial *trial, const struct run_record *record)
{
    struct sweep *sweep = data;
    struct site *site = trial->data;
    const struct run_end *end = &record->end;
    g_clear_pointer(&site->detail, g_free);
    g_clear_pointer(&site->leaks, g_free);
    g_clear_pointer(&site->misuse, g_free);
    g_clear_pointer(&site->output, g_bytes_unref);
    refuse_if_cut(sweep, end);
    site->status = end->status;
    site->lacks_results = end->lacks_results;
    if (!end->census.has_fired) {
        site->outcome = SWEEP_UNREACHED;
    } else if (end->has_timed_out || end->has_sanitizer_error || find_crash_signal(end->status)) {
        site->outcome = end->has_timed_out ? SWEEP_HUNG : SWEEP_CRASHED;
        site->detail = describe_end(sweep, end);
    } else if (end->census.stale_count > sweep->usual.stale_count) {
        site->outcome = SWEEP_CRASHED;
        site->detail = g_strdup_printf("exit status %d, but another driver may crash on a %s", WEXITSTATUS(end->status),
                                       end->census.last_stale);
    } else {
        site->leaks = census_describe_excess(&end->census, &sweep->usual);
        site->misuse = g_strdup(census_find_misuse(&end->census, &sweep->usual));
        site->output = end->status == 0 ? g_bytes_new(record->output, record->output_bytes) : NULL;
        judge(sweep, site);
    }
    sweep->done++;
    show_progress(sweep, false);
}

/* Runs the sites that have this outcome so far. */
static bool run_faulted(struct sweep *sweep, enum sweep_outcome outcome)
{
    g_autoptr(GArray) trials = g_array_new(false, false, sizeof(struct trial));
    for (guint i = 0; i < sweep->sites->len; i++) {
        struct site *site = &g_array_index(sweep->sites, struct site, i);
        if (site->outcome == outcome)
            g_array_append_val(trials, ((struct trial){.rule = site->rule, .data = site}));
    }
    sweep->total += trials->len;
    return pool_run(&sweep->pool, (struct trial *)trials->data, trials->len, take_faulted, sweep) && !sweep->has_failed;
}

static size_t count_sites(const struct sweep *sweep, enum sweep_outcome outcome)
{
    size_t count = 0;
    for (guint i = 0; i < sweep->sites->len; i++)
        count += g_array_index(sweep->sites, struct site, i).outcome == outcome;
    return count;
}

/* Output may have differed by chance, or because the time of day has moved on. So it must differ twice, and from clean
 * runs that come after it as well. */
static bool confirm_differences(struct sweep *sweep)
{
    if (count_sites(sweep, SWEEP_IGNORED) == 0)
        return true;
    struct trial cleans[CLEAN_RUNS] = {{0}};
    if (!run_faulted(sweep, SWEEP_IGNORED) || !run_clean(sweep, cleans, CLEAN_RUNS))
        return false;
    for (guint i = 0; i < sweep->sites->len; i++)
        if (g_array_index(sweep->sites, struct site, i).output)
            judge(sweep, &g_array_index(sweep->sites, struct site, i));
    return true;
}

static bool find_sites(struct sweep *sweep)
{
    const struct sweep_request *request = sweep->request;
    struct trial cleans[CLEAN_RUNS] = {{.keeps_trace = true}, {.keeps_trace = true}};
    sweep->pool.timeout_ns = word_min(request->timeout_ns, UINT64_MAX / 2 / PATIENCE) * PATIENCE;
    show_progress(sweep, false);
    sweep->is_warm = run_clean(sweep, &(struct trial){0}, 1);
    bool ok = sweep->is_warm && run_clean(sweep, cleans, CLEAN_RUNS);
    if (ok)
        sweep->sites = sites_find(cleans[0].trace, cleans[1].trace, &request->choice);
    for (size_t i = 0; i < CLEAN_RUNS; i++)
        g_free(cleans[i].trace);
    sweep->pool.timeout_ns =
        request->timeout_ns ? request->timeout_ns : word_max(PATIENCE * sweep->longest_ns, LEAST_TIMEOUT_NS);
    show_progress(sweep, true);
    if (ok && sweep->sites->len == 0)
        message("the program made no OpenCL call that could be failed, or chose a trace of its own, as `cltap mock -o` "
                "does; `cltap doctor PROGRAM` tells more");
    else if (ok && sweep->longest_ns > sweep->pool.timeout_ns)
        message("--timeout: the program takes longer than that without a fault: %.3gs",
                (double)sweep->longest_ns / 1e9);
    else
        return ok;
    return false;
}

static enum sweep_result report(const struct sweep *sweep)
{
    const struct sweep_request *request = sweep->request;
    size_t unreached = count_sites(sweep, SWEEP_UNREACHED);
    bool has_found = unreached + count_sites(sweep, SWEEP_HANDLED) < sweep->sites->len;
    size_t doubtful = 0;
    /* Only now: debug information is large, and would slow each fork. */
    struct symbols *symbols = symbols_new();
    for (guint i = 0; i < sweep->sites->len; i++) {
        struct site *site = &g_array_index(sweep->sites, struct site, i);
        doubtful += site->lacks_results && site->status != 0;
        site->frames = request->json || report_is_finding(site) ? symbols_of_frames(symbols, site->stack) : NULL;
    }
    (request->json ? report_json : report_text)(sweep->sites, &request->repetition);
    symbols_free(symbols);
    fflush(stdout);
    if (unreached == sweep->sites->len)
        message(
            "no call could be failed. If the program sets CLTAP_FAIL, as `cltap mock --fail` does, give those rules "
            "to the sweep instead");
    if (doubtful)
        message(
            "%zu of the runs went on after the fault to work that the trace lacks, and may have ended only for that; "
            "sweep with stubs or `--kernels run` to judge them",
            doubtful);
    if (unreached)
        message("%zu of the %u calls did not come again, and were not tried; the program does not always take the same "
                "course",
                unreached, sweep->sites->len);
    struct stat input;
    if (has_found && stat(sweep->pool.input, &input) == 0 && input.st_size > 0)
        message("each run had the same stdin; give it to a command that repeats one");
    return has_found ? SWEEP_FOUND : unreached == sweep->sites->len ? SWEEP_IMPOSSIBLE : SWEEP_CLEAN;
}

enum sweep_result sweep_run(const struct sweep_request *request)
{
    struct sweep sweep = {.request = request,
                          .pool = {.argv = request->argv, .rules = request->rules, .jobs = request->jobs}};
    baseline_init(&sweep.baseline);
    struct problem problem;
    bool ok = pool_init(&sweep.pool, &problem);
    if (!ok)
        message("%s", problem.text);
    ok = ok && find_sites(&sweep) && run_faulted(&sweep, SWEEP_UNREACHED) && confirm_differences(&sweep);
    show_progress(&sweep, true);
    enum sweep_result result = ok ? report(&sweep) : SWEEP_IMPOSSIBLE;
    pool_finish(&sweep.pool);
    g_clear_pointer(&sweep.sites, g_array_unref);
    baseline_finish(&sweep.baseline);
    return result;
}
