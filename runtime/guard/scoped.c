#include "guard/scoped.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

// What glibc's own streams use. Unlike pthread_cleanup_push, these need no setjmp, and a longjmp
// past them runs the handler, where it would leave a stale one behind.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// Three of these may nest, on a thread that has 16 KiB.
enum { STACK_SCRATCH_BYTES = 384 };

struct mapping {
    void *start;
    size_t bytes;
};

static void unmap(void *context) {
    struct mapping *mapping = context;
    munmap(mapping->start, mapping->bytes);
}

int with_scratch(size_t bytes, int (*work)(void *scratch, void *context), void *context) {
    if (bytes <= STACK_SCRATCH_BYTES) {
        _Alignas(max_align_t) char scratch[STACK_SCRATCH_BYTES];
        return work(scratch, context);
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    struct mapping mapping = {mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), bytes};
    if (mapping.start == MAP_FAILED) {
        errno = ENOMEM;
        return -1;
    }
    struct _pthread_cleanup_buffer cleanup;
    _pthread_cleanup_push(&cleanup, unmap, &mapping);
    int result = work(mapping.start, context);
    _pthread_cleanup_pop(&cleanup, true);
    return result;
}

static void unlock(void *stream) {
    funlockfile(stream);
}

int with_stream_locked(FILE *stream, int (*work)(void *context), void *context) {
    struct _pthread_cleanup_buffer cleanup;
    flockfile(stream);
    _pthread_cleanup_push(&cleanup, unlock, stream);
    int result = work(context);
    _pthread_cleanup_pop(&cleanup, true);
    return result;
}
