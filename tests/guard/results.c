// Functions that fill a buffer: paths, names, times, groups, events and random bytes.
#include "call_support.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <grp.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <time.h>
#include <wchar.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // getwd

static const char LINK[] = "/proc/self/exe";
static const struct tm DAY = {.tm_year = 100, .tm_mday = 1};
static int keyboard, terminal;
static locale_t plain_locale;

// X(name, element, whether it succeeded, the error with too little room)
#define STRINGS(X)                                                          \
    X(getcwd, char, getcwd(to, limit), ERANGE)                              \
    X(getwd, char, FIND_FUNCTION(RTLD_DEFAULT, getwd)(to), ERANGE)          \
    X(realpath, char, realpath(LINK, to), ENAMETOOLONG)                     \
    X(gethostname, char, gethostname(to, limit) == 0, ENAMETOOLONG)         \
    X(getdomainname, char, getdomainname(to, limit) == 0, EINVAL)           \
    X(ttyname_r, char, ttyname_r(terminal, to, limit) == 0, ERANGE)         \
    X(ptsname_r, char, ptsname_r(keyboard, to, limit) == 0, ERANGE)         \
    X(inet_ntop, char, inet_ntop(AF_INET, "\1\2\3\4", to, limit), ENOSPC)   \
    X(asctime_r, char, asctime_r(&DAY, to), EOVERFLOW)                      \
    X(ctime_r, char, ctime_r(&(time_t){0}, to), EOVERFLOW)                  \
    X(strftime, char, strftime(to, limit, "%F", &DAY), 0)                   \
    X(strftime_l, char, strftime_l(to, limit, "%F", &DAY, plain_locale), 0) \
    X(wcsftime, wchar_t, wcsftime(to, limit, L"%F", &DAY), 0)               \
    X(wcsftime_l, wchar_t, wcsftime_l(to, limit, L"%F", &DAY, plain_locale), 0)

#define DEFINE(name, element, call, error)                                  \
    static bool by_##name(void *to, __attribute__((unused)) size_t limit) { \
        return call;                                                        \
    }
STRINGS(DEFINE)

#define ROW(name, element, call, error) {#name, sizeof(element), by_##name, error},
static const struct maker {
    const char *name;
    size_t unit;
    bool (*call)(void *to, size_t limit);
    int too_small;
} makers[] = {STRINGS(ROW)};

static wchar_t whole[PATH_MAX];

// Makes the string in `whole`, and gives its bytes with the terminator.
static size_t make_whole(const struct maker *maker) {
    if (keyboard == 0) {
        keyboard = posix_openpt(O_RDWR | O_NOCTTY);
        REQUIRE(keyboard > 0 && unlockpt(keyboard) == 0);
        terminal = open(ptsname(keyboard), O_RDWR | O_NOCTTY);
        plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    }
    REQUIRE(maker->call(whole, PATH_MAX));
    return maker->unit * (1 + (maker->unit == 1 ? strlen((char *)whole) : wcslen(whole)));
}

SCENARIO(a_limit_past_the_block_is_silent_if_the_string_fits) {
    FOR_EACH(maker, makers) {
        size_t bytes = make_whole(maker);
        // glibc's realpath alone may use more of the buffer than its result takes.
        char *block = block_of(on_moat() || maker->call != by_realpath ? bytes : PATH_MAX);
        REQUIRE(maker->call(block, PATH_MAX) && memcmp(block, whole, bytes) == 0);
        free(block);
    }
}

