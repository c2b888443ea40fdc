// The functions that string_calls.c does not reach.
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <wchar.h>

#include "string_cases.h"

MOAT_SCENARIO(a_duplicate_ends_where_its_source_does) {
    watch_violations();
    char *copy = strdup(block_of("abc"));
    REQUIRE_CUT("strdup", "read");
    REQUIRE(strcmp(copy, "abc") == 0 && moat_room(copy) == 4);
    REQUIRE(strcmp(strndup(block_of("abc"), 3), "abc") == 0);
    REQUIRE(wcscmp(wcsdup(wcsdup(L"abc")), L"abc") == 0);
    REQUIRE_NO_VIOLATION();
    REQUIRE(wcscmp(wcsdup(wmemset(malloc(2 * sizeof(wchar_t)), 'a', 2)), L"aa") == 0);
    REQUIRE_CUT("wcsdup", "read");
}

MOAT_SCENARIO(searches_with_no_limit_stop_at_the_end) {
    watch_violations();
    char *text = block_of("a,bc");
    REQUIRE(rawmemchr(text, 'x') == text + 4);
    REQUIRE_CUT("rawmemchr", "read");
    REQUIRE(strfry(text) == text);
    REQUIRE_CUT("strfry", "read");
    REQUIRE_EQUAL(wcswidth(wmemset(malloc(2 * sizeof(wchar_t)), 'a', 2), 9), 2);
    REQUIRE_CUT("wcswidth", "read");
    REQUIRE(strcmp(strsep(&text, ","), "a") == 0);
    REQUIRE_NO_VIOLATION();
    REQUIRE(strsep(&text, ",") == NULL && text == NULL);
    REQUIRE_CUT("strsep", "read");
}

MOAT_SCENARIO(memccpy_is_judged_by_where_it_stops) {
    watch_violations();
    char *to = malloc(4);
    REQUIRE(memccpy(to, block_of("abc,e"), ',', opaque_size(99)) == to + 4);
    REQUIRE_NO_VIOLATION();
    REQUIRE(memccpy(to, "abcd", '\0', opaque_size(99)) == NULL && strcmp(to, "abc") == 0);
    REQUIRE_CUT("memccpy", "write");
    REQUIRE(memccpy(to, block_of("xy"), ',', 4) == NULL && memcmp(to, "xy\0", 4) == 0);
    REQUIRE_CUT("memccpy", "read");
    free(to);
}

MOAT_SCENARIO(a_version_is_read_to_the_end_of_the_number_that_differs) {
    watch_violations();
    REQUIRE(strverscmp(block_of("v10."), "v9") > 0 && strverscmp(block_of("v29."), "v100") < 0);
    REQUIRE_NO_VIOLATION();
    REQUIRE(strverscmp(block_of("v29"), "v10") < 0);
    REQUIRE_CUT("strverscmp", "read");
}

MOAT_SCENARIO(strxfrm_is_judged_by_its_result) {
    watch_violations();
    char *to = malloc(4);
    REQUIRE(strxfrm(to, "abc", opaque_size(99)) == 3 && strxfrm(NULL, "abc", 0) == 3);
    REQUIRE_NO_VIOLATION();
    REQUIRE(strxfrm(to, "vwxyz", opaque_size(99)) == 5 && strcmp(to, "vwx") == 0);
    REQUIRE_CUT("strxfrm", "write");
    REQUIRE(strxfrm(to, block_of("ab"), 4) == 2 && strcmp(to, "ab") == 0);
    REQUIRE_CUT("strxfrm", "read");
    wchar_t *wide = malloc(2 * sizeof *wide);
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    REQUIRE(wcsxfrm_l(wide, L"ab", opaque_size(3), locale) == 2 && wcscmp(wide, L"a") == 0);
    REQUIRE_CUT("wcsxfrm_l", "write");
    free(wide);
    free(to);
}

int __xpg_strerror_r(int error, char *to, size_t size);

MOAT_SCENARIO(an_error_message_is_cut_to_its_block) {
    watch_violations();
    char *to = malloc(8);
    REQUIRE(strcmp(strerror_r(ENOENT, to, opaque_size(99)), strerror(ENOENT)) == 0);
    REQUIRE(__xpg_strerror_r(0, to, 99) == 0 && strcmp(to, "Success") == 0);
    REQUIRE_NO_VIOLATION();
    REQUIRE(strcmp(strerror_r(-1, to, opaque_size(99)), "Unknown") == 0);
    REQUIRE_CUT("strerror_r", "write");
    REQUIRE(__xpg_strerror_r(ENOENT, to, 99) == ERANGE && strcmp(to, "No such") == 0);
    REQUIRE_CUT("strerror_r", "write");
    free(to);
}

MOAT_SCENARIO(strlcpy_is_found_only_by_those_who_ask_for_glibcs) {
    typedef size_t sized_copy(char *to, const char *from, size_t size);
    REQUIRE(dlsym(RTLD_DEFAULT, "strlcpy") == dlsym(dlopen("libc.so.6", RTLD_NOW), "strlcpy"));
    sized_copy *copy = dlvsym(RTLD_DEFAULT, "strlcpy", "GLIBC_2.38");
    sized_copy *append = dlvsym(RTLD_DEFAULT, "strlcat", "GLIBC_2.38");
    watch_violations();
    char *to = malloc(4);
    REQUIRE(copy(to, "abcdef", 4) == 6 && strcmp(to, "abc") == 0);
    REQUIRE(append(to, "x", 2) == 3 && copy(NULL, "ab", 0) == 2 && copy(to, "a", 99) == 1);
    REQUIRE(append(to, "bc", 99) == 3 && strcmp(to, "abc") == 0);
    REQUIRE_NO_VIOLATION();
    REQUIRE(copy(to, "vwxyz", 99) == 5 && strcmp(to, "vwx") == 0);
    REQUIRE_CUT("strlcpy", "write");
    REQUIRE(append(to, "y", 5) == 4 && strcmp(to, "vwx") == 0);
    REQUIRE_CUT("strlcat", "write");
    free(to);
}
