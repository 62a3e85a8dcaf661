#include "tracer/data/macros.h"

#include "base/directives.h"

#include <search.h>
#include <stdlib.h>

enum {
    MAX_DEFINED_BYTES = 32 << 20,
    NODE_BYTES = 128,         /* about what a definition costs beside its text */
    MAX_STEPS = 1 << 16,      /* in one expansion: the bytes of all tokens that it handles */
    MAX_LINE_STEPS = 1 << 22, /* in all expansions of one line */
    MAX_ALL_STEPS = 1 << 25,
    MAX_NESTING = 32, /* of calls within arguments */
};

struct token {
    const char *text;
    size_t length;
    struct macro *ends; /* if set, this is no token, but the end of that macro's replacement */
    bool is_spaced;
    bool is_final; /* it named a macro within that macro's own replacement */
};

struct macro {
    struct token name;       /* first, for compare_names() */
    struct blob definitions; /* of char *: what follows the name, within one of macros.texts */
    size_t choice;           /* a definition, or their count for none */
    bool is_chosen, is_active;
};

struct expansion {
    struct macros *macros;
    struct blob chosen; /* of struct macro *, in the order of their first use */
    struct blob made;   /* of char *, owned: the text of pasted and quoted tokens */
    size_t steps;
    unsigned nesting;
};

/* A list of tokens is a blob. */
struct tokens {
    const struct token *first, *end;
};

struct call {
    const char *parameters; /* after the parenthesis; NULL for a macro that has none */
    struct blob arguments;  /* tokens, without the outer parentheses */
};

static struct tokens tokens_of(const struct blob *list)
{
    static const struct token none;
    const struct token *first = list->size ? (const struct token *)list->bytes : &none;
    return (struct tokens){first, first + list->size / sizeof *first};
}

static bool pop(struct blob *stack, void *item, size_t bytes)
{
    if (stack->size < bytes)
        return false;
    stack->size -= bytes;
    memcpy(item, stack->bytes + stack->size, bytes);
    return true;
}

