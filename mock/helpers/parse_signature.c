#include "mock/helpers/parse.h"

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* As declared, without qualifiers, and with OpenCL's short names for the unsigned types. */
static char *name_type(CXType type)
{
    static const char *const qualifiers = " const volatile restrict pipe __global __local __constant __private "
                                          "__generic __read_only __write_only __read_write ";
    g_autofree char *spelling = parse_string(clang_getTypeSpelling(type));
    g_auto(GStrv) words = g_strsplit_set(spelling, " *", -1);
    GString *name = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        g_autofree char *spaced = g_strconcat(" ", *word, " ", NULL);
        if (!**word || strstr(qualifiers, spaced))
            continue;
        if (strcmp(name->str, "unsigned") == 0)
            g_string_assign(name, "u");
        else if (name->len)
            g_string_append_c(name, ' ');
        g_string_append(name, *word);
    }
    for (const char *star = spelling; (star = strchr(star, '*')); star++)
        g_string_append_c(name, '*');
    return g_string_free(name, false);
}

static void read_pointer(struct param *param, CXType type, CXType pointee)
{
    param->kind = parse_is_in_space(pointee, SPACE_LOCAL) ? PARAM_LOCAL : PARAM_BUFFER;
    param->address = param->kind == PARAM_LOCAL                   ? CL_KERNEL_ARG_ADDRESS_LOCAL
                     : parse_is_in_space(pointee, SPACE_CONSTANT) ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                                                                  : CL_KERNEL_ARG_ADDRESS_GLOBAL;
    CXType element = clang_getArrayElementType(type);
    param->alignment = (size_t)MAX(clang_Type_getAlignOf(element.kind == CXType_Invalid ? pointee : element), 0);
    bool is_const = clang_isConstQualifiedType(pointee) || param->address == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    param->qualifiers = (is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                        (clang_isVolatileQualifiedType(pointee) ? CL_KERNEL_ARG_TYPE_VOLATILE : 0) |
                        (clang_isRestrictQualifiedType(type) ? CL_KERNEL_ARG_TYPE_RESTRICT : 0);
}

/* Images and pipes, whose kind and access only their spelling tells in a form that is the same for all. */
static void read_object(struct param *param, CXType type)
{
    static const struct {
        const char *name;
        cl_mem_object_type type;
    } images[] = {{"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY},
                  {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER},
                  {"image1d", CL_MEM_OBJECT_IMAGE1D},
                  {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
                  {"image2d", CL_MEM_OBJECT_IMAGE2D},
                  {"image3d", CL_MEM_OBJECT_IMAGE3D}};
    g_autofree char *spelling = parse_string(clang_getTypeSpelling(type));
    param->kind = type.kind == CXType_Pipe ? PARAM_PIPE : PARAM_IMAGE;
    param->qualifiers = type.kind == CXType_Pipe ? CL_KERNEL_ARG_TYPE_PIPE : 0;
    param->address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    param->access = strstr(spelling, "write_only")   ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                    : strstr(spelling, "read_write") ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                                                     : CL_KERNEL_ARG_ACCESS_READ_ONLY;
    for (size_t i = 0; i < COUNT_OF(images) && !param->image_type; i++)
        param->image_type = strstr(spelling, images[i].name) ? images[i].type : 0;
}

static void mark_value(uint8_t *mask, CXType type);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type */
static enum CXVisitorResult mark_field(CXCursor field, void *mask)
{
    mark_value((uint8_t *)mask + clang_Cursor_getOffsetOfField(field) / 8, clang_getCursorType(field));
    return CXVisit_Continue;
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
static void mark_value(uint8_t *mask, CXType type)
{
    type = clang_getCanonicalType(type);
    CXType element = clang_getElementType(type);
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, mark_field, mask);
    else if (element.kind == CXType_Invalid)
        memset(mask, UINT8_MAX, (size_t)MAX(clang_Type_getSizeOf(type), 0));
    for (long long i = 0; element.kind != CXType_Invalid && i < clang_getNumElements(type); i++)
        mark_value(mask + i * clang_Type_getSizeOf(element), element);
}

static struct cursor read_mask(CXType type, size_t size, GStringChunk *texts)
{
    enum { LARGEST_VALUE = 1 << 15 };
    if (size == 0 || size > LARGEST_VALUE)
        return (struct cursor){0};
    static const char zeros[LARGEST_VALUE];
    uint8_t *mask = (uint8_t *)g_string_chunk_insert_len(texts, zeros, (gssize)size);
    mark_value(mask, type);
    return (struct cursor){mask, memchr(mask, 0, size) ? mask + size : mask};
}

static struct param read_param(CXCursor cursor, GStringChunk *texts)
{
    CXType declared = clang_getCursorType(cursor);
    CXType type = clang_getCanonicalType(declared);
    /* libclang shows a parameter that was written as an array as one, and not as the pointer that it is. */
    CXType element = clang_getArrayElementType(declared);
    bool is_array = element.kind != CXType_Invalid;
    g_autofree char *name = parse_string(clang_getCursorSpelling(cursor));
    g_autofree char *base_name = name_type(is_array ? element : declared);
    g_autofree char *type_name = g_strconcat(base_name, is_array ? "*" : "", NULL);
    struct param param = {.name = g_string_chunk_insert(texts, name),
                          .type_name = g_string_chunk_insert(texts, type_name),
                          .address = CL_KERNEL_ARG_ADDRESS_PRIVATE,
                          .access = CL_KERNEL_ARG_ACCESS_NONE};
    if (type.kind == CXType_Pointer || is_array)
        read_pointer(&param, type, is_array ? type : clang_getPointeeType(type));
    else if (type.kind == CXType_Pipe || (type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLImage3dRW))
        read_object(&param, type);
    else if (type.kind == CXType_OCLSampler || type.kind == CXType_OCLQueue)
        param.kind = type.kind == CXType_OCLSampler ? PARAM_SAMPLER : PARAM_QUEUE;
    else
        param.size = (size_t)clang_Type_getSizeOf(type);
    param.mask = read_mask(type, param.size, texts);
    return param;
}

static enum CXChildVisitResult add_local_variable(CXCursor cursor, CXCursor parent, void *bytes)
{
    (void)parent;
    if (cursor.kind == CXCursor_VarDecl && parse_is_in_space(clang_getCursorType(cursor), SPACE_LOCAL))
        *(size_t *)bytes += (size_t)clang_Type_getSizeOf(clang_getCursorType(cursor));
    /* The language allows them only at the kernel's outermost level. */
    return cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_DeclStmt ? CXChildVisit_Recurse
                                                                                    : CXChildVisit_Continue;
}

/* libclang has no cursors for OpenCL's attributes, but prints them, with their arguments worked out. */
static char *print_head(CXCursor function)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(function);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, true);
    char *head = parse_string(clang_getCursorPrettyPrinted(function, policy));
    clang_PrintingPolicy_dispose(policy);
    return head;
}

static char *read_attributes(const char *head)
{
    static GRegex *regex;
    regex = regex ? regex
                  : g_regex_new("__attribute__\\(\\(((?:reqd_work_group_size|work_group_size_hint|vec_type_hint|\\w+_"
                                "sub_group_size)\\([^()]*\\))\\)\\)",
                                G_REGEX_RAW, 0, NULL);
    GString *attributes = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, head, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *attribute = g_match_info_fetch(match, 1);
        g_autofree char *tight = replace(attribute, ", ", ",");
        if (!strstr(attributes->str, tight))
            g_string_append_printf(attributes, "%s%s", attributes->len ? " " : "", tight);
    }
    return g_string_free(attributes, false);
}

