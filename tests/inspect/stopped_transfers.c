// A blocking call that has moved some of its bytes when a stop comes moves the rest too.
#include "stopped_calls.h"
#include "stops.h"

#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { TOTAL = 2 << 20, FIRST = 1001, STEP = 100 * 1000 };

static _Atomic pid_t thread_id;
static int ends[2];
static char sent[TOTAL], received[TOTAL];
static struct iovec sent_parts[] = {{sent, FIRST},
                                    {sent, 0},
                                    {sent + FIRST, TOTAL / 2},
                                    {sent + FIRST + TOTAL / 2, TOTAL / 2 - FIRST}};
static struct iovec received_parts[] = {{received, FIRST}, {received + FIRST, TOTAL - FIRST}};

static ssize_t by_write(void) {
    return AS_CALLED(write)(ends[1], sent, TOTAL);
}

static ssize_t by_writev(void) {
    return AS_CALLED(writev)(ends[1], sent_parts, COUNT_OF(sent_parts));
}

static ssize_t by_send(void) {
    return AS_CALLED(send)(ends[1], sent, TOTAL, 0);
}

static ssize_t by_sendmsg(void) {
    return AS_CALLED(sendmsg)(ends[1], &(struct msghdr){.msg_iov = sent_parts, .msg_iovlen = 4}, 0);
}

static ssize_t by_sendmmsg(void) {
    struct mmsghdr batch[2] = {{.msg_hdr = {.msg_iov = sent_parts, .msg_iovlen = 3}},
                               {.msg_hdr = {.msg_iov = sent_parts + 3, .msg_iovlen = 1}}};
    int count = AS_CALLED(sendmmsg)(ends[1], batch, 2, 0);
    return batch[0].msg_len + (count == 2 ? batch[1].msg_len : 0);
}

static ssize_t by_recv(void) {
    return AS_CALLED(recv)(ends[0], received, TOTAL, MSG_WAITALL);
}

static ssize_t by_recvmsg(void) {
    struct msghdr message = {.msg_iov = received_parts, .msg_iovlen = 2};
    return AS_CALLED(recvmsg)(ends[0], &message, MSG_WAITALL);
}

typedef ssize_t transfer(void);
static transfer *const senders[] = {by_write, by_writev, by_send, by_sendmsg, by_sendmmsg};
static transfer *const receivers[] = {by_recv, by_recvmsg};

// The thread stays, so that its sleep can be awaited.
static _Atomic ssize_t outcome;

static void *run_transfer(void *call) {
    thread_id = gettid();
    errno = EDOM;
    ssize_t result = ((transfer *)call)();
    REQUIRE_EQUAL(errno, EDOM);
    outcome = result;
    while (pause() == -1) {
    }
    return NULL;
}

static ssize_t await_outcome(void) {
    while (outcome == 0) {
        usleep(200);
    }
    return outcome;
}

// `type` is that of a socket, or 0 for a pipe.
static void begin(transfer *call, int type) {
    for (size_t index = 0; index < TOTAL; index++) {
        sent[index] = (char)(index % 251);
    }
    memset(received, 0, TOTAL);
    REQUIRE_EQUAL(type == 0 ? pipe(ends) : socketpair(AF_UNIX, type, 0, ends), 0);
    thread_id = 0;
    outcome = 0;
    start_thread(run_transfer, call);
}

static void stop_in_sleep(void) {
    await_sleep(&thread_id);
    stop_and_resume();
}

static void require_whole(transfer *call, int type, bool sends) {
    begin(call, type);
    for (size_t done = 0; done < TOTAL;) {
        stop_in_sleep();
        size_t most = TOTAL - done < STEP ? TOTAL - done : STEP;
        REQUIRE(outcome == 0 || outcome == TOTAL);
        ssize_t count =
            sends ? read(ends[0], received + done, most) : write(ends[1], sent + done, most);
        REQUIRE(count > 0);
        done += (size_t)count;
    }
    REQUIRE_EQUAL(await_outcome(), TOTAL);
    REQUIRE_EQUAL(memcmp(sent, received, TOTAL), 0);
}

SCENARIO(a_long_write_is_whole) {
    require_whole(by_write, 0, true);
    require_whole(by_writev, 0, true);
    for (size_t index = 0; index < COUNT_OF(senders); index++) {
        require_whole(senders[index], SOCK_STREAM, true);
    }
}

SCENARIO(a_wait_for_all_bytes_gets_them) {
    for (size_t index = 0; index < COUNT_OF(receivers); index++) {
        require_whole(receivers[index], SOCK_STREAM, false);
    }
}

SCENARIO(without_the_wrappers_a_stop_cuts_each_short) {
    bypass_wrappers();
    for (size_t index = 0; index < COUNT_OF(senders); index++) {
        begin(senders[index], SOCK_STREAM);
        stop_in_sleep();
        REQUIRE_BETWEEN(await_outcome(), 1, TOTAL - 1);
    }
    for (size_t index = 0; index < COUNT_OF(receivers); index++) {
        begin(receivers[index], SOCK_STREAM);
        REQUIRE_EQUAL(write(ends[1], sent, FIRST), FIRST);
        stop_in_sleep();
        REQUIRE_EQUAL(await_outcome(), FIRST);
    }
}

static void do_nothing(int signal) {
    (void)signal;
}

SCENARIO(a_signal_of_the_program_still_cuts_a_write_short) {
    signal(SIGUSR1, do_nothing);
    begin(by_write, 0);
    stop_in_sleep();
    await_sleep(&thread_id);
    REQUIRE_EQUAL(tgkill(getpid(), thread_id, SIGUSR1), 0);
    REQUIRE_EQUAL(await_outcome(), fcntl(ends[1], F_GETPIPE_SZ));
}

SCENARIO(a_peer_that_leaves_gives_a_count_and_no_sigpipe) {
    begin(by_write, SOCK_STREAM);
    stop_in_sleep();
    await_sleep(&thread_id);
    close(ends[0]);
    REQUIRE_BETWEEN(await_outcome(), 1, TOTAL - 1);
}

static ssize_t by_recvmmsg(void) {
    struct mmsghdr one = {.msg_hdr = {.msg_iov = received_parts, .msg_iovlen = 1}};
    return recvmmsg(ends[0], (struct mmsghdr[]){one, one, one}, 3, 0, NULL);
}

SCENARIO(a_batch_of_datagrams_is_whole) {
    begin(by_recvmmsg, SOCK_DGRAM);
    for (int datagram = 0; datagram < 3; datagram++) {
        stop_in_sleep();
        await_sleep(&thread_id);
        REQUIRE_EQUAL(write(ends[1], sent, 1), 1);
    }
    REQUIRE_EQUAL(await_outcome(), 3);
}

SCENARIO(long_reads_of_random_bytes_and_zeros_are_whole) {
    int sources[] = {open("/dev/urandom", O_RDONLY), open("/dev/zero", O_RDONLY)};
    start_storm();
    for (int round = 0; round < 10; round++) {
        REQUIRE_EQUAL(getrandom(received, TOTAL, 0), TOTAL);
        REQUIRE_EQUAL(read(sources[0], received, TOTAL), TOTAL);
        REQUIRE_EQUAL(read(sources[1], received, TOTAL), TOTAL);
    }
    end_storm();
}
