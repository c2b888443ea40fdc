#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define print_message cmocka_print_message // the runtime has one too
#include <cmocka.h>
#undef print_message

#include "options/destination.h"
#include "options/patterns.h"
#include "options/pool.h"
#include "options/table.h"
#include "os/random.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static void count_line(const char *problem, void *count) {
    assert_in_range(strlen(problem), 20, OPTION_PROBLEM_BYTES - 2); // so it was not cut
    for (const char *byte = problem; *byte != '\0'; byte++) {
        assert_true((unsigned char)*byte >= ' ');
    }
    ++*(size_t *)count;
}

static struct options parsed(const char *text, size_t complaints) {
    struct options options = options_initial();
    size_t count = 0;
    assert_int_equal(options_apply(&options, text, count_line, &count), complaints == 0);
    assert_int_equal(count, complaints);
    return options;
}

static void assert_problem(const char *text, const char *expected) {
    char problem[OPTION_PROBLEM_BYTES];
    assert_false(options_check(text, problem, sizeof problem));
    if (strstr(problem, expected) == NULL) {
        fail_msg("%s gave: %s", text, problem);
    }
}

TEST(the_defences_are_on_by_default) {
    struct options options = parsed("", 0);
    assert_true(options.value[OPTION_CANARY] && options.value[OPTION_QUARANTINE]);
    assert_int_equal(options.value[OPTION_POISON], 256);
    assert_int_equal(options.value[OPTION_RANDOM], RANDOM_START);
    assert_int_equal(options.value[OPTION_GUARD_PAGES], GUARD_PAGES_AUTO);
}

TEST(the_table_agrees_with_itself) {
    char text[100];
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct option_rule *rule = &option_rules[option];
        snprintf(text, sizeof text, "%s=%s", rule->text.key, rule->text.initial);
        assert_int_equal(parsed(text, 0).value[option], options_initial().value[option]);
        for (const struct option_word *word = rule->words; word->word != NULL; word++) {
            snprintf(text, sizeof text, "%s=%s", rule->text.key, word->word);
            assert_int_equal(parsed(text, 0).value[option], word->value);
            assert_non_null(strstr(rule->text.values, word->word));
        }
    }
    for (size_t preset = 0; preset < PRESET_COUNT; preset++) {
        snprintf(text, sizeof text, "preset=%s", preset_text_at(preset)->name);
        struct options by_name = parsed(text, 0);
        struct options by_settings = parsed(preset_text_at(preset)->settings, 0);
        by_settings.value[OPTION_PRESET] = preset;
        assert_memory_equal(by_name.value, by_settings.value, sizeof by_name.value);
    }
}

TEST(a_key_wins_over_a_preset_in_either_order) {
    assert_true(parsed("canary=on,preset=fast", 0).value[OPTION_CANARY]);
    assert_true(parsed("preset=fast,canary=on", 0).value[OPTION_CANARY]);
    assert_false(parsed("preset=strict,preset=fast", 0).value[OPTION_CANARY]);
    assert_int_equal(parsed("preset=strict,preset=fast", 0).value[OPTION_ZERO], 0);
}

TEST(the_last_value_counts_and_blanks_do_not) {
    assert_int_equal(parsed(" poison = 1 ,,\tpoison=64\r\n,", 0).value[OPTION_POISON], 64);
}

TEST(good_entries_apply_beside_bad_ones) {
    struct options options = parsed("canry=off,poison=64,poison=x,zero,trim=off", 3);
    assert_true(options.value[OPTION_CANARY]);
    assert_int_equal(options.value[OPTION_POISON], 64);
    assert_int_equal(options.value[OPTION_TRIM], TRIM_OFF);
}

TEST(an_escaped_comma_stays_in_its_value) {
    assert_true(parsed("zero=x\\,canary=off", 1).value[OPTION_CANARY]);
}

