#include "inspect/control.h"

#include "inspect/control_threads.h"
#include "os/lock.h"
#include "os/task.h"

#include <pthread.h>

static struct lock settling_lock;
static bool is_wanted;
static size_t started_in; // a process, or 0 once the threads are joined

void control_configure(const struct options *options) {
    bool wanted = options->value[OPTION_CONTROL];
    if (is_wanted && !wanted) {
        control_threads_dismiss();
    }
    POKE(is_wanted, wanted);
}

bool control_is_in_use(void) {
    return PEEK(is_wanted) || PEEK(started_in) != 0 || PEEK(settling_lock.word) != 0;
}

// The threads cannot wait for their own end, and see for themselves if it has come. A child that
// was made without fork's handlers has its parent's word for them, and no threads.
static bool may_settle(void) {
    size_t home = PEEK(started_in);
    return !control_threads_include_caller() && !task_is_borrowing() &&
           (home == 0 || home == task_process_id());
}

int control_settle(const struct control_hooks *hooks, enum control_aim aim) {
    if (!may_settle()) {
        return 0;
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&settling_lock);
    if (started_in != 0 &&
        (aim == CONTROL_AFRESH || !PEEK(is_wanted) || control_threads_are_dismissed())) {
        control_threads_join();
        POKE(started_in, 0);
    }
    int error = 0;
    if (started_in == 0 && PEEK(is_wanted)) {
        error = control_threads_start(hooks);
        POKE(started_in, error == 0 ? task_process_id() : 0);
    }
    lock_release(&settling_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}

void control_forget(void) {
    if (control_is_in_use()) {
        settling_lock = (struct lock){0};
        started_in = 0;
        control_threads_forget();
    }
}
