#include "tracer/listener_inline.h"

struct listener *_Atomic listener_current;

void listener_set(struct listener *listener)
{
    if (atomic_exchange(&listener_current, listener) != listener)
        recording_listen(listener != NULL);
}
