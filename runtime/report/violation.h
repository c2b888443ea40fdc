// One record for every violation, and what follows it.
#pragma once

#include "moat.h"
#include "stack/store.h"

// The call that the program made.
struct call {
    const char *function;
    const void *return_address;
};

// Only in an exported function, or in one that is always inlined into it.
#define CALL(name) ((struct call){name, __builtin_return_address(0)})

enum mistake {
    FREED_TWICE,
    FREED_INTERIOR,  // a pointer into a live block
    FREED_UNUSED,    // a pointer into the heap, where no block starts
    FREED_FOREIGN,   // a pointer outside the heap
    FREED_POISON,    // a pointer that was read from a freed block
    FREED_DESTROYED, // a block of a heap that has been destroyed
    FREED_PROTECTED, // a block of a heap that is read-only or inaccessible
    WRONG_SIZE,
    WRONG_FAMILY,
    BROKEN_CANARY,
    BROKEN_POISON,
    BROKEN_RECORDS,
    OUTSIDE_BLOCK,      // an access that leaves a live block, at either end
    FREED_MEMORY,       // an access to a freed block, or through a pointer that was read from one
    NULL_POINTER,       // an access to the first page
    PAST_COMPILED_SIZE, // what glibc's _chk form would abort
    OTHER_FAULT,
};

// on_error=abort aborts on all of these.
enum severity {
    SEVERITY_HARMLESS, // the call does what it would have done
    SEVERITY_BLOCKED,
    SEVERITY_GRAVE, // only on_error=continue goes on
    SEVERITY_FATAL, // there is no way to go on
};

enum access { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE };

enum { HEAP_NAME_BYTES = 48 };

// Where the last sweep found a pointer to a freed block.
struct holder {
    const char *address; // NULL if none is known
    moat_place place;
    const char *block; // the live block that it is in, or NULL
    size_t block_size;
    stack_id allocated_at;
};

// Only code from moat cc knows of any but the first.
enum home { HOME_HEAP, HOME_STACK, HOME_GLOBAL };

// The block that a violation is about, as far as it is known.
struct subject {
    const char *start; // NULL if there is none
    size_t size;       // SIZE_UNKNOWN for most freed blocks
    bool is_freed;
    stack_id allocated_at;
    stack_id freed_at;
    struct holder holder;
    char heap[HEAP_NAME_BYTES]; // empty for the default heap
    size_t on_error;            // that heap's
    enum home home;
};

#define SIZE_UNKNOWN SIZE_MAX

struct fault_register {
    const char *name;
    uintptr_t value;
};

// Bytes that were copied out of the process. `count` is 0 if they could not be read.
struct excerpt {
    uintptr_t address;
    const uint8_t *bytes;
    size_t count;
};

struct fault {
    int signal;
    const ucontext_t *context;
    const char *mapping;     // what the address is in, in one word; NULL if there is no address
    const char *explanation; // the report's first line, after the kind and the action
    const struct fault_register *registers;
    size_t register_count;
    struct excerpt code;   // from the faulting instruction on
    struct excerpt memory; // around the address, with dump_memory=on
};

struct violation {
    enum mistake mistake;
    enum severity severity;
    struct call call; // no function for a load or store; of a fault, the instruction's address too
    const void *pointer;
    enum access access;
    bool is_at_least; // the call would have gone on for `accessed` bytes or more
    bool is_endless;  // it ends a long row of them at one place
    size_t accessed;  // bytes from `pointer` on; 0 if unknown
    struct subject block;
    size_t claimed_size;       // WRONG_SIZE; of PAST_COMPILED_SIZE, what the compiler knew
    const char *made_by;       // WRONG_FAMILY
    const struct fault *fault; // NULL unless a signal brought it
};

// All keep errno, and are safe in a signal handler. Call them with no lock held.

// Counts the violation, asks the callback, and reports. The caller carries the action out.
moat_action violation_judge(const struct violation *violation);
// Returns only if the program is to go on. Otherwise it aborts, or makes moat_try return.
void violation_report(const struct violation *violation);

void violation_set_callback(moat_callback *callback, void *context);