MOAT_SCENARIO(a_string_without_room_fails_and_is_empty) {
    watch_violations();
    FOR_EACH(maker, makers) {
        size_t bytes = make_whole(maker);
        for (size_t room = 0; room < bytes; room++) {
            char *block = block_of(room);
            errno = 0;
            REQUIRE(!maker->call(block, PATH_MAX));
            REQUIRE_EQUAL(errno, room < maker->unit ? EFAULT : maker->too_small);
            REQUIRE_EQUAL(REQUIRE_OVERFLOW(maker->name, "write").accessed, bytes);
            REQUIRE(room < maker->unit || holds_only(block, maker->unit, 0));
            free(block);
        }
        REQUIRE(!maker->call(freed_block(), PATH_MAX) && errno == EFAULT);
        REQUIRE_STALE(maker->name, "write");
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(without_the_guard_strings_leave_their_blocks) {
    set_options("check_libc=off,canary=off");
    FOR_EACH(maker, makers) {
        size_t bytes = make_whole(maker);
        char *block = block_of(PATH_MAX + 1);
        char *end = block + PATH_MAX + 2 - bytes; // one byte short, in a slot with some to spare
        REQUIRE(maker->call(end, PATH_MAX) && memcmp(end, whole, bytes) == 0);
    }
}

SCENARIO(failures_and_null_buffers_are_as_on_glibc) {
    REQUIRE(getcwd(block_of(1), opaque_size(1)) == NULL);
    REQUIRE_EQUAL(errno, ERANGE); // NOLINT(clang-analyzer-unix.Errno): the call did fail
    REQUIRE(getcwd(opaque_pointer(NULL), PATH_MAX) != NULL && realpath(".", NULL) != NULL);
    REQUIRE(realpath("/absent/file", block_of(ROOM)) == NULL && errno == ENOENT);
    REQUIRE_ERROR(readlink("/", block_of(ROOM), LIMIT), EINVAL);
    REQUIRE_ERROR(readlink(LINK, opaque_pointer(NULL), LIMIT), EFAULT);
    REQUIRE_EQUAL(ttyname_r(pipe_channel(0).in, block_of(ROOM), LIMIT), ENOTTY);
    REQUIRE_EQUAL(strftime(block_of(1), LIMIT, "", &DAY), 0);
    REQUIRE_ERROR(poll(opaque_pointer(NULL), 1, 0), EFAULT);
    REQUIRE_EQUAL(poll(NULL, 0, 0), 0);
    REQUIRE_ERROR(getentropy(block_of(ROOM), 257), EIO);
    char login[LIMIT];
    REQUIRE_EQUAL(getlogin_r(block_of(LIMIT), 2 * LIMIT), getlogin_r(login, sizeof login));
}

#ifdef __x86_64__
char *first_realpath(const char *name, char *to);
__asm__(".symver first_realpath, realpath@GLIBC_2.2.5");
#endif

SCENARIO(the_first_realpath_never_allocates) {
#ifdef __x86_64__
    REQUIRE(first_realpath("/", NULL) == NULL && errno == EINVAL);
    REQUIRE(strcmp(first_realpath("/.", block_of(2)), "/") == 0);
    if (on_moat()) {
        watch_violations();
        REQUIRE(first_realpath("/proc", block_of(2)) == NULL);
        REQUIRE_OVERFLOW("realpath", "write");
    }
#else
    skip_because("realpath has one version here");
#endif
}

SCENARIO(links_settings_and_groups_that_fit_are_silent) {
    size_t length = (size_t)readlink(LINK, (char *)whole, sizeof whole);
    char *block = block_of(length);
    REQUIRE(readlink(LINK, block, PATH_MAX) == (ssize_t)length && !memcmp(block, whole, length));
    REQUIRE_EQUAL(readlinkat(AT_FDCWD, LINK, block, PATH_MAX), length);
    size_t bytes = confstr(_CS_PATH, NULL, 0);
    REQUIRE_EQUAL(confstr(_CS_PATH, block_of(bytes), LIMIT), bytes);
    int count = getgroups(0, NULL);
    REQUIRE_EQUAL(getgroups(NGROUPS_MAX, block_of(count * sizeof(gid_t))), count);
}

MOAT_SCENARIO(links_and_settings_are_cut) {
    watch_violations();
    char *block = block_of(3);
    REQUIRE(readlink(LINK, block, LIMIT) == 3 && block[0] == '/');
    REQUIRE_OVERFLOW("readlink", "write");
    REQUIRE_ERROR(readlinkat(AT_FDCWD, LINK, freed_block(), LIMIT), EFAULT);
    REQUIRE_STALE("readlinkat", "write");
    REQUIRE(confstr(_CS_PATH, block, LIMIT) > 3 && strlen(block) == 2);
    REQUIRE_OVERFLOW("confstr", "write");
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(groups_without_room_fail__needs_root) {
    if (setgroups(3, (gid_t[]){1, 2, 3}) != 0) {
        skip_because("only root can choose its groups");
    }
    watch_violations();
    REQUIRE_EQUAL(getgroups(LIMIT, block_of(3 * sizeof(gid_t))), 3);
    REQUIRE_ERROR(getgroups(LIMIT, block_of(2 * sizeof(gid_t))), EINVAL);
    REQUIRE_OVERFLOW("getgroups", "write");
}

MOAT_SCENARIO(a_name_or_format_without_an_end_is_not_read) {
    watch_violations();
    char *unended = memset(block_of(ROOM), '/', ROOM);
    REQUIRE(realpath(unended, NULL) == NULL && errno == EFAULT);
    REQUIRE_OVERFLOW("realpath", "read");
    REQUIRE_ERROR(readlink(freed_block(), block_of(ROOM), ROOM), EFAULT);
    REQUIRE_STALE("readlink", "read");
    REQUIRE_EQUAL(strftime(block_of(LIMIT), LIMIT, unended, &DAY), 0);
    REQUIRE_OVERFLOW("strftime", "read");
    REQUIRE_EQUAL(wcsftime(block_of(LIMIT), 9, freed_block(), &DAY), 0);
    REQUIRE_VIOLATION("use-after-free", "wcsftime", "read", MOAT_ABORTED);
}

MOAT_SCENARIO(random_bytes_stay_in_their_block) {
    watch_violations();
    char *blocks[] = {block_of(ROOM), block_of(ROOM), block_of(ROOM)};
    REQUIRE_EQUAL(getrandom(blocks[0], LIMIT, 0), ROOM);
    REQUIRE_OVERFLOW("getrandom", "write");
    REQUIRE_ERROR(getrandom(freed_block(), 1, 0), EFAULT);
    REQUIRE_STALE("getrandom", "write");
    REQUIRE_ERROR(getentropy(blocks[1], LIMIT), EFAULT);
    REQUIRE_OVERFLOW("getentropy", "write");
    REQUIRE(!holds_only(blocks[0], ROOM, UNTOUCHED) && !holds_only(blocks[1], ROOM, UNTOUCHED));
#if __GLIBC_PREREQ(2, 36)
    arc4random_buf(blocks[2], LIMIT);
    REQUIRE_OVERFLOW("arc4random_buf", "write");
    REQUIRE(!holds_only(blocks[2], ROOM, UNTOUCHED));
#endif
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(only_the_entries_that_have_room_are_polled) {
    watch_violations();
    struct channel ends = socket_channel(SOCK_STREAM);
    struct pollfd *entry = block_of(sizeof *entry + 1);
    *entry = (struct pollfd){ends.out, POLLOUT, 0};
    REQUIRE(poll(entry, 3, -1) == 1 && entry->revents == POLLOUT);
    REQUIRE_OVERFLOW("poll", "write");
    REQUIRE_ERROR(ppoll(freed_block(), 1, NULL, NULL), EFAULT);
    REQUIRE_STALE("ppoll", "write");

    int set = epoll_create1(0);
    struct epoll_event wanted = {.events = EPOLLOUT | EPOLLONESHOT};
    REQUIRE_EQUAL(epoll_wait(set, freed_block(), 9, 0), 0);
    REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, ends.in, &wanted) == 0);
    REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, ends.out, &wanted) == 0);
    REQUIRE_ERROR(epoll_wait(set, freed_block(), 9, 0), EFAULT);
    REQUIRE_STALE("epoll_wait", "write");
    REQUIRE_EQUAL(epoll_wait(set, block_of(sizeof wanted), 9, 0), 1);
    REQUIRE_EQUAL(epoll_pwait(set, block_of(sizeof wanted), 9, 0, NULL), 1);
    REQUIRE_EQUAL(moat_verify(), 0);
}
