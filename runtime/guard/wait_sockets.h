// Makes a call on a descriptor again after a stop. The kernel does that by itself, unless the
// socket has a timeout or some bytes have moved.
#pragma once

#include "guard/transfer.h"
#include "guard/wait.h"

// The clock is left alone in a process that has never been stopped. The timeout of the one call
// that the first stop meets then counts from that stop.
FAST_PATH uint64_t socket_wait_start(void) {
    return UNLIKELY(PEEK(interruptions_have_begun)) ? wait_rough_start() : 0;
}

// Waits for what is left of the socket's timeout, if it has one. True if the call is to be made
// again. False, with errno, if the time is over or a signal of the program's has come.
bool socket_await(int descriptor, enum use use, uint64_t *start);

// Moves what is left after `done` bytes, if the call would have, and gives the whole count.
ssize_t transfer_rest(const struct transfer *transfer, enum use use, ssize_t done);

// Gives the result of `call`, or `rest` if a stop came as it gave a count, which is named `done`.
#define RESUMED_ON(descriptor, use, call, rest)                                    \
    ({                                                                             \
        uint64_t start = socket_wait_start();                                      \
        __typeof__(call) done;                                                     \
        bool is_stopped;                                                           \
        do {                                                                       \
            interruption_forget();                                                 \
            done = (call);                                                         \
            is_stopped = interruption_take(done);                                  \
        } while (is_stopped && done < 0 && socket_await(descriptor, use, &start)); \
        is_stopped &&done > 0 ? (rest) : done;                                     \
    })

// The rest of the arguments are the fields of a transfer that stands for `call`.
#define RESUMED_TRANSFER(socket, use, call, ...) \
    RESUMED_ON(socket, use, call,                \
               transfer_rest(&(struct transfer){.descriptor = (socket), __VA_ARGS__}, use, done))

#define ONE_PART(buffer, length) .parts = &(struct iovec){(void *)(buffer), length}, .part_count = 1
