// The config file's parser, under AddressSanitizer.
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define print_message cmocka_print_message // the runtime has one too
#include <cmocka.h>
#undef print_message

#include "options/config.h"
#include "options/show.h"
#include "os/random.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static char complaints[4096];

static void keep(const char *problem, void *text) {
    for (const char *byte = problem; *byte != '\0'; byte++) {
        assert_true((unsigned char)*byte >= ' ');
    }
    text_add(text, problem);
    text_add(text, "\n");
}

// The options that `length` bytes give a program. The text is in a block of its exact size.
static const char *bytes_give(const char *program, const char *bytes, size_t length) {
    static char list[3 * OPTION_VALUE_BYTES];
    char *copy = memcpy(malloc(length + 1), bytes, length);
    struct text said = text_in(complaints, sizeof complaints);
    struct config_reading reading = {"f", .names = {NULL, program}, keep, &said};
    struct options options = options_initial();
    config_apply_text(&options, &reading, copy, length);
    free(copy);
    struct text text = text_in(list, sizeof list);
    options_add_named(&text, &options);
    return list;
}

static void assert_gives(const char *program, const char *text, const char *list,
                         const char *said) {
    assert_string_equal(bytes_give(program, text, strlen(text)), list);
    assert_string_equal(complaints, said);
}

static const char *sample(void) {
    static char text[1024];
    FILE *file = fopen("version_1.conf", "r");
    if (file == NULL || fread(text, 1, sizeof text - 1, file) == 0 || fclose(file) != 0) {
        abort();
    }
    return text;
}

TEST(version_1_reads_as_it_did) {
    const char *shop = "preset=strict\npoison=64\ntrim=eager\nreport=file:/var/log/moat/#1.%p\n"
                       "report_format=json\nsuppress=function:old_* ; module:libold.so*\n";
    assert_gives("/usr/bin/shop", sample(), shop, "");
    assert_gives("/opt/a/bin/worker", sample(), shop, "");
    assert_gives("/usr/bin/worker", sample(), "poison=64\ntrim=eager\nreport_format=json\n", "");
    assert_gives("/shop/browser-esr", sample(),
                 "poison=64\ntrim=eager\nreport_format=json\nenabled=off\n", "");
}

TEST(it_reads_the_same_however_it_was_typed) {
    static const char *const texts[] = {
        "zero=free\n[shop]\nreport=file:/Log\n",
        "zero=free\r\n[shop]\r\nreport=file:/Log\r\n",
        "zero=free\r[shop]\rreport=file:/Log",
        "\xEF\xBB\xBFzero=free\n\xEF\xBB\xBF[shop]\nreport=file:/Log",
        "ZERO=Free\n[SHOP]\nReport=FILE:/Log\n",
        "\n\t zero \t=  free \n\n  [ other , shop ]  \n report = file:/Log \n\n",
        "#a\n;b\nzero=free # it's c\n[shop]# d\nreport=file:/Log ; e\n#zero=both",
        "version=\"1\"\nzero='free',\n[\"shop\"]\nreport = \"file:/Log\" # f\n",
        "zero=both\n[other]\nzero=off\n[*]\nzero=free\n[s?o*]\nreport=file:/Log\n",
    };
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        assert_gives("/bin/shop", texts[index], "zero=free\nreport=file:/Log\n", "");
    }
}

TEST(a_bad_line_is_named_by_its_number_and_the_rest_applies) {
    assert_gives("shop", "# a\r\n\r\ncanry=off\r\nzero=free\r\n", "zero=free\n",
                 "f, line 3: unknown option 'canry'; did you mean 'canary'?\n");
    assert_gives("shop", "version = 2\nzero=free", "zero=free\n",
                 "f, line 1: this Moat knows only version = 1, and reads the file as that\n");
    assert_gives("shop", "[other]\ncanry=off\n", "", "");
    assert_string_equal(bytes_give("shop", "canary=off\0x\nzero=free", 22), "zero=free\n");
    assert_string_equal(complaints, "f, line 1: it has a zero byte, so it is not text\n");
    assert_string_equal(bytes_give("shop", "\xFF\xFEz\0", 4), "");
    assert_non_null(strstr(complaints, "UTF-16"));
}

TEST(a_semicolon_starts_no_comment_among_patterns_alone) {
    assert_gives("shop", "report=file:/suppressed ; note", "report=file:/suppressed\n", "");
    assert_gives("shop", "zero=off, suppress=module:a ; module:b, trim=off ; note",
                 "zero=off\ntrim=off\nsuppress=module:a ; module:b\n", "");
}

TEST(the_lines_under_a_bad_heading_reach_no_program) {
    static const char *const headings[] = {"[shop", "[]", "[shop,]", "[", "[shop] zero=free"};
    for (size_t index = 0; index < COUNT_OF(headings); index++) {
        char text[80];
        snprintf(text, sizeof text, "%s\nenabled=off\n[shop]\ntrim=off", headings[index]);
        assert_gives("shop", text, "trim=off\n",
                     "f, line 1: a section starts with [NAME] or [NAME, NAME]; this one is left "
                     "out\n");
    }
}

TEST(a_flood_of_bad_lines_is_cut_short) {
    char text[200] = "";
    for (size_t index = 0; index < 100; index++) {
        text[index] = "x\n"[index % 2];
    }
    bytes_give("shop", text, strlen(text));
    assert_non_null(strstr(complaints, "line 10:"));
    assert_string_equal(strstr(complaints, "\nf: "),
                        "\nf: more lines are bad; moat config lists them all\n");
}

// What a program gets, written out again, must give the same.
TEST(a_mutated_file_gives_options_that_read_back) {
    static const char marks[] = "[]#;,=\"'\\*?\r\n \t\0\xEF\xFF";
    uint64_t random = 1;
    const char *intact = sample();
    size_t compared = 0;
    for (int round = 0; round < 20000; round++) {
        char text[1024];
        size_t length = strlen(intact);
        memcpy(text, intact, length + 1);
        for (size_t changes = 1 + random_below(&random, 6); changes != 0; changes--) {
            char *byte = &text[random_below(&random, length)];
            char choices[] = {marks[random_below(&random, sizeof marks)], (char)toupper(*byte),
                              (char)random_below(&random, 256)};
            *byte = choices[random_below(&random, COUNT_OF(choices))];
        }
        length = round % 4 == 0 ? random_below(&random, length) : length;
        char *list = strdup(bytes_give("shop", text, length));
        if (strpbrk(list, "#;\\\"'") == NULL && strstr(list, " \n") == NULL) {
            assert_gives("shop", list, list, "");
            compared++;
        }
        free(list);
    }
    assert_in_range(compared, 2000, 20000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_reads_as_it_did),
        cmocka_unit_test(it_reads_the_same_however_it_was_typed),
        cmocka_unit_test(a_bad_line_is_named_by_its_number_and_the_rest_applies),
        cmocka_unit_test(a_semicolon_starts_no_comment_among_patterns_alone),
        cmocka_unit_test(the_lines_under_a_bad_heading_reach_no_program),
        cmocka_unit_test(a_flood_of_bad_lines_is_cut_short),
        cmocka_unit_test(a_mutated_file_gives_options_that_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
