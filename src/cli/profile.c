/* `cltap profile`: lists, shows and captures the devices that the mock stands in for. */
#include "cli/profile.h"

#include "base/suggestion.h"
#include "base/words.h"
#include "cli/command.h"
#include "mock/profile/built_in.h"
#include "mock/profile/write.h"

#include <glib.h>

/* The device on which the mock runs kernels. */
#define REFERENCE_PROFILE "pocl-cpu"

static const struct setting options[] = {
    OPTION(struct profile_options, driver, text, "driver", "DRIVER",
           "capture from this driver: a part of its platform's name, an .icd file or a library"),
    OPTION(struct profile_options, device, text, "device", "N",
           "the device to capture, or to show from clinfo's output, counted from 0"),
    {"output", 'o', NULL, "FILE", NULL, "write the profile to a file", offsetof(struct profile_options, output),
     setting_parse_text},
    OPTION(struct profile_options, force, flag, "force", NULL, "replace that file if it exists"),
    {0},
};

static int list_profiles(const char *operand, const struct profile_options *chosen)
{
    (void)operand;
    (void)chosen;
    for (const struct embedded_file *each = built_in_profiles; each->name; each++) {
        struct profiles profiles;
        struct problem problem;
        bool ok = profiles_load(&profiles, each->name, &problem);
        if (ok)
            printf("%-18s%-13s%s\n", each->name, profiles.items->is_captured ? "captured" : "constructed",
                   profiles.items->description);
        profiles_finish(&profiles);
        if (!ok)
            return command_refuse(&problem);
    }
    return command_flush_output();
}

bool profile_choose_device(const struct profile_options *chosen, const char *const *names, size_t count, size_t *index)
{
    guint64 number = 0;
    if (chosen->device ? g_ascii_string_to_unsigned(chosen->device, 10, 0, count - 1, &number, NULL) : count == 1) {
        *index = number;
        return true;
    }
    if (chosen->device)
        message("--device: '%s' is none of these:", chosen->device);
    else
        message("there are %zu devices; choose one:", count);
    for (size_t i = 0; i < count; i++)
        message("  --device %zu  %s", i, names[i]);
    return false;
}

static int refuse_output(const char *path)
{
    if (errno == EEXIST)
        message("%s exists; --force replaces it", path);
    else
        message("cannot write %s: %m", path);
    return EXIT_USAGE;
}

int profile_write(const struct profile_options *chosen, json_t *object)
{
    g_autofree char *text = profile_layout(object);
    json_decref(object);
    if (!chosen->output)
        return fputs(text, stdout) >= 0 && fflush(stdout) == 0 ? 0 : command_output_failed();
    FILE *file = fopen(chosen->output, chosen->force ? "we" : "wxe");
    if (!file)
        return refuse_output(chosen->output);
    bool is_written = fputs(text, file) >= 0;
    return fclose(file) == 0 && is_written ? 0 : refuse_output(chosen->output);
}

static int show_chosen(const struct profiles *profiles, const struct profile *reference,
                       const struct profile_options *chosen)
{
    size_t count = profiles->count;
    const char **names = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = profile_text(&profiles->items[i], CL_DEVICE_NAME);
    size_t index = 0;
    bool is_chosen = profile_choose_device(chosen, names, count, &index);
    g_free(names);
    if (!is_chosen)
        return EXIT_USAGE;
    json_t *object = profile_to_json(&profiles->items[index]);
    json_object_set_new(object, "mock_cannot", profile_gaps(&profiles->items[index], reference));
    return profile_write(chosen, object);
}

static int show_profile(const char *name, const struct profile_options *chosen)
{
    struct profiles profiles = {0};
    struct profiles reference = {0};
    struct problem problem;
    int status = profiles_add(&profiles, name, &problem) && profiles_add(&reference, REFERENCE_PROFILE, &problem)
                     ? show_chosen(&profiles, reference.items, chosen)
                     : command_refuse(&problem);
    profiles_finish(&reference);
    profiles_finish(&profiles);
    return status;
}

static int capture_profile(const char *operand, const struct profile_options *chosen)
{
    (void)operand;
    return profile_capture(chosen);
}

static const struct action {
    const char *name, *usage;
    bool takes_operand, takes_driver, writes_profile;
    int (*run)(const char *operand, const struct profile_options *chosen);
} actions[] = {
    {"list", "", false, false, false, list_profiles},
    {"show", " NAME|FILE [--device N] [-o FILE [--force]]", true, false, true, show_profile},
    {"capture", " [--driver DRIVER] [--device N] [-o FILE [--force]]", false, true, true, capture_profile},
};

static int run_profile(int argc, char **argv)
{
    struct profile_options chosen = {0};
    char **operands = command_parse(&profile_command, argc, argv, &chosen);
    struct suggestion suggestion = {.typed = operands[0]};
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        suggestion_consider(&suggestion, action->name);
        if (strcmp(action->name, operands[0]) != 0)
            continue;
        if ((operands[1] != NULL) == action->takes_operand && (action->takes_driver || !chosen.driver) &&
            (action->writes_profile || !(chosen.device || chosen.output || chosen.force)))
            return action->run(operands[1], &chosen);
        message("usage: cltap profile %s%s", action->name, action->usage);
        return EXIT_USAGE;
    }
    message("profile: no action is named %s%s", operands[0],
            suggestion.text[0] ? suggestion.text : "; there are list, show and capture");
    return EXIT_USAGE;
}

const struct command profile_command = {
    .name = "profile",
    .operands = "list | show NAME|FILE | capture [OPTION]...",
    .purpose = "List, show or capture the devices that the mock stands in for",
    .page = "profiles.md",
    .example = "cltap profile capture --driver nvidia -o my-gpu.json",
    .options = options,
    .least_operands = 1,
    .most_operands = 2,
    .run = run_profile,
};
