#include "os/recovery.h"

bool recovery_is_possible(void) {
    return false;
}

void recovery_escape(int signal) {
    (void)signal;
}
