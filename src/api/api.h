/* The OpenCL API as data. The tables are generated from src/api/description. */
#pragma once

#include "api/ids.h"
#include "api/opencl.h"

#include <stdbool.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "cltap needs a 64-bit little-endian machine");

enum api_kind {
    API_KIND_UNSIGNED,
    API_KIND_SIGNED,
    API_KIND_FLOAT,
    API_KIND_HEX,
    API_KIND_VERSION,
    API_KIND_ADDRESS,
    API_KIND_SVM,
    API_KIND_CALLBACK,
    API_KIND_HANDLE,
    API_KIND_ENUM,
    API_KIND_FLAGS,
    API_KIND_STRING, /* the kinds above are numbers; from here on they are memory */
    API_KIND_BYTES,
    API_KIND_ANSWER,
    API_KIND_ARGUMENT,
    API_KIND_COLOR,
    API_KIND_ARRAY,
    API_KIND_STRUCT,
    API_KIND_RECORD, /* a structure with pointers, stored as one nested value for each member */
    API_KIND_PROPERTIES,
};

/* A constant of an enum, a key of a property list, or a member of a structure. */
struct api_member {
    const char *name;
    uint64_t value;              /* in a structure, the offset */
    const struct api_type *type; /* of the query's answer, the key's value or the member; or NULL */
    uint16_t size;               /* in a structure */
    bool is_list;                /* the key is followed by values up to list_end */
    int8_t list_end;
};

struct api_type {
    const char *name;
    enum api_kind kind;
    uint16_t size;
    bool holds_handles;
    const struct api_type *element; /* of an array */
    const struct api_type *family;  /* `mem` for a buffer, an image or a pipe; else the type itself */
    enum api_function_id callback;
    const struct api_member *members;
    size_t member_count;
};

/* How a field gets from the program to the driver or back. */
enum api_passing {
    API_IN_WORD,
    API_IN_CALLBACK, /* its user_data is the next parameter */
    API_IN_MEMORY,
    API_IN_STRING,
    API_IN_STRINGS,
    API_IN_PROPERTIES,
    API_LATE,       /* an input that is read after the call, when the driver has vouched for it */
    API_HOOKED,     /* an input that only the function's hook can read */
    API_OUT,        /* defined after success */
    API_OUT_ALWAYS, /* defined after failure too */
    API_OUT_STATUS,
    API_OUT_EVENT,
    API_RETURNED,
    API_FACTS,
    API_TIMES,
};

/* The mock's ICD suffix, and its function `size_t (char *text, size_t capacity)`, by which the tracer learns why the
 * thread's last call was rejected. Loaders route a look-up by the end of the name. */
#define API_MOCK_SUFFIX "CLTAP"
#define API_TAKE_REASON "clTakeReason" API_MOCK_SUFFIX
/* Its clGetKernelArgInfo() that answers whatever the build's options, and for any handle without a complaint. */
#define API_GET_PARAM_INFO "clGetParamInfo" API_MOCK_SUFFIX
/* Its clIcdGetPlatformIDsKHR() for our own code, which it must not take for a loader. */
#define API_LIST_PLATFORMS "clListPlatforms" API_MOCK_SUFFIX

/* With room of this size for an event's status, a query is the tracer's own. The strict mock runs no command for it. */
enum { API_PEEK_BYTES = 52 };

/* We record at most this many elements of a list, or bytes of an answer. */
enum { API_COUNT_LIMIT = 1 << 26 };

/* Members that are positions name a parameter of the same function, or are -1. */
struct api_field {
    const char *name;
    const struct api_type *type;
    enum api_passing passing;
    uint32_t limit; /* the most elements; without `count`, their number */
    uint16_t unit;  /* bytes in an element */
    int8_t count;
    int8_t written;  /* where the driver says how many it had; for strings, their lengths */
    int8_t selector; /* the constant that gives an answer's type */
    bool creates;
};

