// Starts and ends threads that an option asks for.
#pragma once

#include "os/lock.h"

// New threads have the capabilities, and any filter, of the one that starts them.
enum attendant_aim { ATTENDANT_AS_WANTED, ATTENDANT_AFRESH };

struct attendant_kind {
    int (*start)(void); // 0, or an errno value after a message
    void (*dismiss)(void);
    bool (*is_dismissed)(void);
    void (*join)(void); // dismisses them, and returns once they are gone
    bool (*includes_caller)(void);
    void (*forget)(void);
};

struct attendant {
    const struct attendant_kind *kind;
    struct lock settling_lock;
    bool is_wanted;
    size_t started_in; // a process, or 0 once the threads are joined
};

// Only notes it. One thread at a time.
void attendant_want(struct attendant *attendant, bool wanted);

// Whether attendant_settle may have anything to do.
bool attendant_is_in_use(const struct attendant *attendant);

// Starts or ends the threads, as was wanted, and waits until that is done. Call it with no lock
// held, and once the loader has initialised libc. It may allocate, and changes errno.
// 0, or an errno value after a message.
int attendant_settle(struct attendant *attendant, enum attendant_aim aim);

// In a fork child, which has none of the threads.
void attendant_forget(struct attendant *attendant);
