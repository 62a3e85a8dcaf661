#include "mock/compile/binary.h"

#include <search.h>
#include <stdlib.h>

/* Stored traces hold binaries, so those of earlier versions are converted as they are read. */
enum { OLDEST_VERSION = 4, VERSION = 5 };

static const char magic[8] = {'C', 'L', 'T', 'A', 'P', 'B', 0, VERSION};

enum { HEAD_BYTES = sizeof magic + sizeof(uint64_t) };

static uint64_t unpack_since_5(struct cursor *from, unsigned version)
{
    return version >= 5 ? cursor_varint(from) : 0;
}

void signature_pack(struct blob *to, const struct signature *signature)
{
    pack_text(to, signature->name);
    pack_text(to, signature->attributes);
    for (size_t i = 0; i < COUNT_OF(signature->required_size); i++)
        pack_number(to, signature->required_size[i]);
    pack_number(to, signature->local_bytes);
    pack_number(to, signature->sub_group_count);
    pack_number(to, signature->sub_group_size);
    pack_number(to, signature->param_count);
    for (const struct param *param = signature->params; param < signature->params + signature->param_count; param++) {
        pack_text(to, param->name);
        pack_text(to, param->type_name);
        uint64_t numbers[] = {param->kind,       param->address, param->access,    param->qualifiers, param->size,
                              param->image_type, param->use,     param->alignment, param->size_bound};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            pack_number(to, numbers[i]);
        pack_span(to, param->mask);
    }
}

static bool unpack_signature(struct cursor *from, unsigned version, struct signature *signature)
{
    signature->name = unpack_text(from);
    signature->attributes = unpack_text(from);
    for (size_t i = 0; i < COUNT_OF(signature->required_size); i++)
        signature->required_size[i] = cursor_varint(from);
    signature->local_bytes = cursor_varint(from);
    signature->sub_group_count = unpack_since_5(from, version);
    signature->sub_group_size = unpack_since_5(from, version);
    signature->param_count = cursor_varint(from);
    signature->params = signature->param_count <= cursor_size(*from)
                            ? calloc(signature->param_count + 1, sizeof *signature->params)
                            : NULL;
    for (size_t i = 0; signature->params && i < signature->param_count; i++) {
        struct param *param = &signature->params[i];
        param->name = unpack_text(from);
        param->type_name = unpack_text(from);
        param->kind = (enum param_kind)word_min(cursor_varint(from), PARAM_QUEUE);
        param->address = (cl_uint)cursor_varint(from);
        param->access = (cl_uint)cursor_varint(from);
        param->qualifiers = cursor_varint(from);
        param->size = (uint32_t)cursor_varint(from);
        param->image_type = (cl_uint)cursor_varint(from);
        param->use = (unsigned)cursor_varint(from);
        param->alignment = unpack_since_5(from, version);
        param->size_bound = unpack_since_5(from, version);
        param->mask = unpack_span(from);
    }
    return signature->params && from->at <= from->end;
}

void code_pack(struct blob *to, const struct code *code)
{
    pack_text(to, code->name);
    pack_number(to, code->digest.low);
    pack_number(to, code->digest.high);
    pack_number(to, code->keeps_state);
    pack_span(to, code->needs);
}

static struct code unpack_code(struct cursor *from)
{
    struct code code = {.name = unpack_text(from)};
    code.digest.low = cursor_varint(from);
    code.digest.high = cursor_varint(from);
    code.keeps_state = cursor_varint(from);
    code.needs = unpack_span(from);
    return code;
}

void unit_pack(struct blob *to, const struct unit *unit)
{
    pack_span(to, unit->signatures);
    pack_span(to, unit->provides);
    pack_span(to, unit->needs);
    pack_span(to, unit->with_assembly);
    pack_span(to, unit->codes);
    pack_number(to, unit->effects);
    pack_number(to, unit->constant_bytes);
    pack_number(to, unit->constant_total_bytes);
    pack_number(to, unit->global_bytes);
    pack_number(to, unit->global_total_bytes);
    pack_number(to, unit->tells_params);
    pack_number(to, unit->may_be_uneven);
    pack_text(to, unit->flags);
    pack_text(to, unit->prelude);
    pack_span(to, unit->files);
    pack_span(to, unit->il);
}

