#include "stops.h"

#include "support/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_t storm;
static _Atomic bool is_storm_over;
static _Atomic size_t storm_stops;

struct world stop(void) {
    struct world world;
    REQUIRE_EQUAL(try_stop(&world), 0);
    return world;
}

size_t stop_and_resume(void) {
    size_t count = stop().count;
    resume();
    return count;
}

static void *run_storm(void *unused) {
    while (!is_storm_over) {
        stop_and_resume();
        storm_stops++;
        usleep(200);
    }
    return unused;
}

void start_storm(void) {
    is_storm_over = false;
    storm_stops = 0;
    storm = start_thread(run_storm, NULL);
    while (storm_stops == 0) {
        sched_yield();
    }
}

size_t end_storm(void) {
    is_storm_over = true;
    join_thread(storm);
    return storm_stops;
}

static bool status_has(pid_t id, const char *words, const char *unwanted) {
    char text[4096];
    snprintf(text, sizeof text, "/proc/self/task/%d/status", id);
    int file = open(text, O_RDONLY);
    REQUIRE(file >= 0);
    ssize_t length = read(file, text, sizeof text - 1);
    REQUIRE(length > 0);
    text[length] = '\0';
    close(file);
    return strstr(text, words) != NULL && (unwanted == NULL || strstr(text, unwanted) == NULL);
}

static void await_status(const _Atomic pid_t *id, char state, const char *unwanted) {
    char wanted[] = "State:\t?";
    *strchr(wanted, '?') = state;
    while (*id == 0 || !status_has(*id, wanted, unwanted)) {
        usleep(200);
    }
}

void await_state(const _Atomic pid_t *id, char state) {
    await_status(id, state, NULL);
}

void await_sleep(const _Atomic pid_t *id) {
    await_status(id, 'S', "SigBlk:\tfffffffffffbfeff");
}
