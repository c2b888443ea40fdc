#include "shim/process.h"

#include "fault/fault.h"
#include "heap/heap.h"
#include "heap/shadow.h"
#include "inspect/control.h"
#include "inspect/recorder.h"
#include "inspect/sweep.h"
#include "os/confinement.h"
#include "os/modules.h"
#include "os/program_name.h"
#include "os/text.h"
#include "reclaim/trimmer.h"
#include "report/reporter.h"
#include "shim/beacon.h"
#include "shim/entry.h"
#include "shim/first_options.h"
#include "shim/fork.h"
#include "shim/new.h"
#include "shim/own.h"
#include "shim/rebind.h"
#include "shim/thread.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

// Code from moat cc defines it. That code may run before its own constructor, as a replaced
// operator new does.
extern const char __moat_checked[] __attribute__((weak, visibility("default")));

static bool started;
static bool started_blind; // by a call from the loader, with no environment to read yet

static struct options options_from(char **environment) {
    return first_options(environment, __moat_checked != NULL || has_shadow());
}

// Preloaded into a program that has libmoat.a, or a sanitizer. That one's handler would take this
// one's for the program's own, and let it go first.
static bool is_second_copy(void) {
    return !malloc_is_ours() && module_around(sigaction) != module_around(&started);
}

static struct options current_options(void);
static bool change_options_for_control(const char *text, option_complaint *complaint,
                                       void *context);

static struct cache *current_cache(void) {
    return own_cache;
}

static void configure(const struct options *options) {
    static const struct control_hooks control_hooks = {current_options, change_options_for_control,
                                                       own_malloc_trim};
    static const struct trimmer_hooks trimmer_hooks = {current_cache, own_malloc_trim};
    heap_configure(options);
    reporter_configure(options);
    beacon_update(options);
    if (!is_second_copy()) {
        fault_configure(options);
        control_configure(options, &control_hooks);
        trimmer_configure(options, &trimmer_hooks);
    }
}

static struct options current_options(void) {
    lock_acquire(&options_lock);
    struct options options = settings.options;
    lock_release(&options_lock);
    return options;
}

static void complain_of(enum option option, const char *reason, option_complaint *complaint,
                        void *context) {
    char buffer[OPTION_PROBLEM_BYTES];
    struct text problem = text_in(buffer, sizeof buffer);
    text_add(&problem, option_text_at(option)->key);
    text_add(&problem, reason);
    complaint(buffer, context);
}

static bool change_options(const char *text, option_complaint *complaint, void *context) {
    lock_acquire(&options_lock);
    struct options options = settings.options;
    bool good = options_apply(&options, text, complaint, context);
    for (enum option option = FIRST_FIXED_OPTION; option < OPTION_COUNT; option++) {
        if (options.value[option] != setting(option)) {
            complain_of(option, " can be set only when the program starts", complaint, context);
            good = false;
        }
    }
    if (good) {
        configure(&options);
    }
    lock_release(&options_lock);
    return good;
}

// glibc allocates for a new thread. That must not come from a private heap, which may be destroyed.
static int settle(struct attendant *attendant, enum attendant_aim aim) {
    if (!attendant_is_in_use(attendant)) {
        return 0;
    }
    int saved_errno = errno;
    struct moat_heap *heap = thread_heap;
    thread_heap = NULL;
    int error = attendant_settle(attendant, aim);
    thread_heap = heap;
    thread_cache = heap == NULL ? own_cache : (struct cache *)&no_cache;
    errno = saved_errno;
    return error;
}

static void settle_all(enum attendant_aim aim) {
    settle(&control_attendant, aim);
    settle(&trimmer_attendant, aim);
}

static bool change_options_for_control(const char *text, option_complaint *complaint,
                                       void *context) {
    size_t had_trimmer = setting(OPTION_TRIMMER);
    bool good = change_options(text, complaint, context);
    if (setting(OPTION_TRIMMER) != had_trimmer) {
        settle(&trimmer_attendant, ATTENDANT_AS_WANTED);
    }
    return good;
}

static void prepare_for_filter(void) {
    rare_calls_give_up();
    recorder_give_up();
    sweep_give_up_scans();
}

static void start_shadow(void) {
    if (tags_are_on()) {
        print_message("code from moat cc cannot be loaded into a program with memory_tags=on");
        _exit(STATUS_CANNOT_START);
    }
    if (!shadow_start()) {
        print_message("code from moat cc needs 16 TiB of address space, nearly all untouched. "
                      "Lift ulimit -v, and do not set vm.overcommit_memory to 2");
        _exit(STATUS_CANNOT_START);
    }
}

void process_admit_checked_code(void) {
    process_ensure_started();
    lock_acquire(&options_lock);
    if (!has_shadow()) {
        start_shadow();
        struct options options = settings.options;
        options.has_checked_code = true;
        options_apply(&options, "", print_complaint, NULL);
        configure(&options);
    }
    lock_release(&options_lock);
}

static void start(char **environment) {
    started = true;
    started_blind = environment == NULL;
    struct options options = options_from(environment);
    heap_start(&options);
    if (options.has_checked_code) {
        start_shadow();
    }
    configure(&options);
    threads_start();
    operators_start();
    fork_start();
    before_confinement = prepare_for_filter;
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
    int saved_errno = errno;
    program_name_keep(count > 0 ? arguments[0] : NULL);
    if (!started) {
        start(environment);
    } else if (started_blind) {
        struct options options = options_from(environment);
        configure(&options);
    }
    constructors_have_begun = true;
    rebind_libraries();
    // Not in start, which the loader may call. By now it has set up all that threads need of libc.
    settle_all(ATTENDANT_AS_WANTED);
    errno = saved_errno;
}

void process_resume_in_child(void) {
    sweep_forget();
    attendant_forget(&control_attendant);
    attendant_forget(&trimmer_attendant);
    settle_all(ATTENDANT_AS_WANTED);
}

void process_renew_threads(void) {
    settle_all(ATTENDANT_AFRESH);
}

int process_set_options(const char *text) {
    process_ensure_started();
    size_t had_control = setting(OPTION_CONTROL);
    size_t had_trimmer = setting(OPTION_TRIMMER);
    if (!change_options(text, print_complaint, NULL)) {
        return EINVAL;
    }
    int control_error = setting(OPTION_CONTROL) != had_control
                            ? settle(&control_attendant, ATTENDANT_AS_WANTED)
                            : 0;
    int trimmer_error = setting(OPTION_TRIMMER) != had_trimmer
                            ? settle(&trimmer_attendant, ATTENDANT_AS_WANTED)
                            : 0;
    return control_error ?: trimmer_error;
}

// A private heap takes every key but those of the whole process.
static bool apply_to_heap(struct options *options, const char *text) {
    options->named &= (1U << FIRST_PROCESS_OPTION) - 1;
    bool good = options_apply(options, text, print_complaint, NULL);
    for (enum option option = FIRST_PROCESS_OPTION; option < OPTION_COUNT; option++) {
        if (options->named & 1U << option) {
            complain_of(option, " is an option of the whole process, not of a private heap",
                        print_complaint, NULL);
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
    *options = current_options();
    return apply_to_heap(options, text);
}
