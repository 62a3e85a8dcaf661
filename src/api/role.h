/* What a function means for memory and commands, as its description tells. */
#pragma once

#include "api/api.h"

enum role {
    ROLE_NONE,
    ROLE_COMMAND, /* any but the next two */
    ROLE_UNMAP,
    ROLE_FREE,
    ROLE_ALLOCATE,
    ROLE_SIGNAL,     /* sets a user event */
    ROLE_NEW_OBJECT, /* of those that lead to memory */
    ROLE_NEW_CONTEXT,
    ROLE_SET_ARGUMENT,
    ROLE_SET_EXEC_INFO,
    ROLE_RECORD_COMMAND,
    ROLE_UPDATE_COMMANDS,
    ROLE_GIVE_PROGRAM, /* as binaries or IL */
    ROLE_BUILD,
    ROLE_PROGRAM_QUERY,
    ROLE_EVENT_QUERY,
    ROLE_TIMES_QUERY,
    ROLE_EVENT_CALLBACK,
};

enum role role_of(const struct api_function *function);

/* Whether objects of the type are memory, or can hold on to some. */
bool role_leads_to_memory(const struct api_type *type);
