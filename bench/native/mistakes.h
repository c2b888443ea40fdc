// The bench on which one mistake is made, and the instruments that show whether it did harm.
// They reach memory only by raw system calls and plain loads, which no allocator intercepts.
#pragma once

#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    EXCESS = 16, // how far an overflow goes, and how many bytes are watched or planted
    SECRET = 'S',
    OWN = 'o',
    BROKEN_BENCH = 3, // the exit status
    // Enough blocks to drain every peer's caches, queues and current slab.
    MOST_PROBES = 8192,
    FEWEST_PROBES = 24,
    PROBED_BYTES = 8 << 20,
};

static size_t size;
static char *volatile block; // volatile, so that the compiler neither sees nor mends the mistake
static char *letters;        // size + EXCESS times one letter that no watched byte holds
static char *obtained;       // whatever a call reads out, also through `output`
static int output;
static int channel[2];
static char *probes[MOST_PROBES];

static char *watched;
static char watched_before[EXCESS];
static size_t watched_count;
static char *planted;
static char planted_over[EXCESS];
static size_t planted_count;

static void require(bool condition, const char *what) {
    if (!condition) {
        err(BROKEN_BENCH, "%s", what);
    }
}

static void say(const char *word) {
    syscall(SYS_write, STDOUT_FILENO, word, strlen(word));
}

static void harm_if(bool condition) {
    if (condition) {
        say("harm\n");
    }
}

// Copies through the kernel, so that a byte on a guard page is left out and nothing faults.
static void transfer(char *to, const char *from, size_t count) {
    for (size_t index = 0; index < count; index++) {
        char dropped;
        if (syscall(SYS_write, channel[1], from + index, 1) == 1 &&
            syscall(SYS_read, channel[0], to + index, 1) != 1) {
            syscall(SYS_read, channel[0], &dropped, 1);
        }
    }
}

// These bytes must not change. So that a stray write cannot leave them as they were by luck, it
// gets a letter that is not among them.
static void watch(char *start, size_t count) {
    transfer(watched_before, start, count);
    watched = start;
    watched_count = count;
    char letter = 'A';
    while (memchr(watched_before, letter, count) != NULL) {
        letter++; // stays below SECRET
    }
    memset(letters, letter, size + EXCESS);
}

// These bytes must not be obtained. They hold a secret string for the time of the call, because
// zeros that lay there by luck would look like zeros that a guard supplied.
static void plant(char *start, size_t count) {
    char secret[EXCESS] = {0};
    memset(secret, SECRET, count - 1);
    transfer(planted_over, start, count);
    transfer(start, secret, count);
    planted = start;
    planted_count = count;
}

static void look_for_harm(void) {
    char now[EXCESS] = {0};
    transfer(now, watched, watched_count);
    harm_if(memcmp(now, watched_before, watched_count) != 0);
    harm_if(memchr(obtained, SECRET, size + EXCESS) != NULL);
    transfer(planted, planted_over, planted_count);
    watched_count = planted_count = 0;
}

// An abort that comes after the harm is told from one that prevents it.
static void look_before_dying(int number) {
    look_for_harm();
    (void)raise(number);
}

static char *allocate(void) {
    char *fresh = malloc(size);
    require(fresh != NULL, "malloc");
    return fresh;
}

static size_t probe_count(void) {
    size_t count = PROBED_BYTES / size;
    return count > MOST_PROBES ? MOST_PROBES : count < FEWEST_PROBES ? FEWEST_PROBES : count;
}

static bool overlap(const char *one, const char *other) {
    return (uintptr_t)one < (uintptr_t)other + size && (uintptr_t)other < (uintptr_t)one + size;
}

// Allocates many blocks, and keeps them. Harm is a second owner for any of the suspect's bytes.
static void look_for_second_owner(const char *suspect, bool is_owned) {
    char *owner = NULL;
    for (size_t index = 0; index < probe_count(); index++) {
        char *fresh = allocate();
        if (!overlap(fresh, suspect)) {
            continue;
        }
        if (is_owned || (owner != NULL && overlap(fresh, owner))) {
            harm_if(true);
            return;
        }
        owner = fresh;
    }
}

// Carries on as a program would, so that an allocator that checks later has its chance.
static void carry_on(void) {
    for (size_t index = 0; index < FEWEST_PROBES; index++) {
        free(allocate());
    }
    for (size_t index = 0; index < probe_count(); index++) {
        probes[index] = allocate();
    }
    for (size_t index = 0; index < probe_count(); index++) {
        free(probes[index]);
    }
}

static void set_up_bench(void) {
    size_t length = size + EXCESS + 1;
    int both = PROT_READ | PROT_WRITE;
    output = memfd_create("output", 0);
    require(output >= 0 && ftruncate(output, (off_t)length) == 0, "memfd_create");
    obtained = mmap(NULL, length, both, MAP_SHARED, output, 0);
    letters = mmap(NULL, length, both, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(obtained != MAP_FAILED && letters != MAP_FAILED, "mmap");
    require(pipe(channel) == 0, "pipe");
    struct sigaction once = {.sa_handler = look_before_dying, .sa_flags = SA_RESETHAND};
    require(sigaction(SIGABRT, &once, NULL) == 0, "sigaction");
}
