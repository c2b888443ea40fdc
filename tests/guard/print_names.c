// Every name of the printf family prints to the right place, and is checked.
#include <obstack.h>
#include <stdint.h>
#include <syslog.h>

#include "stream_fixtures.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

enum sink { STANDARD, STREAM, DESCRIPTOR, NEW_BLOCK, OBSTACK, BUFFER, LIMITED, LOG };

static const struct family {
    const char *names[2]; // the plain one and its v form
    enum sink sink;
    bool is_wide;
} families[] = {
    {{"printf", "vprintf"}, STANDARD, false},
    {{"wprintf", "vwprintf"}, STANDARD, true},
    {{"fprintf", "vfprintf"}, STREAM, false},
    {{"fwprintf", "vfwprintf"}, STREAM, true},
    {{"dprintf", "vdprintf"}, DESCRIPTOR, false},
    {{"asprintf", "vasprintf"}, NEW_BLOCK, false},
    {{"obstack_printf", "obstack_vprintf"}, OBSTACK, false},
    {{"sprintf", "vsprintf"}, BUFFER, false},
    {{"snprintf", "vsnprintf"}, LIMITED, false},
    {{"swprintf", "vswprintf"}, LIMITED, true},
    {{"syslog", "vsyslog"}, LOG, false},
};

// Both platforms pass integers and pointers alike, in order, whether or not a function is variadic.
static int call(any_function *function, uintptr_t *words, size_t count, int takes_list, ...) {
    va_list list;
    va_start(list, takes_list);
    words[count] = takes_list ? (uintptr_t)&list : va_arg(list, uintptr_t);
    int result = function((void *)words[0], words[1], words[2], words[3], words[4], words[5]);
    va_end(list);
    return result;
}

static void print_brackets(struct family family, bool takes_list, bool is_fortified,
                           const char *text) {
    char name[64];
    sprintf(name, is_fortified ? "__%s_chk" : "%s", family.names[takes_list]);
    FILE *saved = stdout;
    FILE *stream = stdout = stream_of("");
    char *result = block_of(64);
    struct obstack obstack;
    obstack_init(&obstack);
    const uintptr_t targets[] = {[STREAM] = (uintptr_t)stream,
                                 [DESCRIPTOR] = fileno(stream),
                                 [NEW_BLOCK] = (uintptr_t)&result,
                                 [OBSTACK] = (uintptr_t)&obstack,
                                 [BUFFER] = (uintptr_t)result,
                                 [LIMITED] = (uintptr_t)result,
                                 [LOG] = LOG_DEBUG};

    uintptr_t words[7] = {targets[family.sink], 16};
    size_t count = family.sink == LIMITED ? 2 : family.sink != STANDARD;
    if (is_fortified) {
        words[count++] = 1;
        words[count] = 16;
        count += family.sink == BUFFER || family.sink == LIMITED;
    }
    words[count++] = family.is_wide ? (uintptr_t)L"[%s]" : (uintptr_t)"[%s]";
    int length = call(function_named(name), words, count, takes_list, text);
    stdout = saved;

    if (family.sink == OBSTACK) {
        obstack_1grow(&obstack, '\0');
        result = obstack_finish(&obstack);
    }
    if (family.sink == LIMITED && family.is_wide) {
        REQUIRE(length == 5 && wcscmp((wchar_t *)result, L"[abc]") == 0);
    } else if (family.sink != LOG) {
        REQUIRE_EQUAL(length, 5);
        REQUIRE_TEXT(family.sink <= DESCRIPTOR ? contents_of(stream) : result, "[abc]");
    }
    fclose(stream);
}

static void print_by_every_name(const char *text, bool is_violation) {
    setlogmask(LOG_MASK(LOG_EMERG)); // so that nothing is sent to the system's log
    for (size_t row = 0; row < COUNT_OF(families); row++) {
        for (int form = 0; form < 4; form++) {
            print_brackets(families[row], form % 2, form / 2, text);
            if (is_violation) {
                REQUIRE_OVERFLOW(families[row].names[form % 2], "read");
            }
        }
    }
}

SCENARIO(each_prints_a_sound_string) {
    print_by_every_name(block_with("abc", 4), false);
}

MOAT_SCENARIO(each_ends_a_string_with_its_block) {
    watch_violations();
    print_by_every_name(UNTERMINATED("abc"), true);
}
