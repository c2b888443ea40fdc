#include "stopped_calls.h"

#include "support/support.h"

#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <threads.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
int __poll_chk(struct pollfd *entries, nfds_t count, int timeout, size_t known);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t known);
ssize_t __read_chk(int descriptor, void *buffer, size_t length, size_t known);
ssize_t __recv_chk(int descriptor, void *buffer, size_t length, size_t known, int flags);
// NOLINTEND(bugprone-reserved-identifier)

static void *libc;
static int whole, poller, quiet[2], clogged[2], untimed[2], semaphores, queue, full_queue, word;
static struct timespec span;
static struct timeval coarse_span;
static sigset_t none;
static sem_t semaphore;
static char byte;
static struct iovec part = {&byte, 1};
static struct mmsghdr batch = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
static struct epoll_event event;
static struct sembuf take = {.sem_op = -1};
static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
static aio_context_t kernel_queue;
static long letter[2] = {1};

struct listener {
    int descriptor;
    struct sockaddr_storage name;
    socklen_t length;
};
static struct listener lonely, busy_unix, busy_tcp;

void bypass_wrappers(void) {
    libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(libc != NULL);
}

void *unwrapped(const char *name, void *wrapper) {
    return libc != NULL ? find_symbol(libc, name) : wrapper;
}

static int with_timeouts(int descriptor) {
    REQUIRE(descriptor >= 0);
    REQUIRE(setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &coarse_span, sizeof coarse_span) == 0);
    REQUIRE(setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &coarse_span, sizeof coarse_span) == 0);
    return descriptor;
}

// The kernel picks the name. One connection fills the backlog.
static struct listener listen_on(int family, bool is_busy) {
    struct listener made = {with_timeouts(socket(family, SOCK_STREAM, 0)),
                            .length = sizeof made.name};
    struct sockaddr_in wanted = {(sa_family_t)family, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = family == AF_UNIX ? sizeof(sa_family_t) : sizeof wanted;
    REQUIRE_EQUAL(bind(made.descriptor, (void *)&wanted, length), 0);
    REQUIRE_EQUAL(listen(made.descriptor, 0), 0);
    REQUIRE_EQUAL(getsockname(made.descriptor, (void *)&made.name, &made.length), 0);
    if (is_busy) {
        int first = socket(family, SOCK_STREAM, 0);
        REQUIRE(first >= 0);
        REQUIRE_EQUAL(connect(first, (void *)&made.name, made.length), 0);
        REQUIRE_EQUAL(poll(&(struct pollfd){made.descriptor, POLLIN, 0}, 1, -1), 1);
    }
    return made;
}

static void remove_queues(void) {
    semctl(semaphores, 0, IPC_RMID);
    msgctl(queue, IPC_RMID, NULL);
    msgctl(full_queue, IPC_RMID, NULL);
}

void prepare_sleepers(int milliseconds) {
    whole = milliseconds;
    span = (struct timespec){whole / 1000, whole % 1000 * 1000000L};
    coarse_span = (struct timeval){span.tv_sec, span.tv_nsec / 1000};
    poller = epoll_create1(0);
    sem_init(&semaphore, 0, 0);
    REQUIRE(pipe(untimed) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) == 0 &&
            socketpair(AF_UNIX, SOCK_STREAM, 0, clogged) == 0);
    with_timeouts(quiet[0]);
    while (send(with_timeouts(clogged[0]), &byte, 1, MSG_DONTWAIT) == 1) {
    }
    lonely = listen_on(AF_UNIX, false);
    busy_unix = listen_on(AF_UNIX, true);
    busy_tcp = listen_on(AF_INET, true);
    request.aio_fildes = untimed[0];
    REQUIRE_EQUAL(aio_read(&request), 0);
    REQUIRE_EQUAL(syscall(SYS_io_setup, 1, &kernel_queue), 0);
    semaphores = semget(IPC_PRIVATE, 1, 0600);
    queue = msgget(IPC_PRIVATE, 0600);
    full_queue = msgget(IPC_PRIVATE, 0600);
    REQUIRE(semaphores >= 0 && queue >= 0 && full_queue >= 0 && atexit(remove_queues) == 0);
    while (msgsnd(full_queue, letter, sizeof(long), IPC_NOWAIT) == 0) {
    }
}

static struct timespec *deadline(clockid_t clock) {
    static struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += span.tv_nsec;
    time.tv_sec += span.tv_sec + time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return &time;
}

static long connect_to(const struct listener *listener) {
    int descriptor = with_timeouts(socket(listener->name.ss_family, SOCK_STREAM, 0));
    return AS_CALLED(connect)(descriptor, (const void *)&listener->name, listener->length);
}

static long as_failure(int error) {
    errno = error != 0 ? error : errno;
    return error != 0 ? -1 : 0;
}

