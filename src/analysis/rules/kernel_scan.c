#include "analysis/rules/kernel_scan.h"

#include "api/scalar.h"
#include "base/directives.h"
#include "base/hash.h"

enum { MOST_NESTED = 64, MOST_PARAMS = 256 };

struct kernel_scan {
    GHashTable *definitions; /* the hash of a function's name to the bracket after it; NULL if there are several */
};

struct token {
    const char *at;
    size_t length; /* 0 at the end */
};

enum act { ACT_NOTHING, ACT_READ, ACT_STORE, ACT_UPDATE, ACT_ATOMIC, ACT_OPERAND, ACT_ESCAPE };

/* What the functions whose names start so do with a pointer or an image. The first row applies. */
static const struct {
    const char *prefix;
    enum act act;
} builtins[] = {
    {"vload", ACT_READ},        {"read_image", ACT_READ},    {"vstore", ACT_STORE},       {"write_image", ACT_STORE},
    {"get_image", ACT_NOTHING}, {"prefetch", ACT_NOTHING},   {"atomic_load", ACT_READ},   {"atomic_store", ACT_ESCAPE},
    {"atomic_ex", ACT_ESCAPE},  {"atomic_init", ACT_ESCAPE}, {"atomic_xchg", ACT_ESCAPE}, {"atom_xchg", ACT_ESCAPE},
    {"atomic_", ACT_ATOMIC},    {"atom_", ACT_ATOMIC},
};