TEST(a_mistake_names_the_nearest_valid_word) {
    assert_problem("canry=on", "unknown option 'canry'; did you mean 'canary'?");
    assert_problem("canary off", "unknown option 'canary off'; write KEY=VALUE");
    assert_problem("guard=1", "did you mean 'guard_pages'?");
    assert_problem("huge-pages=on", "did you mean 'huge_pages'?");
    assert_problem("POISN=1", "did you mean 'poison'?");
    assert_problem("preset=strcit", "bad value 'strcit' for preset");
    assert_problem("preset=strcit", "did you mean 'strict'?");
    assert_problem("canary=of", "did you mean 'off'?");
    assert_problem("poison=al", "did you mean 'all'?");
}

TEST(a_suggestion_is_never_the_opposite) {
    assert_problem("sample=on", "did you mean 'auto'?");
    assert_problem("quarantine=on", "did you mean 'short'?");
    assert_problem("canary=0", "did you mean 'off'?");
    assert_problem("trace=yes", "did you mean 'on'?");
    assert_problem("poison=off", "did you mean '0'?");
    assert_problem("report=off", "did you mean 'none'?");
    assert_problem("report=moat.log", "did you mean 'file:PATH'?");
}

TEST(numbers_out_of_range_are_refused) {
    parsed("poison=-1,poison=1k,poison=,poison=18446744073709551616,poison=9223372036854775808", 5);
    parsed("guard_pages=0,guard_pages=1000001,canary=1", 3);
    parsed("guard_pages=1,guard_pages=1000000,poison=0,poison=9223372036854775807", 0);
}

static void assert_path(const char *text, const char *expected) {
    char buffer[REPORT_PATH_BYTES];
    struct text path = text_in(buffer, sizeof buffer);
    size_t value = parsed(text, 0).value[OPTION_REPORT];
    assert_int_equal(destination_kind(value), REPORT_FILE);
    destination_add_path(&path, value, 77);
    assert_string_equal(buffer, expected);
}

TEST(a_destination_is_a_descriptor_or_an_absolute_path) {
    assert_int_equal(destination_descriptor(parsed("report=fd:9", 0).value[OPTION_REPORT]), 9);
    assert_path("report=file:/a\\,b=c/%p.%%p", "/a,b=c/77.%p");
    assert_int_equal(chdir("/usr"), 0);
    assert_path("report=file:log", "/usr/log");
}

TEST(a_bad_destination_or_pattern_names_its_flaw) {
    assert_problem("report=file:", "the path is missing");
    assert_problem("report=file:/a%", "%% for a percent sign");
    assert_problem("report=fd:2147483648", "a descriptor is a number");
    assert_problem("report=sislog", "did you mean 'syslog'?");
    assert_problem("error_exitcode=256", "it takes 0 to 255");
    assert_problem("suppress=legacy", "each pattern is function:NAME or module:NAME");
    assert_problem("suppress=function:a;module:", "each pattern is");
    assert_problem("suppress=;", "it takes none");
    char text[5000];
    snprintf(text, sizeof text, "report=file:/%01000d", 0);
    assert_problem(text, "longer than 1000 bytes");
    snprintf(text, sizeof text, "suppress=module:%04000d", 0);
    assert_problem(text, "longer than 4000 bytes");
}

TEST(a_function_matches_with_or_without_its_parameters) {
    size_t value =
        parsed("suppress= function:a::b ; function:f(int\\, int)", 0).value[OPTION_SUPPRESS];
    assert_true(patterns_match_function(value, "a::b(char*) const"));
    assert_true(patterns_match_function(value, "f(int, int)"));
    assert_false(patterns_match_function(value, "f(int)"));
    assert_false(patterns_match_function(value, "a::bc()"));
}

static void fill_at_random(char *text, const char *letters, uint64_t *random) {
    size_t length = 1 + random_below(random, 6);
    for (size_t index = 0; index < length; index++) {
        text[index] = letters[random_below(random, strlen(letters))];
    }
    text[length] = '\0';
}

TEST(wildcards_agree_with_fnmatch) {
    uint64_t random = 1;
    for (int time = 0; time < 300; time++) {
        char text[40] = "suppress=module:";
        char *pattern = strchr(text, '\0');
        fill_at_random(pattern, "ab*?", &random);
        size_t value = parsed(text, 0).value[OPTION_SUPPRESS];
        for (int attempt = 0; attempt < 50; attempt++) {
            char name[8];
            fill_at_random(name, "ab", &random);
            assert_int_equal(patterns_match_module(value, name), fnmatch(pattern, name, 0) == 0);
        }
    }
}

