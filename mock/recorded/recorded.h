/* `--kernels TRACE`: what the rest of the mock calls. Commands call these when they run, and only if recorded_is_on. */
#pragma once

#include "mock/kernel.h"
#include "mock/launch.h"
#include "mock/lineup.h"
#include "mock/map.h"
#include "mock/recorded/store.h"

extern bool recorded_is_on;

/* A trace and the devices that go with it, or only the devices. */
struct recording {
    struct index *index;
    struct lineup *lineup;
};

/* As the settings' kernels and profile say. It changes nothing. */
bool recorded_open(struct recording *recording, const struct settings *settings, struct problem *problem);

/* Offers its devices, and serves its results from now on. */
bool recorded_use(struct recording recording, struct problem *problem);

/* Once all objects have gone. */
void recorded_reset(void);
void recorded_forget_launches(void);

/* Tells the user, and sees to it that the run fails. */
void recorded_tell_failure(const char *text);

/* NULL, or the mock's binary for one that the recorded driver made. */
struct binary *recorded_find_binary(const struct device *device, const void *bytes, size_t size);

/* The command that is being run; command.c sets it. */
extern struct ticket recorded_command;

/* After new memory has been made without the host's data, and before it is freed. */
void recorded_add_mem(struct mem *mem);
void recorded_add_svm(const void *start, size_t size, bool is_fine);
void recorded_remove_svm(const void *start);

/* In place of box_copy(). */
cl_int recorded_copy(struct box to, struct box from, const size_t region[3]);

/* Around a fill. */
void recorded_begin_fill(struct box to);
void recorded_end_fill(struct box to, const size_t region[3]);

/* The boxes of SVM have no `mem`, and its unmap needs only their start. */
cl_int recorded_enqueue_map(struct queue *queue, cl_command_type type, struct order order, bool blocks,
                            const struct mapping *mapping);
cl_int recorded_enqueue_unmap(struct queue *queue, cl_command_type type, struct order order,
                              const struct mapping *mapping);

/* Around the program's own code, which gets plain memory: the object, or else the allocation of that address. */
cl_int recorded_lend(struct mem *mem, const void *address, const char *taker);
void recorded_take_back(struct mem *mem, const void *address);

/* The host has seen that this command has ended, and with `is_in_order` all before it. Fails if it may now look at
 * bytes that the trace does not have. */
cl_int recorded_check_wait(struct ticket last, bool is_in_order);

static inline cl_int recorded_check_event(const struct event *event)
{
    const struct queue *queue = event->queue;
    return LIKELY(!store_debtors) || !queue
               ? CL_SUCCESS
               : recorded_check_wait((struct ticket){object_handle(queue), event->number},
                                     !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

/* The range's local size is zeros if the program gave none. */
cl_int recorded_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                        const struct binary *binary, const struct launch_range *range, uint64_t duration_ns);

/* For a crew. --strict tells a hang sooner in a process that has never had a second thread. */
static inline size_t recorded_hands(size_t wanted)
{
    return mock_settings.strict ? 1 : wanted;
}
