#include "shim/thread.h"

#include "checks/frames.h"
#include "heap/large.h"
#include "heap/misuse.h"
#include "heap/waiting.h"
#include "inspect/roots.h"
#include "shim/process.h"

#include <errno.h>
#include <pthread.h>

// glibc frees a few blocks in a thread after its exit hooks have run. A cache made for those would
// never be destroyed, so a thread that has only freed gets none at first.
enum { FREES_BEFORE_A_CACHE = 32 };

// glibc keeps the values of this many keys in the thread itself.
enum { KEYS_WITHOUT_ALLOCATION = 32 };

THREAD_LOCAL struct cache *own_cache = (struct cache *)&no_cache;
THREAD_LOCAL struct cache *thread_cache = (struct cache *)&no_cache;

static THREAD_LOCAL enum { UNSEEN, HOOKED, ENDED } stage;
static THREAD_LOCAL unsigned frees_without_cache;

static pthread_key_t exit_hook;
static bool has_exit_hook;

static void set_own_cache(struct cache *cache) {
    own_cache = cache;
    thread_cache = thread_heap == NULL ? cache : (struct cache *)&no_cache;
}

static void end_thread(void *unused) {
    (void)unused;
    struct cache *cache = own_cache;
    private_use(NULL);
    set_own_cache((struct cache *)&no_cache);
    stage = ENDED;
    roots_note_thread_end();
    frames_end();
    if (waiting_tally != 0) {
        waiting_tell();
    }
    if (cache != &no_cache) {
        large_abandon(cache->arena);
        cache_destroy(cache);
        report_any_damage(CALL("pthread_exit"));
    }
}

// Destructors run in the order of their keys, for a few rounds. A late key lets Moat's follow the
// program's even in the last round, which may be the first time that the thread allocates.
void threads_start(void) {
    pthread_key_t keys[KEYS_WITHOUT_ALLOCATION];
    size_t count = 0;
    while (count < COUNT_OF(keys) && (count == 0 || keys[count - 1] < COUNT_OF(keys) - 1) &&
           pthread_key_create(&keys[count], end_thread) == 0) {
        count++;
    }
    has_exit_hook = count != 0;
    exit_hook = has_exit_hook ? keys[--count] : 0;
    while (count != 0) {
        pthread_key_delete(keys[--count]);
    }
}

static SLOW_PATH struct cache *meet_thread(bool wants_cache) {
    process_ensure_started();
    if (stage == UNSEEN) {
        stage = ENDED; // pthread_setspecific may allocate, and this thread must not come back here
        int saved_errno = errno;
        stage = has_exit_hook && pthread_setspecific(exit_hook, &exit_hook) == 0 ? HOOKED : ENDED;
        errno = saved_errno;
    }
    struct cache *cache = stage == HOOKED && wants_cache ? cache_create() : NULL;
    if (cache != NULL) {
        set_own_cache(cache);
    }
    return own_cache;
}

struct cache *thread_cache_to_allocate(void) {
    return LIKELY(own_cache != &no_cache) ? own_cache : meet_thread(true);
}

struct cache *thread_cache_to_free(void) {
    if (LIKELY(own_cache != &no_cache)) {
        return own_cache;
    }
    return meet_thread(++frees_without_cache > FREES_BEFORE_A_CACHE);
}

bool thread_will_be_seen_off(void) {
    if (stage == UNSEEN) {
        meet_thread(false);
    }
    return stage == HOOKED;
}

int thread_use_heap(struct moat_heap *heap) {
    thread_will_be_seen_off(); // so that its end gives the heap up
    int error = private_use(heap);
    set_own_cache(own_cache);
    return error;
}
