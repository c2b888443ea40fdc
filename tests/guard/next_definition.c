// A wrapper finds the definition behind it on first use, wherever that happens.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <syslog.h>
#include <wchar.h>

#include "string_cases.h"

SCENARIO(a_library_behind_moat_still_gets_its_calls) {
    REQUIRE_EQUAL(strverscmp(strdup("a"), strdup("b")), 'a' + 'b');
}

SCENARIO(a_library_may_build_one_string_function_on_another) {
    enum { LONG = 1000 };
    char *text = memset(calloc(1, LONG + 1), 'a', LONG);
    REQUIRE_EQUAL(strlen(memcpy(malloc(LONG + 1), text, opaque_size(LONG + 1))), LONG);
}

const char *interposer_heard(void);
void __syslog_chk(int priority, int flag, const char *format, ...);

SCENARIO(a_library_that_replaces_only_a_variadic_function_gets_its_calls) {
    errno = ENOENT;
    syslog(LOG_INFO, "%s %.1f %m 100%%", strdup("a"), 2.5);
    REQUIRE(strcmp(interposer_heard(), "<6>a 2.5 No such file or directory 100%") == 0);
    __syslog_chk(LOG_ERR, 1, "%2$s%1$s", "a", "b");
    REQUIRE(strcmp(interposer_heard(), "<3>ba") == 0);
    REQUIRE_EQUAL(dprintf(-1, "a%c", '\0'), 2);
    REQUIRE(memcmp(interposer_heard(), "<-1>a\0", sizeof "<-1>a\0" - 1) == 0);
}

MOAT_SCENARIO(and_those_calls_are_checked) {
    watch_violations();
    syslog(LOG_INFO, "[%s]", block_of("abc"));
    REQUIRE_CUT("syslog", "read");
    REQUIRE(strcmp(interposer_heard(), "<6>[abc]") == 0);
}

int resolver_got_right_answers(void);

SCENARIO(an_ifunc_resolver_may_call_guarded_functions_before_moat_is_relocated) {
    REQUIRE(resolver_got_right_answers());
}

static void *make_first_calls(void *unused) {
    static const wchar_t text[] = L"abca";
    REQUIRE(wcsrchr(text, 'a') == text + 3 && wcscspn(text, L"c") == 2);
    return unused;
}

static int wait_for_first_calls(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)library;
    (void)size;
    run_on_thread(make_first_calls, unused);
    return 1;
}

SCENARIO(a_first_call_needs_no_lock_of_the_loaders) {
    REQUIRE_EQUAL(dl_iterate_phdr(wait_for_first_calls, NULL), 1);
}

// dlsym would clear it.
SCENARIO(a_first_call_keeps_the_loaders_error_and_errno) {
    REQUIRE(dlopen("/no/such/library", RTLD_NOW) == NULL);
    errno = EDOM;
    make_first_calls(NULL);
    REQUIRE(errno == EDOM && dlerror() != NULL);
}

static char *short_block;

static void overflow_in_handler(int signal_number) {
    (void)signal_number;
    make_first_calls(NULL);
    stpcpy(short_block, opaque_pointer("too long"));
}

MOAT_SCENARIO(a_call_is_blocked_in_a_signal_handler) {
    short_block = malloc(4);
    expect_report("moat: overflow blocked: stpcpy()");
    struct sigaction action = {.sa_handler = overflow_in_handler};
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    REQUIRE(strcmp(short_block, "too") == 0);
}

#if defined(__x86_64__)
#define OLDEST_VERSION "GLIBC_2.2.5"
#else
#define OLDEST_VERSION "GLIBC_2.17"
#endif

void *oldest_memcpy(void *to, const void *from, size_t count);
__asm__(".symver oldest_memcpy, memcpy@" OLDEST_VERSION);

MOAT_SCENARIO(the_oldest_memcpy_is_checked_and_may_overlap) {
    watch_violations();
    char *block = patterned_block(4000);
    oldest_memcpy(block + 1, block, 4000);
    REQUIRE_CUT("memcpy", "write");
    REQUIRE(holds_pattern(block + 1, 3999));
}
