// An intrusive doubly linked list. All zeros is an empty one.
#pragma once

#include "os/base.h"

struct link {
    struct link *next;
    struct link *previous;
};

struct list {
    struct link *first;
    struct link *last;
};

static inline void list_append(struct list *list, struct link *link) {
    *link = (struct link){.previous = list->last};
    *(list->last != NULL ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_remove(struct list *list, struct link *link) {
    *(link->previous != NULL ? &link->previous->next : &list->first) = link->next;
    *(link->next != NULL ? &link->next->previous : &list->last) = link->previous;
}
