#include "cli/command.h"

#include "base/suggestion.h"
#include "cli/help.h"

#include <errno.h>
#include <getopt.h>
#include <glib.h>
#include <stdio.h>

enum { FIRST_LONG_OPTION = 256, MOST_TYPOS = 2 };

static const char *mock_option;

const char *command_mock_option(void)
{
    return mock_option;
}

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

int command_flush_output(void)
{
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : command_output_failed();
}

char *command_quote(const char *word)
{
    bool is_plain = *word && strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+/,:") == strlen(word);
    return is_plain ? g_strdup(word) : g_shell_quote(word);
}

const struct command *command_find(const char *name)
{
    const struct command *const *each = commands;
    while (*each && strcmp((*each)->name, name) != 0)
        each++;
    return *each;
}

const struct setting **command_options(const struct command *command)
{
    GPtrArray *options = g_ptr_array_new();
    for (const struct setting *each = command->options; each && each->parse; each++)
        g_ptr_array_add(options, (void *)each);
    for (const struct setting *each = setting_table; command->takes_setting && each->parse; each++)
        if (command->takes_setting(each))
            g_ptr_array_add(options, (void *)each);
    g_ptr_array_add(options, NULL);
    return (const struct setting **)g_ptr_array_free(options, false);
}

G_NORETURN static void refuse_option(const struct command *command, const char *given, bool lacks_value)
{
    g_autofree char *name = g_strndup(given, strcspn(given, "="));
    struct suggestion suggestion = {.typed = name};
    const char *fault = lacks_value ? "needs a value" : strcmp(name, "--help") == 0 ? "takes no value" : NULL;
    g_autofree const struct setting **options = command_options(command);
    for (const struct setting **each = options; *each && !fault; each++) {
        g_autofree char *flag = (*each)->flag && (*each)->help ? g_strconcat("--", (*each)->flag, NULL) : NULL;
        if (g_strcmp0(flag, name) == 0)
            fault = "takes no value";
        else if (flag)
            suggestion_consider(&suggestion, flag);
    }
    suggestion_consider(&suggestion, "--help");
    message("%s: %s %s%s", command->name, name, fault ? fault : "is not an option",
            !fault && suggestion.text[0] ? suggestion.text : "; --help lists the options");
    exit(EXIT_USAGE);
}

/* What getopt_long() has just refused. It stays at a word such as -json, whose other letters it has yet to read. */
static const char *refused_word(char **argv, char letter[static 3])
{
    if (optopt <= 0 || optopt >= FIRST_LONG_OPTION || optopt == 'h')
        return argv[optind - 1];
    snprintf(letter, 3, "-%c", optopt);
    return argv[optind] && g_str_has_prefix(argv[optind], letter) ? argv[optind] : letter;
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
    g_autofree const struct setting **options = command_options(command);
    g_autoptr(GArray) flags = g_array_new(true, true, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new(command->takes_program ? "+:h" : ":h");
    g_array_append_val(flags, ((struct option){"help", no_argument, NULL, 'h'}));
    for (int i = 0; options[i]; i++) {
        struct option flag = {options[i]->flag, options[i]->value_name != NULL, NULL, FIRST_LONG_OPTION + i};
        if (flag.name)
            g_array_append_val(flags, flag);
        if (options[i]->letter)
            g_string_append_printf(letters, "%c%s", options[i]->letter, flag.has_arg ? ":" : "");
    }
    for (int code = 0; (code = getopt_long(argc, argv, letters->str, (struct option *)flags->data, NULL)) != -1;) {
        if (code == 'h')
            exit(help_print_command(command));
        if (code == '?' || code == ':')
            refuse_option(command, refused_word(argv, (char[3]){0}), code == ':');
        for (int i = 0; options[i]; i++) {
            if (code != options[i]->letter && code != FIRST_LONG_OPTION + i)
                continue;
            apply_option(options[i], optarg ? optarg : "1", values);
            if (!mock_option && help_option_group(command, options[i]) == GROUP_MOCK)
                mock_option = options[i]->flag;
        }
    }
}

/* Only near misses: our processes tell each other things by further variables, and users' scripts have their own. */
static void point_out_mistyped_variables(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        struct suggestion suggestion = {.typed = *name};
        for (const struct setting *each = setting_table; each->parse && g_str_has_prefix(*name, "CLTAP_"); each++)
            suggestion_consider(&suggestion, each->variable);
        if (suggestion.text[0] && suggestion.distance > 0 && suggestion.distance <= MOST_TYPOS)
            message("%s is set, and means nothing to cltap%s", *name, suggestion.text);
    }
}

char **command_parse(const struct command *command, int argc, char **argv, void *values)
{
    parse_options(command, argc, argv, values);
    point_out_mistyped_variables();
    int count = argc - optind;
    if (count < command->least_operands || count > command->most_operands) {
        message("usage: cltap %s %s", command->name, command->operands);
        exit(EXIT_USAGE);
    }
    return argv + optind;
}
