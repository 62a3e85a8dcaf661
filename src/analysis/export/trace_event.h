/* The events of Chromium's Trace Event Format. Names must need no escaping, unless it says otherwise. */
#pragma once

#include "analysis/printer.h"

/* A moment on a track. */
struct spot {
    uint64_t process, track, ns;
};

struct event_writer {
    struct printer printer;
    uint64_t last_id; /* of processes and tracks. Ours, since hosts and programs repeat each other's */
    uint64_t last_arrow;
};

void event_writer_init(struct event_writer *writer, uint64_t origin_ns);

/* Ends the file's JSON. */
void event_writer_close(struct event_writer *writer);

/* These return the new ID. The names may be any text; lower orders are shown first. */
uint64_t event_add_process(struct event_writer *writer, const char *name, uint64_t order);
uint64_t event_add_track(struct event_writer *writer, uint64_t process, const char *name, uint64_t order);

/* To be followed by the members of its `args`, and event_end_slice(). */
void event_begin_slice(struct event_writer *writer, struct spot start, uint64_t end_ns, const char *name,
                       const char *category);
void event_end_slice(struct event_writer *writer);

/* Joins the slices that the spots lie in. Viewers cannot show one that leads back in time, so that is left out. */
void event_add_arrow(struct event_writer *writer, struct spot from, struct spot to, const char *name);

void event_add_bytes(struct event_writer *writer, struct spot spot, const char *name, uint64_t bytes);
