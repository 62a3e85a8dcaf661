#include "tracer/data/holders.h"

#include "api/role.h"
#include "tracer/data/allocations.h"
#include "tracer/data/ranges.h"

#include <stdlib.h>

struct object {
    struct range range; /* one byte at its handle */
    struct image_kind image;
    struct blob leads;
};

static struct range *objects;

static struct object *find_or_add(const struct call *call, uint64_t handle)
{
    struct object *object = ranges_at(objects, handle);
    if (!object && (object = data_allocate(call, sizeof *object)))
        ranges_add(&objects, &object->range, handle, 1);
    return object;
}

static void remove_object(uint64_t handle)
{
    struct object *object = ranges_at(objects, handle);
    if (!object)
        return;
    ranges_remove(&objects, &object->range);
    blob_free(&object->leads);
    free(object);
}

static void follow_address(uint64_t address, struct blob *leads)
{
    if (address == CLAIM_ALL || allocations_kind_at(address) == MEMORY_FINE)
        blob_add(leads, &(struct lead){0, address}, sizeof(struct lead));
}

static void follow_handle(uint64_t handle, struct blob *leads)
{
    const struct object *object = ranges_at(objects, handle);
    if (object)
        blob_add(leads, object->leads.bytes, object->leads.size);
}

static void follow_word(const struct api_type *type, uint64_t word, struct blob *leads)
{
    if (type->kind == API_KIND_SVM)
        follow_address(word, leads);
    else if (role_leads_to_memory(type))
        follow_handle(word, leads);
}

static void follow_list(struct call *call, const struct api_type *element, uint64_t list, uint64_t count,
                        struct blob *leads)
{
    uint64_t word = 0;
    if (element->kind != API_KIND_SVM && !role_leads_to_memory(element))
        return;
    for (uint64_t i = 0; i < count && guest_read(&call->guest, list + i * sizeof word, &word, sizeof word); i++)
        follow_word(element, word, leads);
}

void holders_follow(struct call *call, struct blob *leads)
{
    const struct api_function *function = call->function;
    for (int i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        cl_image_desc desc;
        if (i == function->host)
            follow_address(call->args[i], leads);
        else if (field->passing == API_IN_WORD)
            follow_word(field->type, call->args[i], leads);
        else if (field->passing == API_IN_MEMORY && field->type->kind == API_KIND_ARRAY && field->count >= 0)
            follow_list(call, field->type->element, call->args[i], call->args[field->count], leads);
        else if (field->type == &api_types[API_TYPE_IMAGE_DESC] &&
                 guest_read(&call->guest, call->args[i], &desc, sizeof desc))
            follow_handle((uintptr_t)desc.buffer, leads);
    }
    data_check(call, leads);
}

static bool copies_host_memory(const struct call *call)
{
    int flags = api_find_param(call->function, API_TYPE_MEM_FLAGS);
    return flags >= 0 && call->args[flags] & CL_MEM_COPY_HOST_PTR;
}

void holders_add(struct call *call, struct image_kind image)
{
    const struct api_function *function = call->function;
    if (function->returned < 0) {
        /* A list of new objects, and then their number. */
        int list = function->param_count - 2;
        uint64_t count = call->args[list] ? word_min(call->args[function->fields[list].count],
                                                     word_load(word_pointer(call->sent[list + 1]), sizeof(cl_uint)))
                                          : 0;
        for (uint64_t i = 0; i < count; i++)
            remove_object(word_at(call_pointer(call, list), i));
        return;
    }
    remove_object(call->result);
    struct blob leads = {0};
    if (allocations_any_fine() && !copies_host_memory(call))
        holders_follow(call, &leads);
    struct object *object = leads.size || image.type ? find_or_add(call, call->result) : NULL;
    if (object) {
        object->image = image;
        object->leads = leads;
    } else {
        blob_free(&leads);
    }
}

/* Replaces the leads that the call's first argument has in the slot, and frees the new ones. */
static void set_slot(const struct call *call, uint64_t slot, struct blob *leads)
{
    struct object *object = leads->size ? find_or_add(call, call->args[0]) : ranges_at(objects, call->args[0]);
    if (object) {
        struct lead *old = (struct lead *)object->leads.bytes;
        size_t kept = 0;
        for (size_t i = 0; i < object->leads.size / sizeof *old; i++)
            if (old[i].slot != slot)
                old[kept++] = old[i];
        object->leads.size = kept * sizeof *old;
        for (size_t i = 0; i < leads->size / sizeof *old; i++)
            blob_add(&object->leads, &(struct lead){slot, ((struct lead *)leads->bytes)[i].address}, sizeof *old);
        data_check(call, &object->leads);
    }
    data_check(call, leads);
    blob_free(leads);
}

void holders_set_argument(struct call *call)
{
    int value = call->function->param_count - 1;
    const struct api_type *type = call->function->fields[value].type;
    struct blob leads = {0};
    if (type->kind != API_KIND_ARGUMENT)
        follow_word(type, call->args[value], &leads);
    else if (call->args[value - 1] == sizeof(cl_mem))
        follow_list(call, &api_types[API_TYPE_MEM], call->args[value], 1, &leads);
    set_slot(call, call->args[call->function->arg_index], &leads);
}

void holders_set_exec_info(struct call *call)
{
    enum { NAME = 1, BYTES, VALUE };
    const struct api_member *setting = api_find_member(&api_types[API_TYPE_EXEC_INFO], call->args[NAME]);
    if (!setting)
        return;
    struct blob leads = {0};
    cl_bool is_on = CL_FALSE;
    if (setting->type->kind == API_KIND_ARRAY)
        follow_list(call, setting->type->element, call->args[VALUE], call->args[BYTES] / sizeof(void *), &leads);
    else if (setting->type == &api_types[API_TYPE_BOOL] &&
             setting->value != CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL &&
             guest_read(&call->guest, call->args[VALUE], &is_on, sizeof is_on) && is_on)
        follow_address(CLAIM_ALL, &leads);
    set_slot(call, setting->value << 32, &leads);
}

void holders_record_command(struct call *call)
{
    /* The command buffer is among the arguments, so what it had comes along. */
    struct blob leads = {0};
    holders_follow(call, &leads);
    struct lead *all = (struct lead *)leads.bytes;
    const struct object *object = ranges_at(objects, call->args[0]);
    size_t kept = object ? word_min(object->leads.size, leads.size) / sizeof *all : 0;
    for (size_t i = kept; i < leads.size / sizeof *all; i++) {
        size_t same = 0;
        while (same < kept && all[same].address != all[i].address)
            same++;
        if (same == kept)
            all[kept++] = all[i];
    }
    leads.size = kept * sizeof *all;
    set_slot(call, 0, &leads);
}

void holders_update_commands(struct call *call)
{
    struct blob leads = {0};
    follow_address(CLAIM_ALL, &leads);
    set_slot(call, 0, &leads);
}

struct image_kind holders_image_kind(uint64_t handle)
{
    const struct object *object = ranges_at(objects, handle);
    return object ? object->image : (struct image_kind){0};
}

uint64_t holders_serial(const struct call *call, uint64_t handle)
{
    const struct object *object = find_or_add(call, handle);
    return object ? object->range.serial : 0;
}

void holders_forget(void)
{
    objects = NULL;
}
