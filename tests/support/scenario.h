// Tests that need a process of their own. `PROGRAM NAME` runs the scenario of that name.
// CMakeLists.txt finds these macros at the start of a line and makes a CTest test of each.
#pragma once

// Runs on Moat and, to prove the expectation, without it.
#define SCENARIO(name) ENTRY_POINT(name)

// A promise that only Moat makes.
#define MOAT_SCENARIO(name) ENTRY_POINT(name)

// Not a test by itself: a scenario starts it as a fresh process.
#define ENTRY_POINT(name)                                            \
    static void name(void);                                          \
    __attribute__((constructor)) static void register_##name(void) { \
        static struct scenario scenario = {#name, name, 0};          \
        register_scenario(&scenario);                                \
    }                                                                \
    static void name(void)

struct scenario {
    const char *name;
    void (*run)(void);
    struct scenario *next;
};

void register_scenario(struct scenario *scenario);

// Replaces this process with a fresh one that runs the entry point.
__attribute__((noreturn)) void restart_at(const char *entry_point);
