// Where code from `moat cc` announces itself, its globals and its stack arrays.
#include "checks/frames.h"
#include "checks/globals.h"
#include "os/text.h"
#include "shim/process.h"
#include "shim/thread.h"

#include <unistd.h>

EXPORT void __moat_attach(int version, struct moat_global *first, struct moat_global *end) {
    if (version > MOAT_CHECKS_VERSION) {
        print_message("this program was compiled by a newer moat cc, and needs a newer libmoat");
        _exit(STATUS_CANNOT_START);
    }
    process_admit_checked_code();
    globals_add(first, (size_t)(end - first));
}

EXPORT void __moat_detach(const struct moat_global *first) {
    globals_remove(first);
}

EXPORT void __moat_enter(void *start, size_t size, const void *frame) {
    if (UNLIKELY(frames.arrays == NULL) && thread_will_be_seen_off()) {
        frames_begin();
    }
    frames_enter(start, size, frame, __builtin_return_address(0));
}

EXPORT void __moat_leave(const void *low, const void *high, const void *frame) {
    frames_leave(low, high, frame);
}
