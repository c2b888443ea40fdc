// A wrapper finds the definition behind it on first use, wherever that happens.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <wchar.h>

#include "string_cases.h"

SCENARIO(a_library_behind_moat_still_gets_its_calls) {
    REQUIRE_EQUAL(strverscmp(strdup("a"), strdup("b")), 'a' + 'b');
}

int resolver_got_right_answers(void);

SCENARIO(an_ifunc_resolver_may_call_string_functions_before_moat_is_relocated) {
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
