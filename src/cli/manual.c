/* `cltap manual man|markdown`: the man page and docs/reference.md, from the tables that the commands run by. */
#include "cli/help.h"
#include "cli/version.h"

#include <glib.h>

/* Backquotes mark code in all text but that of `code`. */
struct markup {
    const char *name, *preamble;
    void (*heading)(const char *text, bool is_top);
    void (*paragraph)(const char *text);
    void (*code)(const char *line);
    void (*table)(const char *left, const char *right);
    void (*row)(const char *code, const char *text);
    void (*page)(const char *file);
};

static void markdown_heading(const char *text, bool is_top)
{
    printf("\n%s %s\n", is_top ? "##" : "###", text);
}

static void markdown_paragraph(const char *text)
{
    printf("\n%s\n", text);
}

static void markdown_code(const char *line)
{
    printf("\n```\n%s\n```\n", line);
}

static void markdown_table(const char *left, const char *right)
{
    printf("\n| %s | %s |\n|---|---|\n", left, right);
}

static void markdown_cell(const char *text)
{
    for (bool is_code = false; *text; text++) {
        is_code ^= *text == '`';
        printf("%s%c", *text == '|' || (!is_code && strchr("*<", *text)) ? "\\" : "", *text);
    }
    fputs(" |", stdout);
}

static void markdown_row(const char *code, const char *text)
{
    g_autofree char *quoted = g_strconcat("`", code, "`", NULL);
    fputs("| ", stdout);
    markdown_cell(quoted);
    putchar(' ');
    markdown_cell(text);
    putchar('\n');
}

static void markdown_page(const char *file)
{
    printf("\nSee [%s](%s).\n", file, file);
}

/* Hyphens and apostrophes are escaped so that they can be pasted into a shell. */
static void man_line(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (bool is_code = false; *text; text++) {
        is_code ^= *text == '`';
        fputs(*text == '`'    ? (is_code ? "\\fB" : "\\fR")
              : *text == '-'  ? "\\-"
              : *text == '\'' ? "\\(aq"
              : *text == '\\' ? "\\e"
                              : (char[]){*text, '\0'},
              stdout);
    }
    puts(after);
}

static void man_heading(const char *text, bool is_top)
{
    g_autofree char *upper = g_ascii_strup(text, -1);
    printf("%s \"%s\"\n", is_top ? ".SH" : ".SS", is_top ? upper : text);
}

static void man_paragraph(const char *text)
{
    man_line(".PP\n", text, "");
}

static void man_code(const char *line)
{
    man_line(".IP \"\" 4\n\\fB", line, "\\fR");
}

static void man_table(const char *left, const char *right)
{
    (void)left;
    (void)right;
}

static void man_row(const char *code, const char *text)
{
    man_line(".TP\n\\fB", code, "\\fR");
    man_line("", text, "");
}

static void man_page(const char *file)
{
    printf(".PP\nSee \\fI%s\\fR in the manual.\n", file);
}

static const struct markup markups[] = {
    {"markdown",
     "# Commands and variables\n\n"
     "<!-- Made from the options' tables: build/bin/cltap manual markdown > docs/reference.md -->\n",
     markdown_heading, markdown_paragraph, markdown_code, markdown_table, markdown_row, markdown_page},
    {"man",
     ".TH CLTAP 1 \"\" \"cltap " VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
     ".SH NAME\ncltap \\- " HELP_PURPOSE "\n"
     ".SH SYNOPSIS\n.B cltap\n.I COMMAND\n[\\fIOPTION\\fR]... [\\fIARGUMENT\\fR]...\n"
     ".SH DESCRIPTION\n",
     man_heading, man_paragraph, man_code, man_table, man_row, man_page},
};

static const struct term statuses[] = {
    {"0", "success, and nothing was found"},
    {"1", "`replay`, `check`, `diff`, `sweep` or `doctor` found something"},
    {"2", "wrong usage, or input that cannot be read"},
    {0},
};

