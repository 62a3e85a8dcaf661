#include "base/suggestion.h"
#include "base/words.h"
#include "cli/command.h"

#include <stdio.h>

#define VERSION "0.1.0"

static const struct command *const commands[] = {
    &record_command,  &mock_command,    &sweep_command,     &dump_command,   &summary_command,
    &report_command,  &check_command,   &export_command,    &diff_command,   &replay_command,
    &extract_command, &install_command, &uninstall_command, &doctor_command, &profile_command};

static void print_usage(FILE *out)
{
    fputs("usage: cltap COMMAND [OPTION]... [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->purpose);
    fputs("\n`cltap COMMAND --help` describes a command.\n", out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    bool is_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
    if (is_help && argc == 2) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cltap " VERSION);
        return 0;
    }
    struct suggestion suggestion = {.typed = argv[is_help ? 2 : 1]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(suggestion.typed, commands[i]->name) == 0)
            return is_help ? commands[i]->run(2, (char *[]){argv[2], "--help", NULL})
                           : commands[i]->run(argc - 1, argv + 1);
        suggestion_consider(&suggestion, commands[i]->name);
    }
    message("no command is named %s%s", suggestion.typed,
            suggestion.text[0] ? suggestion.text : "; `cltap --help` lists them");
    return EXIT_USAGE;
}
