#include "inspect/control_server.h"

#include "inspect/control_answers.h"
#include "inspect/control_socket.h"
#include "inspect/control_threads.h"
#include "os/clock.h"
#include "os/interruption.h"
#include "os/signal_mask.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CLIENTS = 8, PATIENCE_SECONDS = 2, NO_FILE = -1 };

struct client {
    uint64_t arrival; // in nanoseconds
    size_t length;
    char request[LONGEST_REQUEST + 1];
};

// The listener is watched last. A place without a client has no descriptor.
struct server {
    const struct control_hooks *hooks;
    struct pollfd watched[MOST_CLIENTS + 1];
    struct client clients[MOST_CLIENTS];
};

static void hang_up(int connection, enum outcome outcome, int body) {
    control_socket_reply(connection, outcome, body);
    syscall(SYS_close, connection);
}

static void finish(struct server *server, size_t place, enum outcome outcome, int body) {
    if (server->watched[place].fd != NO_FILE) {
        hang_up(server->watched[place].fd, outcome, body);
        server->watched[place].fd = NO_FILE;
    }
}

static void answer(struct server *server, size_t place, const struct control_request *request) {
    // The program may have changed its user since the client came.
    if (!control_socket_admits(server->watched[place].fd)) {
        finish(server, place, OUTCOME_FORBIDDEN, NO_FILE);
        return;
    }
    int body = (int)syscall(SYS_memfd_create, "moat-reply", MFD_CLOEXEC);
    if (body < 0) {
        finish(server, place, OUTCOME_FAILED, NO_FILE);
        return;
    }
    finish(server, place, control_answer(request, server->hooks, body), body);
    syscall(SYS_close, body);
}

static void hear(struct server *server, size_t place) {
    struct client *client = &server->clients[place];
    long count = syscall(SYS_read, server->watched[place].fd, client->request + client->length,
                         LONGEST_REQUEST - client->length);
    if (count < 0 && errno == EAGAIN) {
        return;
    }
    // A client that has given up does not expect its request to take effect later.
    if (count <= 0 || (server->watched[place].revents & POLLHUP)) {
        finish(server, place, OUTCOME_MALFORMED, NO_FILE);
        return;
    }
    client->length += (size_t)count;
    client->request[client->length] = '\0';
    struct control_request request;
    enum request_state state = control_parse(client->request, client->length, &request);
    if (state == REQUEST_WHOLE) {
        answer(server, place, &request);
    } else if (state == REQUEST_MALFORMED) {
        finish(server, place, OUTCOME_MALFORMED, NO_FILE);
    }
}

// An empty one, or else that of the client who has been here longest.
static size_t make_place(struct server *server) {
    size_t oldest = 0;
    for (size_t place = 0; place < MOST_CLIENTS; place++) {
        if (server->watched[place].fd == NO_FILE) {
            return place;
        }
        oldest = server->clients[place].arrival < server->clients[oldest].arrival ? place : oldest;
    }
    finish(server, oldest, OUTCOME_LATE, NO_FILE);
    return oldest;
}

// A lasting failure, as under a low limit on descriptors, must not keep a processor busy.
static void rest_after_failure(void) {
    if (errno != EINTR && errno != EAGAIN) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 200L * 1000 * 1000}, NULL);
    }
}

static void admit(struct server *server) {
    control_socket_renew(server->watched[MOST_CLIENTS].fd);
    int connection = (int)syscall(SYS_accept4, server->watched[MOST_CLIENTS].fd, NULL, NULL,
                                  SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0) {
        rest_after_failure();
    } else if (!control_socket_admits(connection)) {
        hang_up(connection, OUTCOME_FORBIDDEN, NO_FILE); // before it can crowd anyone out
    } else {
        size_t place = make_place(server);
        server->watched[place].fd = connection;
        server->clients[place].arrival = clock_nanoseconds();
        server->clients[place].length = 0;
    }
}

// With no client it sleeps for good, so an idle program stays idle.
static bool wait_for_news(struct server *server) {
    bool has_client = false;
    for (size_t place = 0; place < MOST_CLIENTS; place++) {
        has_client |= server->watched[place].fd != NO_FILE;
    }
    struct timespec *limit = has_client ? &(struct timespec){.tv_sec = 1} : NULL;
    // The signal that follows a dismissal must not be spent between the look and the sleep.
    uint64_t mask = signal_mask_change(SIG_BLOCK, SIGNAL_BIT(STOP_SIGNAL));
    errno = EINTR;
    bool has_news =
        !control_threads_are_dismissed() &&
        syscall(SYS_ppoll, server->watched, MOST_CLIENTS + 1, limit, &mask, sizeof mask) >= 0;
    signal_mask_change(SIG_SETMASK, mask);
    return has_news;
}

static void attend(struct server *server) {
    uint64_t now = clock_nanoseconds(); // the time that answers take is no client's fault
    for (size_t place = 0; place < MOST_CLIENTS && !control_threads_are_dismissed(); place++) {
        if (server->watched[place].revents != 0) {
            hear(server, place);
        }
        if (server->watched[place].fd != NO_FILE &&
            now - server->clients[place].arrival > PATIENCE_SECONDS * 1000000000ULL) {
            finish(server, place, OUTCOME_LATE, NO_FILE);
        }
    }
    if (server->watched[MOST_CLIENTS].revents != 0) {
        admit(server);
    }
}

void control_serve(int listener, const struct control_hooks *hooks) {
    struct server server; // not initialised, so that the buffers are not resident before their use
    server.hooks = hooks;
    for (size_t place = 0; place <= MOST_CLIENTS; place++) {
        server.watched[place] = (struct pollfd){.fd = NO_FILE, .events = POLLIN};
    }
    server.watched[MOST_CLIENTS].fd = listener;
    while (!control_threads_are_dismissed()) {
        if (wait_for_news(&server)) {
            attend(&server);
        } else {
            rest_after_failure();
        }
    }
    for (size_t place = 0; place < MOST_CLIENTS; place++) {
        finish(&server, place, OUTCOME_LATE, NO_FILE);
    }
}
