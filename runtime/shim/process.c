#include "shim/process.h"

#include "fault/fault.h"
#include "heap/heap.h"
#include "os/modules.h"
#include "os/text.h"
#include "report/reporter.h"
#include "shim/entry.h"
#include "shim/fork.h"
#include "shim/new.h"
#include "shim/own.h"
#include "shim/rebind.h"
#include "shim/thread.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool started;
static bool started_blind; // by a call from the loader, with no environment to read yet

static void complain(const char *problem, void *context) {
    (void)context;
    print_message(problem);
}

static const char *options_in(char **environment) {
    static const char prefix[] = "MOAT_OPTIONS=";
    // Whoever starts a setuid program must not weaken it.
    for (; environment != NULL && *environment != NULL && !getauxval(AT_SECURE); environment++) {
        if (strncmp(*environment, prefix, sizeof prefix - 1) == 0) {
            return *environment + sizeof prefix - 1;
        }
    }
    return "";
}

static struct options options_from(char **environment) {
    struct options options = options_initial();
    options_apply(&options, options_in(environment), complain, NULL);
    return options;
}

// Preloaded into a program that has libmoat.a, or a sanitizer. That one's handler would take this
// one's for the program's own, and let it go first.
static bool is_second_copy(void) {
    return !malloc_is_ours() && module_around(sigaction) != module_around(&started);
}

static void configure(const struct options *options) {
    heap_configure(options);
    reporter_configure(options);
    if (!is_second_copy()) {
        fault_configure(options);
    }
}

static void start(char **environment) {
    started = true;
    started_blind = environment == NULL;
    struct options options = options_from(environment);
    heap_start(&options);
    configure(&options);
    threads_start();
    operators_start();
    fork_start();
}

// Creating a thread allocates, so there is only one until this has run.
void process_ensure_started(void) {
    if (!started) {
        start(environ);
    }
}

// The shared library is linked to run this before even libc's constructor, which sets `environ`.
__attribute__((constructor(101))) static void construct(int count, char **arguments,
                                                        char **environment) {
    (void)count;
    (void)arguments;
    int saved_errno = errno;
    if (!started) {
        start(environment);
    } else if (started_blind) {
        struct options options = options_from(environment);
        configure(&options);
    }
    rebind_libraries();
    errno = saved_errno;
}

int process_set_options(const char *text) {
    process_ensure_started();
    lock_acquire(&options_lock);
    struct options options = settings.options;
    bool good = options_apply(&options, text, complain, NULL);
    if (good) {
        configure(&options);
    }
    lock_release(&options_lock);
    return good ? 0 : EINVAL;
}

// A private heap takes every key but those of the whole process.
static bool apply_to_heap(struct options *options, const char *text) {
    options->named &= (1U << FIRST_PROCESS_OPTION) - 1;
    bool good = options_apply(options, text, complain, NULL);
    for (enum option option = FIRST_PROCESS_OPTION; option < OPTION_COUNT; option++) {
        if (options->named & 1U << option) {
            char buffer[OPTION_PROBLEM_BYTES];
            struct text problem = text_in(buffer, sizeof buffer);
            text_add(&problem, option_text_at(option)->key);
            text_add(&problem, " is an option of the whole process, not of a private heap");
            print_message(buffer);
            good = false;
        }
    }
    return good;
}

static bool change_heap_options(struct moat_heap *heap, const char *text) {
    struct options options = heap->settings.options;
    if (!apply_to_heap(&options, text)) {
        return false;
    }
    settings_apply(&heap->settings, &options);
    return true;
}

int process_set_heap_options(struct moat_heap *heap, const char *text) {
    lock_acquire(&options_lock);
    bool good = private_is_live(heap) && change_heap_options(heap, text);
    lock_release(&options_lock);
    return good ? 0 : EINVAL;
}

bool process_derive_options(struct options *options, const char *text) {
    process_ensure_started();
    lock_acquire(&options_lock);
    *options = settings.options;
    lock_release(&options_lock);
    return apply_to_heap(options, text);
}

static int lock_all_memory(int flags) {
    int result = (int)syscall(SYS_mlockall, flags);
    if (result == 0 && (flags & MCL_CURRENT) && !(flags & MCL_ONFAULT)) {
        heap_lock_resident();
    }
    return result;
}

EXPORT_AS(lock_all_memory, mlockall);
