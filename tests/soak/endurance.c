// Threads, fork, signals, option changes, scans, violations and failing system calls, all at once.
// It runs for SOAK_SECONDS, or for a few.
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "heap/model.h"
#include "support/support.h"

enum { WORKERS = 5, ROWS = 600, STEPS = 1500, SPELLS = 12, FAILS_ONE_IN = 8 };
enum { SETTLING_SECONDS = 60, SLACK_MAPPINGS = 3000 };
static const size_t SLACK_BYTES = 4 * MIB;

static struct exchange exchange = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct model models[WORKERS + 1]; // the last is a child's
static char *greeting;
static bool calls_fail;

static struct {
    size_t rounds, calls, failed_calls, signals, forks, scans, mistakes, violations;
} counts;

static size_t count_one(size_t *count) {
    return __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
}

// Moat's memory calls come to the five below. glibc's own do not.
static bool fails(void) {
    uint64_t state = count_one(&counts.calls);
    if (!__atomic_load_n(&calls_fail, __ATOMIC_RELAXED) || next_random(&state) % FAILS_ONE_IN) {
        return false;
    }
    count_one(&counts.failed_calls);
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    return fails() ? MAP_FAILED
                   : (void *)syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
}

void *mremap(void *from, size_t bytes, size_t new_bytes, int flags, ...) {
    va_list list;
    va_start(list, flags);
    void *to = flags & MREMAP_FIXED ? va_arg(list, void *) : NULL;
    va_end(list);
    return fails() ? MAP_FAILED : (void *)syscall(SYS_mremap, from, bytes, new_bytes, flags, to);
}

static bool is_mapped(char *page) {
    return syscall(SYS_mincore, page, 1, &(char){0}) == 0;
}

// The kernel refuses only to cut a hole in a mapping.
int munmap(void *address, size_t bytes) {
    bool cuts = is_mapped((char *)address - page_size()) && is_mapped((char *)address + bytes);
    return cuts && fails() ? -1 : (int)syscall(SYS_munmap, address, bytes);
}

int mprotect(void *address, size_t bytes, int protection) {
    return fails() ? -1 : (int)syscall(SYS_mprotect, address, bytes, protection);
}

int madvise(void *address, size_t bytes, int advice) {
    return fails() ? -1 : (int)syscall(SYS_madvise, address, bytes, advice);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void on_alarm(int signal) {
    (void)signal;
    char copy[32];
    memcpy(copy, greeting, strlen(greeting) + 1);
    REQUIRE(strcmp(copy, "still here") == 0 && moat_room(greeting) == sizeof "still here");
    count_one(&counts.signals);
}

static moat_action count_violation(const moat_violation *violation, void *context) {
    (void)context;
    if (violation->address != greeting && violation->address != greeting + 1) {
        dprintf(STDERR_FILENO, "unexpected %s in %s\n", violation->kind, violation->function);
        moat_set(NULL, "report=stderr");
        return MOAT_ABORTED;
    }
    count_one(&counts.violations);
    return violation->action;
}

static void make_mistakes(void) {
    char copy[64];
    memcpy(copy, greeting, opaque_size(sizeof copy));
    free(opaque_pointer(greeting + 1));
    counts.mistakes += 2;
}

static void *work(void *model) {
    model_run(model, STEPS);
    poll(NULL, 0, 1);
    return NULL;
}

static void work_in_child(void) {
    model_run(&models[WORKERS], STEPS / 5);
    REQUIRE_EQUAL(moat_verify(), 0);
}

// A scan may fail for want of memory or of a descriptor, but must never be wrong.
static void scan(bool lacks_descriptors) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    rlim_t allowed = lacks_descriptors ? 0 : limit.rlim_cur;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed, limit.rlim_max}) == 0);
    long leaks = moat_leaks_print(NULL, NULL, STDERR_FILENO);
    REQUIRE(leaks == 0 || (leaks < 0 && (calls_fail || lacks_descriptors || errno == ETIMEDOUT)));
    counts.scans += leaks == 0;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static void run_round(void) {
    size_t round = counts.rounds++;
    pthread_t threads[WORKERS];
    for (size_t index = 0; index < WORKERS; index++) {
        threads[index] = start_thread(work, &models[index]);
    }
    __atomic_store_n(&calls_fail, round % 3 == 1, __ATOMIC_RELAXED);
    make_mistakes();
    REQUIRE_EQUAL(run_in_child(work_in_child), 0);
    counts.forks++;
    scan(round % 7 == 6);
    REQUIRE_EQUAL(moat_verify(), 0);
    for (size_t index = 0; index < WORKERS; index++) {
        join_thread(threads[index]);
    }
    __atomic_store_n(&calls_fail, false, __ATOMIC_RELAXED);
}

