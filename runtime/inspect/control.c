#include "inspect/control.h"

#include "inspect/control_threads.h"
#include "os/lock.h"

#include <pthread.h>

static struct lock settling_lock;
static bool is_wanted;
static bool is_started; // and not joined yet

void control_configure(const struct options *options) {
    bool wanted = options->value[OPTION_CONTROL];
    if (is_wanted && !wanted) {
        control_threads_dismiss();
    }
    POKE(is_wanted, wanted);
}

bool control_is_in_use(void) {
    return PEEK(is_wanted) || PEEK(is_started) || PEEK(settling_lock.word) != 0;
}

int control_settle(const struct control_hooks *hooks) {
    if (control_threads_include_caller()) {
        return 0; // they cannot wait for their own end, and see for themselves if it has come
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&settling_lock);
    if (is_started && (!PEEK(is_wanted) || control_threads_are_dismissed())) {
        control_threads_join();
        POKE(is_started, false);
    }
    int error = 0;
    if (!is_started && PEEK(is_wanted)) {
        error = control_threads_start(hooks);
        POKE(is_started, error == 0);
    }
    lock_release(&settling_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}

void control_forget(void) {
    if (control_is_in_use()) {
        settling_lock = (struct lock){0};
        is_started = false;
        control_threads_forget();
    }
}
