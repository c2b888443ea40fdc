#include "inspect/control_threads.h"

#include "inspect/control_server.h"
#include "inspect/control_socket.h"
#include "inspect/uncounted.h"
#include "os/interruption.h"
#include "os/task.h"
#include "os/text.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>

// moat ctl looks for a thread of this name.
#define SERVER_NAME "moat-control"
#define RUNNER_NAME "moat-errands"

struct errand {
    void (*work)(void *);
    void *argument;
};

static struct {
    const struct control_hooks *hooks;
    pthread_t server;
    pthread_t runner;
    size_t server_id;
    size_t runner_id;
    sem_t ready;
    int error; // of the server's start
    sem_t runner_call;
    struct errand *errand;
    sem_t errand_done;
    bool are_dismissed;
    bool server_is_done;
} threads;

// Signals are blocked, but for those with which glibc changes ids and a scan stops threads.
static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

void control_run_errand(void (*work)(void *), void *argument) {
    // Pairs with the acquire in run_errands.
    __atomic_store_n(&threads.errand, &((struct errand){work, argument}), __ATOMIC_RELEASE);
    sem_post(&threads.runner_call);
    wait_for(&threads.errand_done);
}

// By a signal, since the program may have no descriptor to spare. glibc's handler, which it has set
// by the time there is a thread, ignores one that glibc did not send.
static void wake_server(void) {
    static const struct timespec pause = {.tv_nsec = 50 * 1000 * 1000};
    while (!PEEK(threads.server_is_done) &&
           interruption_send((pid_t)task_process_id(), (pid_t)threads.server_id) == EAGAIN) {
        // The user's queue of signals is full. kill needs no room there, but it only prefers the
        // thread that it names.
        syscall(SYS_kill, threads.server_id, STOP_SIGNAL);
        syscall(SYS_nanosleep, &pause, NULL);
    }
}

static void *run_errands(void *unused) {
    syscall(SYS_prctl, PR_SET_NAME, RUNNER_NAME);
    threads.runner_id = task_thread_id();
    sem_post(&threads.ready);
    // Pairs with the release in release_runner.
    while (!__atomic_load_n(&threads.server_is_done, __ATOMIC_ACQUIRE)) {
        wait_for(&threads.runner_call);
        struct errand *errand = __atomic_exchange_n(&threads.errand, NULL, __ATOMIC_ACQUIRE);
        if (errand != NULL) {
            errand->work(errand->argument);
            sem_post(&threads.errand_done);
        } else {
            wake_server();
        }
    }
    // If the program's own threads have ended meanwhile, glibc calls exit on the last of ours. That
    // must be the one that has the program's descriptors.
    if (threads.server != 0) {
        pthread_join(threads.server, NULL);
    }
    return unused;
}

static void release_runner(void) {
    __atomic_store_n(&threads.server_is_done, true, __ATOMIC_RELEASE);
    sem_post(&threads.runner_call);
}

static void *serve(void *unused) {
    threads.server = pthread_self();
    threads.server_id = task_thread_id();
    int listener = control_socket_open();
    if (listener < 0) {
        threads.error = errno;
    } else {
        syscall(SYS_prctl, PR_SET_NAME, SERVER_NAME);
    }
    sem_post(&threads.ready);
    if (listener >= 0) {
        control_serve(listener, threads.hooks);
        syscall(SYS_close, listener);
    }
    uncounted_threads_prepare_to_end(2);
    release_runner();
    return unused;
}

static void join(void) {
    pthread_join(threads.runner, NULL);
    uncounted_thread_wait_until_gone(threads.server_id);
    uncounted_thread_wait_until_gone(threads.runner_id);
    control_threads_forget();
}

static int complain(const char *step, int error) {
    char buffer[160];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "control=on: cannot ");
    text_add(&message, step);
    text_add(&message, " (");
    text_add(&message, strerrordesc_np(error) ?: "unknown error");
    text_add(&message, "), so moat ctl will not reach this process");
    print_message(buffer);
    return error;
}

int control_threads_start(const struct control_hooks *hooks) {
    threads.hooks = hooks;
    threads.server = 0;
    threads.server_id = 0;
    threads.error = 0;
    threads.errand = NULL;
    threads.server_is_done = false;
    POKE(threads.are_dismissed, false);
    sem_init(&threads.ready, 0, 0);
    sem_init(&threads.runner_call, 0, 0);
    sem_init(&threads.errand_done, 0, 0);

    pthread_t thread = 0;
    int error = uncounted_thread_create(&thread, run_errands, UNCOUNTED_SMALL_STACK);
    if (error != 0) {
        return complain("start a thread", error);
    }
    POKE(threads.runner, thread);
    error = uncounted_thread_create(&thread, serve, UNCOUNTED_SMALL_STACK);
    wait_for(&threads.ready);
    if (error != 0) {
        uncounted_threads_prepare_to_end(1);
        release_runner();
        join();
        return complain("start a thread", error);
    }
    wait_for(&threads.ready);
    if (threads.error != 0) {
        join();
        return complain("open a socket", threads.error);
    }
    return 0;
}

void control_threads_join(void) {
    control_threads_dismiss();
    sem_post(&threads.runner_call); // with no errand, this has it wake the server
    join();
}

void control_threads_forget(void) {
    POKE(threads.runner, 0);
}

void control_threads_dismiss(void) {
    POKE(threads.are_dismissed, true);
}

bool control_threads_are_dismissed(void) {
    return PEEK(threads.are_dismissed);
}

// Only the runner ever calls the program's code, or sets options.
bool control_threads_include_caller(void) {
    return pthread_equal(pthread_self(), PEEK(threads.runner));
}
