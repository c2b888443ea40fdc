#include "os/recovery.h"

#include "os/lock.h"
#include "os/signal_mask.h"
#include "os/task.h"

#include <pthread.h>
#include <setjmp.h>
#include <unwind.h>

// glibc's older cleanup handlers. Unlike the newer, they also run when longjmp passes them.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

#if defined(__x86_64__)
struct float_controls {
    uint32_t sse;
    uint16_t x87;
};

static void save_float_controls(struct float_controls *controls) {
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(controls->sse), "=m"(controls->x87));
}

static void restore_float_controls(const struct float_controls *controls) {
    __asm__ volatile("ldmxcsr %0; fninit; fldcw %1" : : "m"(controls->sse), "m"(controls->x87));
}
#else
struct float_controls {
    uint64_t fpcr;
};

static void save_float_controls(struct float_controls *controls) {
    __asm__ volatile("mrs %0, fpcr" : "=r"(controls->fpcr));
}

static void restore_float_controls(const struct float_controls *controls) {
    __asm__ volatile("msr fpcr, %0" : : "r"(controls->fpcr));
}
#endif

struct mark {
    uintptr_t seal; // first, so that an array of the work's that overruns breaks it before the rest
    struct mark *outer;
    volatile int signal;
    uint64_t blocked;
    struct float_controls controls;
    struct _pthread_cleanup_buffer cleanup;
    __pthread_unwind_buf_t newer_cleanups;
    sigjmp_buf landing;
};

THREAD_LOCAL struct mark *recovery_innermost;

static uintptr_t seal_of(struct mark *mark) {
    return ~(uintptr_t)mark;
}

// The fences keep a signal handler on this thread from seeing a mark that is half made.
static void set_innermost(struct mark *mark) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    recovery_innermost = mark;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// Every way out comes here: a return, an escape, longjmp, an exception, the end of the thread.
static void leave(void *argument) {
    struct mark *mark = argument;
    set_innermost(mark->outer);
    mark->seal = 0;
    if (mark->blocked & FAULT_SIGNALS) {
        signal_mask_change(SIG_BLOCK, mark->blocked & FAULT_SIGNALS);
    }
}

// The personality routine of call_work. A cleanup attribute would do, but needs libgcc_s.
__attribute__((used)) static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action actions) {
    (void)version;
    // glibc itself runs the cleanup when it forces the unwinding.
    if ((actions & _UA_CLEANUP_PHASE) && !(actions & _UA_FORCE_UNWIND) && recovery_innermost) {
        _pthread_cleanup_pop(&recovery_innermost->cleanup, true);
    }
    return _URC_CONTINUE_UNWIND;
}

static SLOW_PATH void call_work(void (*work)(void *), void *argument) {
    work(argument);
    // 0x1b: a 32-bit offset from here. Coming last, it also keeps the call from being a jump.
    __asm__ volatile(".cfi_personality 0x1b, on_unwind");
}

int recovery_try(void (*work)(void *), void *argument) {
    struct mark mark;
    mark.seal = seal_of(&mark);
    mark.outer = recovery_innermost;
    mark.signal = 0;
    // The kernel ends a process that faults with the signal blocked.
    mark.blocked = signal_mask_change(SIG_UNBLOCK, FAULT_SIGNALS);
    save_float_controls(&mark.controls);
    // Notes the head of pthread_cleanup_push's list, where an escape may leave dead entries.
    __pthread_register_cancel(&mark.newer_cleanups);
    __pthread_unregister_cancel(&mark.newer_cleanups);
    _pthread_cleanup_push(&mark.cleanup, leave, &mark);
    if (sigsetjmp(mark.landing, false) == 0) {
        set_innermost(&mark);
        call_work(work, argument);
    } else {
        __pthread_unregister_cancel(&mark.newer_cleanups);
        restore_float_controls(&mark.controls);
        signal_mask_change(SIG_SETMASK, mark.blocked);
    }
    _pthread_cleanup_pop(&mark.cleanup, true);
    return mark.signal;
}

bool recovery_is_possible(void) {
    struct mark *mark = recovery_innermost;
    return mark != NULL && mark->seal == seal_of(mark) && !lock_is_any_held() &&
           !task_is_borrowing();
}

void recovery_escape(int signal) {
    if (!recovery_is_possible()) {
        return;
    }
    struct mark *mark = recovery_innermost;
    mark->signal = signal;
    // If the mark is at the very end of the stack, the landing may overflow it again.
    set_innermost(mark->outer);
    signal_mask_change(SIG_UNBLOCK, FAULT_SIGNALS);
    siglongjmp(mark->landing, 1);
}
