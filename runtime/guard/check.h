// What every wrapper is made of: ask for the room, compare, and call the next definition.
#pragma once

#include "heap/bounds.h"
#include "heap/settings.h"
#include "os/next.h"
#include "report/violation.h"

// Defines the exported function `name`. Under a name of its own in C, so that it inherits nothing
// from glibc's declaration: not its inline forms, and not its promise that no pointer is NULL.
#define GUARDED(result, name, ...)                            \
    EXPORT result guarded_##name(__VA_ARGS__) __asm__(#name); \
    result guarded_##name(__VA_ARGS__)

// For a wrapper whose name only a later glibc has. Just the programs that ask for it in that
// version reach it, so nobody finds a function that glibc lacks, or loses a library's own.
// versions.map lists the versions.
#ifdef HAS_VERSIONS
#define ONLY_IN_VERSION(name, version) __asm__(".symver " #name ", " #name "@" version ", remove")
#else
#define ONLY_IN_VERSION(name, version) __asm__(".hidden " #name)
#endif

#define UNLIMITED SIZE_MAX

// For a pointer that only the kernel will follow, which refuses NULL by itself.
// UNLIMITED outside the heap and checked code's variables, and everywhere with check_libc=off.
size_t heap_room_for(const void *pointer);

// How many bytes a call may touch from `pointer` on.
size_t room_for(const void *pointer);

// What a call does with the memory, which decides how bad too little room is.
enum use {
    USE_WRITE,   // only the part that fits is written
    USE_READ,    // past a live block: zeros, unequal, not found. Grave if it is freed or NULL
    USE_RECEIVE, // a system call or a stream writes it: a short count, or EFAULT
    USE_SEND,    // a system call or a stream reads it: the same
};

// Each reports, keeps errno, and returns only if the call is to go on within its room.
// Call them with no stream locked, and before any byte is written: they may leave by moat_try.

// The call would touch `bytes` from `pointer` on, which is more than its room.
void report_overreach(struct call call, enum use use, const void *pointer, size_t bytes);
// The same, where it would touch `bytes` or more: a string that has no end in its room, or input
// that has not been read.
void report_runaway(struct call call, enum use use, const void *pointer, size_t bytes);
// glibc's _chk form would abort, because `bytes` is more than the compiler's `known` size.
void report_fortified(struct call call, enum use use, const void *pointer, size_t bytes,
                      size_t known);
