#include "analysis/rules/kernel_scan.h"

#include "analysis/rules/tokens.h"
#include "api/scalar.h"
#include "base/directives.h"
#include "base/hash.h"

enum { MOST_NESTED = 64, MOST_PARAMS = 256 };

struct kernel_scan {
    GHashTable *definitions; /* the hash of a function's name to the bracket after it; NULL if there are several */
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

/* OpenCL C has its keywords with and without underscores. */
static bool is_keyword(struct token token, const char *text)
{
    return token_is(token, text) || (token.length > 2 && memcmp(token.at, "__", 2) == 0 &&
                                     token_is((struct token){token.at + 2, token.length - 2}, text));
}

static bool starts_with(struct token token, const char *prefix)
{
    return token.length >= strlen(prefix) && memcmp(token.at, prefix, strlen(prefix)) == 0;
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
        struct token token = token_next((struct token){at, 0});
        if (token_is(token, "("))
            opens[depth++ % MOST_NESTED] = token.at;
        if (token_is(token, ")") && depth > 0) {
            const char *open = opens[--depth % MOST_NESTED];
            if (token_is(token_next(token), "{"))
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
    bool is_mentioned, is_assigned;
    bool is_settled, is_being_stored; /* its `need`; by the statement at hand */
};

/* Returns the comma or the bracket that ends it; of no length if the declaration is not plain. */
static struct token read_param(struct token token, struct param *param)
{
    bool is_pointer = false;
    size_t word_count = 0;
    struct token first = token;
    for (; token.length && !token_is(token, ",") && !token_is(token, ")"); token = token_next(token)) {
        if (!token_is(token, "*") && !identifier_length(token.at))
            return (struct token){token.at, 0};
        g_autofree char *word = g_strndup(token.at, token.length);
        size_t lanes = 0;
        const struct scalar *scalar = scalar_parse(word, &lanes);
        /* In `short int` and `long int`, the other word gives the size. */
        if (scalar && !is_pointer && !(param->use.element_bytes && token_is(token, "int")))
            param->use.element_bytes = scalar->bytes * (lanes == 3 ? 4 : lanes);
        is_pointer |= token_is(token, "*");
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
    if (token_is(token, "++") || token_is(token, "--"))
        return ACT_UPDATE;
    bool assigns =
        token.length && token.at[token.length - 1] == '=' && !(token.length == 2 && strchr("=!<>", *token.at));
    return !assigns ? ACT_READ : token.length == 1 ? ACT_STORE : ACT_UPDATE;
}

/* `callee` is what stands before the innermost round bracket. */
static enum act act_at(struct token before, struct token name, struct token callee)
{
    struct token after = token_next(name);
    if (token_is(callee, "sizeof"))
        return ACT_NOTHING;
    if (token_is(before, "*") && !token_is(after, "[") && !token_is(after, "->") && !token_is(after, "++") &&
        !token_is(after, "--"))
        return act_of_operator(after) == ACT_READ ? ACT_ESCAPE : act_of_operator(after);
    if (token_is(before, "&") || (!token_is(after, "[") && !token_is(after, "->")))
        return act_of_builtin(callee);
    while (token_is(after, "[") || token_is(after, "->") || token_is(after, "."))
        after = token_next(token_is(after, "[") ? token_skip_group(after) : token_next(after));
    if (token_is(before, "++") || token_is(before, "--"))
        return ACT_UPDATE;
    /* As the whole operand of a macro it may be assigned to, and a macro's name can be any. */
    bool is_operand =
        (token_is(before, "(") || token_is(before, ",")) && (token_is(after, ")") || token_is(after, ","));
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

/* A kernel's body, as far as it has been read. */
struct body {
    struct param *params;
    size_t count;
    struct token id;   /* the first variable that is given get_global_id(0); or of no length */
    bool is_irregular; /* the id changes, or something but `bound` decides which work-items take part */
    int bound;         /* the parameter that the id must be below, or -1 */
    uint64_t limits;   /* a bit for each parameter that something had to be below */
    size_t branch_count;
    bool is_guarded;         /* by more than a check of bounds */
    const char *checked_end; /* of that check */
};

static int find_param(const struct body *body, struct token token)
{
    for (size_t i = 0; i < body->count; i++)
        if (token_equals(body->params[i].name, token))
            return (int)i;
    return -1;
}

/* Most kernels begin by comparing their index with a size, which some work-item passes. */
static bool is_bounds_check(const struct body *body, struct token token)
{
    bool compares = false;
    const char *end = token_skip_group(token).at;
    for (struct token before = token; token.at < end; before = token, token = token_next(token)) {
        bool is_order = token_is(token, "<") || token_is(token, ">=") || token_is(token, "<=");
        if (token_is(token, "==") || token_is(token, "!=") || token_is(token, "%") ||
            (is_order && find_param(body, before) >= 0))
            return false;
        compares |= is_order;
    }
    return compares;
}

static bool take_id(const struct body *body, struct token *token)
{
    if (!body->id.length || !token_equals(*token, body->id))
        return token_take(token, "get_global_id(0)");
    *token = token_next(*token);
    return true;
}

/* The parameter n of `(id < n)` or of `(id >= n) return`; or -1. */
static int find_bound(const struct body *body, struct token token)
{
    if (!token_take(&token, "(") || !take_id(body, &token))
        return -1;
    bool leaves = token_is(token, ">=");
    int bound = leaves || token_is(token, "<") ? find_param(body, token_next(token)) : -1;
    token = token_next(token_next(token));
    if (!token_take(&token, ")"))
        return -1;
    return !leaves || token_take(&token, "return") || token_take(&token, "{return") ? bound : -1;
}

static void follow_control(struct body *body, struct token before, struct token token)
{
    if (token_is(token, "if")) {
        body->is_guarded |=
            body->branch_count++ > 0 || token_is(before, "#") || !is_bounds_check(body, token_next(token));
        body->checked_end = token_skip_group(token_next(token)).at;
        body->bound = find_bound(body, token_next(token));
        body->is_irregular |= body->bound < 0;
    }
    body->is_guarded |= token_is(token, "?") || token_is(token, "switch") || token_is(token, "else") ||
                        (token_is(before, "#") && !token_is(token, "pragma")) ||
                        ((token_is(token, "&&") || token_is(token, "||")) && token.at > body->checked_end);
    body->is_irregular |= token_is(token, "for") || token_is(token, "while") || token_is(token, "goto");
    int limit = token_is(before, "<") || token_is(before, ">=") ? find_param(body, token) : -1;
    if (limit >= 0 && limit < 64)
        body->limits |= UINT64_C(1) << limit;
}

static void follow_id(struct body *body, struct token before, struct token token, struct token callee)
{
    if (!identifier_length(token.at) || (body->id.length && !token_equals(token, body->id)))
        return;
    struct token after = token_next(token);
    if (body->id.length)
        body->is_irregular |= act_of_operator(after) != ACT_READ || token_is(before, "++") || token_is(before, "--") ||
                              token_is(before, "&") || g_ascii_isupper(*callee.at);
    else if (identifier_length(before.at) && token_take(&after, "= get_global_id(0);"))
        body->id = token;
}

/* These two are for the token after a pointer's name. */
static bool is_own_element(const struct body *body, struct token token)
{
    return token_take(&token, "[") && take_id(body, &token) && token_take(&token, "]") && !token_is(token, ".");
}

static bool is_chosen_place(const struct body *body, struct token open)
{
    if (!token_is(open, "["))
        return false;
    struct token token = token_next(open);
    if (g_ascii_isdigit(*token.at) && token_is(token_next(token), "]"))
        return true;
    for (struct token before = open; token.length && !strchr("[];", *token.at);
         before = token, token = token_next(token))
        if ((token_is(before, "[") || token_is(before, "+")) && find_param(body, token) >= 0 &&
            (token_is(token_next(token), "]") || token_is(token_next(token), "+")))
            return true;
    return false;
}

static void note_mention(const struct body *body, struct param *param, enum act act, struct token after)
{
    struct param_use *use = &param->use;
    if (!param->is_settled)
        use->limits = body->limits;
    note(param, act, body->is_guarded);
    use->may_span = use->may_span || !is_chosen_place(body, after);
    bool was_own = !param->is_mentioned || (use->keeps_to_own && use->bound == body->bound);
    use->keeps_to_own =
        was_own && !body->is_irregular && !body->is_guarded && act <= ACT_UPDATE && is_own_element(body, after);
    use->bound = body->bound;
    use->is_unguarded |= !body->is_guarded;
    param->is_mentioned = true;
    param->is_assigned |= act_of_operator(after) != ACT_READ;
}

/* A & that plainly stands between two operands takes no address, and so goes for another operator. */
static struct token disambiguate(struct token before, struct token token)
{
    bool follows_operand = g_ascii_isdigit(*before.at) || identifier_length(before.at) || token_is(before, "]");
    return token_is(token, "&") && follows_operand ? (struct token){"|", 1} : token;
}

static bool read_body(struct token token, struct param *params, size_t count)
{
    struct body body = {params, count, .bound = -1, .checked_end = token.at};
    struct token callees[MOST_NESTED] = {{token.at, 0}};
    size_t depth = 0;
    struct token end = token_skip_group(token);
    for (struct token before = token; (token = token_next(token)).at < end.at; before = disambiguate(before, token)) {
        if (token_is(token, "(") && ++depth == MOST_NESTED)
            return false;
        if (token_is(token, "("))
            callees[depth] = before;
        depth -= token_is(token, ")") && depth > 0;
        follow_control(&body, before, token);
        follow_id(&body, before, token, callees[depth]);
        for (size_t i = 0; i < count && token_is(token, ";"); i++)
            params[i].is_settled |= params[i].is_being_stored;
        int index = token_is(before, ".") || token_is(before, "->") ? -1 : find_param(&body, token);
        if (index >= 0)
            note_mention(&body, &params[index], act_at(before, token, callees[depth]), token_next(token));
    }
    /* A bound that the kernel changes is not the argument. */
    for (size_t i = 0; i < count; i++)
        params[i].use.keeps_to_own &= params[i].use.bound < 0 || !params[params[i].use.bound].is_assigned;
    return end.length > 0;
}

GArray *kernel_scan_params(const struct kernel_scan *scan, const char *name)
{
    g_autoptr(GArray) params = g_array_new(false, true, sizeof(struct param));
    const char *open = g_hash_table_lookup(scan->definitions, word_pointer(hash_bytes(name, strlen(name), 0)));
    struct token token = {open ? open : "", open != NULL};
    while (token.length && !token_is(token, ")") && params->len < MOST_PARAMS) {
        g_array_set_size(params, params->len + 1);
        token = read_param(token_next(token), &g_array_index(params, struct param, params->len - 1));
    }
    if (!token_is(token, ")") || !read_body(token_next(token), (struct param *)params->data, params->len))
        return NULL;
    GArray *uses = g_array_sized_new(false, false, sizeof(struct param_use), params->len);
    for (guint i = 0; i < params->len; i++)
        g_array_append_val(uses, g_array_index(params, struct param, i).use);
    return uses;
}
