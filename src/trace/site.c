#include "trace/site.h"

#include "base/hash.h"

uint64_t site_of_frames(struct trace_value frames)
{
    enum { BITS = 48 }; /* short enough to type */
    uint64_t hash = 0;
    for (struct cursor rest = trace_value_open(frames); rest.at < rest.end;) {
        struct site_frame frame = site_frame_take(&rest);
        struct trace_value module = frame.build_id.bytes ? frame.build_id : frame.path;
        /* Code that was made at run time lies elsewhere in each run. */
        if (module.bytes && module.word)
            hash = hash_bytes(module.bytes, module.word, hash + frame.address);
    }
    return word_max(hash >> (64 - BITS), 1);
}