#define C AS_CALLED
// The name, the call, and the other fields.
#define SLEEPERS(X)                                                                             \
    X(poll, C(poll)(NULL, 0, whole), 0)                                                         \
    X(poll_chk, C(__poll_chk)(NULL, 0, whole, 0), 0)                                            \
    X(ppoll, C(ppoll)(NULL, 0, &span, &none), 0)                                                \
    X(ppoll_chk, C(__ppoll_chk)(NULL, 0, &span, NULL, 0), 0)                                    \
    X(select, C(select)(0, NULL, NULL, NULL, (struct timeval[]){coarse_span}), 0)               \
    X(pselect, C(pselect)(0, NULL, NULL, NULL, &span, &none), 0)                                \
    X(epoll_wait, C(epoll_wait)(poller, &event, 1, whole), 0)                                   \
    X(epoll_pwait, C(epoll_pwait)(poller, &event, 1, whole, &none), 0)                          \
    X(epoll_pwait2, C(epoll_pwait2)(poller, &event, 1, &span, NULL), 0)                         \
    X(nanosleep, C(nanosleep)(&span, NULL), 0)                                                  \
    X(clock_nanosleep, as_failure(C(clock_nanosleep)(CLOCK_MONOTONIC, 0, &span, NULL)), 0)      \
    X(boot_clock, as_failure(C(clock_nanosleep)(CLOCK_BOOTTIME, 0, &span, NULL)), 0)            \
    X(until,                                                                                    \
      as_failure(                                                                               \
          C(clock_nanosleep)(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline(CLOCK_MONOTONIC), NULL)), \
      0)                                                                                        \
    X(usleep, C(usleep)((useconds_t)whole * 1000), 0)                                           \
    X(sleep, as_failure(C(sleep)((unsigned)whole / 1000 + 1) != 0 ? EINTR : 0), 0)              \
    X(thrd_sleep, as_failure(C(thrd_sleep)(&span, NULL) != 0 ? EINTR : 0), 0)                   \
    X(pause, C(pause)(), UNTIMED)                                                               \
    X(sigsuspend, C(sigsuspend)(&none), UNTIMED)                                                \
    X(sigwaitinfo, C(sigwaitinfo)(&none, NULL), UNTIMED)                                        \
    X(sigtimedwait, C(sigtimedwait)(&none, NULL, &span), -EAGAIN)                               \
    X(sem_wait, sem_wait(&semaphore), UNTIMED, .is_repeated_by_kernel = true)                   \
    X(sem_timedwait, C(sem_timedwait)(&semaphore, deadline(CLOCK_REALTIME)), -ETIMEDOUT)        \
    X(sem_clockwait, C(sem_clockwait)(&semaphore, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)),  \
      -ETIMEDOUT)                                                                               \
    X(semop, C(semop)(semaphores, &take, 1), UNTIMED, .ignores_cancellation = true)             \
    X(semtimedop, C(semtimedop)(semaphores, &take, 1, &span), -EAGAIN,                          \
      .ignores_cancellation = true)                                                             \
    X(msgrcv, C(msgrcv)(queue, letter, sizeof(long), 0, 0), UNTIMED)                            \
    X(msgsnd, C(msgsnd)(full_queue, letter, sizeof(long), 0), UNTIMED)                          \
    X(aio_suspend, C(aio_suspend)((const struct aiocb *[]){&request}, 1, &span), -EAGAIN)       \
    X(futex, C(syscall)(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &span), -ETIMEDOUT,            \
      .ignores_cancellation = true)                                                             \
    X(futex_until,                                                                              \
      C(syscall)(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, deadline(CLOCK_MONOTONIC), NULL, -1),  \
      -ETIMEDOUT, .ignores_cancellation = true)                                                 \
    X(io_getevents,                                                                             \
      C(syscall)(SYS_io_getevents, kernel_queue, 1L, 1L, &(struct io_event){0}, &span), 0,      \
      .ignores_cancellation = true)                                                             \
    X(pipe, read(untimed[0], &byte, 1), UNTIMED, .is_repeated_by_kernel = true)                 \
    X(read, C(read)(quiet[0], &byte, 1), -EAGAIN)                                               \
    X(read_chk, C(__read_chk)(quiet[0], &byte, 1, 1), -EAGAIN)                                  \
    X(readv, C(readv)(quiet[0], &part, 1), -EAGAIN)                                             \
    X(preadv2, C(preadv2)(quiet[0], &part, 1, -1, 0), -EAGAIN)                                  \
    X(recv, C(recv)(quiet[0], &byte, 1, 0), -EAGAIN)                                            \
    X(recv_chk, C(__recv_chk)(quiet[0], &byte, 1, 1, 0), -EAGAIN)                               \
    X(recv_past_block, C(recv)(quiet[0], malloc(1), 2, 0), -EAGAIN)                             \
    X(recvfrom, C(recvfrom)(quiet[0], &byte, 1, 0, NULL, NULL), -EAGAIN)                        \
    X(recvmsg, C(recvmsg)(quiet[0], &batch.msg_hdr, 0), -EAGAIN)                                \
    X(recvmmsg, C(recvmmsg)(quiet[0], &batch, 1, 0, NULL), -EAGAIN)                             \
    X(write, C(write)(clogged[0], &byte, 1), -EAGAIN)                                           \
    X(writev, C(writev)(clogged[0], &part, 1), -EAGAIN)                                         \
    X(send, C(send)(clogged[0], &byte, 1, 0), -EAGAIN)                                          \
    X(sendto, C(sendto)(clogged[0], &byte, 1, 0, NULL, 0), -EAGAIN)                             \
    X(sendmsg, C(sendmsg)(clogged[0], &batch.msg_hdr, 0), -EAGAIN)                              \
    X(sendmmsg, C(sendmmsg)(clogged[0], &batch, 1, 0), -EAGAIN)                                 \
    X(accept, C(accept)(lonely.descriptor, NULL, NULL), -EAGAIN)                                \
    X(accept4, C(accept4)(lonely.descriptor, NULL, NULL, 0), -EAGAIN)                           \
    X(connect_unix, connect_to(&busy_unix), -EAGAIN)                                            \
    X(connect_tcp, connect_to(&busy_tcp), -EINPROGRESS)

#define DEFINE(name, call, ...)              \
    static long call_##name(void) {          \
        long result = (call);                \
        return result < 0 ? -errno : result; \
    }
#define LIST(name, call, ...) {#name, call_##name, .at_timeout = __VA_ARGS__},

SLEEPERS(DEFINE)
const struct sleeper sleepers[] = {SLEEPERS(LIST)};
const size_t sleeper_count = COUNT_OF(sleepers);
