// Things that all wait equally long. They come due in the order in which they joined, so a list
// does the work of a timer for each. All zeros is an empty queue.
#pragma once

#include "os/list.h"
#include "reclaim/expiry_clock.h"

// The record of `type` whose `member` is at `pointer`.
#define OWNER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

struct ticket {
    struct link link;
    uint64_t deadline;
};

struct expiry_queue {
    struct list tickets;
    size_t count;
};

// The clock is read before the lock is taken, so a thread may come with a time that is a little
// old.
static inline void queue_join(struct expiry_queue *queue, struct ticket *ticket,
                              uint64_t deadline) {
    const struct ticket *last = (const struct ticket *)queue->tickets.last;
    ticket->deadline = last != NULL && last->deadline > deadline ? last->deadline : deadline;
    list_append(&queue->tickets, &ticket->link);
    queue->count++;
}

static inline void queue_leave(struct expiry_queue *queue, struct ticket *ticket) {
    list_remove(&queue->tickets, &ticket->link);
    ticket->link = (struct link){0}; // a scan would follow them
    queue->count--;
}

// NULL if it is empty.
static inline struct ticket *queue_first(const struct expiry_queue *queue) {
    return (struct ticket *)queue->tickets.first;
}

static inline uint64_t queue_deadline(const struct expiry_queue *queue) {
    return queue->count != 0 ? queue_first(queue)->deadline : NEVER;
}