static bool unpack_unit(struct cursor *from, unsigned version, struct unit *unit)
{
    unit->signatures = unpack_span(from);
    unit->provides = unpack_span(from);
    unit->needs = unpack_span(from);
    unit->with_assembly = unpack_span(from);
    unit->codes = unpack_span(from);
    unit->effects = cursor_varint(from);
    unit->constant_bytes = cursor_varint(from);
    unit->constant_total_bytes = cursor_varint(from);
    unit->global_bytes = unpack_since_5(from, version);
    unit->global_total_bytes = unpack_since_5(from, version);
    unit->tells_params = cursor_varint(from);
    unit->may_be_uneven = cursor_varint(from);
    unit->flags = unpack_text(from);
    unit->prelude = unpack_text(from);
    unit->files = unpack_span(from);
    unit->il = unpack_span(from);
    return from->at <= from->end;
}

bool unit_unpack(struct cursor *from, struct unit *unit)
{
    return unpack_unit(from, VERSION, unit);
}

static bool read_kernels(struct binary *binary)
{
    struct blob kernels = {0};
    struct cursor units = binary->units;
    bool ok = true;
    for (struct unit unit; ok && cursor_size(units) && (ok = unit_unpack(&units, &unit));) {
        while (ok && cursor_size(unit.signatures)) {
            struct signature signature = {.tells_params = unit.tells_params, .may_be_uneven = unit.may_be_uneven};
            ok = unpack_signature(&unit.signatures, VERSION, &signature);
            blob_add(&kernels, &signature, sizeof signature);
            if (kernels.failed)
                free(signature.params);
        }
    }
    binary->kernels = (struct signature *)kernels.bytes;
    binary->kernel_count = kernels.size / sizeof *binary->kernels;
    return ok && !kernels.failed;
}

/* Takes the bytes. */
static struct binary *adopt(struct blob *bytes)
{
    struct binary *binary = bytes->failed ? NULL : malloc(sizeof *binary);
    if (!binary) {
        blob_free(bytes);
        return NULL;
    }
    *binary = (struct binary){
        .references = 1, .bytes = *bytes, .hash = word_at(bytes->bytes, 1), .units = blob_cursor(bytes)};
    binary->units.at += HEAD_BYTES;
    binary->device = cursor_varint(&binary->units);
    binary->type = (cl_program_binary_type)cursor_varint(&binary->units);
    if (read_kernels(binary))
        return binary;
    binary_drop(binary);
    return NULL;
}

struct binary *binary_new(uint64_t device, cl_program_binary_type type, struct cursor units)
{
    struct blob bytes = {0};
    blob_add(&bytes, magic, sizeof magic);
    blob_add(&bytes, &(uint64_t){0}, sizeof(uint64_t));
    pack_number(&bytes, device);
    pack_number(&bytes, type);
    blob_add(&bytes, units.at, cursor_size(units));
    if (!bytes.failed)
        memcpy(bytes.bytes + sizeof magic,
               &(uint64_t){hash_bytes(bytes.bytes + HEAD_BYTES, bytes.size - HEAD_BYTES, 0)}, sizeof(uint64_t));
    return adopt(&bytes);
}

static bool convert_unit(struct blob *to, struct cursor *from, unsigned version)
{
    struct unit unit;
    struct blob signatures = {0};
    bool ok = unpack_unit(from, version, &unit);
    while (ok && cursor_size(unit.signatures)) {
        struct signature signature;
        ok = unpack_signature(&unit.signatures, version, &signature);
        if (ok)
            signature_pack(&signatures, &signature);
        free(signature.params);
    }
    unit.signatures = blob_cursor(&signatures);
    if ((ok = ok && !signatures.failed))
        unit_pack(to, &unit);
    blob_free(&signatures);
    return ok && !to->failed;
}

static struct binary *convert(struct cursor rest, unsigned version)
{
    uint64_t device = cursor_varint(&rest);
    cl_program_binary_type type = (cl_program_binary_type)cursor_varint(&rest);
    struct blob units = {0};
    bool ok = true;
    while (ok && cursor_size(rest))
        ok = convert_unit(&units, &rest, version);
    struct binary *binary = ok ? binary_new(device, type, blob_cursor(&units)) : NULL;
    blob_free(&units);
    return binary;
}

