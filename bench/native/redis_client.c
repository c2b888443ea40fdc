// Pipelines a file of commands into the benchmark's own Redis, prints a checksum of the replies,
// and shuts the server down.
//
// usage: redis_client SOCKET COMMANDS
#define _GNU_SOURCE
#include "stress.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 500, RETRIES = 20000, CHUNK_BYTES = 1 << 16 };

static const char last_command[] = "ECHO end-of-replies\r\n";
static const char last_reply[] = "\r\nend-of-replies\r\n";
enum { TAIL_BYTES = sizeof last_reply - 1 };

static int server;
static int commands;

static void connect_to(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errx(2, "the socket's path is too long: %s", path);
    }
    memcpy(address.sun_path, path, strlen(path));
    server = socket(AF_UNIX, SOCK_STREAM, 0);
    if (server < 0) {
        err(1, "cannot make a socket");
    }
    for (int tries = 1; connect(server, (struct sockaddr *)&address, sizeof address) != 0;
         tries++) {
        if (tries == RETRIES) {
            err(1, "no server listens on %s", path);
        }
        usleep(RETRY_MICROSECONDS);
    }
}

static void send_text(const char *text) {
    if (write(server, text, strlen(text)) != (ssize_t)strlen(text)) {
        err(1, "cannot write to the server");
    }
}

static void *send_commands(void *unused) {
    ssize_t sent;
    do {
        sent = sendfile(server, commands, NULL, CHUNK_BYTES);
    } while (sent > 0);
    if (sent < 0) {
        err(1, "cannot send the commands");
    }
    send_text(last_command);
    return unused;
}

static uint64_t read_replies(void) {
    // The last bytes that have come stay in front, since a reply may be split between reads.
    static unsigned char buffer[TAIL_BYTES + CHUNK_BYTES];
    uint64_t checksum = 0;
    while (memcmp(buffer, last_reply, TAIL_BYTES) != 0) {
        ssize_t count = read(server, buffer + TAIL_BYTES, CHUNK_BYTES);
        if (count <= 0) {
            errx(1, "the server hung up");
        }
        for (ssize_t index = 0; index < count; index++) {
            checksum = checksum * 31 + buffer[TAIL_BYTES + index];
        }
        memmove(buffer, buffer + count, TAIL_BYTES);
    }
    return checksum;
}

int main(int count, char **arguments) {
    if (count != 3) {
        errx(2, "usage: redis_client SOCKET COMMANDS");
    }
    commands = open(arguments[2], O_RDONLY);
    if (commands < 0) {
        err(1, "%s", arguments[2]);
    }
    signal(SIGPIPE, SIG_IGN);
    connect_to(arguments[1]);
    pthread_t sender = thread_start(send_commands, NULL);
    uint64_t checksum = read_replies();
    pthread_join(sender, NULL);
    send_text("SHUTDOWN NOSAVE\r\n");
    print_checksum(checksum);
    return 0;
}
