// Threads, child processes and plugins, each of which must start.
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <sys/types.h>

pthread_t start_thread(void *(*work)(void *), void *argument);
pthread_t start_thread_with_stack(void *(*work)(void *), void *argument, size_t stack_size);
void *join_thread(pthread_t thread);
void *run_on_thread(void *(*work)(void *), void *argument);
// Starts them all, and then waits for them all.
void run_on_threads(void *(*work)(void *), size_t count);

// Threads that allocate and free until they are stopped. All are at work when the start returns.
void start_busy_threads(void);
void stop_busy_threads(void);

// Each gives the exit status, or 128 plus the signal, as a shell does.
int wait_for(pid_t child);
int run_in_child(void (*work)(void));

// Opens a plugin that was built beside the test program.
void *open_plugin(const char *file_name, int flags);
void *find_symbol(void *library, const char *name);
#define FIND_FUNCTION(library, name) (__extension__(__typeof__(name) *) find_symbol(library, #name))
