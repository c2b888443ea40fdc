// What holds for the memory and string functions as a whole, and the harm without the guard.
#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>
#include <wchar.h>

#include "string_cases.h"

// Two blocks of one size, of which the second is the next in memory.
static void neighbours(char **first, char **second, size_t size) {
    *second = malloc(size);
    do {
        *first = *second;
        *second = malloc(size);
    } while ((size_t)(*second - *first) > 2 * size);
}

static bool an_overflow_spares_the_neighbour(void) {
    static char text[200];
    char *first = NULL;
    char *second = NULL;
    neighbours(&first, &second, 64);
    memset(text, 'x', (size_t)(second - first) + 8);
    write_pattern(second, 64);
    stpcpy(first, text);
    bool is_spared = holds_pattern(second, 64);
    return is_spared;
}

MOAT_SCENARIO(an_overflow_is_cut_and_the_neighbour_is_spared) {
    expect_report("moat: overflow blocked: stpcpy()");
    REQUIRE(an_overflow_spares_the_neighbour());
}

MOAT_SCENARIO(without_the_guard_it_reaches_the_neighbour) {
    set_options("check_libc=off,canary=off");
    REQUIRE(!an_overflow_spares_the_neighbour());
}

MOAT_SCENARIO(the_canary_can_be_copied_out_only_without_the_guard) {
    watch_violations();
    char *block = block_of("12345678");
    char copy[9];
    memcpy(copy, block, opaque_size(sizeof copy));
    REQUIRE_EQUAL(REQUIRE_CUT("memcpy", "read").accessed, sizeof copy);
    REQUIRE(copy[7] == '8' && copy[8] == 0);
    set_options("check_libc=off");
    memcpy(copy, block, opaque_size(sizeof copy));
    REQUIRE(copy[8] != 0);
    REQUIRE_NO_VIOLATION();
}

MOAT_SCENARIO(a_pointer_just_before_a_block_has_no_room) {
    watch_violations();
    char *first = NULL;
    char *second = NULL;
    neighbours(&first, &second, 64);
    write_pattern(second, 64);
    memset(second - 8, 0, opaque_size(16));
    REQUIRE_CUT("memset", "write");
    REQUIRE(holds_pattern(second, 64) && moat_verify() == 0);
}

MOAT_SCENARIO(a_negative_length_is_cut_to_the_block_of_any_size) {
    watch_violations();
    FOR_EACH_KIND_OF_SIZE() {
        unsigned char *to = filled_block(size, 1);
        unsigned char *from = filled_block(size, 2);
        memcpy(to, from, opaque_size((size_t)-1));
        REQUIRE_EQUAL(REQUIRE_CUT("memcpy", "write").block_size, size);
        REQUIRE(holds_only(to, size, 2));
        wmemset((wchar_t *)to, 0, opaque_size(SIZE_MAX / sizeof(wchar_t) + 1));
        REQUIRE_CUT("wmemset", "write");
        REQUIRE_EQUAL(strlen((char *)from), size);
        REQUIRE_CUT("strlen", "read");
        free(to);
        free(from);
    }
    REQUIRE_NO_VIOLATION();
}

SCENARIO(overlapping_moves_of_each_short_length_are_right) {
    enum { SIZE = 200, FROM = 66 };
    unsigned char *block = malloc(SIZE);
    unsigned char *before = patterned_block(SIZE);
    for (size_t count = 0; count <= FROM; count++) {
        for (size_t to = 0; to < 2 * FROM; to++) {
            write_pattern(block, SIZE);
            (to == FROM ? memcpy : memmove)(block + to, block + FROM, count);
            for (size_t index = 0; index < SIZE; index++) {
                REQUIRE(block[index] == before[index - to < count ? index - to + FROM : index]);
            }
        }
    }
    free(block);
    free(before);
}

static void read_freed(void) {
    _Exit(strlen((char *)freed(strdup("secret"))) == 0 ? 0 : 1);
}

MOAT_SCENARIO(a_read_of_a_freed_block_aborts_unless_told_to_continue) {
    set_options("report=none");
    REQUIRE_EQUAL(run_in_child(read_freed), 128 + SIGABRT);
    set_options("on_error=continue");
    REQUIRE_EQUAL(run_in_child(read_freed), 0);
}

char *__strcpy_chk(char *to, const char *from, size_t known);
void *__memcpy_chk(void *to, const void *from, size_t count, size_t known);

static void overflow_a_fortified_buffer(void) {
    char buffer[] = "-------";
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.strcpy): that is the point
    __strcpy_chk(buffer, "too long", opaque_size(4));
    REQUIRE(memcmp(buffer, "too\0---", sizeof buffer) == 0);
    __memcpy_chk(buffer, "12345", 5, opaque_size(4));
    REQUIRE(memcmp(buffer, "1234---", sizeof buffer) == 0);
}

MOAT_SCENARIO(a_fortified_call_aborts_where_glibcs_would) {
    set_options("report=none");
    REQUIRE_EQUAL(run_in_child(overflow_a_fortified_buffer), 128 + SIGABRT);
    set_options("on_error=continue");
    REQUIRE_EQUAL(run_in_child(overflow_a_fortified_buffer), 0);
    set_options("check_libc=off");
    REQUIRE_EQUAL(run_in_child(overflow_a_fortified_buffer), 128 + SIGABRT);
}

// Whatever looked at the whole block would fault.
SCENARIO(an_early_answer_leaves_the_rest_of_a_long_string_alone) {
    size_t readable = 64 * KIB;
    char *text = aligned_alloc(readable, 4 * readable);
    memset(text, 'a', 4 * readable);
    memcpy(text + 1000, "12,B", 4); // NOLINT(bugprone-not-null-terminated-result)
    REQUIRE(mprotect(text + readable, 3 * readable, PROT_NONE) == 0);
    char *rest = text;
    REQUIRE(strchr(text, ',') == text + 1002 && rawmemchr(text, ',') == text + 1002);
    REQUIRE(strstr(text, "a12") == text + 999 && strcasestr(text, ",b") == text + 1002);
    REQUIRE(strspn(text, "a") == 1000 && strpbrk(text, ",;") == text + 1002);
    REQUIRE(strcmp(text, text + 1) > 0 && strcasecmp(text, text + 1) > 0);
    REQUIRE(strtol(text + 1000, NULL, 10) == 12 && strtod(text + 1000, NULL) == 12);
    REQUIRE(strsep(&rest, "1") == text && strtok(rest, ",") == text + 1001);
    REQUIRE(mprotect(text, 4 * readable, PROT_READ | PROT_WRITE) == 0);
    free(text);
}

MOAT_SCENARIO(a_whole_dirent_may_be_copied_from_scandirs_shorter_block) {
    struct dirent **entries = NULL;
    int count = scandir("/", &entries, NULL, alphasort);
    REQUIRE(count > 1);
    watch_violations();
    for (int index = 0; index < count; index++) {
        struct dirent copy;
        memcpy(&copy, entries[index], opaque_size(sizeof copy));
        REQUIRE_CUT("memcpy", "read");
        REQUIRE(copy.d_ino == entries[index]->d_ino);
        REQUIRE(strcmp(copy.d_name, entries[index]->d_name) == 0);
    }
}
