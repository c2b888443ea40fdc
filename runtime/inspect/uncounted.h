// Threads that do not keep the process alive. glibc counts threads, and calls exit on the one that
// brings the count to zero; these are left out of that count. In all else they are ordinary, so
// that they follow setuid.
#pragma once

#include <pthread.h>

// The full one is for the program's callbacks.
enum uncounted_stack { UNCOUNTED_SMALL_STACK = 384 * 1024, UNCOUNTED_FULL_STACK = 8 * 1024 * 1024 };

// Joinable, and with the program's signals blocked. 0 or an errno value.
int uncounted_thread_create(pthread_t *thread, void *(*work)(void *), enum uncounted_stack stack);

// Before that many of them return. If the process is already on its way out, this never returns.
void uncounted_threads_prepare_to_end(unsigned count);

// pthread_join returns a little earlier, when unshare would still find the process threaded.
void uncounted_thread_wait_until_gone(size_t thread_id);
