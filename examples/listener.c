#include "listener.h"

#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

static request_handler *handle;

static void answer_requests(FILE *input, FILE *output) {
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, input) != NULL && strchr(line, '\n') != NULL) {
        char *rest = line;
        struct request request = {.language = strsep(&rest, " "), .client = output};
        if (rest == NULL) {
            fputs("error: expected LANGUAGE NAME\n", output);
        } else {
            request.name = strsep(&rest, "\r\n");
            handle(&request);
        }
    }
}

static void *serve_connection(void *argument) {
    int connection = (int)(intptr_t)argument;
    FILE *input = fdopen(connection, "r");
    int copy = dup(connection);
    FILE *output = copy < 0 ? NULL : fdopen(copy, "w");
    if (input == NULL || output == NULL) {
        err(EXIT_FAILURE, "cannot open a connection");
    }
    // Otherwise the first reply would allocate a buffer that outlives its request.
    setvbuf(output, NULL, _IONBF, 0);
    answer_requests(input, output);
    fclose(input);
    fclose(output);
    return NULL;
}

static int listen_on_loopback(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        err(EXIT_FAILURE, "cannot listen on loopback");
    }
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

void serve(request_handler *handler) {
    handle = handler;
    signal(SIGPIPE, SIG_IGN); // a client may leave before its reply
    int listener = listen_on_loopback();
    for (;;) {
        intptr_t connection = accept(listener, NULL, NULL);
        pthread_t thread;
        if (connection < 0) {
            err(EXIT_FAILURE, "cannot accept a connection");
        }
        if (pthread_create(&thread, NULL, serve_connection, (void *)connection) != 0) {
            errx(EXIT_FAILURE, "cannot start a thread");
        }
        pthread_detach(thread);
    }
}
