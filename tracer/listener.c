#include "tracer/listener_inline.h"

const struct listener *_Atomic listener_current;

void listener_set(const struct listener *listener)
{
    if (atomic_exchange(&listener_current, listener) != listener)
        recording_listen(listener != NULL);
}
