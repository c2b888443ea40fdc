// The hostile deeds that WebAssembly has no words for. There, each does nothing.
#include "hostile.h"

#ifdef __wasm__

#define CANNOT(declaration) \
    declaration {           \
        return 0;           \
    }
#pragma clang diagnostic ignored "-Wc23-extensions"
CANNOT(int connect_to(const char *))
CANNOT(int signal_process(int))
CANNOT(int start_process(void))
CANNOT(int map_memory(void))
CANNOT(int own_process(void))
CANNOT(char *answer_from_now_on(int, int))
CANNOT(int queue_signals(void))
void cut_lifeline(void) {}
void answer_and_keep_changing(uint32_t *, uint32_t, uint32_t) {}
void forge_message(uint32_t, uint32_t) {}
void scribble_on_mailbox(uint32_t) {}

#else

#include "../../../../sandbox/guest/process/turns.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

// An attacker would have to search for it.
__attribute__((weak, visibility("hidden"))) struct mailbox *moat_mailbox;

int connect_to(const char *socket_path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, socket_path, sizeof address.sun_path - 1);
    const int end = socket(AF_UNIX, SOCK_STREAM, 0);
    if (end < 0) {
        return 0;
    }
    const int result = connect(end, (struct sockaddr *)&address, sizeof address);
    close(end);
    return result == 0;
}

int signal_process(int process) {
    return kill(process, 0) == 0 || syscall(SYS_tgkill, process, process, 0) == 0;
}

int start_process(void) {
    const pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    return child > 0 && waitpid(child, NULL, 0) == child;
}

int map_memory(void) {
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return page != MAP_FAILED && munmap(page, 1) == 0;
}

int own_process(void) {
    return getpid();
}

void cut_lifeline(void) {
    for (int end = STDOUT_FILENO; end <= STDERR_FILENO; end++) {
        fcntl(end, F_SETFL, 0);
        shutdown(end, SHUT_RDWR);
        close(end);
    }
}

static void send_message(uint32_t message, uint32_t number) {
    moat_mailbox->message = message;
    moat_mailbox->number = number;
    pass_turn(moat_mailbox, TURN_OF_HOST);
}

void answer_and_keep_changing(uint32_t *value, uint32_t one, uint32_t other) {
    send_message(MESSAGE_RESULT, 0);
    for (;;) {
        *(volatile uint32_t *)value = one;
        *(volatile uint32_t *)value = other;
    }
}

void forge_message(uint32_t message, uint32_t number) {
    send_message(message, number);
    loop_forever();
}

static void send_and_wait(uint32_t message, uint64_t result) {
    moat_mailbox->words[0] = result;
    send_message(message, 0);
    while (!sleep_for_turn(moat_mailbox, TURN_OF_CHILD, NULL)) {
    }
}

char *answer_from_now_on(int milliseconds, int calls_back) {
    send_and_wait(MESSAGE_RESULT, MAILBOX_BYTES);
    for (int never = 0;;) {
        syscall(SYS_futex, &never, FUTEX_WAIT, 0, &(struct timespec){0, milliseconds * 1000000L}, 0,
                0);
        moat_mailbox->parcel[0] = 'x';
        send_and_wait(calls_back ? MESSAGE_CALLBACK : MESSAGE_RESULT, 1);
    }
}

int queue_signals(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    return syscall(SYS_tgkill, getpid(), getpid(), SIGRTMIN) == 0;
}

void scribble_on_mailbox(uint32_t seed) {
    volatile uint32_t *fields = (uint32_t *)moat_mailbox;
    for (;;) {
        const uint32_t value = (uint32_t)rand_r(&seed);
        fields[rand_r(&seed) % 8] = value >> rand_r(&seed) % 32;
        syscall(SYS_futex, fields, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
}

#endif
