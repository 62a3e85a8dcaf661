/* A replay on the mock, with kernels skipped, and the reproducer of the same trace. The command would play in a child
 * process, whose coverage libFuzzer could not see. */
#include "harness.h"

#include "base/files.h"
#include "base/module.h"
#include "icd/vendors.h"
#include "mock/control.h"
#include "replay/attempt.h"
#include "replay/extract/extract.h"
#include "replay/play/run.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

static const struct mock_control *mock;
static struct board *board;
static int home;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    setenv("CLTAP_KERNELS", "skip", 1);
    struct problem problem;
    driver_look_up look_up = NULL;
    *(void **)&look_up =
        module_load_beside("../lib/" VENDORS_MOCK_LIBRARY, 0, "clGetExtensionFunctionAddress", &problem);
    if (!look_up)
        g_error("%s", problem.text);
    mock = look_up(MOCK_CONTROL_NAME);
    board = attempt_new_board();
    home = open(".", O_PATH | O_CLOEXEC);
    return 0;
}

static void play(const struct survey *survey)
{
    g_autofree char *scratch = g_build_filename(harness_folder(), "scratch", NULL);
    g_assert_true(folder_make(scratch, 0700));
    memset(board, 0, offsetof(struct board, kernels));
    struct replay_request request = {.driver = VENDORS_MOCK, .keeps_going = true};
    run_play(&(struct run_order){.survey = survey, .request = &request, .kind = RUN_UNCHECKED, .scratch = scratch},
             board);
    mock->reset();
    run_play(&(struct run_order){.survey = survey, .request = &request, .kind = RUN_CHECKED, .scratch = scratch},
             board);
    mock->reset();
    g_assert_true(fchdir(home) == 0);
    folder_remove(scratch);
}

static void extract(const struct plan *plan)
{
    g_autofree char *path = g_build_filename(harness_folder(), "extracted", NULL);
    struct problem problem;
    struct output_folder folder;
    g_assert_true(output_folder_init(&folder, path, false, &problem));
    extract_whole(plan, &(struct extract_request){.folder = &folder});
    output_folder_finish(&folder);
    folder_remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plan plan;
    if (plan_init(&plan, harness_save(data, size), &(struct script_options){0})) {
        play(plan.surveys->pdata[0]);
        extract(&plan);
    }
    plan_finish(&plan);
    return 0;
}
