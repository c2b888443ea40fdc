// Flags, addresses, control data and batches on sockets.
#include "call_support.h"

#include <netinet/in.h>
#include <sys/un.h>

static struct channel tcp_channel(void) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int out = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(listener >= 0 && out >= 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    REQUIRE(connect(out, (struct sockaddr *)&address, length) == 0);
    int in = accept(listener, NULL, NULL);
    REQUIRE(in >= 0);
    return (struct channel){in, out};
}

// The kernel gives the sender a name of NAME_BYTES.
enum { NAME_BYTES = 8 };
static struct channel named_channel(void) {
    struct channel channel = socket_channel(SOCK_DGRAM);
    REQUIRE(bind(channel.out, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0);
    put_pattern(channel, ROOM);
    return channel;
}

static ssize_t receive_credentials(void *control, struct msghdr *message) {
    static char byte;
    static struct iovec part = {&byte, 1};
    struct channel channel = socket_channel(SOCK_DGRAM);
    REQUIRE(setsockopt(channel.in, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    put_pattern(channel, 1);
    *message = (struct msghdr){NULL, 0, &part, 1, control, LIMIT, 0};
    ssize_t result = recvmsg(channel.in, message, 0);
    REQUIRE(message->msg_iov == &part && message->msg_control == control);
    return result;
}

// `entries` headers, each with a block of ROOM that claims `length`.
static struct mmsghdr *batch_of(size_t entries, size_t length) {
    struct mmsghdr *batch = calloc(entries, sizeof *batch);
    for (size_t i = 0; i < entries; i++) {
        struct iovec *part = malloc(sizeof *part);
        *part = (struct iovec){patterned_block(ROOM), length};
        batch[i].msg_hdr = (struct msghdr){.msg_iov = part, .msg_iovlen = 1};
    }
    return opaque_pointer(batch);
}

SCENARIO(flags_work_as_ever_when_the_input_fits) {
    struct channel stream = tcp_channel();
    put_pattern(stream, LIMIT + ROOM);
    REQUIRE(shutdown(stream.out, SHUT_WR) == 0);
    char *block = block_of(ROOM);
    REQUIRE_EQUAL(recv(stream.in, block, LIMIT, MSG_TRUNC | MSG_WAITALL), LIMIT);
    REQUIRE(holds_only(block, ROOM, UNTOUCHED));
    REQUIRE_EQUAL(recv(stream.in, block, LIMIT, MSG_PEEK), ROOM);
    REQUIRE_EQUAL(recv(stream.in, block, LIMIT, MSG_WAITALL), ROOM);

    struct channel packets = socket_channel(SOCK_SEQPACKET);
    put_pattern(packets, ROOM);
    put_pattern(packets, LIMIT);
    REQUIRE_EQUAL(recv(packets.in, block, LIMIT, MSG_PEEK | MSG_TRUNC), ROOM);
    REQUIRE_EQUAL(read(packets.in, block, LIMIT), ROOM); // though another is waiting
    REQUIRE_EQUAL(recv(packets.in, NULL, 0, MSG_PEEK | MSG_TRUNC), LIMIT);
    REQUIRE_EQUAL(recv(packets.in, block, ROOM, MSG_TRUNC), LIMIT);
}

MOAT_SCENARIO(no_flag_gives_a_count_past_the_block) {
    watch_violations();
    int types[] = {SOCK_STREAM, SOCK_DGRAM};
    int flags[] = {MSG_PEEK, MSG_TRUNC, MSG_WAITALL};
    FOR_EACH(type, types) {
        FOR_EACH(flag, flags) {
            struct channel channel = socket_channel(*type);
            put_pattern(channel, LIMIT);
            REQUIRE_EQUAL(recv(channel.in, block_of(ROOM), LIMIT, *flag), ROOM);
            REQUIRE_OVERFLOW("recv", "write");
        }
    }
}

SCENARIO(an_address_and_control_data_that_fit_are_silent) {
    socklen_t length = LIMIT;
    struct sockaddr_un *name = block_of(NAME_BYTES);
    REQUIRE_EQUAL(recvfrom(named_channel().in, block_of(ROOM), LIMIT, 0, (void *)name, &length),
                  ROOM);
    REQUIRE(length == NAME_BYTES && *(sa_family_t *)name == AF_UNIX);

    struct msghdr message;
    size_t space = CMSG_SPACE(sizeof(struct ucred));
    REQUIRE_EQUAL(receive_credentials(block_of(space), &message), 1);
    REQUIRE(message.msg_controllen == space && message.msg_flags == 0);
    REQUIRE(((struct ucred *)CMSG_DATA(CMSG_FIRSTHDR(&message)))->pid == getpid());
}

MOAT_SCENARIO(an_address_and_control_data_are_cut) {
    watch_violations();
    socklen_t length = LIMIT;
    REQUIRE_EQUAL(recvfrom(named_channel().in, block_of(ROOM), ROOM, 0, block_of(4), &length),
                  ROOM);
    REQUIRE(REQUIRE_OVERFLOW("recvfrom", "write").accessed == NAME_BYTES && length == NAME_BYTES);

    struct msghdr message;
    REQUIRE_EQUAL(receive_credentials(block_of(20), &message), 1);
    REQUIRE_OVERFLOW("recvmsg", "write");
    REQUIRE(message.msg_controllen <= 20 && message.msg_flags == MSG_CTRUNC);
}

MOAT_SCENARIO(a_record_without_room_fails_the_call) {
    watch_violations();
    struct channel channel = named_channel();
    struct iovec part = {"x", 1};
    struct msghdr messages[] = {{block_of(4), NAME_BYTES, &part, 1, NULL, 0, 0},
                                {NULL, 0, &part, 1, block_of(8), ROOM, 0},
                                {NULL, 0, block_of(sizeof part), 2, NULL, 0, 0}};
    FOR_EACH(message, messages) {
        REQUIRE_ERROR(sendmsg(channel.out, message, 0), EFAULT);
        REQUIRE_OVERFLOW("sendmsg", "read");
    }
    REQUIRE_ERROR(sendto(channel.out, "x", 1, 0, block_of(4), NAME_BYTES), EFAULT);
    REQUIRE_OVERFLOW("sendto", "read");
    REQUIRE_ERROR(sendmsg(channel.out, freed_block(), 0), EFAULT);
    REQUIRE_STALE("sendmsg", "read");
    REQUIRE_ERROR(recvmsg(channel.in, freed_block(), 0), EFAULT);
    REQUIRE_STALE("recvmsg", "write");
    REQUIRE_ERROR(readv(channel.in, freed_block(), 1), EFAULT);
    REQUIRE_STALE("readv", "read");
    REQUIRE_ERROR(recvfrom(channel.in, block_of(1), 1, 0, block_of(LIMIT), freed_block()), EFAULT);
    REQUIRE_STALE("recvfrom", "write");
}

SCENARIO(a_batch_that_fits_is_silent) {
    struct channel channel = socket_channel(SOCK_DGRAM);
    REQUIRE_EQUAL(sendmmsg(channel.out, batch_of(5, ROOM), 5, 0), 5);
    struct mmsghdr *batch = batch_of(3, LIMIT);
    struct timespec timeout = {0};
    REQUIRE_EQUAL(recvmmsg(channel.in, batch, 3, 0, &timeout), 1);
    timeout.tv_sec = 1000;
    REQUIRE_EQUAL(recvmmsg(channel.in, batch, 2, 0, &timeout), 2);
    REQUIRE(timeout.tv_sec < 1000 && timeout.tv_sec > 0);
    errno = EDOM;
    REQUIRE_EQUAL(recvmmsg(channel.in, batch, 3, MSG_WAITFORONE, NULL), 2);
    REQUIRE(errno == EDOM && batch[1].msg_len == ROOM && batch[2].msg_len == 0);
    timeout.tv_nsec = -1;
    REQUIRE_ERROR(recvmmsg(channel.in, batch, 3, 0, &timeout), EINVAL);
}

MOAT_SCENARIO(a_batch_ends_where_its_room_does) {
    watch_violations();
    struct channel channel = socket_channel(SOCK_DGRAM);
    REQUIRE_EQUAL(sendmmsg(channel.out, batch_of(3, ROOM), 4, 0), 3);
    REQUIRE_OVERFLOW("sendmmsg", "read");
    REQUIRE_EQUAL(recvmmsg(channel.in, batch_of(2, ROOM), 9, MSG_WAITFORONE, NULL), 2);
    REQUIRE_OVERFLOW("recvmmsg", "write");
    REQUIRE_EQUAL(recvmmsg(channel.in, batch_of(1, ROOM), 9, MSG_WAITFORONE, NULL), 1);
    REQUIRE_NO_VIOLATION();

    struct mmsghdr *batch = batch_of(2, LIMIT);
    REQUIRE(sendmmsg(socket_channel(SOCK_STREAM).out, batch, 2, 0) == 1 &&
            batch[0].msg_len == ROOM);
    REQUIRE_OVERFLOW("sendmmsg", "read");
}
