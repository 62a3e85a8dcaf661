/* clUpdateMutableCommandsKHR, whose structures point to further ones. They are flattened into the
 * description's `mutable_config` records. */
#include "tracer/hooks/hooks.h"

#include "api/mutable.h"

/* Before revision 0.9.2, each structure started with this. */
struct link {
    cl_uint type;
    uint64_t next;
};

struct linked_config {
    struct link link;
    struct mutable_config config;
};

/* cl_mutable_base_config_khr. */
struct base_config {
    struct link link;
    cl_uint count;
    uint64_t list;
};

enum { LONGEST_VALUE = 65536 };

static void add_number(struct blob *to, uint64_t number)
{
    trace_value_add(to, (struct trace_value){(const uint8_t *)&number, sizeof number});
}

static void add_nested(struct blob *to, struct blob *inner)
{
    trace_value_add(to, trace_value_of_blob(inner));
    blob_free(inner);
}

static void add_items(struct call *call, struct blob *to, const struct mutable_config *config, size_t which)
{
    struct blob items = {0};
    struct mutable_item item;
    uint64_t list = config->item_lists[which];
    for (size_t i = 0;
         i < config->item_counts[which] && guest_read(&call->guest, list + i * sizeof item, &item, sizeof item); i++) {
        struct blob record = {0};
        add_number(&record, item.key);
        add_number(&record, item.size);
        if (which == MUTABLE_SVM_LIST)
            add_number(&record, item.value);
        else
            guest_add_value(&record, guest_memory(&call->guest, item.value, word_min(item.size, LONGEST_VALUE)));
        add_nested(&items, &record);
    }
    add_nested(to, &items);
}

static void add_config(struct call *call, const struct mutable_config *config)
{
    struct blob record = {0};
    add_number(&record, config->command);
    for (size_t i = 0; i < COUNT_OF(config->item_lists); i++)
        add_items(call, &record, config, i);
    add_number(&record, config->work_dim);
    for (size_t i = 0; i < COUNT_OF(config->ranges); i++)
        guest_add_value(&record,
                        guest_memory(&call->guest, config->ranges[i], word_min(config->work_dim, 3) * sizeof(size_t)));
    add_nested(&call->hooked, &record);
}

void hook_linked_configs(struct call *call)
{
    call_forward(call);
    struct base_config base;
    struct linked_config each;
    if (!call->level || !guest_read(&call->guest, call->args[1], &base, sizeof base))
        return;
    for (size_t i = 0; i < base.count && call->hooked.size < API_COUNT_LIMIT &&
                       guest_read(&call->guest, base.list + i * sizeof each, &each, sizeof each);
         i++)
        add_config(call, &each.config);
}

void hook_config_array(struct call *call)
{
    enum { COUNT = 1, TYPES, CONFIGS };
    call_forward(call);
    for (size_t i = 0; call->level && i < call->args[COUNT] && call->hooked.size < API_COUNT_LIMIT; i++) {
        cl_uint type = 0;
        uint64_t address = 0;
        struct mutable_config config;
        if (!guest_read(&call->guest, call->args[TYPES] + i * sizeof type, &type, sizeof type) ||
            !guest_read(&call->guest, call->args[CONFIGS] + i * sizeof address, &address, sizeof address))
            return;
        if (type == MUTABLE_DISPATCH_CONFIG && guest_read(&call->guest, address, &config, sizeof config))
            add_config(call, &config);
        else
            trace_value_add(&call->hooked, (struct trace_value){NULL, address});
    }
}
