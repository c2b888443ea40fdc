#include "fault/handover.h"

#include "fault/machine.h"
#include "os/pages.h"

#include <pthread.h>

// How much stack a handler is believed to use before it raises the signal.
static const size_t HANDLER_REACH = 64 * KIB;

// One for the process, to spare thread-local data. Threads that race may lose an explanation.
static struct {
    pthread_t thread;
    int signal;
    int code;
    void *address;
    uintptr_t instruction;
    const ucontext_t *context;
} last;

void handover_note(const struct crash *crash, uintptr_t shift) {
    POKE(last.thread, pthread_self());
    POKE(last.signal, crash->signal);
    POKE(last.code, crash->details->si_code);
    POKE(last.address, crash->details->si_addr);
    POKE(last.instruction, machine_instruction(crash->context));
    POKE(last.context, (const ucontext_t *)((uintptr_t)crash->context + shift));
}

// A signal that was blocked in the handler arrives when that has returned, at the instruction that
// faulted. One that was not arrives at once, and the fault's frame is still just above.
static const ucontext_t *context_of_fault(const ucontext_t *raised) {
    uintptr_t instruction = PEEK(last.instruction);
    if (machine_instruction(raised) == instruction) {
        return raised;
    }
    const ucontext_t *earlier = PEEK(last.context);
    bool is_live = (uintptr_t)earlier - machine_stack_pointer(raised) < HANDLER_REACH &&
                   page_is_readable(earlier) && page_is_readable(&earlier->uc_mcontext + 1);
    return is_live && machine_instruction(earlier) == instruction ? earlier : NULL;
}

bool handover_recall(const struct crash *raised, struct crash *fault, siginfo_t *details) {
    if (PEEK(last.thread) != pthread_self() || PEEK(last.signal) != raised->signal) {
        return false;
    }
    POKE(last.signal, 0);
    details->si_code = PEEK(last.code);
    details->si_addr = PEEK(last.address);
    *fault = (struct crash){
        .signal = raised->signal, .details = details, .context = context_of_fault(raised->context)};
    return fault->context != NULL;
}
