#include "inspect/attendant.h"

#include "os/task.h"

#include <pthread.h>

void attendant_want(struct attendant *attendant, bool wanted) {
    if (attendant->is_wanted && !wanted) {
        attendant->kind->dismiss();
    }
    if (attendant->is_wanted != wanted) {
        POKE(attendant->is_wanted, wanted);
    }
}

bool attendant_is_in_use(const struct attendant *attendant) {
    return PEEK(attendant->is_wanted) || PEEK(attendant->started_in) != 0 ||
           PEEK(attendant->settling_lock.word) != 0;
}

// The threads cannot wait for their own end, and see for themselves if it has come. A child that
// was made without fork's handlers has its parent's word for them, and no threads.
static bool may_settle(const struct attendant *attendant) {
    size_t home = PEEK(attendant->started_in);
    return !attendant->kind->includes_caller() && !task_is_borrowing() &&
           (home == 0 || home == task_process_id());
}

int attendant_settle(struct attendant *attendant, enum attendant_aim aim) {
    const struct attendant_kind *kind = attendant->kind;
    if (!may_settle(attendant)) {
        return 0;
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&attendant->settling_lock);
    if (attendant->started_in != 0 &&
        (aim == ATTENDANT_AFRESH || !PEEK(attendant->is_wanted) || kind->is_dismissed())) {
        kind->join();
        POKE(attendant->started_in, 0);
    }
    int error = 0;
    if (attendant->started_in == 0 && PEEK(attendant->is_wanted)) {
        error = kind->start();
        POKE(attendant->started_in, error == 0 ? task_process_id() : 0);
    }
    lock_release(&attendant->settling_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}

void attendant_forget(struct attendant *attendant) {
    if (attendant_is_in_use(attendant)) {
        attendant->settling_lock = (struct lock){0};
        attendant->started_in = 0;
        attendant->kind->forget();
    }
}
