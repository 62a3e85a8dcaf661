#include "replay/play/findings.h"

#include "analysis/print_call.h"
#include "analysis/print_untyped.h"

#include <inttypes.h>
#include <math.h>

static const char *name_outcome(cl_int status, bool gives_null, const struct api_function *function, char spare[16])
{
    return api_fails_by_null(function) ? gives_null ? "NULL" : "an allocation"
                                       : api_name_of(API_TYPE_STATUS, status, spare);
}

void findings_add_status(GString *to, const struct step *step, struct outcome outcome, const char *device,
                         const char *build_log)
{
    const struct api_function *function = step->function;
    g_string_append_printf(to, "call %" PRIu64 ", %s", step->seq,
                           step->recorded ? step->recorded->function->name : "a wait");
    if (step->launch && step->launch->number)
        g_string_append_printf(to, " (launch %" PRIu64 " of %s)", step->launch->number,
                               step->launch->kernel->kernel.name);
    if (outcome.kind == OUTCOME_NO_FUNCTION)
        g_string_append_printf(to, ": the driver has no %s", function->name);
    else
        g_string_append_printf(to, ": the status differs: expected %s, found %s",
                               name_outcome(step->status, step->gives_null, function, (char[16]){0}),
                               name_outcome(outcome.status, outcome.gives_null, function, (char[16]){0}));
    g_string_append_printf(to, "%s%s\n", device ? " on " : "", device ? device : "");
    g_auto(GStrv) lines = g_strsplit(build_log ? build_log : "", "\n", 41);
    for (size_t i = 0; lines[i] && i < 40; i++) {
        /* A log quotes the trace's sources. */
        for (char *each = lines[i]; *each; each++)
            *each = g_ascii_iscntrl(*each) ? ' ' : *each;
        g_string_append_printf(to, "  | %.400s\n", lines[i]);
    }
}

static void add_value(GString *to, const struct comparison *comparison, const uint8_t *bytes)
{
    if (!comparison->type.scalar) {
        for (size_t i = 0; i < comparison->shown_bytes; i++)
            g_string_append_printf(to, "%s%02x", i ? " " : "", bytes[i]);
        return;
    }
    struct printer printer = {0};
    print_scalar(&printer, comparison->type.scalar, bytes);
    g_string_append_len(to, (const char *)printer.out.bytes, (gssize)printer.out.size);
    printer_finish(&printer);
}

static void add_place(GString *to, const struct reading *reading, const struct comparison *comparison)
{
    const struct scalar *scalar = comparison->type.scalar;
    const struct memory *memory = reading ? reading->memory->memory : NULL;
    uint64_t offset = comparison->offset;
    if (memory)
        writers_locate(&memory->layout, span_address(&reading->device, comparison->offset), &offset);
    g_string_append_printf(to, "  at offset %" PRIu64, offset);
    if (memory && memory->image.type != CL_MEM_OBJECT_BUFFER) {
        const uint64_t *region = memory->layout.region;
        g_string_append_printf(to, ", pixel (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")",
                               offset % region[0] / memory->image.element_bytes, offset / region[0] % region[1],
                               offset / region[0] / region[1]);
        if (scalar)
            g_string_append_printf(to, ", channel %" PRIu64 " as %s",
                                   offset % memory->image.element_bytes / scalar->bytes, scalar->name);
    } else if (scalar) {
        g_string_append_printf(to, ", %s[%" PRIu64 "]%s", scalar->name, offset / scalar->bytes,
                               comparison->type.is_guess ? " by the look of it" : "");
    }
}

static void add_size(GString *to, const struct comparison *comparison, uint64_t total_bytes)
{
    const struct scalar *scalar = comparison->type.scalar;
    const struct distance *largest = &comparison->largest;
    g_string_append_printf(to, "  %" PRIu64 " of %" PRIu64 " %s differ",
                           comparison->bytes / (scalar ? scalar->bytes : 1), total_bytes / (scalar ? scalar->bytes : 1),
                           scalar ? "numbers" : "bytes");
    if (scalar && isinf(largest->absolute))
        g_string_append(to, ", some by being NaN or infinite on one side");
    else if (scalar && (scalar->kind == SCALAR_REAL || comparison->type.is_normalized))
        g_string_append_printf(to, ", by up to %" PRIu64 " ULPs, %.3g relative and %.3g absolute", largest->ulps,
                               largest->relative, largest->absolute);
    else if (scalar)
        g_string_append_printf(to, ", by up to %" PRIu64, largest->ulps);
    g_string_append_c(to, '\n');
}

