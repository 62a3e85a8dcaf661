/* libcltap-strict.so, which the tracer loads for CLTAP_STRICT. */
#include "testkit/feed.h"
#include "testkit/strict.h"

__attribute__((visibility("default"))) strict_entry cltap_strict_start;

void cltap_strict_start(const struct tracer_control *tracer, void *(*mock_look_up)(const char *name))
{
    const struct mock_control *mock = mock_look_up(MOCK_CONTROL_NAME);
    if (!mock) {
        message("the mock is of an older cltap, so misuse goes unreported");
        return;
    }
    feed_init(tracer, mock);
    strict_start();
}