static const char *skip_space(const char *at)
{
    for (;;) {
        while (g_ascii_isspace(*at) || *at == '\\')
            at++;
        const char *closer = at[0] != '/' ? NULL : at[1] == '/' ? "\n" : at[1] == '*' ? "*/" : NULL;
        if (!closer)
            return at;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

static struct token next(struct token token)
{
    const char *at = skip_space(token.at + token.length);
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_')
        length++;
    if (*at == '"' || *at == '\'') {
        for (length = 1; at[length] && at[length] != *at && at[length] != '\n'; length++)
            length += at[length] == '\\' && at[length + 1];
        length += at[length] == *at;
    } else if (length == 0 && *at) {
        length = 1 + ((strchr("+-<>&|", *at) && at[1] == *at) || (*at == '-' && at[1] == '>'));
        length += strchr("+-*/%&|^<>=!", *at) && at[length] == '=';
    }
    return (struct token){at, length};
}

static bool is(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.at, text, token.length) == 0;
}

/* OpenCL C has its keywords with and without underscores. */
static bool is_keyword(struct token token, const char *text)
{
    return is(token, text) || (token.length > 2 && memcmp(token.at, "__", 2) == 0 &&
                               is((struct token){token.at + 2, token.length - 2}, text));
}

static bool starts_with(struct token token, const char *prefix)
{
    return token.length >= strlen(prefix) && memcmp(token.at, prefix, strlen(prefix)) == 0;
}

/* From an opening bracket to the one that closes it, or to the end. */
static struct token skip_group(struct token token)
{
    for (size_t depth = 0; token.length; token = next(token)) {
        depth += strchr("([{", *token.at) != NULL;
        if (strchr(")]}", *token.at) && --depth == 0)
            break;
    }
    return token;
}

/* #if may choose among several definitions. */
static void add_definition(struct kernel_scan *scan, struct token name, const char *open)
{
    void *key = word_pointer(hash_bytes(name.at, name.length, 0));
    g_hash_table_insert(scan->definitions, key, g_hash_table_contains(scan->definitions, key) ? NULL : (void *)open);
}

static struct token name_before(const char *text, const char *open)
{
    while (open > text && g_ascii_isspace(open[-1]))
        open--;
    const char *start = open;
    while (start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
        start--;
    return (struct token){start, (size_t)(open - start)};
}

/* A definition is a name, round brackets and a brace. Only brackets, comments and literals are looked at, which is
 * many times quicker than making tokens of a library's whole text. */
struct kernel_scan *kernel_scan_new(const char *text)
{
    struct kernel_scan *scan = g_new(struct kernel_scan, 1);
    scan->definitions = g_hash_table_new(NULL, NULL);
    const char *opens[MOST_NESTED]; /* a ring, since #if and macros can leave some open */
    size_t depth = 0;
    for (const char *at = text; (at = strpbrk(at, "()/\"'"));) {
        struct token token = next((struct token){at, 0});
        if (is(token, "("))
            opens[depth++ % MOST_NESTED] = token.at;
        if (is(token, ")") && depth > 0) {
            const char *open = opens[--depth % MOST_NESTED];
            if (*skip_space(token.at + 1) == '{')
                add_definition(scan, name_before(text, open), open);
        }
        at = token.at + token.length;
    }
    return scan;
}

void kernel_scan_free(struct kernel_scan *scan)
{
    g_hash_table_unref(scan->definitions);
    g_free(scan);
}

struct param {
    struct token name;
    struct param_use use;
    bool is_settled, is_being_stored; /* its `need`; by the statement at hand */
};

/* Returns the comma or the bracket that ends it; of no length if the declaration is not plain. */
static struct token read_param(struct token token, struct param *param)
{
    bool is_pointer = false;
    size_t word_count = 0;
    struct token first = token;
    for (; token.length && !is(token, ",") && !is(token, ")"); token = next(token)) {
        if (!is(token, "*") && !identifier_length(token.at))
            return (struct token){token.at, 0};
        g_autofree char *word = g_strndup(token.at, token.length);
        size_t lanes = 0;
        const struct scalar *scalar = scalar_parse(word, &lanes);
        if (scalar && !is_pointer)
            param->use.element_bytes = scalar->bytes * (lanes == 3 ? 4 : lanes);
        is_pointer |= is(token, "*");
        param->use.is_const |= is_keyword(token, "read_only") ||
                               (!is_pointer && (is_keyword(token, "const") || is_keyword(token, "constant")));
        param->name = token;
        word_count++;
    }
    param->use.is_const |= word_count == 2 && starts_with(first, "image") && first.at[first.length - 1] == 't';
    return token;
}

static enum act act_of_builtin(struct token callee)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (starts_with(callee, builtins[i].prefix))
            return builtins[i].act;
    return ACT_ESCAPE;
}

static enum act act_of_operator(struct token token)
{
    if (is(token, "++") || is(token, "--"))
        return ACT_UPDATE;
    bool assigns =
        token.length && token.at[token.length - 1] == '=' && !(token.length == 2 && strchr("=!<>", *token.at));
    return !assigns ? ACT_READ : token.length == 1 ? ACT_STORE : ACT_UPDATE;
}

/* `callee` is what stands before the innermost round bracket. */
static enum act act_at(struct token before, struct token name, struct token callee)
{
    struct token after = next(name);
    if (is(callee, "sizeof"))
        return ACT_NOTHING;
    if (is(before, "*") && !is(after, "[") && !is(after, "->") && !is(after, "++") && !is(after, "--"))
        return act_of_operator(after) == ACT_READ ? ACT_ESCAPE : act_of_operator(after);
    if (is(before, "&") || (!is(after, "[") && !is(after, "->")))
        return act_of_builtin(callee);
    while (is(after, "[") || is(after, "->") || is(after, "."))
        after = next(is(after, "[") ? skip_group(after) : next(after));
    if (is(before, "++") || is(before, "--"))
        return ACT_UPDATE;
    /* As the whole operand of a macro it may be assigned to, and a macro's name can be any. */
    bool is_operand = (is(before, "(") || is(before, ",")) && (is(after, ")") || is(after, ","));
    return is_operand && act_of_builtin(callee) == ACT_ESCAPE ? ACT_OPERAND : act_of_operator(after);
}

static void note(struct param *param, enum act act, bool is_guarded)
{
    struct param_use *use = &param->use;
    use->is_read |= act == ACT_READ;
    use->is_stored |= act == ACT_STORE || act == ACT_UPDATE;
    use->may_store |= act == ACT_ATOMIC || act == ACT_OPERAND;
    use->escapes |= act == ACT_ESCAPE;
    bool is_unclear = act == ACT_OPERAND || act == ACT_ESCAPE;
    bool reads = act == ACT_READ || act == ACT_UPDATE || act == ACT_ATOMIC || (is_unclear && use->is_const);
    if (reads && !param->is_settled)
        use->need = is_guarded ? NEED_PERHAPS : NEED_CONTENT;
    param->is_settled |= reads || is_unclear;
    param->is_being_stored |= act == ACT_STORE;
}

/* Most kernels begin by comparing their index with a size, which some work-item passes. */
static bool is_bounds_check(struct token token)
{
    bool compares = false;
    const char *end = skip_group(token).at;
    for (; token.at < end; token = next(token)) {
        if (is(token, "==") || is(token, "!="))
            return false;
        compares |= is(token, "<") || is(token, ">=") || is(token, "<=");
    }
    return compares;
}

static bool is_named(const struct param *param, struct token token)
{
    return token.length == param->name.length && memcmp(token.at, param->name.at, token.length) == 0;
}

/* For the token after a pointer's name. */
static bool is_chosen_place(struct token open, const struct param *params, size_t count)
{
    if (!is(open, "["))
        return false;
    struct token token = next(open);
    if (g_ascii_isdigit(*token.at) && is(next(token), "]"))
        return true;
    for (struct token before = open; token.length && !strchr("[];", *token.at); before = token, token = next(token))
        for (size_t i = 0; i < count && (is(before, "[") || is(before, "+")); i++)
            if (is_named(&params[i], token) && (is(next(token), "]") || is(next(token), "+")))
                return true;
    return false;
}

static bool read_body(struct token token, struct param *params, size_t count)
{
    struct token callees[MOST_NESTED] = {{token.at, 0}};
    size_t depth = 0;
    size_t branch_count = 0;
    bool is_guarded = false;
    struct token end = skip_group(token);
    for (struct token before = token; (token = next(token)).at < end.at; before = token) {
        if (is(token, "(") && ++depth == MOST_NESTED)
            return false;
        if (is(token, "("))
            callees[depth] = before;
        depth -= is(token, ")") && depth > 0;
        if (is(token, "if"))
            is_guarded |= branch_count++ > 0 || is(before, "#") || !is_bounds_check(next(token));
        is_guarded |= is(token, "?") || is(token, "switch") || (is(before, "#") && !is(token, "pragma"));
        for (struct param *param = params; param < params + count; param++) {
            param->is_settled |= param->is_being_stored && is(token, ";");
            if (!is_named(param, token) || is(before, ".") || is(before, "->"))
                continue;
            note(param, act_at(before, token, callees[depth]), is_guarded);
            param->use.may_span = param->use.may_span || !is_chosen_place(next(token), params, count);
        }
    }
    return end.length > 0;
}

GArray *kernel_scan_params(const struct kernel_scan *scan, const char *name)
{
    g_autoptr(GArray) params = g_array_new(false, true, sizeof(struct param));
    const char *open = g_hash_table_lookup(scan->definitions, word_pointer(hash_bytes(name, strlen(name), 0)));
    struct token token = {open ? open : "", open != NULL};
    while (token.length && !is(token, ")") && params->len < MOST_PARAMS) {
        g_array_set_size(params, params->len + 1);
        token = read_param(next(token), &g_array_index(params, struct param, params->len - 1));
    }
    if (!is(token, ")") || !read_body(next(token), (struct param *)params->data, params->len))
        return NULL;
    GArray *uses = g_array_sized_new(false, false, sizeof(struct param_use), params->len);
    for (guint i = 0; i < params->len; i++)
        g_array_append_val(uses, g_array_index(params, struct param, i).use);
    return uses;
}
