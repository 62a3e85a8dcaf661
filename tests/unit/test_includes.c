#include "scratch.h"

#include "base/files.h"
#include "tracer/data/includes.h"

#include <errno.h>
#include <sys/stat.h>

static void put(const char *path, const char *content)
{
    g_autofree char *folder = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_true(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void put_empty(const char *paths)
{
    g_auto(GStrv) each = g_strsplit(paths, " ", -1);
    for (char **path = each; *path; path++)
        put(*path, "");
}

static void note_path(void *data, const char *path, const struct blob *content)
{
    (void)content;
    g_ptr_array_add(data, g_strdup(path));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Sorted, with spaces between, and relative to the scratch folder. In the arguments, ~ stands for that. */
static const char *found(void **state, const char *source, const char *options)
{
    static char result[256];
    g_autoptr(GString) text = g_string_new(source);
    g_autoptr(GString) words = g_string_new(options);
    g_string_replace(text, "~", *state, 0);
    g_string_replace(words, "~", *state, 0);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    includes_find(&(struct build_input){text->str, text->len, words->str, *state, NULL, 0}, note_path, paths);
    g_ptr_array_sort(paths, compare_paths);
    *result = '\0';
    for (guint i = 0; i < paths->len; i++) {
        assert_true(g_str_has_prefix(paths->pdata[i], *state));
        g_strlcat(result, i ? " " : "", sizeof result);
        g_strlcat(result, (char *)paths->pdata[i] + strlen(*state) + 1, sizeof result);
    }
    return result;
}

static void each_spelling_of_an_include_is_found(void **state)
{
    static const char *const sources[] = {
        "#include \"d/a.h\"",
        "#include<d/a.h>\n",
        "#include <d//a.h>\n",
        "#include_next <d/a.h>\n",
        "#include \"~/d/./a.h\"\n",
        "\xef\xbb\xbf#include \"d/a.h\"\r\n",
        "int i;\r#include \"d/a.h\"\r",
        " /* x\n */ # /* y\n */ include /**/ \"d/a.h\" // z\n",
        "#inc\\\nlude \\ \r\n\"d/a\\\n.h\"\n",
        "#if 0\nit's off\n#include \"d/a.h\"\n#endif\n",
        "char *s = \"\\\"/*\";\n#include \"d/a.h\"\n",
        "// # /*\n#include \"d/a.h\"\n",
        "#if __has_include(<none.h>) || __has_include_next ( \"d/a.h\" )\n#endif\n",
    };
    put_empty("d/a.h");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        assert_string_equal(found(state, sources[i], ""), "d/a.h");
}

static void what_is_no_include_is_not_followed(void **state)
{
    static const char *const sources[] = {
        "// #include \"a.h\"\n",
        "/*\n#include \"a.h\"\n*/",
        "// x \\\n#include \"a.h\"\n",
        "x #include \"a.h\"\n",
        "#included \"a.h\"\n",
        "#include \"a.h\n\"",
        "#define H \"a.h\"\n#include G\n",
        "#include \"\"\n#include\n#",
    };
    put_empty("a.h");
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        assert_string_equal(found(state, sources[i], ""), "");
}

static void every_folder_is_searched(void **state)
{
    put_empty("a.h i/a.h j/a.h s/a.h unnamed/a.h");
    put("with space/a.h", "");
    assert_string_equal(found(state, "#include <a.h>", "-Ii -I ~/j -isystem s -I\"~/with space\" -I"),
                        "a.h i/a.h j/a.h s/a.h with space/a.h");
}

static void only_quotes_search_beside_the_includer(void **state)
{
    put("d/a.h", "#include \"b.h\"\n#include <c.h>\n#include \"../d/a.h\"\n");
    put("d/b.h", "#include \"a.h\"\n");
    put_empty("d/c.h");
    assert_string_equal(found(state, "#include \"d/a.h\"", ""), "d/a.h d/b.h");
}

static void options_and_given_headers_include_too(void **state)
{
    put("i/first.h", "#include NEXT\n");
    put_empty("a.h");
    assert_string_equal(found(state, "#define NEXT <a.h>", "-include first.h -Ii"), "a.h i/first.h");
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char headers[] = "int i;\n#include <a.h>\n";
    includes_find(&(struct build_input){NULL, 0, "", *state, headers, strlen(headers)}, note_path, paths);
    assert_int_equal(paths->len, 1);
}

static void macros_are_expanded(void **state)
{
#define QUOTE "#define S(x) #x\n#define Q(x) S(x)\n"
    static const char *const builds[][2] = {
        {"#include M2S(INCLUDE_PATH/a1.h)", "-D INCLUDE_PATH=~/d -D XM2S(x)=#x -D M2S(x)=XM2S(x)"},
        {"#include H", "-DH=\\\"d/a1.h\\\""},
        {"#include H", "-DH=\"d/a1.h\""},
        {"#include H", "-DH='\"d/a1.h\"'"},
        {"#define H <D/a1.h>\n#include H", "-DD=d"},
        {QUOTE "#define C(x, y) x ## y\n#define J(x, y) C(x, y)\n#include Q(d/J(a, N).h)", "-DN"},
        {QUOTE "#define C(x, y, z) d/x##y##z.h\n#include Q(C(, a, 1))", ""},
        {QUOTE "#define LAST(x, ...) Q(__VA_ARGS__)\n#include LAST((1, 2), d/a1.h)", ""},
        {QUOTE "#define ALIAS Q\n#include ALIAS( d/a1.h )", ""},
        {QUOTE "#define d d/a1\n#include Q(d.h)", ""},
        {QUOTE "#define h 1\n#undef h\n#include Q(d/a1.h)", ""},
        {QUOTE "#if __has_include(Q(d/a1.h)) && X\n", ""},
    };
    put_empty("d/a1.h");
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        assert_string_equal(found(state, builds[i][0], builds[i][1]), "d/a1.h");
    assert_string_equal(found(state, QUOTE "#include S(D/a1.h)", "-DD=d"), "");
}

static void every_definition_counts(void **state)
{
    put_empty("x/a.h x/b.h y/a.h y/b.h");
    assert_string_equal(found(state,
                              "#if A\n#define D x\n#define F a\n#else\n#define D y\n#define F b\n#endif\n"
                              "#define H <D/F.h>\n#include H\n",
                              ""),
                        "x/a.h x/b.h y/a.h y/b.h");
    put("t/template.h", "#include H\n");
    put("t/one.h", "#undef H\n#define H \"two.h\"\n");
    put_empty("t/two.h");
    assert_string_equal(found(state, "#define H \"one.h\"\n#include <t/template.h>\n#include <t/template.h>\n", ""),
                        "t/one.h t/template.h t/two.h");
}

static void note_content(void *data, const char *path, const struct blob *content)
{
    g_string_append_printf(data, "%s=%.*s", path, (int)content->size, (const char *)content->bytes);
}

static void a_link_keeps_its_name_and_gives_its_content(void **state)
{
    put("real/a.h", "real");
    put("a.h", "lexical");
    assert_int_equal(mkdir("real/sub", 0700) || symlink("real/sub", "link"), 0);
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autofree char *expected = g_strconcat(*state, "/a.h=real", NULL);
    const char source[] = "#include \"link/../a.h\"\n#include \"missing.h\"";
    errno = EDOM;
    includes_find(&(struct build_input){source, strlen(source), "", *state, NULL, 0}, note_content, seen);
    assert_int_equal(errno, EDOM);
    assert_string_equal(seen->str, expected);
}

static void only_regular_files_of_a_sane_size_are_read(void **state)
{
    put_empty("d/a.h huge");
    assert_int_equal(mkfifo("fifo", 0600) || truncate("huge", 65 << 20), 0);
    assert_string_equal(found(state, "#include <fifo>\n#include <d>\n#include <huge>\n#include <d/a.h>\n", ""),
                        "d/a.h");
}

static void endless_macros_do_not_hide_other_files(void **state)
{
    put_empty("a.h");
    g_autoptr(GString) source = g_string_new("#define F(x) x\n#define H \"a.h\"\n#define A A B\n#define B A\n");
    for (int i = 0; i < 60; i++)
        g_string_append_printf(source, "#define M%d M%d M%d\n", i, i + 1, i + 1);
    g_string_append(source, "#include A\n#include M0\n#include ");
    for (int i = 0; i < 100000; i++)
        g_string_append(source, "F(");
    g_string_append(source, "\n#include H\n");
    assert_string_equal(found(state, source->str, ""), "a.h");
}

static void endless_links_end_at_the_limit(void **state)
{
    put("a.h", "#include \"x/a.h\"\n#include \"y/a.h\"\n");
    assert_int_equal(symlink(".", "x") || symlink(".", "y"), 0);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    includes_find(&(struct build_input){NULL, 0, "-include a.h", *state, NULL, 0}, note_path, paths);
    assert_int_equal(paths->len, 4096);
}

static void paths_are_simplified_by_their_text(void **state)
{
    (void)state;
    static const char *const paths[][2] = {
        {"/a//b/./c/../d/", "/a/b/d"}, {"/../a/..", "/"}, {"../a/../../b", "../../b"}, {"a/..", ""},
        {"..a/.b", "..a/.b"},
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        g_autofree char *path = g_strdup(paths[i][0]);
        path_simplify(path);
        assert_string_equal(path, paths[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_spelling_of_an_include_is_found),
        SCRATCH_TEST(what_is_no_include_is_not_followed),
        SCRATCH_TEST(every_folder_is_searched),
        SCRATCH_TEST(only_quotes_search_beside_the_includer),
        SCRATCH_TEST(options_and_given_headers_include_too),
        SCRATCH_TEST(macros_are_expanded),
        SCRATCH_TEST(every_definition_counts),
        SCRATCH_TEST(a_link_keeps_its_name_and_gives_its_content),
        SCRATCH_TEST(only_regular_files_of_a_sane_size_are_read),
        SCRATCH_TEST(endless_macros_do_not_hide_other_files),
        SCRATCH_TEST(endless_links_end_at_the_limit),
        cmocka_unit_test(paths_are_simplified_by_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
