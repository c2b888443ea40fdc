// Rings of objects. An object leaves one without knowing which, and two join in constant time.
#pragma once

#include "moat/cycles.h"

static inline void ring_clear(moat_object *head) {
    head->next = head;
    head->previous = head;
}

static inline bool ring_is_empty(const moat_object *head) {
    return head->next == head;
}

static inline void ring_append(moat_object *head, moat_object *object) {
    object->next = head;
    object->previous = head->previous;
    head->previous->next = object;
    head->previous = object;
}

static inline void ring_remove(moat_object *object) {
    object->previous->next = object->next;
    object->next->previous = object->previous;
}

static inline void ring_move(moat_object *head, moat_object *object) {
    ring_remove(object);
    ring_append(head, object);
}

static inline void ring_move_all(moat_object *head, moat_object *from) {
    if (!ring_is_empty(from)) {
        from->next->previous = head->previous;
        head->previous->next = from->next;
        from->previous->next = head;
        head->previous = from->previous;
        ring_clear(from);
    }
}