enum api_moves {
    API_MOVES_NOTHING,
    API_MOVES_WRITE,
    API_MOVES_READ,
    API_MOVES_COPY,
    API_MOVES_FILL,
    API_MOVES_MAP,
    API_MOVES_COUNT
};

/* Which revisions of an extension a signature is for. */
struct api_revision {
    const char *extension; /* NULL if the signature never changed */
    cl_version version;
    bool before; /* else: since */
};

struct api_function {
    const char *name;
    const char *groups;             /* separated by spaces */
    const struct api_field *fields; /* the parameters come first */
    struct api_revision revision;
    enum api_function_id id;
    enum api_moves moves;
    uint16_t first_field; /* among the fields of all functions */
    int16_t slot;         /* in the dispatch table, or -1 */
    uint8_t param_count, field_count;

    /* Positions of fields, or -1. `extent` is a size or a region. */
    int8_t queue, event, kernel, arg_index, blocking, extent, image, freed, returned, facts, times;
    int8_t host, host_origin, host_pitch; /* of a transfer or a new memory object; the slice's pitch is next */

    bool has_status, is_callback;
    bool retains, releases; /* its first parameter */
    bool needs_event;       /* NULL for the event is an error */
    bool waits;             /* commands may have completed when it returns */
    bool collects;          /* it could notice the events that we hold */
    bool repeats;           /* a callback that the driver may call any number of times */
    bool shares;            /* the host may use its allocation without a map, whatever the flags */
};

/* An allocation that has no status. */
static inline bool api_fails_by_null(const struct api_function *function)
{
    return !function->has_status && function->returned >= 0 && function->fields[function->returned].creates;
}

extern const struct api_type api_types[API_TYPE_COUNT];
extern const struct api_function api_functions[API_FUNCTION_COUNT];

/* Calls `target`, which has the function's signature, with a word for each parameter. */
typedef uint64_t (*api_invoker)(void *target, const uint64_t *args);
extern const api_invoker api_invokers[API_FUNCTION_COUNT];

/* These return NULL if there is none. */
const struct api_type *api_find_type(const char *name);
const struct api_member *api_find_member(const struct api_type *type, uint64_t value);
/* The first function of that name that follows `after`, which may be NULL. Revisions share a name. */
const struct api_function *api_find_function(const char *name, const struct api_function *after);

/* Of the revisions of a function, the one that goes with that version of its extension. */
const struct api_function *api_find_revision(const char *name, cl_version version);

/* In an answer such as that to CL_DEVICE_EXTENSIONS_WITH_VERSION. */
const cl_name_version *api_find_versioned(const void *answer, size_t size, const char *name);

/* How many slots the dispatch table of an OpenCL version has. */
size_t api_slot_count(cl_version version);

/* The version in a text such as "OpenCL 3.0 vendor" or "OpenCL C 1.2"; 0 if there is none. */
cl_version api_parse_version(const char *text);

/* The same, but the text must start with the prefix, and the version must follow at once. */
cl_version api_version_after(const char *text, const char *prefix);

/* The name of a constant, or else its number in `spare`. */
const char *api_name_of(enum api_type_id type, cl_int value, char spare[16]);
#define API_NAME(type, value) api_name_of(API_TYPE_##type, (cl_int)(value), (char[16]){0})

/* The position of the first parameter of a type, or -1. */
int api_find_param(const struct api_function *function, enum api_type_id type);

/* The position of the parameter of that name, or -1. */
int api_find_named(const struct api_function *function, const char *name);

/* How many words the entry at the start of a property list takes, key and inner terminator included.
 * Reads at most `count` words, and returns more than `count` if the entry does not end within them. */
size_t api_property_words(const struct api_type *type, const void *list, size_t count);

/* Switches profiling on in a queue's list, which must have three zeros after its last pair. Returns the flags that it
 * had. */
cl_command_queue_properties api_add_profiling(cl_queue_properties *list);
