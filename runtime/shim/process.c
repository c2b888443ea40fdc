#include "shim/process.h"

#include "heap/heap.h"
#include "os/random.h"
#include "os/text.h"
#include "shim/new.h"
#include "shim/rebind.h"
#include "shim/thread.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// glibc's lock on its list of streams.
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static bool started;
static bool started_blind;       // by a call from the loader, with no environment to read yet
static struct lock options_lock; // taken before the heap's
static uint64_t child_seed;

// A thread that holds the list of streams may be waiting for one that is inside malloc, so fork
// must have that list before the heap's locks. glibc does the same for its own allocator.
static void before_fork(void) {
    _IO_list_lock();
    lock_acquire(&options_lock);
    heap_lock();
    lock_set_holding_all(true);
    child_seed = random_secret();
}

static void release_after_fork(void) {
    lock_set_holding_all(false);
    heap_unlock();
    lock_release(&options_lock);
}

static void after_fork_in_parent(void) {
    release_after_fork();
    _IO_list_unlock();
}

static void after_fork_in_child(void) {
    random_diverge(child_seed);
    heap_forget_other_threads(thread_cache);
    release_after_fork();
    heap_restore_locking();
    _IO_list_resetlock();
}

static void complain(const char *problem, void *context) {
    (void)context;
    print_message(problem);
}

static const char *options_in(char **environment) {
    static const char prefix[] = "MOAT_OPTIONS=";
    // Whoever starts a setuid program must not weaken it.
    for (; environment != NULL && *environment != NULL && !getauxval(AT_SECURE); environment++) {
        if (strncmp(*environment, prefix, sizeof prefix - 1) == 0) {
            return *environment + sizeof prefix - 1;
        }
    }
    return "";
}

static struct options options_from(char **environment) {
    struct options options = options_initial();
    options_apply(&options, options_in(environment), complain, NULL);
    return options;
}

static void start(char **environment) {
    started = true;
    started_blind = environment == NULL;
    struct options options = options_from(environment);
    heap_start(&options);
    threads_start();
    operators_start();
    // The first handlers to be registered are the last to run before a fork, and the first after.
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

// Creating a thread allocates, so there is only one until this has run.
void process_ensure_started(void) {
    if (!started) {
        start(environ);
    }
}

// The shared library is linked to run this before even libc's constructor, which sets `environ`.
__attribute__((constructor(101))) static void construct(int count, char **arguments,
                                                        char **environment) {
    (void)count;
    (void)arguments;
    int saved_errno = errno;
    if (!started) {
        start(environment);
    } else if (started_blind) {
        struct options options = options_from(environment);
        heap_configure(&options);
    }
    rebind_libraries();
    errno = saved_errno;
}

int process_set_options(const char *text) {
    process_ensure_started();
    lock_acquire(&options_lock);
    struct options options = settings.options;
    bool good = options_apply(&options, text, complain, NULL);
    if (good) {
        heap_configure(&options);
    }
    lock_release(&options_lock);
    return good ? 0 : EINVAL;
}
