// What the child does before any constructor of the library runs, and how it ends.
#include "child.h"
#include "turns.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SIGNAL_STACK_BYTES = 64 << 10 };

struct mailbox *moat_mailbox;

// The host puts this text in its error. Nothing here may allocate.
void moat_refuse_to_start(const char *step) {
    char text[200];
    snprintf(text, sizeof text, "cannot %s: %s", step, strerrordesc_np(errno));
    _exit(write(STDERR_FILENO, text, strlen(text)) < 0 ? 2 : 1);
}

void moat_end_with(enum message message, uint64_t word) {
    moat_mailbox->message = message;
    moat_mailbox->words[0] = word;
    pass_turn(moat_mailbox, TURN_OF_HOST);
    _exit(1);
}

static void map_region(void) {
    struct stat status;
    if (fstat(REGION_DESCRIPTOR, &status) != 0 || status.st_size <= HEAP_START) {
        errno = EBADF;
        moat_refuse_to_start("find the memory of a host; only a host can run this program");
    }
    const size_t bytes = (size_t)status.st_size;
    char *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, REGION_DESCRIPTOR, 0);
    if (region == MAP_FAILED ||
        mprotect(region + MAILBOX_BYTES, STACK_GUARD_BYTES, PROT_NONE) != 0) {
        moat_refuse_to_start("map the shared memory");
    }
    close(REGION_DESCRIPTOR);
    moat_mailbox = (struct mailbox *)region;
    moat_heap_start(region + HEAP_START, bytes - HEAP_START);
}

static void report_signal(int number) {
    moat_end_with(MESSAGE_SIGNAL, (uint64_t)number);
}

// The host would notice a silent death too, but only when it next looks.
static void report_crashes(void) {
    static char stack[SIGNAL_STACK_BYTES];
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const struct sigaction action = {.sa_handler = report_signal, .sa_flags = SA_ONSTACK};
    for (size_t index = 0; index < sizeof crashes / sizeof *crashes; index++) {
        sigaction(crashes[index], &action, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void start(void) {
    map_region();
    report_crashes();
    moat_confine();
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = start;
