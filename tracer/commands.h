/* Device times. We hold an event for each command and read it once the command has ended. We look for ended
 * commands where the program has just waited, or could notice our events; we never wait or flush. */
#pragma once

#include "tracer/call.h"
#include "tracer/queues.h"

/* Whether the call's command should get an event. Sets *queue if the call names one. */
bool commands_will_time(const struct call *call, struct queue **queue);

/* Takes the event of a command that was accepted, and sets call->times. `queue` may be NULL. */
void commands_add(struct call *call, struct queue *queue);

/* Records the times of the commands that have ended, and lets go of their events. */
void commands_collect(void);

/* Whether one of the event's references is ours. */
bool commands_hold(cl_command_queue queue, cl_event event);

/* The queue of an event that may be invalid, or NULL. */
cl_command_queue commands_queue_of(const struct call *call, cl_event event);

/* In the child of a fork, which must not touch the parent's commands. */
void commands_forget(void);
