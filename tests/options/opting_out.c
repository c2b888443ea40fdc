// With enabled=off, a program is as it would be without Moat.
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/support.h"

#ifndef WRAPPER
#define WRAPPER ""
#endif

static void restart_opted_out(const char *entry_point, const char *allocator, const char *library) {
    Dl_info moat;
    char preload[1024];
    REQUIRE(dladdr((void *)moat_verify, &moat) != 0);
    snprintf(preload, sizeof preload, "%s %s", moat.dli_fname, library);
    setenv("LD_PRELOAD", preload, 1);
    setenv("MOAT_OPTIONS", "enabled=off,control=on,trimmer=on,on_error=abort,preset=strict", 1);
    setenv("EXPECTED_ALLOCATOR", allocator, 1);
    restart_at(entry_point);
}

static void *allocate_much(void *unused) {
    churn(1, 20000);
    return unused;
}

ENTRY_POINT(behave_as_on_glibc) {
    REQUIRE_EQUAL(thread_count(), 1);
    unsigned long action[4] = {0}; // the kernel's own, which starts with the handler
    REQUIRE(syscall(SYS_rt_sigaction, SIGSEGV, NULL, action, sizeof(long)) == 0 && action[0] == 0);

    char *block = malloc(13);
    memset(block, 1, opaque_size(24)); // within glibc's usable size, and so the harm stays unseen
    REQUIRE(moat_room(block) == SIZE_MAX && malloc_usable_size(block) == 24);
    size_t before = mallinfo2().uordblks;
    block = realloc(block, 50000);
    REQUIRE_AT_LEAST(mallinfo2().uordblks, before + 49000);
    free(block);
    REQUIRE(calloc(opaque_size(SIZE_MAX / 2), 1) == NULL && errno == ENOMEM);
    run_on_threads(allocate_much, 2);
}

MOAT_SCENARIO(glibc_serves_it_and_nothing_is_checked) {
    restart_opted_out("behave_as_on_glibc", "glibc", "");
}

ENTRY_POINT(mix_jemallocs_functions_with_malloc) {
    void *(*mallocx)(size_t, int) = find_symbol(RTLD_DEFAULT, "mallocx");
    void (*sdallocx)(void *, size_t, int) = find_symbol(RTLD_DEFAULT, "sdallocx");
    void *block = mallocx(100, 0);
    REQUIRE_EQUAL(malloc_usable_size(block), 112);
    free(block);
    sdallocx(malloc(100), 100, 0);
    allocate_much(NULL);
}

MOAT_SCENARIO(an_allocator_behind_moat_serves_it) {
    restart_opted_out("mix_jemallocs_functions_with_malloc", "other", "libjemalloc.so.2");
}

ENTRY_POINT(reach_the_wrapper) {
    const size_t *calls = find_symbol(RTLD_DEFAULT, "wrapper_calls");
    size_t before = *calls;
    free(patterned_block(10));
    REQUIRE_EQUAL(*calls, before + 1);
}

MOAT_SCENARIO(a_wrapper_behind_moat_reaches_glibc) {
    restart_opted_out("reach_the_wrapper", "glibc", WRAPPER);
}

ENTRY_POINT(use_moat_h) {
    char *own = moat_heap_alloc(NULL, 40, 0);
    char *other = malloc(40);
    REQUIRE(moat_room(own) == 40 && moat_room(other) == SIZE_MAX);
    own = realloc(own, 400);
    other = realloc(other, 400);
    REQUIRE(moat_room(own) == 400 && moat_room(other) == SIZE_MAX);
    free(own);
    free(other);
    expect_report("moat: enabled can be set only when the program starts");
    REQUIRE_EQUAL(moat_set(NULL, "enabled=on"), EINVAL);
}

MOAT_SCENARIO(blocks_from_moat_h_stay_moats) {
    restart_opted_out("use_moat_h", "glibc", "");
}
