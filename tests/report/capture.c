#include "capture.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static int captured = -1;
static long seconds_ahead;
static char scratch[] = "/tmp/moat-report-XXXXXX";
static pid_t scratch_owner;

void require_count(const char *file, int line, const char *text, const char *part, size_t count) {
    size_t found = 0;
    for (const char *at = text; (at = strstr(at, part)) != NULL; at++) {
        found++;
    }
    if (found != count) {
        printf("%.4000s\n", text);
        fflush(stdout);
    }
    require_equal(file, line, part, found, count);
}

void set_formatted(const char *format, ...) {
    char options[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options, sizeof options, format, arguments);
    va_end(arguments);
    set_options(options);
}

int empty_file(void) {
    int file = memfd_create("reports", 0);
    REQUIRE(file >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0);
    return file;
}

const char *text_of(int file) {
    static char text[4 * MIB];
    ssize_t length = pread(file, text, sizeof text, 0);
    REQUIRE_AT_MOST((size_t)length, sizeof text - 1);
    text[length] = '\0';
    return text;
}

const char *text_at(const char *path) {
    int file = open(path, O_RDONLY);
    const char *text = text_of(file);
    close(file);
    return text;
}

void capture_reports(void) {
    captured = empty_file();
    set_formatted("report=fd:%d", captured);
}

const char *new_reports(void) {
    const char *text = text_of(captured);
    REQUIRE(ftruncate(captured, 0) == 0);
    return text;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_scratch_folder(void) {
    if (getpid() == scratch_owner) {
        REQUIRE(nftw(scratch, remove_one, 4, FTW_DEPTH | FTW_PHYS) == 0);
    }
}

void enter_scratch_folder(void) {
    scratch_owner = getpid();
    REQUIRE(mkdtemp(scratch) != NULL && chdir(scratch) == 0 && atexit(remove_scratch_folder) == 0);
}

void let_seconds_pass(long seconds) {
    seconds_ahead += seconds;
}

// The coarse clock stands still unless a test moves it.
int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    if (clock_id != CLOCK_MONOTONIC_COARSE) {
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    }
    *tp = (struct timespec){.tv_sec = seconds_ahead};
    return 0;
}
