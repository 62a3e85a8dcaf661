#include "scratch.h"

#include "base/words.h"
#include "replay/script/build_files.h"

struct outcome {
    char options[512], dropped[512]; /* with ~ for the folder that stands for / */
    char home[64];
    struct problem problem;
    bool ok;
};

/* Takes paths and contents in turn, up to a NULL. The working directory is /app/bin. */
static struct build_files *files_of(const char *const *texts)
{
    struct build_files *files = build_files_new();
    assert_true(build_files_set_folder(files, "/app/bin", strlen("/app/bin")));
    for (; *texts; texts += 2) {
        g_autoptr(GBytes) content = g_bytes_new(texts[1], strlen(texts[1]));
        assert_true(build_files_add(files, texts[0], strlen(texts[0]), content));
    }
    return files;
}

#define FILES(...) files_of((const char *const[]){__VA_ARGS__, NULL})

static void shorten(char *to, size_t capacity, const char *text, size_t bytes)
{
    g_autoptr(GRegex) home = g_regex_new("files/[0-9a-f]{12}", 0, 0, NULL);
    g_autofree char *shortened = g_regex_replace_literal(home, text, (gssize)bytes, 0, "~", 0, NULL);
    g_strlcpy(to, shortened, capacity);
}

static struct outcome prepare(const char *root, struct build_request request)
{
    struct outcome outcome = {0};
    struct build_tree *tree = build_tree_new(root);
    g_autoptr(GString) dropped = g_string_new(NULL);
    g_autofree char *options = build_tree_prepare(tree, &request, dropped, &outcome.problem);
    build_tree_free(tree);
    g_strlcpy(outcome.dropped, dropped->str, sizeof outcome.dropped);
    outcome.ok = options;
    if (options) {
        shorten(outcome.options, sizeof outcome.options, options, strlen(options));
        sscanf(options, "-I%18s", outcome.home);
    }
    return outcome;
}

static void assert_file(const char *folder, const char *path, const char *expected)
{
    g_autofree char *place = g_strconcat(folder, path, NULL);
    g_autofree char *content = NULL;
    char text[256];
    assert_true(g_file_get_contents(place, &content, NULL, NULL));
    shorten(text, sizeof text, content, strlen(content));
    assert_string_equal(text, expected);
}

static void harmless_options_stay_byte_for_byte(void **state)
{
    static const char *const harmless[] = {
        "",
        "  -w\t-Werror  -Wno-unused -g -O3\n",
        "-DX=\"a - b\" -DN=-1 -D M=-FLT_MAX -DE=\"a * -1\" -UX -D F(x)=#x",
        "-I /usr/include -I\"a b\" -isystem x -include y.h",
        "-cl-std=CL2.0 -cl-fast-relaxed-math -cl-nv-maxrregcount=32 -cl-ext=+a,-b",
        "-x spir -spir-std=1.2 -create-library -enable-link-options",
    };
    struct build_files *none = FILES(NULL);
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        struct outcome outcome = prepare(*state, (struct build_request){.files = none, .options = harmless[i]});
        assert_string_equal(outcome.options, harmless[i]);
        assert_string_equal(outcome.dropped, "");
    }
    assert_true(prepare(*state, (struct build_request){0}).ok);
    assert_false(g_file_test("files", G_FILE_TEST_EXISTS));
    build_files_unref(none);
}

static void other_options_are_dropped(void **state)
{
    static const char *const unsafe[] = {
        "-o /f",
        "-DX=\"a -o /f\"",
        "-DX=\"a\t--output=f\"",
        "-DX=\"a '-o' f\"",
        "-DX=a\\ -of",
        "-DX=\"a\"-of",
        "-DX=\"a @f\"",
        "@file",
        "-DX=\"a\v-of\"",
        "-I @file",
        "-I\"a -o f\"",
        "-D -of",
        "-I\"\"",
        "-Xclang -load",
        "-MF f",
        "-save-temps=f",
        "-Wp,-MD,f",
        "-Wl,-o,f",
        "-cl-dump=/f",
        "-cl-dump=..",
        "-fplugin=f",
        "-gsplit-dwarf",
        "-include-pch f",
        "-x c",
        "-mllvm",
        "-ftime-trace",
    };
    for (size_t i = 0; i < COUNT_OF(unsafe); i++) {
        g_autofree char *options = g_strconcat("-w ", unsafe[i], " -DA", NULL);
        struct outcome outcome = prepare(*state, (struct build_request){.options = options});
        assert_string_equal(outcome.options, "-w -DA");
        assert_string_equal(outcome.dropped, unsafe[i]);
    }
    assert_string_equal(prepare(*state, (struct build_request){.options = "-w -I"}).options, "-w");
}

