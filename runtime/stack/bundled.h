// gcc's libbacktrace and demangler, under the names that bundled.cmake gives them. A function is
// NULL where the compiler came without its library.
#pragma once

#include "stack/reader.h"

#include <link.h>
#include <sys/types.h>

#define BUNDLED INTERNAL __attribute__((weak))

struct backtrace_state;
typedef void error_handler(void *context, const char *message, int error);
typedef int line_handler(void *context, uintptr_t address, const char *file, int line,
                         const char *function);
typedef void symbol_handler(void *context, uintptr_t address, const char *name, uintptr_t start,
                            uintptr_t bytes);
typedef void text_handler(const char *bytes, size_t length, void *context);

BUNDLED struct backtrace_state *bundled_create_state(const char *path, int threaded,
                                                     error_handler *fail, void *context);
BUNDLED int bundled_pcinfo(struct backtrace_state *state, uintptr_t address, line_handler *found,
                           error_handler *fail, void *context);
BUNDLED int bundled_syminfo(struct backtrace_state *state, uintptr_t address, symbol_handler *found,
                            error_handler *fail, void *context);
BUNDLED int bundled_demangle(const char *name, text_handler *add, void *context);

// What libbacktrace calls in place of libc. None is a cancellation point or takes a lock.
int bundled_open(const char *path, int flags, ...);
int bundled_close(int descriptor);
void *bundled_mmap(void *hint, size_t bytes, int protection, int flags, int descriptor,
                   off_t offset);
int bundled_munmap(void *address, size_t bytes);
int bundled_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

// The next bundled_open returns this descriptor. One that was offered before and not taken is
// closed, so -1 withdraws the offer.
void bundled_offer(int descriptor);
// The whole file. Empty on failure.
struct reader bundled_map_file(int descriptor);
// Unmaps all that is still mapped.
void bundled_release(void);
