/* `cltap complete WORD...`: what the last word, which the user is still typing, could become. The shells' scripts in
 * src/install pass on what it prints, a line each:
 *
 *     WORD<tab>MEANING    a candidate; after --option=, the value alone
 *     :files              names of files fit too
 *     :program N          word N, counted from 1, starts a command line of its own
 */
#include "api/api.h"
#include "base/files.h"
#include "cli/command.h"
#include "icd/loader.h"
#include "icd/vendors.h"
#include "mock/profile/built_in.h"

#include <glib.h>
#include <stdio.h>

static void offer(const char *typed, const char *word, const char *meaning)
{
    if (g_str_has_prefix(word, typed))
        printf("%s\t%s\n", word, meaning);
}

static void offer_commands(const char *typed)
{
    for (const struct command *const *each = commands; *each; each++)
        if ((*each)->purpose)
            offer(typed, (*each)->name, (*each)->purpose);
}

static void offer_options(const char *typed, const struct setting **options)
{
    for (; *options; options++) {
        g_autofree char *flag = (*options)->flag && (*options)->help ? g_strconcat("--", (*options)->flag, NULL) : NULL;
        if (flag)
            offer(typed, flag, (*options)->help);
    }
    offer(typed, "--help", "describe the command");
}

static void offer_functions(const char *typed)
{
    const char *comma = strrchr(typed, ',');
    g_autofree char *before = g_strndup(typed, comma ? (size_t)(comma + 1 - typed) : 0);
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++) {
        if (!g_str_has_prefix(each->name, "cl"))
            continue;
        g_hash_table_add(words, g_strconcat(before, each->name, NULL));
        g_auto(GStrv) groups = g_strsplit(each->groups, " ", -1);
        for (char **group = groups; *group; group++)
            g_hash_table_add(words, g_strconcat(before, "%", *group, NULL));
    }
    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(words, NULL);
    for (const char **word = all; *word; word++)
        offer(typed, *word, "");
}

/* By their files, since to load them would be slow. */
static void offer_drivers(const char *typed)
{
    offer(typed, VENDORS_MOCK, "");
    g_autoptr(GDir) folder = g_dir_open(loader_default_folder(&LOADER_ASSUMED), 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        if (path_has_suffix(name, ".icd") && !g_str_has_prefix(name, "cltap"))
            offer(typed, name, "");
}

/* `kind` is as --help shows it, such as run|skip|TRACE. */
static void offer_values(const char *typed, const char *kind)
{
    if (strcmp(kind, "NAME|FILE") == 0)
        for (const struct embedded_file *each = built_in_profiles; each->name; each++)
            offer(typed, each->name, "");
    if (strcmp(kind, "FUNCTIONS") == 0 || strcmp(kind, "RULE") == 0)
        offer_functions(typed);
    if (strcmp(kind, "DRIVER") == 0)
        offer_drivers(typed);
    g_auto(GStrv) choices = g_strsplit(kind, "|", -1);
    for (char **choice = choices; *choice; choice++)
        if (g_ascii_islower(**choice))
            offer(typed, *choice, "");
    if (g_regex_match_simple("TRACE|FILE|DIR|LIB|DRIVER", kind, 0, 0))
        puts(":files");
}

/* A usage such as "list | show NAME|FILE" has actions. `first` is NULL if the first operand is being typed. */
static void offer_operands(const char *typed, const struct command *command, const char *first)
{
    if (!g_ascii_islower(*command->operands)) {
        if (command->most_operands > 0)
            puts(":files");
        return;
    }
    g_auto(GStrv) usages = g_strsplit(command->operands, " | ", -1);
    for (char **usage = usages; *usage; usage++) {
        g_auto(GStrv) words = g_strsplit(*usage, " ", 3);
        if (!first)
            offer(typed, words[0], "");
        else if (strcmp(first, words[0]) == 0 && words[1])
            offer_values(typed, words[1]);
    }
}

/* What the option in this word takes, or NULL. */
static const char *value_kind(const struct setting **options, const char *word)
{
    for (; *options; options++) {
        const struct setting *option = *options;
        if ((g_str_has_prefix(word, "--") && g_strcmp0(word + 2, option->flag) == 0) ||
            (option->letter && strcmp(word, (char[]){'-', option->letter, '\0'}) == 0))
            return option->value_name;
    }
    return NULL;
}

/* words[1] is the command's name, and words[last] is being typed. */
static void complete_arguments(const struct command *command, char **words, int last)
{
    g_autofree const struct setting **options = command_options(command);
    const char *typed = words[last], *first = NULL, *kind = NULL;
    bool starts_program = command->takes_program || strcmp(command->operands, "[PROGRAM]") == 0;
    for (int i = 2; i <= last; i++) {
        bool is_operand = !kind && words[i][0] != '-';
        bool is_past_dashes = strcmp(words[i - 1], "--") == 0 && strstr(command->operands, "PROGRAM");
        if (is_past_dashes || (is_operand && starts_program)) {
            printf(":program %d\n", i);
            return;
        }
        if (i < last) {
            first = is_operand && !first ? words[i] : first;
            kind = kind ? NULL : value_kind(options, words[i]);
        }
    }
    if (kind) {
        offer_values(typed, kind);
    } else if (*typed != '-') {
        offer_operands(typed, command, first);
    } else if (!strchr(typed, '=')) {
        offer_options(typed, options);
    } else {
        g_auto(GStrv) parts = g_strsplit(typed, "=", 2);
        kind = value_kind(options, parts[0]);
        offer_values(parts[1], kind ? kind : "");
    }
}

static int run_complete(int argc, char **argv)
{
    const struct command *command = argc > 2 ? command_find(argv[1]) : NULL;
    if (command && command->purpose) {
        complete_arguments(command, argv, argc - 1);
    } else if (argc == 2) {
        offer_commands(argv[1]);
        offer(argv[1], *argv[1] == '-' ? "--help" : "help", "Describe the commands, or one of them");
        if (*argv[1] == '-')
            offer(argv[1], "--version", "Give the version");
    } else if (argc == 3 && strcmp(argv[1], "help") == 0) {
        offer_commands(argv[2]);
    }
    return command_flush_output();
}

const struct command complete_command = {.name = "complete", .run = run_complete};
