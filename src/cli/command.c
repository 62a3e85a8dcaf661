#include "cli/command.h"

#include "base/suggestion.h"

#include <errno.h>
#include <getopt.h>
#include <glib.h>
#include <stdio.h>

enum { FIRST_LONG_OPTION = 256, HELP_COLUMN = 26 };

int command_refuse(const struct problem *problem)
{
    message("%s", problem->text);
    return EXIT_USAGE;
}

int command_output_failed(void)
{
    if (errno != EPIPE)
        message("cannot write the output: %s", g_strerror(errno));
    return EXIT_USAGE;
}

char *command_quote(const char *word)
{
    bool is_plain = *word && strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+/,:") == strlen(word);
    return is_plain ? g_strdup(word) : g_shell_quote(word);
}

static void print_option(const struct setting *option)
{
    g_autoptr(GString) usage = g_string_new("  ");
    if (option->letter)
        g_string_append_printf(usage, "-%c, ", option->letter);
    g_string_append_printf(usage, "%s%s", option->flag ? "--" : "", option->flag ? option->flag : option->variable);
    if (option->value_name || !option->flag)
        g_string_append_printf(usage, "%c%s", option->flag ? ' ' : '=', option->value_name ? option->value_name : "1");
    printf("%-*s %s", HELP_COLUMN - 1, usage->str, option->help);
    if (option->fallback)
        printf(" (default: %s)", option->fallback);
    if (option->flag && option->variable)
        printf(" [%s]", option->variable);
    putchar('\n');
}

static void print_help(const struct command *command)
{
    printf("usage: cltap %s %s\n\n%s.\n\n", command->name, command->operands, command->purpose);
    for (const struct setting *option = command->options; option->parse; option++)
        if (option->help)
            print_option(option);
    printf("%-*s%s\n\nexample:\n  %s\n", HELP_COLUMN, "  -h, --help", "show this help", command->example);
}

G_NORETURN static void refuse_option(const struct command *command, const char *given, bool lacks_value)
{
    g_autofree char *name = g_strndup(given, strcspn(given, "="));
    struct suggestion suggestion = {.typed = name};
    const char *fault = lacks_value ? "needs a value" : "is not an option";
    for (const struct setting *option = command->options; option->parse && !lacks_value; option++) {
        g_autofree char *flag = option->flag && option->help ? g_strconcat("--", option->flag, NULL) : NULL;
        if (g_strcmp0(flag, name) == 0)
            fault = "takes no value";
        else if (flag)
            suggestion_consider(&suggestion, flag);
    }
    message("%s: %s %s%s", command->name, name, fault,
            suggestion.text[0] ? suggestion.text : "; --help lists the options");
    exit(EXIT_USAGE);
}

static void apply_option(const struct setting *option, const char *text, void *values)
{
    struct problem problem;
    void *value = (char *)values + option->offset;
    const char *separator = option->parse == setting_parse_list    ? ":"
                            : option->parse == setting_parse_rules ? ";"
                                                                   : NULL;
    if (*text && separator && *(setting_list *)value) {
        g_autofree char *longer = g_strjoin(separator, *(setting_list *)value, text, NULL);
        text = g_intern_string(longer);
    }
    bool ok = *text ? option->parse(text, value, &problem) : problem_set(&problem, "the value is empty");
    if (!ok) {
        message("--%s: %s", option->flag, problem.text);
        exit(EXIT_USAGE);
    }
    if (option->variable)
        setenv(option->variable, text, 1);
}

static void parse_options(const struct command *command, int argc, char **argv, void *values)
{
    g_autoptr(GArray) flags = g_array_new(true, true, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new(command->takes_program ? "+:h" : ":h");
    g_array_append_val(flags, ((struct option){"help", no_argument, NULL, 'h'}));
    for (const struct setting *each = command->options; each->parse; each++) {
        struct option flag = {each->flag, each->value_name != NULL, NULL,
                              FIRST_LONG_OPTION + (int)(each - command->options)};
        if (each->flag)
            g_array_append_val(flags, flag);
        if (each->letter)
            g_string_append_printf(letters, "%c%s", each->letter, each->value_name ? ":" : "");
    }
    for (int code = 0; (code = getopt_long(argc, argv, letters->str, (struct option *)flags->data, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command);
            exit(EXIT_SUCCESS);
        }
        if (code == '?' || code == ':')
            refuse_option(command,
                          optopt > 0 && optopt < FIRST_LONG_OPTION ? (char[]){'-', (char)optopt, 0} : argv[optind - 1],
                          code == ':');
        for (const struct setting *each = command->options; each->parse; each++)
            if (code == each->letter || code == FIRST_LONG_OPTION + (each - command->options))
                apply_option(each, optarg ? optarg : "1", values);
    }
}

char **command_parse(const struct command *command, int argc, char **argv, void *values)
{
    parse_options(command, argc, argv, values);
    int count = argc - optind;
    if (count < command->least_operands || count > command->most_operands) {
        message("usage: cltap %s %s", command->name, command->operands);
        exit(EXIT_USAGE);
    }
    return argv + optind;
}
