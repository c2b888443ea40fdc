// The memory that a host and its child share: a mailbox, the child's stack, and then its heap. The
// two take turns. The child may write anything here at any time, so the host reads each value once.
#ifndef MOAT_GUEST_MAILBOX_H
#define MOAT_GUEST_MAILBOX_H

#include <moat/sandbox/modules.h>

enum {
    REGION_DESCRIPTOR = 0, // the child closes it once it is mapped
    MAILBOX_BYTES = 64 << 10,
    STACK_GUARD_BYTES = 1 << 20,
    STACK_START = MAILBOX_BYTES + STACK_GUARD_BYTES,
    STACK_BYTES = 8 << 20,
    HEAP_START = STACK_START + STACK_BYTES,
    PARCEL_BYTES = 32 << 10,
};

enum turn {
    TURN_OF_CHILD = 0,
    TURN_OF_HOST = 1,
    TURN_HAS_SLEEPER = 2, // a flag: the side that waits must be woken
};

// The words of each are in brackets.
enum message {
    // From the host.
    MESSAGE_REQUEST, // `number` is a moat_request (its words)
    MESSAGE_ANSWER,  // to a callback (result)
    MESSAGE_UNWIND,  // in place of an answer: give up the innermost request
    // From the child.
    MESSAGE_READY,    // (where it mapped the region, bindings version)
    MESSAGE_RESULT,   // `number` is how many requests remain open (result)
    MESSAGE_CALLBACK, // `number` is the callback (arguments)
    MESSAGE_SIGNAL,   // it is ending (signal)
    MESSAGE_NO_MEMORY,
};

struct mailbox {
    // A call of up to six words moves one cache line.
    uint32_t turn;
    uint32_t message;
    uint32_t number;
    uint16_t processors[2]; // where each side last passed the turn, plus one. Only a hint
    uint64_t words[MOAT_MOST_WORDS];

    uint32_t waiting;                   // the child's way_of_waiting
    unsigned char parcel[PARCEL_BYTES]; // for MOAT_COPY
};

#endif
