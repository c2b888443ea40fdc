#include "shim/fork.h"

#include "heap/heap.h"
#include "os/random.h"
#include "reclaim/cache_registry.h"
#include "reclaim/discardable.h"
#include "report/reporter.h"
#include "shim/own.h"
#include "shim/process.h"
#include "shim/thread.h"

#include <pthread.h>
#include <stdio.h>

// glibc's lock on its list of streams.
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

FILE *_IO_popen(const char *command, const char *mode);

struct lock options_lock;
static struct lock popen_lock;
static uint64_t child_seed;

// A thread that holds the list of streams may be waiting for one that is inside malloc, so fork
// must have that list before the heap's locks. glibc does the same for its own allocator.
static void before_fork(void) {
    lock_acquire(&popen_lock);
    _IO_list_lock();
    caches_lock();
    discardables_lock();
    lock_acquire(&options_lock);
    heap_lock();
    lock_set_holding_all(true);
    child_seed = random_secret();
}

static void release_after_fork(void) {
    lock_set_holding_all(false);
    heap_unlock();
    lock_release(&options_lock);
    discardables_unlock();
    caches_unlock();
    lock_release(&popen_lock);
}

static void after_fork_in_parent(void) {
    release_after_fork();
    _IO_list_unlock();
}

static void after_fork_in_child(void) {
    random_diverge(child_seed);
    heap_forget_other_threads(own_cache);
    caches_forget_other_threads();
    discardables_forget_other_threads();
    release_after_fork();
    heap_resume_in_child();
    reporter_forget();
    _IO_list_resetlock();
    process_resume_in_child();
}

void fork_start(void) {
    // The first handlers to be registered are the last to run before a fork, and the first after.
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

// Newer glibc's popen allocates under a lock that fork takes after the handlers have run. So no
// thread may be inside it by then.
static FILE *open_pipe(const char *command, const char *mode) {
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&popen_lock);
    FILE *stream = _IO_popen(command, mode);
    lock_release(&popen_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return stream;
}

EXPORT_AS(open_pipe, popen);
