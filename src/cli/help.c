#include "cli/help.h"

#include "icd/installation.h"

#include <glib.h>

enum { MEANING_COLUMN = 28, LINE_COLUMNS = 100 };

const struct term help_terms[] = {
    {"TRACE", "a folder with one file for each process, or one of those files"},
    {"DRIVER", "`mock`, a vendor's library, an .icd file, or a part of a platform's name, such as `pocl` or `nvidia`"},
    {"NAME|FILE", "a profile that `cltap profile list` shows, a JSON file, or the output of `clinfo --json`"},
    {"FUNCTIONS", "names, globs and groups, with commas: `clFinish,clEnqueue*,%memory`"},
    {"RULE", "`FUNCTIONS:KEY=VALUE:...`, such as `error=CL_OUT_OF_RESOURCES`, `when=3`, `when=3+`, `when=3..5`, "
             "`rate=5%`, `kernel=blur*` or `at=event`"},
    {"TIME", "such as `1.5s`, `20ms` or `100us`"},
    {"SIZE", "such as `500M` or `1.5G`"},
    {0},
};

char *help_option_usage(const struct setting *option)
{
    const char *value = option->value_name;
    if (!option->flag)
        return g_strdup_printf("%s=%s", option->variable, value ? value : "1");
    return g_strconcat(option->letter ? (char[]){'-', option->letter, ',', ' ', '\0'} : "", "--", option->flag,
                       value ? " " : NULL, value, NULL);
}

char *help_option_meaning(const struct setting *option)
{
    return option->fallback ? g_strdup_printf("%s (default: %s)", option->help, option->fallback)
                            : g_strdup(option->help);
}

void help_print_overview(FILE *out)
{
    fputs("usage: cltap COMMAND [OPTION]... [ARGUMENT]...\n\ncltap: " HELP_PURPOSE ".\n\n", out);
    for (const struct command *const *each = commands; *each; each++)
        if ((*each)->purpose)
            fprintf(out, "  %-11s%s\n", (*each)->name, (*each)->purpose);
    fputs("\n`cltap COMMAND --help` describes a command, and `cltap --version` gives the version.\n\n"
          "example:\n  cltap record -o first -- clinfo --list && cltap dump first\n",
          out);
}

static void print_row(const char *name, const char *meaning)
{
    int column = printf("  %s ", name);
    g_auto(GStrv) words = g_strsplit(meaning, " ", -1);
    for (char **word = words; *word; word++) {
        if (column >= (word == words ? MEANING_COLUMN : LINE_COLUMNS - (int)strlen(*word))) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", MAX(MEANING_COLUMN - column, 1), "", *word);
    }
    putchar('\n');
}

static void print_option(const struct setting *option)
{
    g_autofree char *usage = help_option_usage(option);
    g_autofree char *meaning = help_option_meaning(option);
    g_autofree char *whole =
        option->flag && option->variable ? g_strdup_printf("%s [%s]", meaning, option->variable) : NULL;
    print_row(usage, whole ? whole : meaning);
}

enum option_group help_option_group(const struct command *command, const struct setting *option)
{
    for (const struct setting *own = command->options; own && own->parse; own++)
        if (own == option)
            return GROUP_OWN;
    return setting_is_for_mock(option) ? GROUP_MOCK : GROUP_TRACER;
}

static void print_group(const struct command *command, const struct setting **options, enum option_group group)
{
    static const char *const headings[] = {
        [GROUP_OWN] = "options", [GROUP_TRACER] = "options of the tracer", [GROUP_MOCK] = "options of the mock"};
    bool is_first = true;
    for (; *options; options++) {
        if (!(*options)->help || help_option_group(command, *options) != group)
            continue;
        if (is_first)
            printf("\n%s:\n", headings[group]);
        is_first = false;
        print_option(*options);
    }
}

static void print_terms(const struct command *command, const struct setting **options)
{
    g_autoptr(GString) used = g_string_new(command->operands);
    for (; *options; options++)
        g_string_append_printf(used, " %s", (*options)->value_name ? (*options)->value_name : "");
    bool is_first = true;
    for (const struct term *term = help_terms; term->name; term++) {
        if (!strstr(used->str, term->name))
            continue;
        if (is_first)
            puts("\nvalues:");
        is_first = false;
        print_row(term->name, term->meaning);
    }
}

int help_print_command(const struct command *command)
{
    g_autofree const struct setting **options = command_options(command);
    printf("usage: cltap %s %s\n\n%s.\n", command->name, command->operands, command->purpose);
    bool is_mock = command == &mock_command;
    print_group(command, options, GROUP_OWN);
    print_group(command, options, is_mock ? GROUP_MOCK : GROUP_TRACER);
    print_group(command, options, is_mock ? GROUP_TRACER : GROUP_MOCK);
    print_terms(command, options);
    g_autofree char *installed = installation_path("share/doc/cltap/docs");
    printf("\nexample:\n  %s\n\nmanual: %s/%s\n", command->example,
           g_file_test(installed, G_FILE_TEST_IS_DIR) ? installed : "docs", command->page);
    return command_flush_output();
}
