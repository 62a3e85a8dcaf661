#include "testkit/details.h"

#include "analysis/print_call.h"
#include "analysis/print_untyped.h"
#include "analysis/print_value.h"
#include "api/role.h"
#include "trace/read/effects.h"

/* A kernel's `attached` is an array of these. What they point to is kept. */
struct setting_of_kernel {
    struct cltap_argument argument;
    const char *text;
};

static struct trace_process process;
static struct memory_use memory;
static struct printer printer;
static GPtrArray *kept;

void details_restart(void)
{
    objects_finish(&process.objects);
    g_clear_pointer(&kept, g_ptr_array_unref);
}

void *details_keep(void *allocation)
{
    if (!kept)
        kept = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(kept, allocation);
    return allocation;
}

static void *keep_bytes(struct trace_value value)
{
    if (!value.bytes)
        return NULL;
    char *copy = details_keep(g_malloc(value.word + 1));
    memcpy(copy, value.bytes, value.word);
    copy[value.word] = '\0';
    return copy;
}

static char *take_printed(void)
{
    char *text = g_strdup(blob_as_text(&printer.out));
    printer.out.size = 0;
    return text;
}

static const char *show_field(const struct trace_call *call, int field)
{
    print_field(&printer, call, field);
    return details_keep(take_printed());
}

static enum cltap_argument_kind kind_of_object(const struct object *object)
{
    switch (object ? object->type - api_types : API_TYPE_BUFFER) {
    case API_TYPE_IMAGE:
        return CLTAP_ARGUMENT_IMAGE;
    case API_TYPE_SAMPLER:
        return CLTAP_ARGUMENT_SAMPLER;
    case API_TYPE_PIPE:
        return CLTAP_ARGUMENT_PIPE;
    default:
        return CLTAP_ARGUMENT_BUFFER;
    }
}

static struct setting_of_kernel read_setting(const struct trace_call *call)
{
    int field = call->function->param_count - 1;
    struct trace_value value = call->values[field];
    const struct kernel_param *param = argument_param(call);
    struct setting_of_kernel setting = {.argument = {.name = "", .type_name = ""}, .text = show_field(call, field)};
    struct cltap_argument *argument = &setting.argument;
    if (param && param->name && param->type_name) {
        argument->name = details_keep(g_strdup(param->name));
        argument->type_name = details_keep(g_strdup(param->type_name));
    }
    const struct object *object = NULL;
    if (call->function->fields[field].type->kind != API_KIND_ARGUMENT) {
        argument->kind = CLTAP_ARGUMENT_SVM;
        argument->handle = word_pointer(value.word);
        object = value.word ? objects_find(&process.objects, &api_types[API_TYPE_SVM], value.word, false) : NULL;
        argument->size = object ? object->handle + object->bytes - value.word : 0;
    } else if (param && param->is_local) {
        argument->kind = CLTAP_ARGUMENT_LOCAL;
        argument->size = trace_call_number(call, field - 1);
        setting.text = details_keep(details_show_value(argument, argument->size, NULL));
    } else if (!value.bytes || argument_is_handle(call, value)) {
        object = argument_object(call, value);
        argument->kind = kind_of_object(object);
        argument->handle = word_pointer(trace_value_number(value));
        argument->size = object ? object->bytes : 0;
    } else {
        argument->data = keep_bytes(value);
        argument->size = value.word;
    }
    return setting;
}

static GArray *settings_of(struct object *kernel)
{
    if (!kernel->attached) {
        kernel->attached = g_array_new(false, true, sizeof(struct setting_of_kernel));
        kernel->detach = (GDestroyNotify)g_array_unref;
    }
    return kernel->attached;
}

void details_follow(struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (!process.objects.by_handle)
        objects_init(&process.objects, &memory);
    call->process = &process;
    effects_apply(call, UINT64_MAX);
    if (call->status != CL_SUCCESS)
        return;
    bool is_clone = function->id == API_clCloneKernel;
    struct object *kernel = trace_call_object(call, is_clone ? 0 : function->kernel);
    struct object *clone = is_clone ? trace_call_object(call, function->returned) : NULL;
    if (kernel && clone)
        g_array_append_vals(settings_of(clone), settings_of(kernel)->data, settings_of(kernel)->len);
    uint64_t index = trace_call_number(call, function->arg_index);
    if (!kernel || role_of(function) != ROLE_SET_ARGUMENT || index >= KERNEL_MOST_PARAMS)
        return;
    GArray *settings = settings_of(kernel);
    g_array_set_size(settings, MAX(settings->len, (guint)index + 1));
    g_array_index(settings, struct setting_of_kernel, index) = read_setting(call);
}

void details_append_sizes(GString *to, const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(to, "%s%zu", i ? ", " : "[", sizes[i]);
    g_string_append(to, count ? "]" : "[]");
}

