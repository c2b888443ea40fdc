#include "fault/disposition.h"

#include "fault/machine.h"
#include "os/signal_mask.h"

// glibc's sigaction, under the name that it also has in a static program.
int __sigaction(int signal, const struct sigaction *wanted, struct sigaction *before);

// The flags that the kernel is not told truthfully. It keeps the others, and the mask.
static const unsigned REPLACED_FLAGS[] = {SA_SIGINFO, SA_ONSTACK, SA_RESETHAND};
// The kernel's SA_RESTORER, which glibc adds to every action that it sets.
enum { RESTORER_FLAG = 0x04000000 };

// A record is a handler's address, then a bit for each replaced flag, then one that is always set.
enum { FIRST_FLAG_BIT = 60 };
static const uint64_t IN_USE = (uint64_t)1 << 63;

// Each is written once. The first stays zero, and is the default that a process starts with.
static uint64_t records[ENTRY_COUNT];
static unsigned duties;

// Changes of `duties` are ordered with the system calls round them, so that of two threads that
// race, one sees what the other has done.
static unsigned current_duties(void) {
    return __atomic_load_n(&duties, __ATOMIC_SEQ_CST);
}

bool disposition_has_duty(enum duty duty) {
    return current_duties() & duty;
}

struct disposition disposition_of_entry(size_t entry) {
    uint64_t record = PEEK(records[entry]);
    struct disposition disposition = {(sighandler_t)(record % ((uint64_t)1 << FIRST_FLAG_BIT)), 0};
    for (size_t index = 0; index < COUNT_OF(REPLACED_FLAGS); index++) {
        disposition.flags |= record >> (FIRST_FLAG_BIT + index) & 1 ? REPLACED_FLAGS[index] : 0;
    }
    return disposition;
}

// ENTRY_COUNT if all are taken.
static size_t entry_for(const struct sigaction *action) {
    uint64_t record = IN_USE | (uintptr_t)action->sa_handler;
    for (size_t index = 0; index < COUNT_OF(REPLACED_FLAGS); index++) {
        bool is_set = (unsigned)action->sa_flags & REPLACED_FLAGS[index];
        record |= (uint64_t)is_set << (FIRST_FLAG_BIT + index);
    }
    size_t entry = 1;
    for (; entry < ENTRY_COUNT; entry++) {
        uint64_t found = 0;
        // The kernel orders this before any signal that comes through the entry.
        if (__atomic_compare_exchange_n(&records[entry], &found, record, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == record) {
            break;
        }
    }
    return entry;
}

static void replace(struct sigaction *action, struct disposition disposition) {
    unsigned kept = (unsigned)action->sa_flags & ~(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
    action->sa_handler = disposition.handler;
    action->sa_flags = (int)(kept | disposition.flags);
}

// Turns the kernel's action into the program's.
static void unwrap(struct sigaction *action) {
    size_t entry = ((uintptr_t)action->sa_handler - (uintptr_t)machine_entries) / ENTRY_BYTES;
    if (entry < ENTRY_COUNT) {
        replace(action, disposition_of_entry(entry));
    }
    if (entry == 0) {
        action->sa_flags = 0;
        action->sa_restorer = NULL;
    }
}

static bool is_wanted(int signal, sighandler_t handler, unsigned duty) {
    if (signal == SIGABRT) {
        return (duty & DUTY_RECOVER) && handler == SIG_DFL;
    }
    // Only a signal that is really ignored stays so through exec.
    return duty != 0 && handler != SIG_IGN && (uintptr_t)handler >> FIRST_FLAG_BIT == 0;
}

// Turns the program's action into the kernel's.
static void wrap(int signal, struct sigaction *action, unsigned duty, bool is_inherited) {
    if (!is_wanted(signal, action->sa_handler, duty)) {
        return;
    }
    size_t entry = is_inherited ? 0 : entry_for(action);
    if (entry < ENTRY_COUNT) {
        // A handler that stays on the thread's stack is left there, unless moat_try needs to
        // survive that stack's overflow. Then machine_move_frame takes it back there.
        bool changes_stack = action->sa_handler == SIG_DFL || (action->sa_flags & SA_ONSTACK) ||
                             (signal == SIGSEGV && (duty & DUTY_RECOVER));
        replace(action, (struct disposition){(sighandler_t)(machine_entries + entry * ENTRY_BYTES),
                                             SA_SIGINFO | (changes_stack ? SA_ONSTACK : 0)});
    }
}

static bool are_alike(const struct sigaction *first, const struct sigaction *second) {
    return first->sa_handler == second->sa_handler &&
           ((first->sa_flags ^ second->sa_flags) & ~RESTORER_FLAG) == 0;
}

// Brings the kernel's action into line with the duties. If another thread sets one meanwhile, this
// displaces it, and so goes round again to put it back.
static void refresh(int signal) {
    struct sigaction installed;
    if (__sigaction(signal, NULL, &installed) != 0) {
        return;
    }
    for (struct sigaction latest = installed;;) {
        struct sigaction action = latest;
        unwrap(&action);
        wrap(signal, &action, current_duties(), action.sa_handler == SIG_DFL && !action.sa_flags);
        if (are_alike(&action, &installed) || __sigaction(signal, &action, &latest) != 0 ||
            are_alike(&latest, &installed)) {
            return;
        }
        installed = action;
    }
}

static bool may_be_wanted(int signal) {
    return signal > 0 && signal < NSIG &&
           (SIGNAL_BIT(signal) & (FAULT_SIGNALS | SIGNAL_BIT(SIGABRT)));
}

void disposition_set_duty(enum duty duty, bool is_on) {
    if (is_on) {
        __atomic_fetch_or(&duties, duty, __ATOMIC_SEQ_CST);
    } else {
        __atomic_fetch_and(&duties, ~(unsigned)duty, __ATOMIC_SEQ_CST);
    }
    for (int signal = 1; signal < NSIG; signal++) {
        if (may_be_wanted(signal)) {
            refresh(signal);
        }
    }
}

int disposition_exchange(int signal, const struct sigaction *wanted, struct sigaction *before) {
    if (!may_be_wanted(signal)) {
        return __sigaction(signal, wanted, before);
    }
    unsigned duty = current_duties();
    struct sigaction action;
    if (wanted != NULL) {
        action = *wanted;
        unwrap(&action); // it may have come from the system call itself
        wrap(signal, &action, duty, false);
    }
    int result = __sigaction(signal, wanted != NULL ? &action : NULL, before);
    if (result == 0 && before != NULL) {
        unwrap(before);
    }
    if (duty != current_duties()) {
        refresh(signal);
    }
    return result;
}

void disposition_reset(int signal) {
    struct sigaction action;
    if (disposition_exchange(signal, NULL, &action) == 0) {
        action.sa_handler = SIG_DFL;
        disposition_exchange(signal, &action, NULL);
    }
}

void disposition_abandon(int signal) {
    __sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}
