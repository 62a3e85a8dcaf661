/* What a kernel does with each parameter, whatever its qualifiers say. Every doubt counts as a use. libclang does not
 * name operators, so types tell them apart: in OpenCL C, just the expressions that name a place have an address space.
 */
#include "mock/helpers/parse.h"

enum { SPACE_PRIVATE = 4, BOTH = PARAM_READS | PARAM_WRITES };

/* A cursor of a function. Its first child follows it. */
struct node {
    CXCursor cursor;
    CXCursor named; /* by a reference */
    guint parent, place, child_count;
    bool has_effects; /* it or a part of it may store something */
    int stored;       /* it assigns to the memory of this parameter, counted from 1; or -1, to that of several */
};

struct tree {
    GArray *nodes;
    guint current;
};

/* A pointer variable that may lead to the parameter's memory. */
struct alias {
    CXCursor function, variable;
};

struct analysis {
    GArray *trees;   /* struct tree; the kernel's first */
    GArray *aliases; /* of the parameter */
    int index;
};

static struct node *node_at(GArray *nodes, guint index)
{
    return &g_array_index(nodes, struct node, index);
}

static CXType type_of(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

static unsigned space_of(CXType type)
{
    return type.kind == CXType_Invalid ? 0 : clang_getAddressSpace(type);
}

static bool is_memory(CXType type)
{
    return space_of(type) != 0 && space_of(type) != SPACE_PRIVATE;
}

static bool is_pointer(CXType type)
{
    return type.kind == CXType_Pointer || clang_getArrayElementType(type).kind != CXType_Invalid;
}

static bool is_builtin(CXCursor call, const char *prefix)
{
    g_autofree char *name = parse_string(clang_getCursorSpelling(call));
    return g_str_has_prefix(name, prefix) &&
           clang_Cursor_isNull(clang_getCursorDefinition(clang_getCursorReferenced(call)));
}

/* Whether the parent may store something because it has this child. */
static bool gives_effect(CXCursor parent, const struct node *child)
{
    CXType type = type_of(child->cursor);
    if (parent.kind == CXCursor_CallExpr)
        return child->place > 0 && (type.kind < CXType_FirstBuiltin || type.kind > CXType_LastBuiltin) &&
               type.kind != CXType_ExtVector && !is_builtin(parent, "vload") && !is_builtin(parent, "read_image");
    return parent.kind == CXCursor_StmtExpr || parent.kind == CXCursor_CompoundAssignOperator ||
           ((parent.kind == CXCursor_BinaryOperator || parent.kind == CXCursor_UnaryOperator) && space_of(type) != 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as clang's own walk */
static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent, void *data)
{
    struct tree *tree = data;
    struct node node = {.cursor = cursor, .parent = tree->current};
    node.place = node_at(tree->nodes, node.parent)->child_count++;
    node.named = cursor.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor) : clang_getNullCursor();
    guint index = tree->current = tree->nodes->len;
    g_array_append_val(tree->nodes, node);
    clang_visitChildren(cursor, add_node, tree);
    tree->current = node.parent;
    node_at(tree->nodes, node.parent)->has_effects |=
        node_at(tree->nodes, index)->has_effects || gives_effect(parent, &node);
    return CXChildVisit_Continue;
}

static GArray *nodes_of(struct analysis *analysis, CXCursor function)
{
    for (guint i = 0; i < analysis->trees->len; i++) {
        GArray *nodes = g_array_index(analysis->trees, struct tree, i).nodes;
        if (clang_equalCursors(node_at(nodes, 0)->cursor, function))
            return nodes;
    }
    struct tree tree = {g_array_new(false, false, sizeof(struct node)), 0};
    g_array_append_vals(tree.nodes, (&(struct node){.cursor = function, .named = clang_getNullCursor()}), 1);
    clang_visitChildren(function, add_node, &tree);
    g_array_append_val(analysis->trees, tree);
    return tree.nodes;
}

static void add_alias(GArray *aliases, struct alias alias)
{
    for (guint i = 0; i < aliases->len; i++)
        if (clang_equalCursors(g_array_index(aliases, struct alias, i).variable, alias.variable))
            return;
    g_array_append_val(aliases, alias);
}

/* Of a pointer that goes where we do not follow. */
static unsigned use_of_escape(CXType type)
{
    CXType pointee = clang_getPointeeType(type);
    return clang_isConstQualifiedType(pointee) || space_of(pointee) == SPACE_CONSTANT ? PARAM_READS : BOTH;
}

static unsigned use_of_argument(struct analysis *analysis, CXCursor call, const struct node *argument)
{
    CXCursor callee = clang_getCursorDefinition(clang_getCursorReferenced(call));
    if (callee.kind != CXCursor_FunctionDecl || (int)argument->place > clang_Cursor_getNumArguments(callee))
        return is_builtin(call, "vstore") ? PARAM_WRITES : use_of_escape(type_of(argument->cursor));
    add_alias(analysis->aliases, (struct alias){callee, clang_Cursor_getArgument(callee, argument->place - 1)});
    return 0;
}

/* These two set *use and return false where the way up from a pointer's name ends. */
static bool pass_place(struct analysis *analysis, const struct node *child, struct node *parent, unsigned *use)
{
    enum CXCursorKind kind = parent->cursor.kind;
    CXType own = type_of(child->cursor);
    CXType made = type_of(parent->cursor);
    bool is_part = is_memory(made) && (kind == CXCursor_MemberRefExpr || kind == CXCursor_UnexposedExpr ||
                                       kind == CXCursor_ArraySubscriptExpr);
    bool is_address = made.kind == CXType_Pointer && own.kind != CXType_Pointer &&
                      (kind == CXCursor_UnaryOperator || kind == CXCursor_UnexposedExpr);
    if (kind == CXCursor_BinaryOperator && child->place == 0)
        parent->stored = !parent->stored || parent->stored == analysis->index + 1 ? analysis->index + 1 : -1;
    *use = kind == CXCursor_UnexposedExpr                         ? PARAM_READS
           : kind == CXCursor_BinaryOperator && child->place == 0 ? PARAM_WRITES
           : kind == CXCursor_UnaryExpr                           ? 0
                                                                  : BOTH;
    return is_part || is_address;
}

static bool pass_pointer(struct analysis *analysis, GArray *nodes, const struct node *child, unsigned *use)
{
    const struct node *parent = node_at(nodes, child->parent);
    enum CXCursorKind kind = parent->cursor.kind;
    CXType made = type_of(parent->cursor);
    bool is_operator = kind == CXCursor_BinaryOperator || kind == CXCursor_UnaryOperator;
    bool is_assigned = kind == CXCursor_BinaryOperator && child->place == 1 && is_pointer(made) &&
                       is_pointer(type_of(parent[1].cursor));
    *use = 0;
    if (kind == CXCursor_CallExpr)
        *use = use_of_argument(analysis, parent->cursor, child);
    else if (kind == CXCursor_VarDecl && made.kind == CXType_Pointer && !is_memory(made))
        add_alias(analysis->aliases, (struct alias){node_at(nodes, 0)->cursor, parent->cursor});
    else if (clang_isExpression(kind) && !is_assigned && (is_memory(made) || is_memory(clang_getPointeeType(made))))
        return true;
    /* It is only tested, or stepped on. */
    else if (!(is_operator && !is_pointer(made)) && kind != CXCursor_IfStmt && kind != CXCursor_ForStmt &&
             (kind != CXCursor_CompoundStmt || node_at(nodes, parent->parent)->cursor.kind == CXCursor_StmtExpr))
        *use = use_of_escape(type_of(child->cursor));
    return false;
}

static unsigned use_of_name(struct analysis *analysis, GArray *nodes, const struct node *name)
{
    unsigned use = 0;
    for (const struct node *child = name;; child = node_at(nodes, child->parent)) {
        struct node *parent = node_at(nodes, child->parent);
        CXType type = type_of(child->cursor);
        /* libclang shows a parameter that was written as an array as one, and not as the pointer that it is. */
        bool is_place = is_memory(type) && (type.kind == CXType_Pointer || !is_pointer(type));
        if (parent->cursor.kind != CXCursor_ParenExpr &&
            !(is_place ? pass_place(analysis, child, parent, &use) : pass_pointer(analysis, nodes, child, &use)))
            return use;
    }
}

static unsigned use_of_pointer(struct analysis *analysis, struct alias parameter)
{
    unsigned use = 0;
    g_array_set_size(analysis->aliases, 0);
    add_alias(analysis->aliases, parameter);
    for (guint i = 0; i < analysis->aliases->len; i++) {
        struct alias alias = g_array_index(analysis->aliases, struct alias, i);
        GArray *nodes = nodes_of(analysis, alias.function);
        for (guint j = 0; j < nodes->len; j++)
            if (clang_equalCursors(node_at(nodes, j)->named, alias.variable))
                use |= use_of_name(analysis, nodes, node_at(nodes, j));
    }
    return use;
}

static bool is_statement(GArray *nodes, const struct node *node)
{
    const struct node *parent = node_at(nodes, node->parent);
    enum CXCursorKind kind = parent->cursor.kind;
    return (kind == CXCursor_CompoundStmt && node_at(nodes, parent->parent)->cursor.kind != CXCursor_StmtExpr) ||
           (kind == CXCursor_IfStmt && node->place > 0) ||
           (kind == CXCursor_ForStmt && node->place + 1 == parent->child_count);
}

/* Whether this mention can do more than go into a value that is stored in an output, or in a variable, which is added
 * to the aliases. */
static bool steers_here(GArray *nodes, const struct node *name, const struct param *params, GArray *aliases)
{
    const struct node *child = name;
    const struct node *top = node_at(nodes, child->parent);
    for (; clang_isExpression(top->cursor.kind) && !top->has_effects; top = node_at(nodes, top->parent))
        child = top;
    bool assigns =
        (top->cursor.kind == CXCursor_BinaryOperator || top->cursor.kind == CXCursor_CompoundAssignOperator) &&
        space_of(type_of(top[1].cursor)) != 0 && is_statement(nodes, top);
    if (assigns && child->place == 0)
        return child != name;
    if (assigns && top->stored > 0)
        return params[top->stored - 1].use & PARAM_READS;
    CXCursor variable = assigns ? top[1].named : top->cursor;
    if ((variable.kind != CXCursor_VarDecl && variable.kind != CXCursor_ParmDecl) ||
        space_of(type_of(variable)) != SPACE_PRIVATE)
        return true;
    add_alias(aliases, (struct alias){.variable = variable});
    return false;
}

static bool steers(GArray *nodes, CXCursor parameter, const struct param *params, GArray *aliases)
{
    g_array_set_size(aliases, 0);
    add_alias(aliases, (struct alias){.variable = parameter});
    for (guint i = 0; i < aliases->len; i++)
        for (guint j = 0; j < nodes->len; j++)
            if (clang_equalCursors(node_at(nodes, j)->named, g_array_index(aliases, struct alias, i).variable) &&
                steers_here(nodes, node_at(nodes, j), params, aliases))
                return true;
    return false;
}

static void clear_tree(void *tree)
{
    g_array_unref(((struct tree *)tree)->nodes);
}

/* Code that we have not seen may read anything, and is taken to write what it names. */
static unsigned use_in_skipped(const char *skipped, const struct param *param, CXCursor parameter)
{
    for (size_t at = 0; param->kind == PARAM_BUFFER;) {
        g_autofree char *word = parse_next_word(skipped, &at);
        if (!word)
            break;
        if (strcmp(word, param->name) == 0)
            return PARAM_STEERS | use_of_escape(type_of(parameter));
    }
    return *skipped ? PARAM_STEERS | PARAM_READS : 0;
}

void uses_read(struct param *params, size_t count, CXCursor kernel, const char *skipped)
{
    g_autoptr(GArray) trees = g_array_new(false, false, sizeof(struct tree));
    g_autoptr(GArray) aliases = g_array_new(false, false, sizeof(struct alias));
    g_array_set_clear_func(trees, clear_tree);
    struct analysis analysis = {trees, aliases, 0};
    for (unsigned i = 0; i < count; i++) {
        struct param *param = &params[i];
        analysis.index = (int)i;
        if (param->kind == PARAM_BUFFER)
            param->use = use_of_pointer(&analysis, (struct alias){kernel, clang_Cursor_getArgument(kernel, i)});
        else if (param->kind == PARAM_IMAGE && param->access != CL_KERNEL_ARG_ACCESS_READ_WRITE)
            param->use = param->access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? PARAM_READS : PARAM_WRITES;
        else
            param->use = BOTH;
        param->use |= use_in_skipped(skipped, param, clang_Cursor_getArgument(kernel, i));
    }
    for (unsigned i = 0; i < count; i++)
        if (steers(nodes_of(&analysis, kernel), clang_Cursor_getArgument(kernel, i), params, aliases))
            params[i].use |= PARAM_STEERS;
}
