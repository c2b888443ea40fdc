// Decides where a signal goes: Moat's explanation, the program's handler, moat_try, or the end.
#include "fault/crash.h"
#include "fault/disposition.h"
#include "fault/handover.h"
#include "fault/machine.h"
#include "fault/signal_stack.h"
#include "heap/address_map.h"
#include "heap/sample.h"
#include "os/bytes.h"
#include "os/lock.h"
#include "os/pages.h"
#include "os/recovery.h"
#include "os/signal_mask.h"
#include "os/task.h"

#include <errno.h>
#include <sys/single_threaded.h>

// A leaf function may use the bytes below the stack pointer, and the processor's saved state needs
// this alignment.
enum { RED_ZONE_BYTES = 128, FRAME_ALIGNMENT = 64 };

// The fault that was explained and then given to the program's handler. If that gives up, the same
// fault comes again.
static THREAD_LOCAL uintptr_t already_explained;

static uintptr_t digest_of(const struct crash *crash) {
    return ~(machine_instruction(crash->context) ^ (uintptr_t)crash->details->si_addr);
}

static bool is_fault(const struct crash *crash) {
    return crash->signal != SIGABRT && crash->details->si_code > 0;
}

static void explain(struct crash *crash) {
    signal_stack_borrow(crash_judge, crash);
}

static bool is_on(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

// Copies the kernel's frame from the alternate stack to the one that was interrupted, where a
// handler without SA_ONSTACK expects it. False if there is no room, which the kernel finds fatal.
static bool move_to_interrupted_stack(const struct crash *crash, uintptr_t frame,
                                      uintptr_t *shift) {
    const stack_t *alternate = &crash->context->uc_stack;
    uintptr_t interrupted = machine_stack_pointer(crash->context);
    if (!machine_is_kernel_frame(frame, crash->details, crash->context) ||
        !is_on(alternate, frame) || is_on(alternate, interrupted)) {
        return true;
    }
    uintptr_t top = (uintptr_t)alternate->ss_sp + alternate->ss_size;
    *shift = round_down(interrupted - RED_ZONE_BYTES - top, FRAME_ALIGNMENT);
    uintptr_t copy = frame + *shift;
    for (size_t offset = 0; offset < top - frame + copy % page_size; offset += page_size) {
        if (!page_is_readable((void *)max_size(copy, round_down(copy, page_size) + offset))) {
            return false;
        }
    }
    bytes_copy((void *)copy, (void *)frame, top - frame);
    machine_move_frame((ucontext_t *)((uintptr_t)crash->context + *shift), *shift);
    return true;
}

// By raise or abort, as when a handler gives up. What kill sends may be meant for any thread.
static bool is_raised(const siginfo_t *details) {
    return (details->si_code == SI_TKILL ||
            (details->si_code == SI_USER && __libc_single_threaded)) &&
           details->si_pid == getpid();
}

static bool is_sure_to_recur(const struct crash *crash) {
    int code = crash->details->si_code;
    bool is_page_fault = crash->signal == SIGSEGV ? code == SEGV_MAPERR || code == SEGV_ACCERR
                                                  : crash->signal == SIGBUS && code == BUS_ADRERR;
    return crash_is_of_tags(crash) || (is_page_fault && !page_is_readable(crash->details->si_addr));
}

// The signal comes again when the handler has returned, so a core dump shows the program's own
// registers and the kernel's own details. It is queued only if need be, which qemu cannot bear.
static void die(const struct crash *crash) {
    signal_mask_change(SIG_BLOCK, UINT64_MAX);
    disposition_abandon(crash->signal);
    size_t process = task_process_id();
    size_t thread = task_thread_id();
    if (!is_sure_to_recur(crash) &&
        syscall(SYS_rt_tgsigqueueinfo, process, thread, crash->signal, crash->details) != 0 &&
        !is_fault(crash)) {
        syscall(SYS_tgkill, process, thread, crash->signal);
    }
}

static void explain_at_the_end(struct crash *crash) {
    if (disposition_has_duty(DUTY_EXPLAIN) && already_explained != digest_of(crash)) {
        if (lock_is_any_held()) {
            lock_set_holding_all(true); // there is no way back, and the report must not wait
        }
        explain(crash);
    }
    already_explained = 0;
}

static SLOW_PATH void end(struct crash *crash) {
    if (is_fault(crash)) {
        explain_at_the_end(crash);
        recovery_escape(crash->signal);
    } else if (is_raised(crash->details)) {
        struct crash fault;
        siginfo_t details;
        if (handover_recall(crash, &fault, &details)) {
            explain_at_the_end(&fault);
        }
        recovery_escape(crash->signal);
    }
    die(crash);
}

// Runtimes fault on NULL and on their own mappings all the time, and pay no system call for it.
static bool may_be_own(const struct crash *crash) {
    const void *address = crash->details->si_addr;
    return crash->signal == SIGSEGV && crash_has_address(crash) &&
           (uintptr_t)address >= NULL_REACH &&
           (crash->details->si_code == SEGV_MAPERR || entry_at(unit_of(address)) != TAG_FOREIGN);
}

// Explains a fault on a page that Moat has protected. Returns whether the program may go on.
static bool take_own_fault(struct crash *crash) {
    const void *address = crash->details->si_addr;
    if (!may_be_own(crash) || !disposition_has_duty(DUTY_EXPLAIN) || lock_is_any_held()) {
        return false;
    }
    enum place place = explain_place(address);
    if (place == PLACE_FOREIGN || (place == PLACE_ORDINARY && !crash_is_of_tags(crash))) {
        return false;
    }
    crash->can_be_absorbed = place == PLACE_SAMPLED && sample_can_absorb(address);
    explain(crash);
    bool goes_on =
        crash->action != MOAT_ABORTED && crash->can_be_absorbed && sample_absorb(address);
    already_explained = goes_on ? 0 : digest_of(crash);
    return goes_on;
}

static struct delivery dispatch(struct crash *crash, struct disposition program, uintptr_t frame) {
    bool is_handled = program.handler != SIG_DFL;
    if (is_fault(crash) && (is_handled || already_explained != digest_of(crash)) &&
        take_own_fault(crash)) {
        return (struct delivery){0};
    }
    uintptr_t shift = 0;
    if (!is_handled ||
        (!(program.flags & SA_ONSTACK) && !move_to_interrupted_stack(crash, frame, &shift))) {
        end(crash);
        return (struct delivery){0};
    }
    if (program.flags & SA_RESETHAND) {
        disposition_reset(crash->signal);
    }
    if (is_fault(crash)) {
        handover_note(crash, shift);
    }
    return (struct delivery){program.handler, shift};
}

struct delivery handler_dispatch(int signal, siginfo_t *details, ucontext_t *context, size_t entry,
                                 uintptr_t frame) {
    int saved_errno = errno;
    struct crash crash = {.signal = signal, .details = details, .context = context};
    struct delivery delivery = dispatch(&crash, disposition_of_entry(entry), frame);
    errno = saved_errno;
    return delivery;
}