// Everything is freed, and the options are the same each time, so that the figures compare.
static size_t bytes_at_rest(void) {
    for (size_t index = 0; index < WORKERS; index++) {
        model_free_all(models[index].rows, ROWS);
    }
    model_free_all(exchange.rows, COUNT_OF(exchange.rows));
    REQUIRE(models[1].heap == NULL || moat_heap_destroy(models[1].heap) == 0);
    REQUIRE(moat_set(NULL, "quarantine=short,sample=off,trim=auto,prefault=off") == 0);
    malloc_trim(0);
    REQUIRE_EQUAL(moat_verify(), 0);
    return resident_bytes();
}

static void start(void) {
    greeting = strdup("still here");
    for (size_t index = 0; index <= WORKERS; index++) {
        models[index] = (struct model){.random = index + 1,
                                       .row_count = ROWS,
                                       .large_one_in = 300,
                                       .takes_handles = index % 2 != 0,
                                       .changes_options = index < 2,
                                       .memory_may_run_out = true,
                                       .exchange = index < WORKERS ? &exchange : NULL};
    }
    REQUIRE(moat_set(NULL, "report=none") == 0);
    moat_on_violation(count_violation, NULL);
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_RESTART};
    REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL) == 0);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

MOAT_SCENARIO(everything_at_once_leaves_the_heap_sound_and_memory_flat) {
    double seconds = strtod(getenv("SOAK_SECONDS") ?: "3", NULL);
    size_t resting[SPELLS];
    size_t mappings[SPELLS];
    start();
    double begun = now();
    for (size_t spell = 0; spell < SPELLS; spell++) {
        models[1].heap = moat_heap_create("private", NULL);
        REQUIRE(models[1].heap != NULL);
        do {
            run_round();
        } while (now() < begun + seconds * (double)(spell + 1) / SPELLS);
        size_t working = resident_bytes();
        resting[spell] = bytes_at_rest();
        mappings[spell] = mapping_count();
        printf("%.0f s: %zu KiB at work; at rest %zu KiB, %zu KiB mapped, %zu mappings\n",
               now() - begun, working / KIB, resting[spell] / KIB, mapped_bytes() / KIB,
               mappings[spell]);
        fflush(stdout);
    }
    printf("%zu threads, %zu forks, %zu signals, %zu scans, %zu violations, %zu failed calls\n",
           counts.rounds * WORKERS, counts.forks, counts.signals, counts.scans, counts.violations,
           counts.failed_calls);
    REQUIRE_EQUAL(counts.violations, counts.mistakes);
    REQUIRE(counts.signals != 0 && counts.scans != 0 && counts.failed_calls != 0);
    // The heap's records grow with the most that it has ever held, and that takes a while to reach.
    size_t settled = seconds >= SETTLING_SECONDS * 3 ? SPELLS / 3 : SPELLS - 2;
    REQUIRE_AT_MOST(resting[SPELLS - 1], resting[settled] + SLACK_BYTES);
    REQUIRE_AT_MOST(mappings[SPELLS - 1], mappings[settled] + SLACK_MAPPINGS);
}
