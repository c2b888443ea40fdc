// The threads that stopped last time are called first, and /proc is read only if the kernel counts
// more. That is quick, and takes no descriptor's number from under a thread that is running.
#include "inspect/world.h"

#include "inspect/halt.h"
#include "inspect/roster.h"
#include "inspect/tasks.h"
#include "os/interruption.h"
#include "os/lock.h"
#include "os/task.h"

#include <errno.h>
#include <sys/single_threaded.h>

// In microseconds. Naps are added up and no clock is read, so the time that the whole process
// spends off the processor, or in a debugger, does not count.
enum {
    FIRST_NAP = 100,
    LONGEST_NAP = 50 * 1000,
    QUIET_BEFORE_ASKING = 1000,
    PATIENCE = 1000 * 1000,
    PATIENCE_WITH_RUNNABLE = 10 * PATIENCE,
};

enum { MOST_LISTINGS = 1000, MOST_ATTEMPTS = 200 };

static pid_t process;
static pid_t caller;
static pid_t obstacle;  // the thread that the last attempt waited for in vain
static pid_t timed_out; // the one that made the last stop fail
static bool is_caller_listed;

static long longer(long nap) {
    return 2 * nap < LONGEST_NAP ? 2 * nap : LONGEST_NAP;
}

static void sleep_for(long microseconds) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

static bool has_ended(pid_t thread) {
    return syscall(SYS_tgkill, process, thread, 0) != 0 && errno == ESRCH;
}

static int call(struct member *member) {
    if (roster.tally[THREAD_CALLED] == 0 && !halt_install()) {
        return ENOTSUP;
    }
    int error = interruption_send(process, member->id);
    if (error == 0) {
        roster_set(member, THREAD_CALLED);
    }
    return error == ESRCH ? 0 : error;
}

// A thread that may never answer gets no second signal, because they would pile up.
static int call_listed(pid_t thread) {
    if (thread == caller) {
        is_caller_listed = true;
        return 0;
    }
    struct member *member = roster_member(thread);
    if (member == NULL || member->standing != THREAD_ABSENT) {
        return member == NULL ? ENOMEM : 0;
    }
    struct task_status status = task_status_of(thread);
    if (!status.is_inert && !status.has_stop_pending) {
        return call(member);
    }
    roster_set(member, status.is_inert ? THREAD_INERT : THREAD_CALLED);
    if (!status.is_inert && thread == timed_out) {
        obstacle = thread;
        return ETIMEDOUT;
    }
    return 0;
}

static int take_arrivals(void) {
    for (const struct arrival *arrival; (arrival = halt_next_arrival()) != NULL;) {
        struct member *member = roster_member(arrival->id);
        if (member == NULL) {
            return ENOMEM;
        }
        member->thread = arrival->thread;
        roster_set(member, THREAD_HALTED);
    }
    return 0;
}

// EDEADLK if it sleeps with the signal blocked, perhaps on a lock that a halted thread holds.
static int check_on(struct member *member, long quiet) {
    if (has_ended(member->id)) {
        roster_set(member, THREAD_ABSENT);
        return 0;
    }
    if (lock_holds_up_a_borrower()) {
        return EAGAIN;
    }
    if (quiet < QUIET_BEFORE_ASKING) {
        return 0;
    }
    struct task_status status = task_status_of(member->id);
    if (status.is_inert) {
        roster_set(member, THREAD_INERT);
        return 0;
    }
    obstacle = member->id;
    if (status.is_asleep && status.blocks_stop && status.has_stop_pending) {
        return EDEADLK;
    }
    bool only_lacks_processor = status.is_runnable && !status.blocks_stop;
    return quiet < (only_lacks_processor ? PATIENCE_WITH_RUNNABLE : PATIENCE) ? 0 : ETIMEDOUT;
}

static int await_called(void) {
    long quiet = 0;
    int error = take_arrivals();
    for (long nap = FIRST_NAP; error == 0 && roster.tally[THREAD_CALLED] != 0; nap = longer(nap)) {
        size_t missing = roster.tally[THREAD_CALLED];
        halt_await(missing, nap);
        error = take_arrivals();
        quiet = roster.tally[THREAD_CALLED] < missing ? 0 : quiet + nap;
        for (size_t index = 0; quiet != 0 && error == 0 && index < roster.count; index++) {
            if (roster.members[index].standing == THREAD_CALLED) {
                error = check_on(&roster.members[index], quiet);
            }
        }
    }
    return error;
}

// How many of the threads that the kernel has just counted are sure to stand still.
static size_t count_accounted(void) {
    for (size_t index = 0; roster.tally[THREAD_INERT] != 0 && index < roster.count; index++) {
        struct member *member = &roster.members[index];
        if (member->standing == THREAD_INERT && has_ended(member->id)) {
            roster_set(member, THREAD_ABSENT);
        }
    }
    return 1 + roster.tally[THREAD_HALTED] + roster.tally[THREAD_INERT];
}

static int call_the_rest(void) {
    for (int listings = 0; listings < MOST_LISTINGS; listings++) {
        size_t count = 0;
        int error = await_called();
        error = error != 0 ? error : tasks_count(&count);
        if (error != 0 || count == count_accounted()) {
            return error;
        }
        is_caller_listed = false;
        error = tasks_each(call_listed);
        if (error != 0) {
            return error;
        }
        if (listings != 0 && roster.tally[THREAD_CALLED] == 0) {
            sleep_for(FIRST_NAP); // one is on its way out
        }
    }
    return is_caller_listed ? ETIMEDOUT : ESRCH; // or /proc is another pid namespace's
}

static int attempt(void) {
    pid_t previous = process;
    process = (pid_t)task_process_id();
    roster_restart(process == previous);
    if (process != previous && roster_member(process) == NULL) {
        return ENOMEM;
    }
    halt_close_gate();
    int error = 0;
    for (size_t index = 0; error == 0 && index < roster.count; index++) {
        error = roster.members[index].id != caller ? call(&roster.members[index]) : 0;
    }
    error = error != 0 ? error : call_the_rest();
    if (error != 0) {
        halt_open_gate();
    }
    return error;
}

// Lets all run between attempts, until the same thread has been in the way for too long.
static int attempt_patiently(void) {
    long waited = 0;
    long nap = FIRST_NAP;
    for (int attempts = 0; attempts < MOST_ATTEMPTS && waited < PATIENCE; attempts++) {
        pid_t previous = obstacle;
        int error = attempt();
        if (error != EDEADLK) {
            return error;
        }
        nap = obstacle == previous ? longer(nap) : FIRST_NAP;
        waited = obstacle == previous ? waited + nap : 0;
        sleep_for(nap);
    }
    return ETIMEDOUT;
}

int world_stop(struct world *world) {
    *world = (struct world){0};
    if (__libc_single_threaded) {
        return 0;
    }
    if (task_is_borrowing()) {
        return EBUSY; // the threads that share this memory are the parent's
    }
    caller = (pid_t)task_thread_id();
    int error = attempt_patiently();
    timed_out = error == ETIMEDOUT ? obstacle : 0;
    if (error == 0) {
        *world = roster_halted();
    }
    return error;
}

void world_resume(void) {
    halt_open_gate();
}
