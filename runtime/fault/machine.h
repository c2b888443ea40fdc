// What depends on the processor: x86_64.c and aarch64.c each define all of it.
#pragma once

#include "report/violation.h"

#include <signal.h>

#define ENTRY_COUNT 64
#define ENTRY_BYTES 16

#define SPELLED(number) #number
#define SPELL(macro) SPELLED(macro)

// Signal handlers that each call handler_dispatch with their own number, and then jump where it
// says. So the program's handler finds nothing of Moat's between itself and the kernel's frame.
INTERNAL const char machine_entries[ENTRY_COUNT * ENTRY_BYTES];

struct delivery {
    sighandler_t handler; // NULL to return from the signal
    uintptr_t shift;      // how far the kernel's frame has been moved
};

// `frame` is the stack pointer on entry.
struct delivery handler_dispatch(int signal, siginfo_t *details, ucontext_t *context, size_t entry,
                                 uintptr_t frame);

// Whether the entry was reached from the kernel, and not from a handler that chains to it.
bool machine_is_kernel_frame(uintptr_t frame, const siginfo_t *details, const ucontext_t *context);
// Corrects the pointers in a copy of the kernel's frame, which is `shift` bytes from the original.
void machine_move_frame(ucontext_t *copy, uintptr_t shift);

uintptr_t machine_instruction(const ucontext_t *context);
uintptr_t machine_stack_pointer(const ucontext_t *context);
// Of a page fault. ACCESS_NONE if it was a fetch, or the kernel does not say.
enum access machine_access(const ucontext_t *context);

enum { MOST_REGISTERS = 34, REGISTER_NAME_BYTES = 8 };

// Returns how many it filled.
size_t machine_registers(const ucontext_t *context, struct fault_register *registers);
