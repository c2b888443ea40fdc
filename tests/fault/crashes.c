#include "crashes.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-core.*, misc-no-recursion)
void read_byte(void *address) {
    (void)*(volatile char *)address;
}

void write_byte(void *address) {
    *(volatile char *)address = 1;
}

void call_address(void *address) {
    ((void (*)(void))address)();
    opaque_pointer(address);
}

void run_illegal_instruction(void *unused) {
    (void)unused;
#if defined(__x86_64__)
    __asm__ volatile("ud2");
#else
    __asm__ volatile("udf #0");
#endif
}

void divide_by_zero(void *unused) {
    (void)unused;
    opaque_size(opaque_size(7) / opaque_size(0));
}

void overflow_stack(void *unused) {
    char frame[200];
    if (opaque_pointer(frame) != NULL) {
        overflow_stack(unused);
    }
    opaque_pointer(frame);
}
// NOLINTEND(clang-analyzer-core.*, misc-no-recursion)

char *mapped_page(int protection) {
    char *page = mmap(NULL, 2 * page_size(), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return page;
}

char *page_past_end_of_file(void) {
    char *page = mmap(NULL, page_size(), PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    REQUIRE(page != MAP_FAILED);
    return page;
}

const struct outcome *outcome_of(void (*work)(void *), void *argument) {
    static struct outcome outcome;
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
        REQUIRE(dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
        if (on_moat()) {
            char option[32];
            snprintf(option, sizeof option, "report=fd:%d", ends[1]);
            set_options(option);
        }
        work(argument);
        _exit(0);
    }
    close(ends[1]);
    FILE *errors = fdopen(ends[0], "r");
    REQUIRE(errors != NULL);
    outcome.errors[fread(outcome.errors, 1, sizeof outcome.errors - 1, errors)] = '\0';
    fclose(errors);
    outcome.status = wait_for(child);
    return &outcome;
}

void require_said(const char *file, int line, const struct outcome *outcome, const char *words,
                  bool wanted) {
    if ((strstr(outcome->errors, words) != NULL) != wanted) {
        fputs(outcome->errors, stderr);
        fail_at(file, line, words);
    }
}

void require_crash(const char *file, int line, const struct outcome *outcome, int number,
                   const char *const *phrases) {
    for (; *phrases != NULL; phrases++) {
        require_said(file, line, outcome, *phrases, true);
    }
    require_equal(file, line, "the status", outcome->status, 128 + number);
}

void set_handler(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

bool is_blocked(int number) {
    sigset_t blocked;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
    return sigismember(&blocked, number);
}

void change_mask(int how, int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    REQUIRE(pthread_sigmask(how, &only, NULL) == 0);
}
