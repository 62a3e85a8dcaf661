/* What we remember of kernels, command buffers and memory objects: chiefly the addresses that they lead to. An entry
 * lasts until the driver gives its handle to a new object. */
#pragma once

#include "tracer/data/notes.h"

/* An address, or CLAIM_ALL. */
struct lead {
    uint64_t slot; /* the argument or the setting of a kernel that holds it */
    uint64_t address;
};

/* Appends the leads of the call's arguments: its pointers, and those of its objects. */
void holders_follow(struct call *call, struct blob *leads);

/* These are for calls that have succeeded. */
void holders_add(struct call *call, struct image_kind image);
void holders_set_argument(struct call *call);
void holders_set_exec_info(struct call *call);
void holders_record_command(struct call *call);
void holders_update_commands(struct call *call);

/* Zeros for anything but an image. */
struct image_kind holders_image_kind(uint64_t handle);

/* Tells a memory object from the earlier ones that had its handle. */
uint64_t holders_serial(const struct call *call, uint64_t handle);

void holders_forget(void);
