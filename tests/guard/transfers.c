// Every form of read, write, recv and send, over every kind of channel that it serves.
#include "call_support.h"

#include <limits.h>

ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void *, size_t, size_t, int, struct sockaddr *, socklen_t *);

enum kind { FILES = 1, PIPES = 2, STREAMS = 4, DATAGRAMS = 8, SOCKETS = 12, ALL = 15 };

// X(name, the name in a report, kinds, call)
#define READS(X)                                                                           \
    X(read, read, ALL, read(end, data, length))                                            \
    X(read_chk, read, ALL, __read_chk(end, data, length, length))                          \
    X(pread, pread, FILES, pread(end, data, length, 0))                                    \
    X(pread64, pread64, FILES, pread64(end, data, length, 0))                              \
    X(pread_chk, pread, FILES, __pread_chk(end, data, length, 0, length))                  \
    X(pread64_chk, pread64, FILES, __pread64_chk(end, data, length, 0, length))            \
    X(readv, readv, ALL, readv(end, &part, 1))                                             \
    X(preadv, preadv, FILES, preadv(end, &part, 1, 0))                                     \
    X(preadv64, preadv64, FILES, preadv64(end, &part, 1, 0))                               \
    X(preadv2, preadv2, ALL, preadv2(end, &part, 1, -1, 0))                                \
    X(preadv64v2, preadv64v2, FILES, preadv64v2(end, &part, 1, 0, 0))                      \
    X(recv, recv, SOCKETS, recv(end, data, length, 0))                                     \
    X(recv_chk, recv, SOCKETS, __recv_chk(end, data, length, length, 0))                   \
    X(recvfrom, recvfrom, SOCKETS, recvfrom(end, data, length, 0, NULL, NULL))             \
    X(recvfrom_chk, recvfrom, SOCKETS, __recvfrom_chk(end, data, length, length, 0, 0, 0)) \
    X(recvmsg, recvmsg, SOCKETS, recvmsg(end, &entry.msg_hdr, 0))                          \
    X(recvmmsg, recvmmsg, SOCKETS, recvmmsg(end, &entry, 1, 0, 0) < 0 ? -1L : entry.msg_len)

#define WRITES(X)                                                        \
    X(write, write, ALL, write(end, data, length))                       \
    X(pwrite, pwrite, FILES, pwrite(end, data, length, 0))               \
    X(pwrite64, pwrite64, FILES, pwrite64(end, data, length, 0))         \
    X(writev, writev, ALL, writev(end, &part, 1))                        \
    X(pwritev, pwritev, FILES, pwritev(end, &part, 1, 0))                \
    X(pwritev64, pwritev64, FILES, pwritev64(end, &part, 1, 0))          \
    X(pwritev2, pwritev2, ALL, pwritev2(end, &part, 1, -1, 0))           \
    X(pwritev64v2, pwritev64v2, FILES, pwritev64v2(end, &part, 1, 0, 0)) \
    X(send, send, SOCKETS, send(end, data, length, 0))                   \
    X(sendto, sendto, SOCKETS, sendto(end, data, length, 0, NULL, 0))    \
    X(sendmsg, sendmsg, SOCKETS, sendmsg(end, &entry.msg_hdr, 0))        \
    X(sendmmsg, sendmmsg, SOCKETS, sendmmsg(end, &entry, 1, 0) < 0 ? -1L : entry.msg_len)

#define DEFINE(name, reported, kinds, call)                              \
    static ssize_t by_##name(int end, void *data, size_t length) {       \
        struct iovec part = {data, length};                              \
        struct mmsghdr entry = {{.msg_iov = &part, .msg_iovlen = 1}, 0}; \
        (void)entry;                                                     \
        return call;                                                     \
    }
READS(DEFINE)
WRITES(DEFINE)

struct form {
    const char *name;
    enum kind kinds;
    ssize_t (*call)(int end, void *data, size_t length);
};

#define ROW(name, reported, kinds, call) {#reported, kinds, by_##name},
static const struct form reads[] = {READS(ROW)};
static const struct form writes[] = {WRITES(ROW)};

// A test of one form on one fresh channel, which never blocks.
#define TRIAL(name)                                                                   \
    static void name(const struct form *form, __attribute__((unused)) enum kind kind, \
                     struct channel channel)