static bool is_kernel(const char *head)
{
    static GRegex *regex;
    regex = regex ? regex
                  : g_regex_new("\\)(?: [^ ].*)? (?:__)?kernel(?: __attribute__.*)?$|^(?:__)?kernel ", G_REGEX_RAW, 0,
                                NULL);
    return strstr(head, "kernel") && g_regex_match(regex, head, 0, NULL);
}

bool signature_add(struct blob *signatures, CXCursor function, const char *skipped)
{
    if (!clang_Cursor_hasAttrs(function))
        return false;
    /* What a definition inherits from its prototype is not printed. */
    g_autofree char *head = print_head(function);
    g_autofree char *first_head = print_head(clang_getCanonicalCursor(function));
    if (!is_kernel(head) && !is_kernel(first_head))
        return false;
    g_autofree char *name = parse_string(clang_getCursorSpelling(function));
    g_autofree char *heads = g_strconcat(head, first_head, NULL);
    g_autofree char *attributes = read_attributes(heads);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    size_t count = (size_t)clang_Cursor_getNumArguments(function);
    g_autofree struct param *params = g_new(struct param, count);
    struct signature signature = {.name = name, .attributes = attributes, .param_count = count, .params = params};
    for (unsigned i = 0; i < count; i++)
        params[i] = read_param(clang_Cursor_getArgument(function, i), texts);
    uses_read(params, count, function, skipped);
    char *number = strstr(attributes, "reqd_work_group_size(");
    number = number ? strchr(number, '(') : NULL;
    for (size_t i = 0; number && i < COUNT_OF(signature.required_size); i++)
        signature.required_size[i] = strtoul(number + 1, &number, 10);
    clang_visitChildren(function, add_local_variable, &signature.local_bytes);
    signature_pack(signatures, &signature);
    return true;
}
