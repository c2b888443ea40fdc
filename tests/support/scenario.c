#include "scenario.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "require.h"

static struct scenario *scenarios;

void register_scenario(struct scenario *scenario) {
    scenario->next = scenarios;
    scenarios = scenario;
}

void restart_at(const char *entry_point) {
    const char *emulator = getenv("TEST_EMULATOR");
    char path[PATH_MAX] = "";
    if (emulator != NULL && readlink("/proc/self/exe", path, sizeof path - 1) > 0) {
        execl(emulator, emulator, path, entry_point, (char *)NULL);
    }
    execl("/proc/self/exe", "scenario", entry_point, (char *)NULL);
    fail_at(__FILE__, __LINE__, "cannot execute /proc/self/exe");
}

int main(int count, char **arguments) {
    for (struct scenario *scenario = scenarios; scenario != NULL; scenario = scenario->next) {
        if (count == 2 && strcmp(scenario->name, arguments[1]) == 0) {
            scenario->run();
            // Last, so that a scenario can make the process's first allocation.
            require_expected_allocator();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO, which is one of\n", arguments[0]);
    for (struct scenario *scenario = scenarios; scenario != NULL; scenario = scenario->next) {
        fprintf(stderr, "  %s\n", scenario->name);
    }
    return EXIT_FAILURE;
}
