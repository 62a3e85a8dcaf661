#include "analysis/export/arguments.h"

#include "analysis/print_forms.h"
#include "analysis/print_value.h"

/* All of a call's arguments then fit a spreadsheet's cell of 32,767 characters. */
enum { LONGEST_ARGUMENT = 2000 };

void export_arguments(struct printer *printer, const struct trace_call *call)
{
    for (int i = 0; i < call->function->param_count; i++) {
        if (call_field_is_unknown(call, i))
            continue;
        print_text(printer, "\"");
        print_text(printer, call->function->fields[i].name);
        print_text(printer, "\":");
        size_t start = printer->out.size;
        print_field(printer, call, i);
        if (UNLIKELY(printer->out.size - start > LONGEST_ARGUMENT)) {
            printer->out.size = start;
            print_text(printer, "\"(too long; see cltap dump --full)\"");
        }
        print_text(printer, ",");
    }
}

const char *export_kernel_name(const struct trace_call *call)
{
    const struct object *kernel = trace_call_object(call, call->function->kernel);
    return kernel ? kernel->name : NULL;
}
