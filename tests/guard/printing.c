// The printf family: what its arguments point to, and where it prints.
#include <printf.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stream_fixtures.h"

int __sprintf_chk(char *buffer, int flag, size_t known, const char *format, ...);
int __snprintf_chk(char *buffer, size_t limit, int flag, size_t known, const char *format, ...);

static char printed[1024];

#define REQUIRE_PRINTS(wanted, ...)                                                    \
    do {                                                                               \
        REQUIRE_EQUAL(snprintf(printed, sizeof printed, __VA_ARGS__), strlen(wanted)); \
        REQUIRE_TEXT(printed, wanted);                                                 \
    } while (0)

SCENARIO(a_precision_that_stops_inside_the_block_is_silent) {
    char *abc = UNTERMINATED("abc");
    REQUIRE_PRINTS("abc|ab", "%.3s|%.*s", abc, 2, abc);
    REQUIRE_PRINTS("  abc 1.5", "%3$*1$.*2$s %4$.1Lf", 5, 3, abc, 1.5L);
    REQUIRE_PRINTS("||", "%.0s|%.s|%.*s", abc + 3, stale_block(), 0, (char *)8);
    REQUIRE_PRINTS("(null) (null)", "%s %ls", opaque_pointer(NULL), opaque_pointer(NULL));
    REQUIRE_EQUAL(snprintf(NULL, 0, "%.3s", abc), 3);
}

SCENARIO(a_precision_counts_what_is_printed_and_not_what_is_read) {
    use_utf8();
    REQUIRE_PRINTS("éé", "%.4ls", UNTERMINATED(L"éé"));
    wchar_t wide[8];
    REQUIRE_EQUAL(swprintf(wide, 8, L"%.2s", UNTERMINATED("éé")), 2);
    REQUIRE(wcscmp(wide, L"éé") == 0);
}

SCENARIO(a_result_that_fits_is_silent_whatever_the_limit) {
    char *block = block_of(6);
    REQUIRE_EQUAL(sprintf(block, "%d", 12345), 5);
    REQUIRE_EQUAL(snprintf(block, opaque_size(100), "%s", "abcde"), 5);
    REQUIRE_TEXT(block, "abcde");
    REQUIRE_EQUAL(snprintf(block + 6, 0, "%s", "abcde"), 5);
    wchar_t *wide = block_of(3 * sizeof(wchar_t));
    REQUIRE_EQUAL(swprintf(wide, 100, L"%d", 42), 2);
    REQUIRE(wcscmp(wide, L"42") == 0);
    errno = 0;
    REQUIRE(swprintf(wide, 100, L"%s", "\xff") == -1 && errno == EILSEQ);
}

SCENARIO(sprintf_appends_to_its_own_target) {
    int (*print)(char *, const char *, ...) = opaque_pointer(sprintf);
    char *text = block_of(2001);
    text[0] = '\0';
    for (size_t count = 1; count <= 1000; count++) {
        REQUIRE_EQUAL(print(text, count % 2 ? "%s%s" : "%1$s%2$s", text, "aa"), 2 * count);
    }
    REQUIRE(holds_only(text, 2000, 'a') && text[2000] == '\0');
}

SCENARIO(errno_reaches_the_format_and_stays) {
    char *block = block_of(100);
    errno = ENOENT;
    sprintf(block, "%m");
    REQUIRE(errno == ENOENT);
    REQUIRE_TEXT(block, strerror(ENOENT));
}

static int handler_calls;

static int print_bytes(FILE *stream, const struct printf_info *info, const void *const *values) {
    (void)info;
    handler_calls++;
    return (int)fwrite(*(char *const *)values[0], 1, *(const int *)values[1], stream);
}

static int describe_bytes(const struct printf_info *info, size_t count, int *types, int *sizes) {
    (void)info, (void)sizes;
    if (count >= 2) {
        types[0] = PA_POINTER;
        types[1] = PA_INT;
    }
    return 2;
}

SCENARIO(the_programs_own_conversions_run_once_and_raise_no_alarm) {
    char *abc = UNTERMINATED("abc");
    char *block = block_of(1000);
    for (const char *letter = "Ybs"; *letter != '\0'; letter++) {
        REQUIRE(register_printf_specifier(*letter, print_bytes, describe_bytes) == 0);
        char format[] = {'%', *letter, '%', 'n', '\0'};
        int count = handler_calls = 0;
        REQUIRE_EQUAL(sprintf(block, format, abc, 2, &count), 2);
        REQUIRE(strcmp(block, "ab") == 0 && count == 2 && handler_calls == 1);
    }
    REQUIRE_PRINTS("%y 1", "%y %d", 1, abc);
}

