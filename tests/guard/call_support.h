// What the tests of system calls share.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support/probes.h"
#include "support/violations.h"

// A block has ROOM bytes, and a call is told that it has LIMIT.
enum { ROOM = 24, LIMIT = 200, UNTOUCHED = 0xEE };

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define FOR_EACH(item, table) \
    for (__typeof__(&(table)[0]) item = (table); (item) < (table) + COUNT_OF(table); (item)++)
// NOLINTEND(bugprone-macro-parentheses)

#define REQUIRE_ERROR(call, error) (errno = 0, REQUIRE((call) == -1), REQUIRE_EQUAL(errno, error))
#define REQUIRE_OVERFLOW(function, access) \
    REQUIRE_VIOLATION("overflow", function, access, MOAT_BLOCKED)
#define REQUIRE_STALE(function, access) \
    REQUIRE_VIOLATION("use-after-free", function, access, MOAT_BLOCKED)

// Of a size that the compiler does not know, and filled with UNTOUCHED.
static inline void *block_of(size_t size) {
    return opaque_pointer(filled_block(size, UNTOUCHED));
}

static inline void *freed_block(void) {
    return freed(patterned_block(LIMIT));
}

static inline void *wild_pointer(void) {
    void *page = mmap(NULL, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return page;
}

struct channel {
    int in;
    int out;
};

static inline struct channel socket_channel(int type) {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
    return (struct channel){ends[0], ends[1]};
}

static inline struct channel pipe_channel(int flags) {
    int ends[2];
    REQUIRE(pipe2(ends, flags) == 0);
    return (struct channel){ends[0], ends[1]};
}

// Its two ends have a position each.
static inline struct channel file_channel(void) {
    char name[] = "channel.XXXXXX";
    int out = mkstemp(name);
    int in = open(name, O_RDONLY);
    REQUIRE(out >= 0 && in >= 0 && unlink(name) == 0);
    return (struct channel){in, out};
}

static inline void close_channel(struct channel channel) {
    REQUIRE(close(channel.in) == 0 && close(channel.out) == 0);
}

static inline void put_pattern(struct channel channel, size_t bytes) {
    void *data = patterned_block(bytes);
    REQUIRE_EQUAL(write(channel.out, data, bytes), bytes);
    free(data);
}