static void try_each(const struct form *forms, size_t count,
                     void (*trial)(const struct form *, enum kind, struct channel)) {
    for (const struct form *form = forms; form < forms + count; form++) {
        for (enum kind kind = FILES; kind <= DATAGRAMS; kind *= 2) {
            if (form->kinds & kind) {
                int type = (kind == STREAMS ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK;
                struct channel channel = kind == FILES   ? file_channel()
                                         : kind == PIPES ? pipe_channel(O_NONBLOCK)
                                                         : socket_channel(type);
                trial(form, kind, channel);
                close_channel(channel);
            }
        }
    }
}
#define TRY_EACH(forms, trial) try_each(forms, COUNT_OF(forms), trial)

static size_t drain(struct channel channel, char *into) {
    ssize_t count = read(channel.in, into, LIMIT);
    return count < 0 ? 0 : (size_t)count;
}

static size_t waiting_bytes;

TRIAL(read_what_fits) {
    char *block = block_of(ROOM);
    put_pattern(channel, waiting_bytes);
    errno = EDOM;
    REQUIRE_EQUAL(form->call(channel.in, block, LIMIT), waiting_bytes);
    REQUIRE(errno == EDOM && holds_pattern(block, waiting_bytes));
    free(block);
}

SCENARIO(a_length_past_the_block_is_silent_if_the_input_fits) {
    for (waiting_bytes = ROOM - 1; waiting_bytes <= ROOM; waiting_bytes++) {
        TRY_EACH(reads, read_what_fits);
    }
}

TRIAL(read_nothing) {
    char *end = (char *)block_of(ROOM) + ROOM;
    if (kind == FILES) {
        REQUIRE_EQUAL(form->call(channel.in, end, LIMIT), 0);
        return;
    }
    REQUIRE_ERROR(form->call(channel.in, end, LIMIT), EAGAIN);
    if (kind == DATAGRAMS) {
        REQUIRE_EQUAL(send(channel.out, "", 0, 0), 0);
    } else {
        REQUIRE(dup2(STDERR_FILENO, channel.out) >= 0); // closes the writing end
    }
    REQUIRE_EQUAL(form->call(channel.in, end, LIMIT), 0);
    if (kind == DATAGRAMS) {
        REQUIRE_ERROR(form->call(channel.in, end, LIMIT), EAGAIN);
    }
}

SCENARIO(no_room_is_silent_if_there_is_no_input) {
    TRY_EACH(reads, read_nothing);
}

TRIAL(use_no_bytes) {
    int end = form >= reads && form < reads + COUNT_OF(reads) ? channel.in : channel.out;
    void *pointers[] = {NULL, (char *)block_of(ROOM) + ROOM, freed_block()};
    FOR_EACH(pointer, pointers) {
        put_pattern(channel, 1);
        REQUIRE_EQUAL(form->call(end, *pointer, 0), 0);
    }
}

SCENARIO(a_length_of_zero_goes_with_any_pointer) {
    TRY_EACH(reads, use_no_bytes);
    TRY_EACH(writes, use_no_bytes);
}

TRIAL(read_to_nowhere) {
    put_pattern(channel, ROOM);
    REQUIRE_ERROR(form->call(channel.in, NULL, ROOM), EFAULT);
    put_pattern(channel, ROOM);
    REQUIRE_ERROR(form->call(channel.in, wild_pointer(), ROOM), EFAULT);
    REQUIRE_ERROR(form->call(-1, block_of(ROOM), LIMIT), EBADF);
    REQUIRE_ERROR(form->call(-1, freed_block(), LIMIT), EBADF);
}

TRIAL(write_from_nowhere) {
    REQUIRE_ERROR(form->call(channel.out, NULL, ROOM), EFAULT);
    REQUIRE_ERROR(form->call(channel.out, wild_pointer(), ROOM), EFAULT);
}

SCENARIO(the_kernel_answers_wild_pointers_and_bad_descriptors) {
    TRY_EACH(reads, read_to_nowhere);
    TRY_EACH(writes, write_from_nowhere);
    struct channel channel = socket_channel(SOCK_STREAM);
    void *pointers[] = {NULL, wild_pointer(), (void *)-8L};
    put_pattern(channel, ROOM);
    FOR_EACH(pointer, pointers) {
        struct msghdr message = {.msg_iov = *pointer, .msg_iovlen = 1};
        REQUIRE_ERROR(readv(channel.in, *pointer, 1), EFAULT);
        REQUIRE_ERROR(writev(channel.out, *pointer, 1), EFAULT);
        REQUIRE_ERROR(recvmsg(channel.in, *pointer, 0), EFAULT);
        REQUIRE_ERROR(sendmsg(channel.out, *pointer, 0), EFAULT);
        REQUIRE_ERROR(recvmsg(channel.in, &message, 0), EFAULT);
        REQUIRE_ERROR(sendmsg(channel.out, &message, 0), EFAULT);
        REQUIRE_ERROR(recvmmsg(channel.in, *pointer, 2, 0, NULL), EFAULT);
        REQUIRE_ERROR(sendmmsg(channel.out, *pointer, 2, 0), EFAULT);
        REQUIRE_ERROR(recvfrom(channel.in, block_of(1), 1, 0, block_of(ROOM), *pointer), EFAULT);
    }
    REQUIRE_ERROR(readv(channel.in, block_of(ROOM), (int)opaque_size(IOV_MAX + 1)), EINVAL);
    REQUIRE_ERROR(read(channel.in, block_of(ROOM), opaque_size(SIZE_MAX)), EFAULT);
}

TRIAL(read_too_much) {
    char *block = block_of(ROOM);
    char all[2 * LIMIT];
    put_pattern(channel, ROOM + 1);
    errno = EDOM;
    REQUIRE_EQUAL(form->call(channel.in, block, LIMIT), ROOM);
    REQUIRE(errno == EDOM && holds_pattern(block, ROOM));
    REQUIRE_EQUAL(REQUIRE_OVERFLOW(form->name, "write").block_size, ROOM);
    if (form->kinds != FILES && kind != DATAGRAMS) {
        memcpy(all, block, ROOM);
        REQUIRE(drain(channel, all + ROOM) == 1 && holds_pattern(all, ROOM + 1));
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(a_read_takes_what_fits_and_leaves_the_rest) {
    watch_violations();
    TRY_EACH(reads, read_too_much);
}

TRIAL(read_without_room) {
    char rest[LIMIT];
    put_pattern(channel, ROOM);
    REQUIRE_ERROR(form->call(channel.in, (char *)block_of(ROOM) + ROOM, 1), EFAULT);
    REQUIRE_OVERFLOW(form->name, "write");
    REQUIRE_ERROR(form->call(channel.in, freed_block(), LIMIT), EFAULT);
    REQUIRE_STALE(form->name, "write");
    REQUIRE_EQUAL(drain(channel, rest), ROOM);
}

MOAT_SCENARIO(a_read_without_room_fails_and_takes_nothing) {
    watch_violations();
    TRY_EACH(reads, read_without_room);
}

TRIAL(write_too_much) {
    char sent[LIMIT];
    size_t expected = kind == DATAGRAMS ? 0 : ROOM;
    errno = EDOM;
    ssize_t result = form->call(channel.out, patterned_block(ROOM), ROOM + 1);
    REQUIRE(expected != 0 ? result == ROOM && errno == EDOM : result == -1 && errno == EFAULT);
    REQUIRE_EQUAL(REQUIRE_OVERFLOW(form->name, "read").accessed, ROOM + 1);
    REQUIRE_ERROR(form->call(channel.out, freed_block(), 1), EFAULT);
    REQUIRE_STALE(form->name, "read");
    REQUIRE(drain(channel, sent) == expected && holds_pattern(sent, expected));
}

MOAT_SCENARIO(a_write_sends_nothing_from_outside_a_live_block) {
    watch_violations();
    TRY_EACH(writes, write_too_much);
}

TRIAL(read_unguarded) {
    char *block = block_of(ROOM);
    put_pattern(channel, ROOM + 1);
    REQUIRE(form->call(channel.in, block, LIMIT) == ROOM + 1 && holds_pattern(block, ROOM + 1));
}

TRIAL(write_unguarded) {
    REQUIRE_EQUAL(form->call(channel.out, block_of(ROOM), ROOM + 1), ROOM + 1);
}

MOAT_SCENARIO(without_the_guard_calls_leave_their_blocks) {
    set_options("check_libc=off,canary=off");
    TRY_EACH(reads, read_unguarded);
    TRY_EACH(writes, write_unguarded);
}

// Up to IOV_MAX parts, of which some claim more than they have. Gives the bytes before the first
// that is missing, and whether there is one.
static size_t random_parts(uint64_t *seed, struct iovec *parts, int count, bool *is_cut) {
    size_t fitting = 0;
    *is_cut = false;
    for (int i = 0; i < count; i++) {
        size_t size = next_random(seed) % 40;
        bool lies = next_random(seed) % (unsigned)count == 0;
        size_t length = lies ? size + 1 + next_random(seed) % 9 : next_random(seed) % (size + 1);
        parts[i] = (struct iovec){block_of(size), length};
        fitting += *is_cut ? 0 : lies ? size : length;
        *is_cut |= lies;
    }
    return fitting;
}

static void *try_random_vectors(void *unused) {
    static struct iovec parts[IOV_MAX], before[IOV_MAX];
    static char echo[64 * KIB];
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        int count = round == 0 ? IOV_MAX : 1 + (int)(next_random(&seed) % 70);
        bool is_cut;
        size_t fitting = random_parts(&seed, parts, count, &is_cut);
        memcpy(before, parts, sizeof parts);
        struct channel channel = round % 2 ? pipe_channel(0) : socket_channel(SOCK_STREAM);
        size_t extra = next_random(&seed) % 2;
        if (fitting != 0) {
            put_pattern(channel, fitting + extra);
            REQUIRE_EQUAL(readv(channel.in, parts, count), fitting);
            REQUIRE_EQUAL(take_violations().count, is_cut && extra);
            REQUIRE_EQUAL(read(channel.in, echo, extra), extra);
            REQUIRE_EQUAL(writev(channel.out, parts, count), fitting);
            REQUIRE_EQUAL(take_violations().count, is_cut);
            REQUIRE_EQUAL(read(channel.in, echo, sizeof echo), fitting);
            REQUIRE(holds_pattern(echo, fitting) && memcmp(before, parts, sizeof parts) == 0);
        }
        for (int i = 0; i < count; i++) {
            free(parts[i].iov_base); // checks the canary
        }
        REQUIRE_NO_VIOLATION();
        close_channel(channel);
    }
    return unused;
}

MOAT_SCENARIO(random_vectors_are_cut_at_the_first_missing_byte_on_a_small_stack) {
    watch_violations();
    join_thread(start_thread_with_stack(try_random_vectors, NULL, PTHREAD_STACK_MIN));
}

static struct channel quiet;
static const struct form *current;

static void *read_for_ever(void *block) {
    current->call(quiet.in, block, LIMIT);
    return NULL;
}

SCENARIO(reads_are_cancellation_points) {
    quiet = socket_channel(SOCK_STREAM);
    void *blocks[] = {block_of(LIMIT), block_of(ROOM), (char *)block_of(ROOM) + ROOM};
    FOR_EACH(form, reads) {
        current = form;
        for (size_t i = 0; i < COUNT_OF(blocks) && form->kinds != FILES; i++) {
            pthread_t thread = start_thread(read_for_ever, blocks[i]);
            REQUIRE(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
        }
    }
}

static void *write_when_cancelled(void *block) {
    pthread_cancel(pthread_self());
    current->call(quiet.out, block, LIMIT);
    return NULL;
}

MOAT_SCENARIO(blocked_writes_are_cancellation_points) {
    watch_violations();
    quiet = socket_channel(SOCK_STREAM);
    FOR_EACH(form, writes) {
        current = form;
        REQUIRE(run_on_thread(write_when_cancelled, block_of(ROOM)) == PTHREAD_CANCELED);
        REQUIRE(run_on_thread(write_when_cancelled, block_of(0)) == PTHREAD_CANCELED);
    }
}

static void *handlers_block;

static void echo_in_handler(int signal_number) {
    (void)signal_number;
    struct iovec part = {handlers_block, LIMIT};
    REQUIRE_EQUAL(readv(quiet.in, &part, 1), ROOM);
    REQUIRE_EQUAL(writev(quiet.out, &part, 1), ROOM);
}

MOAT_SCENARIO(a_handler_on_its_own_stack_is_guarded) {
    static char stack[64 * KIB];
    watch_violations();
    quiet = pipe_channel(0);
    handlers_block = block_of(ROOM);
    put_pattern(quiet, LIMIT);
    struct sigaction action = {.sa_handler = echo_in_handler, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    REQUIRE_EQUAL(take_violations().count, 2);
}
