// exit's frames will lie where returned calls have left pointers, which would hide leaks.
#include "guard/check.h"
#include "heap/settings.h"
#include "options/record.h"

#include <stdlib.h>
#include <string.h>

static SLOW_PATH void clear_below(void) {
    char below[KIB];
    explicit_bzero(below, sizeof below);
}

GUARDED(void, exit, int status) {
    if (record_kind(setting(OPTION_RECORD)) != RECORD_OFF) {
        clear_below();
    }
    NEXT(exit)(status);
}