static int modifier_bit;

static int describe_if_modified(const struct printf_info *info, size_t count, int *types,
                                int *sizes) {
    return info->user & modifier_bit ? describe_bytes(info, count, types, sizes) : -1;
}

static int print_if_modified(FILE *stream, const struct printf_info *info,
                             const void *const *values) {
    enum { LEAVE_TO_GLIBC = -2 };
    return info->user & modifier_bit ? print_bytes(stream, info, values) : LEAVE_TO_GLIBC;
}

MOAT_SCENARIO(a_letter_that_is_claimed_only_after_a_modifier_is_still_checked) {
    watch_violations();
    modifier_bit = register_printf_modifier(L"Q");
    REQUIRE(register_printf_specifier('f', print_if_modified, describe_if_modified) == 0);
    REQUIRE_PRINTS("ab c", "%Qf %.1s", UNTERMINATED("ab"), 2, UNTERMINATED("c"));
    REQUIRE_NO_VIOLATION();
    REQUIRE_PRINTS("1.5 c", "%.1f %s", 1.5, UNTERMINATED("c"));
    REQUIRE_OVERFLOW("snprintf", "read");
}

#define TEN(value) value, value, value, value, value, value, value, value, value, value

SCENARIO(more_arguments_than_the_table_holds_are_printed) {
    char format[512] = "%71$s";
    for (int position = 1; position <= 70; position++) {
        sprintf(format + strlen(format), "%%%d$.0d", position);
    }
    REQUIRE_PRINTS("end", format, TEN(0), TEN(0), TEN(0), TEN(0), TEN(0), TEN(0), TEN(0),
                   block_with("end", 4));
}

MOAT_SCENARIO(a_string_ends_with_its_block) {
    use_utf8();
    watch_violations();
    REQUIRE_PRINTS("1  abc 2.5 x", "%d %4.9s %.1Lf %c", 1, UNTERMINATED("abc"), 2.5L, 'x');
    REQUIRE_EQUAL(REQUIRE_OVERFLOW("snprintf", "read").block_size, 3);
    REQUIRE_PRINTS("abc ab abc", "%1$s %1$.2s %1$.*2$s", UNTERMINATED("abc"), -1);
    REQUIRE_OVERFLOW("snprintf", "read");
    REQUIRE_PRINTS("éé", "%.5ls", UNTERMINATED(L"éé"));
    REQUIRE_OVERFLOW("snprintf", "read");
    REQUIRE_PRINTS("format 7", UNTERMINATED("format %d"), 7);
    REQUIRE_OVERFLOW("snprintf", "read");
    wchar_t wide[8];
    REQUIRE_EQUAL(swprintf(wide, 8, L"%.3s", UNTERMINATED("éé")), 2);
    REQUIRE_OVERFLOW("swprintf", "read");
    REQUIRE_EQUAL(snprintf(NULL, 0, "%s", block_of(MIB)), MIB);
    REQUIRE_OVERFLOW("snprintf", "read");
}

MOAT_SCENARIO(without_the_guard_a_string_shows_what_follows_its_block) {
    set_options("check_libc=off,canary=off");
    char *text = UNTERMINATED("abc");
    strcpy(text + 3, "secret"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    REQUIRE_PRINTS("abcsecret", "%s", text);
    set_options("check_libc=on");
    expect_report("moat: overflow blocked: snprintf()");
    REQUIRE_PRINTS("abc", "%s", text);
}

MOAT_SCENARIO(a_freed_string_is_grave_and_prints_as_empty) {
    watch_violations();
    REQUIRE_PRINTS("[] 3", "[%s] %d", stale_block(), 3);
    REQUIRE_VIOLATION("use-after-free", "snprintf", "read", MOAT_ABORTED);
    REQUIRE_PRINTS("", stale_block());
    REQUIRE_VIOLATION("use-after-free", "snprintf", "read", MOAT_ABORTED);
    REQUIRE_PRINTS("", "%s", (char *)8);
    REQUIRE_VIOLATION("null-pointer", "snprintf", "read", MOAT_ABORTED);
}

MOAT_SCENARIO(a_count_stays_in_its_block) {
    static const struct {
        const char *format;
        size_t size;
    } counts[] = {{"abc%hhn", 1}, {"abc%hn", 2}, {"abc%n", 4},  {"abc%ln", 8}, {"abc%lln", 8},
                  {"abc%zn", 8},  {"abc%jn", 8}, {"abc%tn", 8}, {"abc%1$n", 4}};
    static const uint64_t three = 3;
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(counts); row++) {
        for (size_t missing = 0; missing <= 1; missing++) {
            size_t size = counts[row].size - missing;
            void *count = block_of(size);
            REQUIRE_PRINTS("abc", counts[row].format, count);
            REQUIRE_EQUAL(take_violations().count, missing);
            REQUIRE(memcmp(count, &three, size) == 0);
        }
    }
    REQUIRE_PRINTS("a", "a%n", NULL);
    REQUIRE_VIOLATION("null-pointer", "snprintf", "write", MOAT_BLOCKED);
}

