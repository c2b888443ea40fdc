// The _chk forms of system calls and their kin, on a buffer whose size the compiler knew.
#include "call_support.h"

#include <dlfcn.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <wchar.h>

enum { SMALL = 2, AMPLE = PATH_MAX };

static _Alignas(wchar_t) unsigned char buffer[AMPLE * sizeof(wchar_t)];
static int zeros, datagrams, keyboard;
static const char *bytes;
static const wchar_t *wide;

#define LINK "/proc/self/exe"
#define N(value) ((long)(value))

// X(name, bytes in each unit of `known`, arguments). Each asks for more than SMALL.
#define FORMS(X)                                                   \
    X(read, 1, zeros, buffer, LIMIT, known)                        \
    X(pread, 1, zeros, buffer, LIMIT, 0, known)                    \
    X(pread64, 1, zeros, buffer, LIMIT, 0, known)                  \
    X(recv, 1, datagrams, buffer, LIMIT, known, 0)                 \
    X(recvfrom, 1, datagrams, buffer, LIMIT, known, 0, 0, 0)       \
    X(getcwd, 1, buffer, AMPLE, known)                             \
    X(getwd, 1, buffer, known)                                     \
    X(readlink, 1, LINK, buffer, LIMIT, known)                     \
    X(readlinkat, 1, AT_FDCWD, LINK, buffer, LIMIT, known)         \
    X(realpath, 1, "/", buffer, known)                             \
    X(confstr, 1, _CS_PATH, buffer, LIMIT, known)                  \
    X(getgroups, 1, LIMIT, buffer, known)                          \
    X(gethostname, 1, buffer, LIMIT, known)                        \
    X(getdomainname, 1, buffer, LIMIT, known)                      \
    X(getlogin_r, 1, buffer, LIMIT, known)                         \
    X(ttyname_r, 1, keyboard, buffer, LIMIT, known)                \
    X(ptsname_r, 1, keyboard, buffer, LIMIT, known)                \
    X(poll, 1, buffer, 9, 0, known)                                \
    X(ppoll, 1, buffer, 9, &(struct timespec){0}, 0, known)        \
    X(wcrtomb, 1, buffer, 0x20AC, 0, known)                        \
    X(wctomb, 1, buffer, 0x20AC, known)                            \
    X(wcstombs, 1, buffer, wide, LIMIT, known)                     \
    X(wcsrtombs, 1, buffer, &wide, LIMIT, 0, known)                \
    X(wcsnrtombs, 1, buffer, &wide, 9, LIMIT, 0, known)            \
    X(mbstowcs, sizeof(wchar_t), buffer, bytes, LIMIT, known)      \
    X(mbsrtowcs, sizeof(wchar_t), buffer, &bytes, LIMIT, 0, known) \
    X(mbsnrtowcs, sizeof(wchar_t), buffer, &bytes, 9, LIMIT, 0, known)

// Every argument is a word, and a function ignores those that it does not take.
typedef int any_function(long, long, long, long, long, long, long);
#define WORDS(a, b, c, d, e, f, g, ...) N(a), N(b), N(c), N(d), N(e), N(f), N(g)

#define DEFINE(name, unit, ...)                                           \
    static int by_##name(void *library, size_t known) {                   \
        any_function *function = find_symbol(library, "__" #name "_chk"); \
        return function(WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0));            \
    }
FORMS(DEFINE)

#define ROW(name, unit, ...) {#name, unit, by_##name},
static const struct form {
    const char *name;
    size_t unit;
    int (*call)(void *library, size_t known);
} forms[] = {FORMS(ROW)}, *current;

static int call_afresh(void *library, size_t known) {
    if (zeros == 0) {
        REQUIRE(setlocale(LC_ALL, "C.UTF-8") != NULL && chdir("/proc") == 0);
        zeros = open("/dev/zero", O_RDONLY);
        keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    }
    struct channel channel = socket_channel(SOCK_DGRAM);
    put_pattern(channel, LIMIT);
    datagrams = channel.in;
    bytes = "abcdef";
    wide = L"abcdef";
    memset(buffer, UNTOUCHED, sizeof buffer);
    int result = current->call(library, known);
    close_channel(channel);
    return result;
}

MOAT_SCENARIO(a_known_size_that_is_enough_gives_what_glibc_gives) {
    static unsigned char model[sizeof buffer];
    void *glibc = dlopen("libc.so.6", RTLD_NOW);
    FOR_EACH(form, forms) {
        current = form;
        int expected = call_afresh(glibc, AMPLE);
        memcpy(model, buffer, sizeof buffer);
        REQUIRE_EQUAL(call_afresh(RTLD_DEFAULT, AMPLE), expected);
        REQUIRE(memcmp(model, buffer, sizeof buffer) == 0);
    }
}

static void overflow_quietly(void) {
    int nowhere = open("/dev/null", O_WRONLY);
    REQUIRE(nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0);
    call_afresh(RTLD_DEFAULT, SMALL);
}

static void require_each_aborts(void) {
    FOR_EACH(form, forms) {
        current = form;
        REQUIRE_EQUAL(run_in_child(overflow_quietly), 128 + SIGABRT);
    }
}

SCENARIO(too_small_a_known_size_aborts) {
    if (on_moat()) {
        set_options("report=none");
    }
    require_each_aborts();
}

MOAT_SCENARIO(it_aborts_without_the_guard_too) {
    set_options("check_libc=off,on_error=continue");
    require_each_aborts();
}

MOAT_SCENARIO(going_on_stays_within_the_known_size) {
    watch_violations();
    FOR_EACH(form, forms) {
        current = form;
        call_afresh(RTLD_DEFAULT, SMALL);
        REQUIRE_VIOLATION("overflow", form->name, "write", MOAT_ABORTED);
        size_t known = SMALL * form->unit;
        REQUIRE(holds_only(buffer + known, sizeof buffer - known, UNTOUCHED));
    }
}
