#include "replay/extract/declarations.h"

#include "api/spelling.h"
#include "base/words.h"

#include <inttypes.h>

static bool is_of_extension(const char *name)
{
    /* The last two moved out of cl.h. */
    static const char *const ends[] = {"KHR",  "_khr", "EXT",  "_ext",  "_INTEL", "_intel",   "_ARM",
                                       "_arm", "_IMG", "_img", "_QCOM", "_AMD",   "_STENCIL", "_INT24"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (g_str_has_suffix(name, ends[i]))
            return !g_str_has_suffix(name, "CONTEXT");
    return false;
}

void declarations_add_types(struct listing *listing)
{
    static const char linked_config[] = "_cl_mutable_base_config_khr";
    listing_define(listing, linked_config, "struct %s;", linked_config);
    for (const struct api_type *type = api_types; type < api_types + API_TYPE_COUNT; type++) {
        const char *name = api_spell(type);
        if (type->kind == API_KIND_CALLBACK)
            listing_define(listing, name, "typedef void (CL_CALLBACK *%s)(%s);", name,
                           api_signatures[type->callback].params);
        else if (is_of_extension(name) && type->kind == API_KIND_HANDLE)
            listing_define(listing, name, "typedef struct _%s *%s;", name, name);
        else if (is_of_extension(name))
            listing_define(listing, name, "typedef %s %s;", type->size == 8 ? "cl_ulong" : "cl_uint", name);
    }
}

const char *declarations_add_constant(struct listing *listing, const struct api_type *type,
                                      const struct api_member *constant)
{
    const char *name = constant->name;
    if (!is_of_extension(name) || listing_has(listing, name))
        return name;
    int64_t value = word_signed(constant->value, type->size);
    g_autofree char *text = value < 0 && type->kind == API_KIND_ENUM ? g_strdup_printf("(%" PRId64 ")", value)
                                                                     : g_strdup_printf("0x%" PRIX64, constant->value);
    listing_define(listing, name, "#ifndef %s\n#define %s %s\n#endif", name, name, text);
    return name;
}

const char *declarations_add_callback(struct listing *listing, const struct api_type *type)
{
    if (listing_has(listing, type->name))
        return type->name;
    const struct api_function *callback = &api_functions[type->callback];
    g_auto(GStrv) types = g_strsplit(api_signatures[callback->id].params, ", ", -1);
    g_autoptr(GString) params = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    for (int i = 0; types[i]; i++) {
        const char *name = callback->fields[i].name;
        g_string_append_printf(params, "%s%s%s%s", i ? ", " : "", types[i], strchr(types[i], '*') ? "" : " ", name);
        g_string_append_printf(body, "%s(void)%s", i ? ", " : "", name);
    }
    listing_define(listing, type->name, "static void CL_CALLBACK %s(%s)\n{\n    %s;\n}", type->name, params->str,
                   body->str);
    return type->name;
}

const char *declarations_add_element(struct listing *listing, struct number_type type)
{
    static const char kinds[] = {[SCALAR_SIGNED] = 's', [SCALAR_UNSIGNED] = 'u', [SCALAR_REAL] = 'r'};
    const struct scalar *scalar = type.scalar;
    const char *noun = scalar ? scalar->name : "byte";
    uint64_t range = scalar && type.is_normalized ? word_mask(scalar->bytes) >> (scalar->kind == SCALAR_SIGNED) : 0;
    g_autofree char *name =
        g_strdup_printf("as_%s%s%ss", range ? "normalized_" : "", noun, type.has_padding ? "3" : "");
    listing_define(listing, name, "static const struct element %s = {\"%s\", %zu, '%c', %" PRIu64 ", %s};", name, noun,
                   scalar ? scalar->bytes : 1, scalar ? kinds[scalar->kind] : 'b', range,
                   type.has_padding ? "true" : "false");
    return g_intern_string(name);
}

bool declarations_add_function(struct listing *listing, const struct api_function *function)
{
    if (function->slot >= 0 && (size_t)function->slot < api_slot_count(OPENCL(3, 0)) &&
        !is_of_extension(function->name))
        return false;
    const struct api_signature *signature = &api_signatures[function->id];
    if (!listing_has(listing, function->name))
        listing_define(listing, function->name, "static %s (CL_API_CALL *%s)(%s);", signature->result, function->name,
                       signature->params);
    return true;
}
