// Follows the cache lines that the allocator touches, as if each thread had a core of its own.
//
// A write is shared if another thread has read or written the line since this one last wrote it:
// on real cores, that is a write which must take the line from another cache.
#ifndef BENCH_LINES_H
#define BENCH_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { THREADS = 64 }; // one bit each

// Only threads that have called this are followed, and only until they call lines_leave.
void lines_join(int thread);
void lines_leave(void);
// Until then, lines are followed but nothing is counted.
void lines_start_counting(void);

// `code` is the address that the access is blamed on.
void lines_read(const volatile void *address, size_t bytes);
void lines_write(const volatile void *address, size_t bytes, void *code);
void lines_lock(const void *lock, void *code);

// Prints, for each line that several threads wrote and each place with shared writes or locks:
//
//   line IS_GLOBAL WRITES
//   site IS_GLOBAL STATIC_ADDRESS_OR_0 CODE SHARED_WRITES LOCKS
void lines_print(FILE *file);

#endif
