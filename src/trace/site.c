#include "trace/site.h"

#include "base/hash.h"

uint64_t site_of_frames(struct trace_value frames)
{
    enum { BITS = 48 }; /* short enough to type */
    uint64_t hash = 0;
    for (struct cursor rest = trace_value_open(frames); rest.at < rest.end;) {
        struct trace_value path = trace_value_take(&rest);
        struct trace_value build_id = trace_value_take(&rest);
        uint64_t address = cursor_varint(&rest);
        struct trace_value module = build_id.bytes ? build_id : path;
        /* Code that was made at run time lies elsewhere in each run. */
        if (module.bytes && module.word)
            hash = hash_bytes(module.bytes, module.word, hash + address);
    }
    return word_max(hash >> (64 - BITS), 1);
}