TEST(only_new_text_fills_the_pool) {
    for (int time = 0; time < 5000; time++) {
        parsed("report=file:/same", 0);
    }
    char text[300];
    char problem[OPTION_PROBLEM_BYTES];
    int count = 0;
    do {
        snprintf(text, sizeof text, "report=file:/%0200d", count++);
    } while (options_check(text, problem, sizeof problem));
    assert_in_range(count, 64 * 1024 / 210, 64 * 1024 / 200);
    assert_problem(text, "64 KiB in all");
    assert_path("report=file:/same", "/same");
}

static bool is_valid(const struct option_rule *rule, size_t value) {
    bool valid = rule->highest != 0 && value >= rule->lowest && value <= rule->highest;
    if (rule->parse == destination_parse) {
        return destination_kind(value) <= REPORT_FILE;
    }
    if (rule->parse == patterns_parse) {
        return value < POOL_BYTES;
    }
    for (const struct option_word *word = rule->words; word->word != NULL; word++) {
        valid |= value == word->value;
    }
    return valid;
}

// Built with AddressSanitizer, and each text is in a block of its exact size.
TEST(any_text_gives_valid_options_and_whole_lines) {
    static const char *const pieces[] = {
        ",", ",", "=",    "=", "\\", "\\,",          " ",          "\n",
        "9", "0", "\xff", "%", ";",  "report=file:", "report=fd:", "suppress=module:"};
    uint64_t random = 1;
    for (int time = 0; time < 10000; time++) {
        char text[600] = "";
        for (size_t count = random_below(&random, 30); count != 0; count--) {
            const struct option_rule *rule = &option_rules[random_below(&random, OPTION_COUNT)];
            const char *choices[] = {rule->text.key,
                                     rule->words[0].word != NULL ? rule->words[0].word : "1",
                                     rule->text.initial,
                                     pieces[random_below(&random, COUNT_OF(pieces))],
                                     "=",
                                     ",",
                                     (char[]){(char)random_below(&random, 256), '\0'}};
            size_t length = strlen(text);
            snprintf(text + length, sizeof text - length, "%s",
                     choices[random_below(&random, COUNT_OF(choices))]);
        }
        char *exact = strdup(text);
        struct options options = options_initial();
        size_t complaints = 0;
        bool good = options_apply(&options, exact, count_line, &complaints);
        assert_int_equal(good, complaints == 0);
        for (enum option option = 0; option < OPTION_COUNT; option++) {
            assert_true(is_valid(&option_rules[option], options.value[option]));
        }
        free(exact);
    }
}

int main(int count, char **arguments) {
    // In a process of its own, because the pool stays full.
    const struct CMUnitTest pool[] = {cmocka_unit_test(only_new_text_fills_the_pool)};
    if (count > 1 && strcmp(arguments[1], "pool") == 0) {
        return cmocka_run_group_tests(pool, NULL, NULL);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defences_are_on_by_default),
        cmocka_unit_test(the_table_agrees_with_itself),
        cmocka_unit_test(a_key_wins_over_a_preset_in_either_order),
        cmocka_unit_test(the_last_value_counts_and_blanks_do_not),
        cmocka_unit_test(good_entries_apply_beside_bad_ones),
        cmocka_unit_test(an_escaped_comma_stays_in_its_value),
        cmocka_unit_test(a_mistake_names_the_nearest_valid_word),
        cmocka_unit_test(a_suggestion_is_never_the_opposite),
        cmocka_unit_test(numbers_out_of_range_are_refused),
        cmocka_unit_test(a_destination_is_a_descriptor_or_an_absolute_path),
        cmocka_unit_test(a_bad_destination_or_pattern_names_its_flaw),
        cmocka_unit_test(a_function_matches_with_or_without_its_parameters),
        cmocka_unit_test(wildcards_agree_with_fnmatch),
        cmocka_unit_test(any_text_gives_valid_options_and_whole_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
