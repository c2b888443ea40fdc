// Runs a piece of work on memory that stands still: in this process while its other threads are
// stopped, or, if that would take long, in a copy of the process while the program goes on.
#pragma once

#include "inspect/world.h"
#include "stack/machine.h"

#include <sys/types.h>

enum { MOST_SCRATCH = 12 };

struct scan;

// It runs with every lock of the heap held, and must take none. 0 or an errno value.
typedef int scan_work(struct scan *scan);

// The caller sets the first four, and leaves the rest as zeros.
struct scan {
    scan_work *work;
    size_t (*result_bytes)(void); // asked with the locks held
    uintptr_t floor;              // the calling thread's stack is in use from here up; or 0
    size_t most_in_place;         // a process with more resident bytes than this is copied

    void *result; // zeros for the work to fill in, until scan_release
    uint64_t pause_nanoseconds;
    pid_t child; // the copy, while it runs

    // For the work.
    struct world world;
    int pagemap; // a descriptor, or -1
    bool may_be_swapped;
    uintptr_t *saved; // see roots_save_shared
    size_t saved_count;
    size_t scratch_count;
    struct stretch scratch[MOST_SCRATCH];
};

// For `floor`. The function that uses it must not end in a tail call, which would take the
// program's registers off the stack again.
#define STACK_FLOOR() (__builtin_unwind_init(), registers_here().sp)
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

// These are called with no lock held, and change errno. Each gives 0 or an errno value, which is
// ETIMEDOUT if a thread did not stop. Whatever they give, scan_release follows.

// If `child` is then set, the work is still going on.
int scan_start(struct scan *scan);
// For work that reads only the heap's records: no thread is stopped, and no file opened.
int scan_start_blind(struct scan *scan);
// EINPROGRESS only if it is not to wait. ECHILD if the copy has failed, and the process itself may
// do better.
int scan_finish(struct scan *scan, bool waits);
// Both of those, and if the copy fails, the work in place.
int scan_run(struct scan *scan);

void scan_release(struct scan *scan);

// What went wrong, for a message.
const char *scan_problem(int error);

// For the work: zeros that are no root, and last until it ends. NULL if memory is short.
void *scan_scratch(struct scan *scan, size_t bytes);
// Whether a mapping that follows an inaccessible one is scratch or a result, of any scan.
bool scan_is_scratch(uintptr_t start);