static bool token_is(const struct token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

/* Operators other than ## are taken a character at a time, which spells them the same. */
static bool read_token(const char **text, struct token *token)
{
    const char *start = skip_blanks(*text);
    const char *end = start + identifier_length(start);
    if (*start >= '0' && *start <= '9') {
        for (size_t more = 1; more; more = identifier_length(end) + strspn(end, "0123456789."))
            end += more;
    } else if (*start == '"') {
        end = strchrnul(start + 1, '"');
        end += *end != '\0';
    } else if (*start && end == start) {
        end += start[0] == '#' && start[1] == '#' ? 2 : 1;
    }
    *token = (struct token){.text = start, .length = (size_t)(end - start), .is_spaced = start != *text};
    *text = end;
    return end != start;
}

static void spell(struct blob *to, struct tokens tokens)
{
    for (const struct token *token = tokens.first; token < tokens.end; token++) {
        blob_add(to, " ", token->is_spaced && token != tokens.first);
        blob_add(to, token->text, token->length);
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct token *a = left;
    const struct token *b = right;
    return a->length == b->length ? memcmp(a->text, b->text, a->length) : a->length < b->length ? -1 : 1;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static struct macro *find_macro(struct macros *macros, const struct token *name)
{
    struct macro **found = tfind(name, &macros->by_name, compare_names);
    return found ? *found : NULL;
}

void macros_define(struct macros *macros, const char *definition)
{
    size_t bytes = strlen(definition);
    if (!identifier_length(definition) || bytes > MAX_STEPS || macros->bytes > MAX_DEFINED_BYTES ||
        tfind(definition, &macros->texts, compare_texts))
        return;
    char *text = strdup(definition);
    if (!text || !tsearch(text, &macros->texts, compare_texts)) {
        free(text);
        return;
    }
    macros->bytes += bytes + NODE_BYTES;
    struct token name = {.text = text, .length = identifier_length(text)};
    struct macro *macro = find_macro(macros, &name);
    if (!macro && (macro = calloc(1, sizeof *macro))) {
        macro->name = name;
        if (!tsearch(macro, &macros->by_name, compare_names)) {
            free(macro);
            return;
        }
    }
    if (macro)
        blob_add(&macro->definitions, &(const char *){text + name.length}, sizeof text);
}

static void free_macro(void *macro)
{
    blob_free(&((struct macro *)macro)->definitions);
    free(macro);
}

void macros_finish(struct macros *macros)
{
    tdestroy(macros->by_name, free_macro);
    tdestroy(macros->texts, free);
}

static bool spend(struct expansion *expansion, size_t steps)
{
    expansion->steps += steps;
    return expansion->steps <= MAX_STEPS;
}

static void add_token(struct expansion *expansion, struct blob *to, struct token token)
{
    if (spend(expansion, token.length + 1))
        blob_add(to, &token, sizeof token);
}

/* Takes the text. */
static struct token make_token(struct expansion *expansion, struct blob *text, bool is_spaced)
{
    struct token token = {.text = blob_as_text(text), .length = text->size, .is_spaced = is_spaced};
    if (text->failed || !blob_reserve(&expansion->made, sizeof text->bytes)) {
        blob_free(text);
        return (struct token){.text = ""};
    }
    blob_add(&expansion->made, &text->bytes, sizeof text->bytes);
    return token;
}

/* The definition that the macro has throughout this expansion, or NULL. */
static const char *choose(struct expansion *expansion, struct macro *macro)
{
    if (!macro->is_chosen)
        blob_add(&expansion->chosen, &macro, sizeof macro);
    macro->is_chosen = !expansion->chosen.failed;
    const char **definitions = (const char **)macro->definitions.bytes;
    return macro->choice < macro->definitions.size / sizeof *definitions ? definitions[macro->choice] : NULL;
}

/* Counts like an odometer, whose wheels are the macros that were met. */
static bool choose_next(struct expansion *expansion)
{
    for (struct macro *last = NULL; pop(&expansion->chosen, &last, sizeof last);) {
        if (last->choice++ < last->definitions.size / sizeof(char *)) {
            expansion->chosen.size += sizeof last;
            return true;
        }
        last->choice = 0;
        last->is_chosen = false;
    }
    return false;
}

/* `input` has its next token last. */
static bool next_token(struct blob *input, struct token *token)
{
    while (pop(input, token, sizeof *token)) {
        if (!token->ends)
            return true;
        token->ends->is_active = false;
    }
    return false;
}

static void push_tokens(struct expansion *expansion, struct blob *input, struct tokens tokens)
{
    while (tokens.end > tokens.first)
        add_token(expansion, input, *--tokens.end);
}

static int nesting_change(const struct token *token)
{
    return token_is(token, "(") - token_is(token, ")");
}

/* False if no parenthesis follows. */
static bool read_arguments(struct expansion *expansion, struct blob *input, struct blob *arguments)
{
    struct token token;
    if (!next_token(input, &token))
        return false;
    if (!token_is(&token, "(")) {
        input->size += sizeof token;
        return false;
    }
    for (int depth = 1; next_token(input, &token) && (depth += nesting_change(&token));)
        add_token(expansion, arguments, token);
    return true;
}

/* False if the name is no parameter. */
static bool find_argument(struct expansion *expansion, const struct call *call, const struct token *name,
                          struct tokens *argument)
{
    struct tokens rest = tokens_of(&call->arguments);
    const char *at = call->parameters;
    if (!at || !spend(expansion, strcspn(at, ")") + (size_t)(rest.end - rest.first)))
        return false;
    for (struct token parameter; read_token(&at, &parameter) && !token_is(&parameter, ")");) {
        if (token_is(&parameter, ","))
            continue;
        bool takes_all = token_is(&parameter, ".") || *skip_blanks(at) == '.';
        const struct token *end = rest.first;
        for (int depth = 0; end < rest.end && (takes_all || depth || !token_is(end, ",")); end++)
            depth += nesting_change(end);
        if (token_is(&parameter, ".") ? token_is(name, "__VA_ARGS__") : compare_names(&parameter, name) == 0) {
            *argument = (struct tokens){rest.first, end};
            return true;
        }
        rest.first = end + (end < rest.end);
    }
    return false;
}

static struct token quote(struct expansion *expansion, struct tokens tokens)
{
    struct blob text = {0};
    blob_add_text(&text, "\"");
    spell(&text, tokens);
    blob_add_text(&text, "\"");
    return make_token(expansion, &text, false);
}

/* Adds what one token of a macro's body stands for. */
static void add_piece(struct expansion *expansion, struct blob *to, struct tokens piece, bool is_spaced, bool is_pasted)
{
    if (piece.first == piece.end)
        return;
    struct token first = *piece.first++;
    struct token left;
    first.is_spaced = is_spaced;
    if (is_pasted && pop(to, &left, sizeof left)) {
        struct blob text = {0};
        blob_add(&text, left.text, left.length);
        blob_add(&text, first.text, first.length);
        first = make_token(expansion, &text, left.is_spaced);
    }
    add_token(expansion, to, first);
    while (piece.first < piece.end)
        add_token(expansion, to, *piece.first++);
}

static void expand(struct expansion *expansion, struct tokens tokens, struct blob *to);

/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static void substitute(struct expansion *expansion, const struct call *call, const char *body, struct blob *to)
{
    bool follows_paste = false;
    bool has_left = false; /* an empty argument before ## leaves nothing to paste to */
    for (struct token token; read_token(&body, &token) && spend(expansion, token.length + token.is_spaced);) {
        if (token_is(&token, "##")) {
            follows_paste = true;
            continue;
        }
        bool is_spaced = token.is_spaced && !follows_paste;
        bool is_quoted = call->parameters && token_is(&token, "#") && read_token(&body, &token);
        struct tokens piece = {&token, &token + 1};
        struct blob expanded = {0};
        bool is_argument = find_argument(expansion, call, &token, &piece);
        if (is_quoted) {
            token = quote(expansion, piece);
            piece = (struct tokens){&token, &token + 1};
        } else if (is_argument && !follows_paste && strncmp(skip_blanks(body), "##", 2) != 0) {
            expand(expansion, piece, &expanded);
            piece = tokens_of(&expanded);
        }
        has_left &= follows_paste;
        add_piece(expansion, to, piece, is_spaced, has_left);
        has_left |= piece.first < piece.end;
        follows_paste = false;
        blob_free(&expanded);
    }
}

/* Puts the replacement back on the input, to be read again. False if the token is to stay. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static bool replace(struct expansion *expansion, struct token *token, struct blob *input)
{
    struct macro *macro = token->is_final ? NULL : find_macro(expansion->macros, token);
    token->is_final |= macro && macro->is_active;
    const char *body = macro && !token->is_final ? choose(expansion, macro) : NULL;
    if (!body || !spend(expansion, strlen(body)))
        return false;
    struct call call = {.parameters = *body == '(' ? body + 1 : NULL};
    if (call.parameters && (!(body = strchr(body, ')')) || !read_arguments(expansion, input, &call.arguments)))
        return false;
    struct blob replacement = {0};
    substitute(expansion, &call, call.parameters ? body + 1 : body, &replacement);
    if (replacement.size)
        ((struct token *)replacement.bytes)->is_spaced = token->is_spaced;
    blob_add(input, &(struct token){.ends = macro}, sizeof *token);
    macro->is_active = !input->failed;
    push_tokens(expansion, input, tokens_of(&replacement));
    blob_free(&replacement);
    blob_free(&call.arguments);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static void expand(struct expansion *expansion, struct tokens tokens, struct blob *to)
{
    struct blob input = {0};
    if (++expansion->nesting > MAX_NESTING)
        spend(expansion, MAX_STEPS);
    push_tokens(expansion, &input, tokens);
    for (struct token token; next_token(&input, &token);)
        if (!replace(expansion, &token, &input))
            add_token(expansion, to, token);
    expansion->nesting--;
    blob_free(&input);
}

static void expand_once(struct expansion *expansion, const char *text, expansion_visitor visit, void *data)
{
    struct blob given = {0};
    struct blob result = {0};
    struct blob spelling = {0};
    expansion->steps = 0;
    for (struct token token; read_token(&text, &token);)
        add_token(expansion, &given, token);
    expand(expansion, tokens_of(&given), &result);
    spell(&spelling, tokens_of(&result));
    if (expansion->steps <= MAX_STEPS)
        visit(data, blob_as_text(&spelling));
    expansion->macros->steps += expansion->steps + 1;
    for (char *made = NULL; pop(&expansion->made, &made, sizeof made);)
        free(made);
    blob_free(&given);
    blob_free(&result);
    blob_free(&spelling);
}

void macros_expand(struct macros *macros, const char *text, expansion_visitor visit, void *data)
{
    struct expansion expansion = {.macros = macros};
    for (size_t limit = word_min(macros->steps + MAX_LINE_STEPS, MAX_ALL_STEPS); macros->steps < limit;) {
        expand_once(&expansion, text, visit, data);
        if (!choose_next(&expansion))
            break;
    }
    for (struct macro *macro = NULL; pop(&expansion.chosen, &macro, sizeof macro);) {
        macro->choice = 0;
        macro->is_chosen = false;
    }
    blob_free(&expansion.chosen);
    blob_free(&expansion.made);
}
