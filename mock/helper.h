/* The processes that hold libclang and the reference device. Those take over signals, start threads, wait for
 * children, and crash or spin on a bad kernel: none of which may happen to the user's program. */
#pragma once

#include "base/blob.h"
#include "base/descriptor.h"
#include "base/problem.h"

#include <pthread.h>

/* What a helper finds open. Its stderr is a file, whose text we give as the cause if it dies. */
enum { HELPER_SOCKET_FD = 3, HELPER_SHARED_FD = 4 };

struct helper {
    const char *name;
    pthread_mutex_t lock;           /* for its users to hold */
    const struct descriptor *share; /* becomes HELPER_SHARED_FD; or NULL */
    struct descriptor socket, log;
};

/* Starts the helper if it is not running. It ends when its socket closes, so it never outlives us. */
bool helper_ask(struct helper *helper, const struct blob *request, struct blob *reply, struct problem *problem);

/* In the child of a fork, which must not talk to its parent's. */
void helper_forget(struct helper *helper);

/* For both ends. */
bool helper_send(int socket, const struct blob *message);
bool helper_receive(int socket, struct blob *message);

/* For a helper's main(): detaches from the program, answers requests until the socket closes, and exits. `tick` may
 * be NULL; else another thread calls it many times a second. */
_Noreturn void helper_serve(void (*answer)(struct cursor request, struct blob *reply), void (*tick)(void));