static void another_driver_gets_no_vendor_options(void **state)
{
    const char *options = "-cl-nv-maxrregcount 32 -cl-mad-enable -cl-intel-no-prera-scheduling -DA -fno-bin-llvmir";
    struct outcome outcome = prepare(*state, (struct build_request){.options = options, .is_foreign = true});
    assert_string_equal(outcome.options, "-cl-mad-enable -DA");
    assert_string_equal(outcome.dropped, "-cl-nv-maxrregcount 32 -cl-intel-no-prera-scheduling -fno-bin-llvmir");
}

static void options_lead_to_the_written_files(void **state)
{
    struct build_files *files =
        FILES("/app/k/a.h", "#include </app/k/b.h>\n#include \"../c.h\"\n", "/app/k/b.h", "b", "/app/c.h", "");
    struct build_request request = {.files = files,
                                    .options = "-I ../k -I/empty -I../../../../up -I/app/c.h -include /app/c.h "
                                               "-D P=/app/k -DR=../k -DH=\\\"/app/k/b.h\\\" -DQ=x/app -DO=/other"};
    struct outcome outcome = prepare(*state, request);
    assert_string_equal(outcome.options, "-I~/app/bin -I~/app/k -I~/empty -I~/up -I~/app/c.h -include ~/app/c.h "
                                         "-D P=~/app/k -DR=~/app/k -DH=\\\"~/app/k/b.h\\\" -DQ=x/app -DO=/other -I.");
    assert_file(outcome.home, "/app/k/a.h", "#include <~/app/k/b.h>\n#include \"../c.h\"\n");
    assert_file(outcome.home, "/empty/../app/bin/../k/b.h", "b");
    assert_string_equal(prepare(NULL, request).options, outcome.options);
    assert_string_equal(prepare(*state, (struct build_request){files, "-w", .is_link = true}).options, "-w");
    build_files_unref(files);
}

static void a_folder_with_a_space_needs_no_quotes(void **state)
{
    struct build_files *files = FILES("/a b/a.h", "a");
    struct outcome outcome = prepare(*state, (struct build_request){.files = files, .options = "-I\"/a b\""});
    char suffix[64] = "";
    assert_int_equal(sscanf(outcome.options, "-I~/app/bin -I~%63[-0-9a-f] -I.", suffix), 1);
    g_autofree char *alias = g_strconcat(outcome.home, suffix, NULL);
    assert_file(alias, "/a.h", "a");
    build_files_unref(files);
}

static void a_failed_build_keeps_its_quotes_on_its_own_driver(void **state)
{
    struct build_files *files = FILES("/k/a.h", "a");
    struct build_request request = {files, "-I\"/k\" -I \"/k\" \"-I/k\" -I /k -isystem \"/k\"", .has_failed = true};
    assert_string_equal(prepare(*state, request).options,
                        "-I~/app/bin -I\"~/k\" -I \"~/k\" \"-I~/k\" -I ~/k -isystem \"~/k\" -I.");
    request.is_foreign = true;
    assert_string_equal(prepare(*state, request).options, "-I~/app/bin -I~/k -I~/k -I~/k -I~/k -isystem ~/k -I.");
    build_files_unref(files);
}

static void the_working_directory_brings_in_no_option(void **state)
{
    struct build_files *files = FILES("/a -o f/k/a.h", "");
    assert_true(build_files_set_folder(files, "/a -o f/bin", strlen("/a -o f/bin")));
    struct outcome outcome =
        prepare(*state, (struct build_request){.files = files, .options = "-I. -DP=../k -include ../k/a.h"});
    assert_true(outcome.ok);
    assert_null(strstr(outcome.options, "-o"));
    build_files_unref(files);
}

