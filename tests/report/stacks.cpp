// Which frames a report shows, with preset=debug.
#include <string>
#include <sys/resource.h>
#include <thread>

#include "support/support.h"

extern "C" {
#include "capture.h"
}

#define APART extern "C" __attribute__((noinline))

namespace {

// Each notes its own line.
std::string made_at, freed_at, used_at;

#define HERE(function) (std::string(function " (stacks.cpp:") + std::to_string(__LINE__) + ")\n")
// NOLINTBEGIN(bugprone-macro-parentheses): definitions
#define MAKER(name, call)                      \
    APART void *name() {                       \
        made_at = HERE(#name);                 \
        return opaque_pointer((void *)(call)); \
    }
#define RELEASER(name, call)       \
    APART void name(void *block) { \
        freed_at = HERE(#name);    \
        call;                      \
        opaque_pointer(nullptr);   \
    }
// NOLINTEND(bugprone-macro-parentheses)

char *printed;

MAKER(by_strdup, strdup((const char *)opaque_pointer((void *)"some text")))
MAKER(by_asprintf, asprintf(&printed, "%d", 12345) > 0 ? printed : nullptr)
MAKER(by_fopen, fopen("/dev/null", "r"))
MAKER(by_new, ::operator new(20))
RELEASER(with_free, free(block))
RELEASER(with_fclose, fclose((FILE *)block))
RELEASER(with_delete, ::operator delete(block))

APART void use(void *block) {
    opaque_pointer(memset(block, 0, opaque_size(2))), used_at = HERE("use");
}

const char *report_on(void *(*make)(), void (*release)(void *)) {
    let_seconds_pass(100); // it is the same bug each time
    void *block = make();
    release(block);
    use(block);
    return new_reports();
}

void require_own_lines_first(void *(*make)(), void (*release)(void *)) {
    const char *report = report_on(make, release);
    REQUIRE_HAS(report, "moat: use-after-free blocked: memset()");
    REQUIRE(strstr(report, ("\n  at " + used_at).c_str()) == strchr(report, '\n'));
    REQUIRE_HAS(report, ("\n  allocated at " + made_at).c_str());
    REQUIRE_HAS(report, ("\n  freed at " + freed_at).c_str());
}

size_t peak_bytes() {
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return (size_t)usage.ru_maxrss * KIB;
}

int use_and_compare(const void *first, const void * /*second*/) {
    use(*(void *const *)first);
    return (int)opaque_size(0);
}

} // namespace

MOAT_SCENARIO(each_stack_starts_at_the_programs_own_line) {
    capture_reports();
    require_own_lines_first(by_strdup, with_free);
    require_own_lines_first(by_asprintf, with_free);
    require_own_lines_first(by_fopen, with_fclose);
    require_own_lines_first(by_new, with_delete);
}

MOAT_SCENARIO(stacks_end_at_main_or_at_the_start_routine) {
    capture_reports();
    const char *report = report_on(by_asprintf, with_free);
    REQUIRE_COUNT(report, "at main (", 3);
    REQUIRE_COUNT(report, "libc.so", 0);
    REQUIRE_COUNT(report, "at _start", 0);

    set_options("report_format=json");
    std::thread([&] { report = report_on(by_asprintf, with_free); }).join();
    REQUIRE_HAS(report, "\"allocated_at\":[{\"function\":\"by_asprintf\"");
    REQUIRE_COUNT(report, "libc.so", 0);
    REQUIRE_COUNT(report, "libstdc++.so", 0);
}

// With libc6-dbg, libc's debug information would take 15 MiB.
MOAT_SCENARIO(a_frame_in_libc_is_shown_and_costs_little) {
    capture_reports();
    void *stale = freed(malloc(10));
    void *blocks[] = {stale, stale};
    size_t before = peak_bytes();
    qsort((void *)blocks, COUNT_OF(blocks), sizeof *blocks, use_and_compare);
    REQUIRE_AT_MOST(peak_bytes(), before + 6 * MIB);
    const char *report = new_reports();
    REQUIRE(strstr(report, "at qsort") != nullptr && strstr(report, "/libc.so.6+0x") != nullptr);
}
