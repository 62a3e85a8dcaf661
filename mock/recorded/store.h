/* Where each byte of device memory came from. What the host has written is known: the mock has those bytes. What a
 * recorded launch has written is only named, and is fetched from the trace when something asks for it. */
#pragma once

#include "mock/mem.h"
#include "mock/recorded/index_format.h"
#include "trace/span.h"

enum piece_kind {
    PIECE_KNOWN,
    PIECE_NEW,    /* nothing has written it */
    PIECE_RESULT, /* of a recorded launch */
    PIECE_LOST,   /* to a failure that the user has been told of */
};

/* A command, by its queue's handle and its number there. */
struct ticket {
    const void *queue;
    uint64_t number;
};

struct piece {
    uint64_t start, end; /* addresses */
    enum piece_kind kind;
    bool is_loaded; /* the mock has its bytes too */
    struct source source;
    size_t launch;      /* its row in the index */
    struct ticket owed; /* that command should have made the bytes visible to the host; or zeros */
};

/* What has been found out about a span. */
struct note {
    struct span span;
    struct digest content;
    struct source whole;
};

/* The bytes of a buffer or an image that is no part of another, of an SVM allocation, or of the host. */
struct store {
    uint64_t start, end;
    struct blob pieces; /* in order; the gaps are known */
    struct blob notes;  /* struct note; of spans that have not changed since */
    struct note copied; /* the known_digest() of the last large write, likewise; or zeros */
    struct blob maps;   /* struct map */
    bool is_svm, is_fine;
    bool is_hosts; /* the host may write it without a call */
    bool is_debtor;
    struct store *next_debtor, **debtor_link;
    struct digest seen; /* a fine-grained allocation's bytes when the mock last looked */

    /* The last launch that wrote it without reading it; see inputs.c. */
    struct digest cover_symbol, cover_footprint, cover_under;

    /* Of SVM, for pointers in results. It gets its name from the first launch that reaches it. */
    struct digest name;
    uint64_t launch, ordinal;          /* the last launch that reached it, and its place among that one's inputs */
    uint64_t reached, reached_ordinal; /* the same for the last one that was led here by a pointer */
    uint64_t group, group_ordinal;     /* and for the last one that followed any pointer and wrote here */
    uint64_t group_reached;            /* the last launch that has reached all of that one's stores */
};

/* Holds only what the host is owed. */
extern struct store host_store;

/* The stores that may have owed pieces. */
extern struct store *store_debtors;

/* Takes those that have none from the list. */
void stores_drop_paid(void);

/* Memory was short, so no store can be trusted. */
extern bool stores_have_failed;

/* All known. NULL if out of memory. */
struct store *store_new(const void *start, size_t size, bool is_svm);
void store_free(struct store *store);
size_t store_count(void);

/* NULL if out of memory. */
struct store *store_of_mem(struct mem *mem);

/* The SVM allocation that the address lies in, or with `or_end` is the end of; or NULL. */
struct store *store_find_svm(uint64_t address, bool or_end);

/* No SVM lies outside these. */
extern uint64_t store_svm_low, store_svm_high;

/* Appends a pointer to each SVM store. */
void store_list_svm(struct blob *to);

/* The piece at `start`, cut off at `end`. */
struct piece store_piece(const struct store *store, uint64_t start, uint64_t end);

/* Whether its bytes change only in ways that we hear of. */
static inline bool store_keeps_notes(const struct store *store)
{
    return !store->is_hosts && !store->maps.size;
}

/* Call it whenever the bytes change, too. */
void store_set(struct store *store, struct piece piece);

static inline struct piece piece_known(uint64_t start, uint64_t end)
{
    return (struct piece){.start = start, .end = end};
}

static inline size_t piece_size(struct piece piece)
{
    return piece.end - piece.start;
}

/* The object's bytes, without the gaps between an image's rows. */
struct span span_of_mem(const struct mem *mem);

static inline struct span span_of_store(const struct store *store)
{
    return span_linear(store->start, store->end - store->start);
}

/* Goes through the pieces of a span. Begin with {store, span}. The store may change on the way. */
struct walk {
    struct store *store;
    struct span span;
    uint64_t offset; /* of the piece within the span, without the gaps */
    struct piece piece;
};

bool walk_next(struct walk *walk);
