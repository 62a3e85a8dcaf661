#include "base/suggestion.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/version.h"

#include <stdio.h>
#include <string.h>

const struct command *const commands[] = {
    &record_command, &dump_command,    &summary_command,   &report_command, &export_command,   &diff_command,
    &check_command,  &mock_command,    &profile_command,   &sweep_command,  &replay_command,   &extract_command,
    &doctor_command, &install_command, &uninstall_command, &manual_command, &complete_command, NULL};

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static int refuse_command(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *each = commands; *each; each++)
        if ((*each)->purpose)
            suggestion_consider(&suggestion, (*each)->name);
    suggestion_consider(&suggestion, name[0] == '-' ? "--help" : "help");
    suggestion_consider(&suggestion, "--version");
    message("no command is named %s%s", name, suggestion.text[0] ? suggestion.text : "; `cltap --help` lists them");
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cltap " VERSION);
        return command_flush_output();
    }
    bool is_help = asks_for_help(argv[1]);
    if (is_help && (argc == 2 || asks_for_help(argv[2]))) {
        help_print_overview(stdout);
        return command_flush_output();
    }
    const char *name = argv[is_help ? 2 : 1];
    const struct command *command = command_find(name);
    if (!command || (is_help && !command->purpose))
        return refuse_command(name);
    return is_help ? help_print_command(command) : command->run(argc - 1, argv + 1);
}
