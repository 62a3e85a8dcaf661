/* The layout of a trace file. docs/trace-format.md is the specification. */
#pragma once

#include "api/api.h"
#include "base/words.h"

#include <stdatomic.h>

#define TRACE_MAGIC "CLTAP\r\n\x1a"
#define TRACE_SUFFIX ".cltap"

enum {
    TRACE_VERSION = 1,
    TRACE_PAGE = 4096,              /* the header's size; chunks start and end at multiples of it */
    TRACE_CHUNK_MAGIC = 0x4b4e4843, /* "CHNK" */
    TRACE_CHUNK_LIMIT = 1 << 29,
    TRACE_MAX_FIELDS = 32,
    TRACE_MAX_FUNCTIONS = 4096,
    TRACE_MAX_FRAMES = 32,
    TRACE_TIMES_STREAM = 0,
};

/* Its chunks hold the blocks of src/trace/note.h, and no records. */
#define TRACE_BLOCKS_STREAM UINT32_MAX

/* In the header's flags. */
enum { TRACE_HAS_DATA = 1, TRACE_IS_FILTERED = 2, TRACE_HAS_HASHES = 4 };

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t check; /* of everything from start_ns on */

    /* These change while the process runs. */
    _Atomic uint64_t file_bytes; /* every chunk below this has its header */
    _Atomic uint64_t stop_ns;    /* not 0: calls from then on are missing */
    char stop_reason[224];

    uint64_t start_ns, start_epoch_ns; /* one moment on CLOCK_MONOTONIC and on CLOCK_REALTIME */
    uint64_t run;                      /* equal for processes that were started to share a folder */
    uint32_t pid, parent_pid;
    uint64_t first_chunk; /* its offset: the machine's page size */
    char boot_id[40];
    char host[64]; /* without a NUL if it is that long */
    uint32_t rank; /* the launcher's number for the process, plus 1; or 0 */
    uint32_t flags;
    char command[3688]; /* each argument ends in a NUL */
};
_Static_assert(sizeof(struct trace_header) == TRACE_PAGE, "the header fills a page");

struct trace_chunk {
    uint32_t magic;
    uint32_t bytes; /* with this header */
    uint32_t stream;
    uint32_t sequence;
    uint64_t base_ns;
    uint32_t check;        /* of the members above */
    _Atomic uint32_t used; /* bytes of records, which follow */
    _Atomic uint64_t seal; /* 0, or a number of those bytes and, in the high half, their check */
};

enum trace_op {
    TRACE_OP_THREAD = 1,
    TRACE_OP_DEFINE,
    TRACE_OP_RESUME,
    TRACE_OP_STACK,
    TRACE_OP_FIRST_CALL = 8,
};

/* In a definition. */
enum { TRACE_HIDDEN = 1, TRACE_HAS_STATUS = 2, TRACE_IS_CALLBACK = 4 };
enum { TRACE_WIRE_MEMORY = 1, TRACE_WIRE_EXIT = 2 };

/* The lowest bit of an exit's outcome; the others are the status. */
enum { TRACE_HAS_REASON = 1 };

/* How a value in memory starts. */
enum { TRACE_VALUE_NULL, TRACE_VALUE_ADDRESS, TRACE_VALUE_BYTES };

/* The keys of facts are the constants of the queries that gave them, and these. */
enum { TRACE_FACT_UNTRACED = 1, TRACE_FACT_IMAGE_FORMATS };

/* A slot of a chunk of TRACE_TIMES_STREAM, zero until the command is known to have ended. */
struct trace_times {
    uint64_t queued_ns, submit_ns, start_ns, end_ns; /* on the host's clock; zeros if the driver had none */
    int32_t status;
    _Atomic uint32_t check; /* of the members above */
};

/* Never 0. */
uint32_t trace_check(const void *bytes, size_t size);

static inline uint32_t trace_header_check(const struct trace_header *header)
{
    return trace_check(&header->start_ns, sizeof *header - offsetof(struct trace_header, start_ns));
}

ALWAYS_INLINE unsigned trace_wire(enum api_passing passing)
{
    switch (passing) {
    case API_IN_WORD:
    case API_IN_CALLBACK:
        return 0;
    case API_IN_MEMORY:
    case API_IN_STRING:
    case API_IN_STRINGS:
    case API_IN_PROPERTIES:
        return TRACE_WIRE_MEMORY;
    case API_LATE:
    case API_HOOKED:
    case API_OUT:
    case API_OUT_ALWAYS:
    case API_OUT_STATUS:
    case API_OUT_EVENT:
    case API_FACTS:
        return TRACE_WIRE_EXIT | TRACE_WIRE_MEMORY;
    case API_RETURNED:
    case API_TIMES:
        return TRACE_WIRE_EXIT;
    }
    return 0;
}
