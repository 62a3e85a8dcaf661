/* What libFuzzer asks of a harness and offers it, and what ours share. */
#pragma once

#include "cli/command.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* A folder under TMPDIR, which is removed at exit. */
const char *harness_folder(void);

/* Puts the input in a file there, and returns its path. */
char *harness_save(const uint8_t *data, size_t size);

/* Runs one of cltap's commands in this process, and returns its exit status. */
#define HARNESS_RUN(command, ...) harness_run(&(command), (char *[]){"cltap", __VA_ARGS__, NULL})
int harness_run(const struct command *command, char **argv);