/* Returns whether the program gave them. */
static bool take_sizes(const struct trace_call *call, const char *parameter, size_t dimensions, size_t sizes[3])
{
    int field = api_find_named(call->function, parameter);
    struct trace_value value = field < 0 ? (struct trace_value){0} : call->values[field];
    if (value.bytes)
        memcpy(sizes, value.bytes, MIN(value.word, dimensions * sizeof *sizes));
    return value.bytes;
}

static void take_range(const struct trace_call *call, struct cltap_launch *launch, GString *line)
{
    int field = api_find_named(call->function, "work_dim");
    size_t count = launch->dimensions = field < 0 ? 1 : (uint32_t)MIN(trace_call_number(call, field), 3);
    for (size_t i = 0; i < 3; i++) {
        launch->global[i] = 1;
        launch->local[i] = field < 0 || i >= count;
    }
    take_sizes(call, "global_work_size", count, launch->global);
    details_append_sizes(g_string_append(line, " global="), launch->global, count);
    if (take_sizes(call, "local_work_size", count, launch->local))
        details_append_sizes(g_string_append(line, " local="), launch->local, count);
    if (take_sizes(call, "global_work_offset", count, launch->offset))
        details_append_sizes(g_string_append(line, " offset="), launch->offset, count);
}

static void add_launch(const struct trace_call *call, const char *name, struct cltap_call *made)
{
    struct object *kernel = trace_call_object(call, call->function->kernel);
    const GArray *settings = kernel ? settings_of(kernel) : NULL;
    size_t count = settings ? settings->len : 0;
    struct cltap_argument *arguments = details_keep(g_new0(struct cltap_argument, count));
    struct cltap_launch *launch = details_keep(g_new(struct cltap_launch, 1));
    *launch = (struct cltap_launch){.kernel = name, .argument_count = count, .arguments = arguments};
    GString *line = g_string_append_c(g_string_new(name), '(');
    for (size_t i = 0; i < count; i++) {
        const struct setting_of_kernel *setting = &g_array_index(settings, struct setting_of_kernel, i);
        arguments[i] = setting->text ? setting->argument : (struct cltap_argument){.name = "", .type_name = ""};
        g_string_append_printf(line, "%s%s=%s", i ? ", " : "", arguments[i].name, setting->text ? setting->text : "?");
    }
    take_range(call, launch, g_string_append_c(line, ')'));
    made->launch = launch;
    made->launch_line = details_keep(g_string_free(line, false));
}

static struct cltap_value make_value(const struct trace_call *call, int field)
{
    struct trace_value value = call->values[field];
    return (struct cltap_value){call->function->fields[field].name, show_field(call, field), trace_value_number(value),
                                keep_bytes(value), value.bytes ? value.word : 0};
}

const struct cltap_call *details_make(const struct trace_call *call, const char *kernel)
{
    const struct api_function *function = call->function;
    struct cltap_value *arguments = details_keep(g_new(struct cltap_value, function->param_count));
    for (int i = 0; i < function->param_count; i++)
        arguments[i] = make_value(call, i);
    enum injection_kind injection = trace_call_injection(call).kind;
    print_bare_call(&printer, call);
    struct cltap_call *made = details_keep(g_new(struct cltap_call, 1));
    *made = (struct cltap_call){.number = call->seq,
                                .function = function->name,
                                .line = details_keep(take_printed()),
                                .status = call->status,
                                .is_injected = injection != INJECTION_NONE && injection != INJECTION_DELAY,
                                .reason = injection == INJECTION_NONE ? keep_bytes(call->reason) : NULL,
                                .argument_count = function->param_count,
                                .arguments = arguments};
    if (function->returned >= 0)
        made->returned = make_value(call, function->returned);
    if (kernel)
        add_launch(call, kernel, made);
    return made;
}

char *details_show_value(const struct cltap_argument *argument, size_t size, const void *value)
{
    if (!value)
        return argument->kind == CLTAP_ARGUMENT_LOCAL ? g_strdup_printf("local[%zu bytes]", size) : g_strdup("NULL");
    struct trace_value bytes = {value, size};
    if (argument->kind == CLTAP_ARGUMENT_VALUE || size != sizeof(void *)) {
        if (!print_as(&printer, argument->type_name, bytes))
            print_bytes(&printer, bytes);
        return take_printed();
    }
    uint64_t handle = trace_value_number(bytes);
    enum api_type_id type = argument->kind == CLTAP_ARGUMENT_SVM ? API_TYPE_SVM : API_TYPE_MEM;
    const struct object *object = objects_find(&process.objects, &api_types[type], handle, false);
    if (object && object->handle == handle)
        print_object_name(&printer, object);
    else
        print_hex(&printer, handle);
    return take_printed();
}