static const struct term foreign_variables[] = {
    {"OCL_ICD_VENDORS", "the loader's folder of .icd files; `record` and `mock` set it for the program"},
    {"OCL_ICD_FILENAMES", "further drivers for the loader; `record` traces them too"},
    {"OPENCL_LAYERS", "the loader's layers; `libcltap.so` can be one"},
    {"XDG_STATE_HOME", "in place of `~/.local/state`, where `cltap/traces` has the traces that were given no folder"},
    {"XDG_CACHE_HOME", "in place of `~/.cache`, where `cltap` has the mock's cache, which may be deleted at any time"},
    {"TMPDIR", "for temporary files"},
    {"NO_COLOR", "no colours on a terminal"},
    {0},
};

static void write_terms(const struct markup *markup, const char *heading, const char *column, const struct term *terms)
{
    markup->heading(heading, true);
    markup->table(column, "Meaning");
    for (; terms->name; terms++)
        markup->row(terms->name, terms->meaning);
}

static void write_option(const struct markup *markup, const struct setting *option)
{
    g_autofree char *usage = help_option_usage(option);
    g_autofree char *meaning = help_option_meaning(option);
    g_autofree char *whole =
        option->flag && option->variable ? g_strdup_printf("%s [`%s`]", meaning, option->variable) : NULL;
    markup->row(usage, whole ? whole : meaning);
}

static void write_command(const struct markup *markup, const struct command *command)
{
    g_autofree char *title = g_strconcat("cltap ", command->name, NULL);
    g_autofree char *purpose = g_strconcat(command->purpose, ".", NULL);
    g_autofree char *usage = g_strconcat(title, " ", command->operands, NULL);
    markup->heading(title, false);
    markup->paragraph(purpose);
    markup->code(usage);
    if (command->options)
        markup->table("Option", "Meaning");
    g_autoptr(GString) shared = g_string_new(NULL);
    g_autofree const struct setting **options = command_options(command);
    for (const struct setting **each = options; *each; each++) {
        if ((*each)->help && help_option_group(command, *each) == GROUP_OWN)
            write_option(markup, *each);
        else if ((*each)->help && (*each)->flag)
            g_string_append_printf(shared, "%s`--%s`", shared->len ? ", " : "It takes these settings: ", (*each)->flag);
    }
    if (shared->len)
        markup->paragraph(g_string_append_c(shared, '.')->str);
    markup->paragraph("Example:");
    markup->code(command->example);
    markup->page(command->page);
}

static void write_settings(const struct markup *markup, const char *heading, bool of_mock)
{
    markup->heading(heading, false);
    markup->table("Option or variable", "Meaning");
    for (const struct setting *each = setting_table; each->parse; each++)
        if (each->help && setting_is_for_mock(each) == of_mock)
            write_option(markup, each);
}

static void write_manual(const struct markup *markup)
{
    fputs(markup->preamble, stdout);
    markup->paragraph("cltap records the OpenCL calls of an unmodified program, stands in for a device of your choice, "
                      "and runs a recording again. `cltap COMMAND --help` describes a command, and `cltap --version` "
                      "gives the version. An installation has the manual in `share/doc/cltap/docs`.");
    markup->heading("Commands", true);
    for (const struct command *const *each = commands; *each; each++)
        if ((*each)->purpose)
            write_command(markup, *each);
    markup->heading("Settings", true);
    markup->paragraph("Each has a variable, which also works where an .icd file alone loads cltap. An option wins over "
                      "its variable. The variable of a switch takes 1 or 0.");
    write_settings(markup, "The tracer", false);
    write_settings(markup, "The mock", true);
    write_terms(markup, "Values", "Value", help_terms);
    write_terms(markup, "Environment", "Variable", foreign_variables);
    write_terms(markup, "Exit status", "Status", statuses);
    markup->paragraph(
        "`record` and `mock` end as their program ended, signal included, or with 126 or 127 if it cannot "
        "be run. `--strict` turns a 0 into 1 after misuse, and so does `--kernels TRACE` if a result was "
        "not recorded.");
}

static int run_manual(int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(markups); i++) {
        if (argc == 2 && strcmp(argv[1], markups[i].name) == 0) {
            write_manual(&markups[i]);
            return command_flush_output();
        }
    }
    message("usage: cltap manual man|markdown");
    return EXIT_USAGE;
}

const struct command manual_command = {.name = "manual", .run = run_manual};