static void the_place_depends_on_content_alone(void **state)
{
    struct build_files *sets[] = {FILES("/a", "1", "/b", "2"), FILES("/b", "2", "/a", "1"),
                                  FILES("/a", "1", "/b", "3")};
    struct outcome outcomes[COUNT_OF(sets)];
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        outcomes[i] = prepare(*state, (struct build_request){.files = sets[i]});
        build_files_unref(sets[i]);
    }
    assert_string_equal(outcomes[0].home, outcomes[1].home);
    assert_file(outcomes[0].home, "/b", "2");
    assert_file(outcomes[2].home, "/b", "3");
}

static void sources_are_redirected(void **state)
{
    (void)state;
    static const char *const sources[][2] = {
        {"a\r\n #include \"/app/k/a.h\"\r\nb", "a\r\n #include \"~/app/k/a.h\"\r\nb"},
        {"#include \\\n</app/x/../k/a.h>\nb", "#include <~/app/k/a.h>\n\nb"},
        {"#if __has_include(</gone.h>) || __has_include(\"/b\")",
         "#if __has_include(<~/gone.h>) || __has_include(\"~/b\")"},
        {"#include \"../k/a.h\"", "#include \"~/app/k/a.h\""},
        {"#include \"../a.h\"", "#include \"~/app/k/a.h\""},
        {"#include \"x/../a.h\"", "#include \"a.h\""},
        {"#include Q(/app/k/a.h)", "#include Q(~/app/k/a.h)"},
        {"#define H \"/app/k/a.h\"", "#define H \"~/app/k/a.h\""},
        {"#define D /app/", "#define D ~/app/"},
        {"#define IN(x) Q(/app/k/x)", "#define IN(x) Q(~/app/k/x)"},
        {"#define RATIO(x) (x) /app", NULL},
        {"#define TEXT \"/other/a.h\"", NULL},
        {"#include \"a.h\" // #include \"/app/k/a.h\"\nchar *s = \"/app/k/a.h\";", NULL},
        {"", NULL},
    };
    struct build_files *files = FILES("/app/k/a.h", "");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        g_autoptr(GBytes) source = g_bytes_new(sources[i][0], strlen(sources[i][0]));
        g_autoptr(GBytes) result = build_files_redirect(files, source);
        char text[256];
        if (sources[i][1]) {
            shorten(text, sizeof text, g_bytes_get_data(result, NULL), g_bytes_get_size(result));
            assert_string_equal(text, sources[i][1]);
        } else {
            assert_ptr_equal(result, source);
        }
    }
    build_files_unref(files);
}

static void bad_paths_are_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {"", "a.h", "/a/../b", "/..", "/a/./b", "/a/."};
    struct build_files *files = build_files_new();
    g_autoptr(GBytes) content = g_bytes_new("", 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(build_files_add(files, bad[i], strlen(bad[i]), content));
        assert_false(build_files_set_folder(files, bad[i], strlen(bad[i])));
    }
    assert_false(build_files_add(files, "/a\0b", 4, content));
    assert_true(build_files_add(files, "/..a/.b", 7, content));
    build_files_unref(files);
}

static void paths_that_cannot_be_made_are_explained(void **state)
{
    g_autofree char *name = g_strnfill(5000, 'x');
    *name = '/';
    struct {
        struct build_files *files;
        const char *reason;
    } cases[] = {
        {FILES("/a", "", "/a/b", ""), "both a file and a folder"},
        {FILES("/app/bin", ""), "both a file and a folder"},
        {FILES(name, ""), "too long"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct build_request request = {.files = cases[i].files};
        struct outcome outcome = prepare(*state, request);
        assert_false(outcome.ok);
        assert_non_null(strstr(outcome.problem.text, cases[i].reason));
        assert_true(prepare(NULL, request).ok);
        build_files_unref(cases[i].files);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(harmless_options_stay_byte_for_byte),
        SCRATCH_TEST(other_options_are_dropped),
        SCRATCH_TEST(another_driver_gets_no_vendor_options),
        SCRATCH_TEST(options_lead_to_the_written_files),
        SCRATCH_TEST(a_folder_with_a_space_needs_no_quotes),
        SCRATCH_TEST(a_failed_build_keeps_its_quotes_on_its_own_driver),
        SCRATCH_TEST(the_working_directory_brings_in_no_option),
        SCRATCH_TEST(the_place_depends_on_content_alone),
        cmocka_unit_test(sources_are_redirected),
        cmocka_unit_test(bad_paths_are_refused),
        SCRATCH_TEST(paths_that_cannot_be_made_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