MOAT_SCENARIO(a_blocked_call_returns_what_it_wrote) {
    watch_violations();
    char *block = block_of(8);
    char *end = block + sprintf(block, "%d", 1234567890);
    REQUIRE_EQUAL(REQUIRE_OVERFLOW("sprintf", "write").accessed, 11);
    REQUIRE(end == block + 7);
    REQUIRE_EQUAL(sprintf(end, "%s", "more"), 0);
    REQUIRE_OVERFLOW("sprintf", "write");
    REQUIRE_EQUAL(sprintf(block, "%s8", opaque_pointer(block)), 7);
    REQUIRE_OVERFLOW("sprintf", "write");
    REQUIRE_TEXT(block, "1234567");

    REQUIRE_EQUAL(snprintf(block, 11, "%d", 1234567890), 7);
    REQUIRE_OVERFLOW("snprintf", "write");
    REQUIRE_EQUAL(snprintf(block, 10, "%zu", opaque_size(1234567890)), 10);
    REQUIRE_EQUAL(REQUIRE_OVERFLOW("snprintf", "write").accessed, 10);

    wchar_t *wide = block_of(3 * sizeof(wchar_t) + 1);
    REQUIRE(swprintf(wide, 13, L"%d", 123) == -1 && wcscmp(wide, L"12") == 0);
    REQUIRE_OVERFLOW("swprintf", "write");

    REQUIRE(sprintf(stale_block(), "%d", 1) == 0 && errno == EFAULT);
    REQUIRE_VIOLATION("use-after-free", "sprintf", "write", MOAT_BLOCKED);
    REQUIRE(asprintf(block_of(7), "%d", 1) == -1 && errno == EFAULT);
    REQUIRE_OVERFLOW("asprintf", "write");
}

MOAT_SCENARIO(what_a_fortified_form_would_abort_is_grave) {
    watch_violations();
    char small[8] = "#######";
    REQUIRE_EQUAL(__sprintf_chk(small, 1, 4, "%zu", opaque_size(1234)), 3);
    REQUIRE_VIOLATION("overflow", "sprintf", "write", MOAT_ABORTED);
    REQUIRE(memcmp(small, "123\0###", 8) == 0);
    REQUIRE_EQUAL(__snprintf_chk(small, opaque_size(5), 1, 4, "%d", 1), 1);
    REQUIRE_VIOLATION("overflow", "snprintf", "write", MOAT_ABORTED);
    REQUIRE_EQUAL(__sprintf_chk(block_of(4), 1, SIZE_MAX, "%d", 1234), 3);
    REQUIRE_OVERFLOW("sprintf", "write");
}

static void count_from_a_writable_format(void) {
    int count;
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0 && close(STDERR_FILENO) == 0);
    __sprintf_chk(block_of(8), 1, SIZE_MAX, block_with("%n", 3), &count);
}

SCENARIO(a_fortified_form_still_refuses_a_count_in_a_writable_format) {
    REQUIRE_EQUAL(run_in_child(count_from_a_writable_format), 128 + SIGABRT);
}

static void print_too_much(char *block) {
    sprintf(block, "%40d", 1);
}

MOAT_SCENARIO(only_the_guard_saves_the_neighbour) {
    require_harm_only_without_the_guard(print_too_much);
}

MOAT_SCENARIO(a_full_wide_buffer_is_seen_whatever_errno_was) {
    watch_violations();
    wchar_t *wide = block_of(4 * sizeof *wide);
    errno = EILSEQ;
    REQUIRE(swprintf(wide, opaque_size(99), L"abcdef") == -1 && wcscmp(wide, L"abc") == 0);
    REQUIRE_OVERFLOW("swprintf", "write");
    REQUIRE(swprintf(wide, opaque_size(99), L"a%s", "\xff") == -1 && errno == EILSEQ);
    REQUIRE_NO_VIOLATION();
}