static void add_argument(GString *to, const GArray *params, int index)
{
    const struct kernel_param *param = kernel_params_at(params, (guint)index);
    if (index < 0)
        return;
    g_string_append_printf(to, ", argument %d", index);
    if (param && param->type_name && param->name)
        g_string_append_printf(to, " (%s %s)", param->type_name, param->name);
}

static void add_launch(GString *to, uint64_t number, uint64_t seq, const char *kernel_name)
{
    if (number)
        g_string_append_printf(to, "launch %" PRIu64 " (call %" PRIu64 ") of kernel %s", number, seq, kernel_name);
    else
        g_string_append_printf(to, "the command buffer of call %" PRIu64, seq);
}

static void add_heading(GString *to, const struct step *step)
{
    const struct reading *reading = step->reading;
    g_string_append_printf(to, "%scall %" PRIu64, reading && reading->function ? "" : "after ", step->seq);
    if (reading && reading->function)
        g_string_append_printf(to, ", %s", reading->function->name);
    if (reading)
        g_string_append_printf(to, ": the data of " ENTITY_FORMAT " differs\n", ENTITY_NAME(reading->memory));
    else
        g_string_append(to, ": the data differs\n");
}

static void add_writer(GString *to, const struct writer *writer)
{
    if (writer->kernel_name)
        add_launch(to, writer->launch, writer->seq, writer->kernel_name);
    else
        g_string_append_printf(to, "call %" PRIu64 ", %s", writer->seq, writer->function->name);
    add_argument(to, writer->params, writer->index);
}

void findings_add_unwritten(GString *to, const struct step *step, const struct comparison *comparison)
{
    g_string_append_printf(to, "call %" PRIu64 " read from " ENTITY_FORMAT " after ", step->seq,
                           ENTITY_NAME(step->reading->memory));
    add_writer(to, comparison->unwritten_writer);
}

void findings_add_omission(GString *to, const struct step *step, const struct comparison *comparison, uint64_t bytes,
                           uint64_t recorded_bytes)
{
    const struct writer *writer = comparison->unwritten_writer;
    add_heading(to, step);
    g_string_append_printf(
        to, "  %" PRIu64 " bytes were not written, or depend on such; with the recorded source, %" PRIu64 "\n", bytes,
        recorded_bytes);
    if (!writer && step->reading)
        writer = step->reading->writers;
    if (!writer)
        return;
    g_string_append(to, "  left so by ");
    add_writer(to, writer);
    g_string_append_c(to, '\n');
}

void findings_add_data(GString *to, const struct step *step, const struct comparison *comparison)
{
    const struct writer *writer = comparison->writer;
    add_heading(to, step);
    add_place(to, step->reading, comparison);
    g_string_append(to, ": expected ");
    add_value(to, comparison, comparison->expected);
    g_string_append(to, ", found ");
    add_value(to, comparison, comparison->found);
    g_string_append_c(to, '\n');
    add_size(to, comparison, span_bytes(&step->note->span));
    if (!writer)
        return;
    g_string_append(to, "  last written by ");
    add_writer(to, writer);
    g_string_append_c(to, '\n');
}

void findings_add_launch(GString *to, const struct launch *launch, const struct use *use, const struct reading *reading,
                         const struct comparison *comparison, const char *const devices[2])
{
    add_launch(to, launch->number, launch->seq, launch->kernel->kernel.name);
    add_argument(to, launch->kernel->kernel.params, use->index);
    g_string_append_printf(to, ": the output in " ENTITY_FORMAT " differs\n", ENTITY_NAME(reading->memory));
    add_place(to, reading, comparison);
    for (size_t i = 0; i < 2; i++) {
        g_string_append(to, i ? ", " : ": ");
        add_value(to, comparison, i ? comparison->found : comparison->expected);
        g_string_append_printf(to, " on %s", devices[i]);
    }
    g_string_append_c(to, '\n');
    add_size(to, comparison, span_bytes(&reading->device));
    if (launch->is_late)
        g_string_append(to, "  a user event held this launch back, so a later command may be the cause\n");
}
