#include "control_client.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static char body[MIB];

void start_control(void) {
    set_options("control=on");
    find_socket();
}

static bool look_for_socket(const char *prefix) {
    FILE *table = fopen("/proc/thread-self/net/unix", "r");
    REQUIRE(table != NULL);
    char line[512];
    const char *name = NULL;
    while (name == NULL && fgets(line, sizeof line, table) != NULL) {
        name = strstr(line, prefix);
    }
    fclose(table);
    return name != NULL && sscanf(name, "@%100s", address.sun_path + 1) == 1;
}

void find_socket(void) {
    char prefix[32];
    snprintf(prefix, sizeof prefix, "@moat.%d.", getpid());
    // The list may miss one while others come and go.
    for (int attempt = 0; !look_for_socket(prefix); attempt++) {
        REQUIRE_AT_MOST(attempt, 100);
    }
}

int connect_to_control(void) {
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(connection >= 0);
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    REQUIRE(connect(connection, (struct sockaddr *)&address, (socklen_t)length) == 0);
    return connection;
}

void send_bytes(int connection, const void *bytes, size_t length) {
    // A refusal may have come already.
    ssize_t sent = send(connection, bytes, length, MSG_NOSIGNAL);
    REQUIRE(sent < 0 ? errno == EPIPE : (size_t)sent == length);
}

int take_reply(int connection) {
    char header[8];
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){header, sizeof header},
                             .msg_iovlen = 1,
                             .msg_control = rights,
                             .msg_controllen = sizeof rights};
    REQUIRE_EQUAL(recvmsg(connection, &message, 0), 6);
    REQUIRE(memcmp(header, "MOAT\1", 5) == 0);
    close(connection);
    ssize_t length = 0;
    if (CMSG_FIRSTHDR(&message) != NULL) {
        int file = -1;
        memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof file);
        length = pread(file, body, sizeof body - 1, 0);
        REQUIRE(length >= 0);
        close(file);
    }
    body[length] = '\0';
    return header[5];
}

const char *reply_body(void) {
    return body;
}

int ask(int kind, const char *argument) {
    char request[8193];
    size_t length = strlen(argument);
    snprintf(request, sizeof request, "MOAT\1%c%c%c%s", kind, (int)(length % 256),
             (int)(length / 256), argument);
    int outcome = LATE;
    while (outcome == LATE) {
        int connection = connect_to_control();
        send_bytes(connection, request, 8 + length);
        outcome = take_reply(connection);
    }
    return outcome;
}

void require_an_answer(void) {
    REQUIRE_EQUAL(ask(GET, ""), DONE);
    REQUIRE(strstr(body, "[\"control\",\"on\"]") != NULL);
}

size_t count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    REQUIRE(entries != NULL);
    size_t count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(entries)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(entries);
    return count;
}

size_t count_threads(void) {
    return count_entries("/proc/self/task");
}

void require_root(void) {
    if (geteuid() != 0) {
        skip_because("only root can change its ids and its root folder");
    }
}
