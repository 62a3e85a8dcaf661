/* `cltap mock`: runs a program with the mock for its one driver. */
#include "cli/child.h"
#include "cli/choices.h"
#include "cli/command.h"
#include "cli/record.h"
#include "icd/installation.h"
#include "icd/ledger.h"
#include "icd/vendors.h"

#include <glib.h>

static bool takes_setting(const struct setting *row)
{
    return row->offset != offsetof(struct settings, driver);
}

static bool asks_for_trace(struct settings flags)
{
    flags.fail = NULL;
    bool asks = false;
#define SETTING(member, ...) asks |= (bool)flags.member;
#define MOCK_SETTING(...)
#include "base/settings.def"
    return asks;
}

static int run_mock(int argc, char **argv)
{
    struct settings flags = {0};
    char **program = command_parse(&mock_command, argc, argv, &flags);
    struct settings settings;
    struct problem problem;
    unsetenv("CLTAP_NO_TRACE");
    bool is_valid = settings_from_environment(&settings, &problem);
    /* With rules we stay, to tell which never fired; with --strict, to give the status. */
    if (asks_for_trace(flags) || settings.fail || settings.strict) {
        if ((!asks_for_trace(flags) && !settings.output && !settings.live) || (settings.disable && settings.strict)) {
            setenv("CLTAP_NO_TRACE", "1", 1);
            unsetenv("CLTAP_DISABLE");
        }
        setenv("CLTAP_DRIVER", VENDORS_MOCK, 1);
        return record_program(program, &flags);
    }
    if (!is_valid || !choices_settle_mock(&settings, &problem) || !installation_activate_mock(&problem))
        return command_refuse(&problem);
    if (!settings.kernels.trace)
        child_become(program);
    struct ledger *ledger = ledger_offer(&problem);
    if (!ledger)
        return command_refuse(&problem);
    if (!choices_can_serve())
        return EXIT_USAGE;
    int status = 0;
    pid_t child = child_start_program(program);
    if (child < 0) {
        message("cannot start a process: %m");
        return EXIT_USAGE;
    }
    child_wait(child, true, &status);
    child_end_alike(ledger_close(ledger, child, child_last_name(), status));
}

const struct command mock_command = {
    .name = "mock",
    .operands = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .purpose = "Run a program on a mock device; with an option of `record`, also record it",
    .page = "mock.md",
    .example = "cltap mock --profile nvidia-h100 -- clinfo",
    .takes_setting = takes_setting,
    .least_operands = 1,
    .most_operands = INT_MAX,
    .takes_program = true,
    .run = run_mock,
};