struct binary *binary_read(struct cursor bytes)
{
    size_t size = cursor_size(bytes);
    unsigned version = size > HEAD_BYTES ? bytes.at[sizeof magic - 1] : 0;
    if (version < OLDEST_VERSION || version > VERSION || memcmp(bytes.at, magic, sizeof magic - 1) != 0 ||
        word_at(bytes.at, 1) != hash_bytes(bytes.at + HEAD_BYTES, size - HEAD_BYTES, 0))
        return NULL;
    if (version < VERSION)
        return convert((struct cursor){bytes.at + HEAD_BYTES, bytes.end}, version);
    struct blob copy = {0};
    blob_add(&copy, bytes.at, size);
    return adopt(&copy);
}

struct binary *binary_hold(struct binary *binary)
{
    if (binary)
        binary->references++;
    return binary;
}

void binary_drop(struct binary *binary)
{
    if (!binary || --binary->references > 0)
        return;
    for (size_t i = 0; i < binary->kernel_count; i++)
        free(binary->kernels[i].params);
    free(binary->kernels);
    blob_free(&binary->bytes);
    free(binary);
}

const struct signature *binary_find_kernel(const struct binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->kernel_count; i++)
        if (strcmp(binary->kernels[i].name, name) == 0)
            return &binary->kernels[i];
    return NULL;
}

bool binary_has_assembly(const struct binary *binary, const char *kernel)
{
    size_t unit_count = 0;
    bool is_anywhere = false;
    struct unit unit;
    for (struct cursor units = binary->units; unit_unpack(&units, &unit); unit_count++) {
        is_anywhere |= cursor_size(unit.with_assembly) > 0;
        while (cursor_size(unit.with_assembly))
            if (strcmp(unpack_text(&unit.with_assembly), kernel) == 0)
                return true;
    }
    return is_anywhere && unit_count > 1; /* we do not follow calls between units */
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep(void *name)
{
    (void)name;
}

/* Adds the digests of the name's definitions, and lists the names that they need and `seen` lacks. */
static bool identify_name(const struct binary *binary, const char *name, struct blob *digests, struct blob *names,
                          void **seen)
{
    bool keeps_state = false;
    struct unit unit;
    for (struct cursor units = binary->units; unit_unpack(&units, &unit);) {
        while (cursor_size(unit.codes)) {
            struct code code = unpack_code(&unit.codes);
            if (strcmp(code.name, name) != 0)
                continue;
            blob_add(digests, (uint64_t[]){code.digest.low, code.digest.high, unit.effects}, 3 * sizeof(uint64_t));
            keeps_state |= code.keeps_state;
            while (cursor_size(code.needs)) {
                const char *needed = unpack_text(&code.needs);
                if (tfind(needed, seen, compare_names))
                    continue;
                blob_add(names, &needed, sizeof needed);
                digests->failed |= !tsearch(needed, seen, compare_names);
            }
        }
    }
    return keeps_state;
}

struct code binary_identify(const struct binary *binary, const char *kernel)
{
    struct code code = {.name = kernel};
    struct blob digests = {0};
    struct blob names = {0};
    void *seen = NULL;
    blob_add(&names, &kernel, sizeof kernel);
    for (size_t i = 0; i < names.size / sizeof kernel && !digests.failed; i++)
        code.keeps_state |= identify_name(binary, word_pointer(word_at(names.bytes, i)), &digests, &names, &seen);
    if (!digests.failed && !names.failed)
        code.digest = hash_digest(digests.bytes, digests.size);
    tdestroy(seen, keep);
    blob_free(&names);
    blob_free(&digests);
    return code;
}

bool binary_check_links(const struct binary *binary, struct blob *log)
{
    size_t size_before = log->size;
    void *defined = NULL;
    struct unit unit;
    for (struct cursor units = binary->units; unit_unpack(&units, &unit);) {
        while (cursor_size(unit.provides)) {
            const char *name = unpack_text(&unit.provides);
            const char **node = tsearch(name, &defined, compare_names);
            if (node && *node != name)
                blob_add_format(log, "error: '%s' is defined more than once\n", name);
        }
    }
    for (struct cursor units = binary->units;
         binary->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && unit_unpack(&units, &unit);) {
        while (cursor_size(unit.needs)) {
            const char *name = unpack_text(&unit.needs);
            if (!tfind(name, &defined, compare_names))
                blob_add_format(log, "error: '%s' is used but never defined\n", name);
        }
    }
    tdestroy(defined, keep);
    return log->size == size_before;
}
