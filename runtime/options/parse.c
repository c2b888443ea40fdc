#include "options/spelling.h"
#include "options/table.h"
#include "os/text.h"

#include <string.h>

enum { QUOTED_BYTES = 40 };

struct entry {
    struct slice key;
    struct slice value;
};

// Steps `*text` past the next entry that is not blank. "\," does not end an entry.
static bool next_entry(const char **text, struct entry *entry) {
    while (**text == ',' || is_blank(**text)) {
        ++*text;
    }
    const char *start = *text;
    const char *end = start;
    const char *equals = NULL;
    while (*end != '\0' && *end != ',') {
        equals = equals == NULL && *end == '=' ? end : equals;
        end += end[0] == '\\' && end[1] == ',' ? 2 : 1;
    }
    entry->key = trimmed(start, equals != NULL ? equals : end);
    entry->value = unquoted(trimmed(equals != NULL ? equals + 1 : end, end));
    *text = end;
    return end != start;
}

static enum option find_option(struct slice key) {
    enum option option = 0;
    while (option < OPTION_COUNT && !spells(key, option_rules[option].text.key)) {
        option++;
    }
    return option;
}

// Returns as an option_parser does.
static const char *parse_value(const struct option_rule *rule, struct slice typed, size_t *value) {
    for (const struct option_word *word = rule->words; word->word != NULL; word++) {
        if (spells(typed, word->word)) {
            *value = word->value;
            return NULL;
        }
    }
    if (rule->parse != NULL) {
        return rule->parse(typed, value);
    }
    size_t number = 0;
    if (rule->highest == 0 || !parse_number(typed, &number) || number < rule->lowest ||
        number > rule->highest) {
        return "";
    }
    *value = number;
    return NULL;
}

static void add_quoted(struct text *text, struct slice typed) {
    text_add(text, "'");
    text_add_foreign(text, typed.bytes, typed.length, QUOTED_BYTES);
    text_add(text, "'");
}

static void add_suggestion(struct text *text, const char *word) {
    text_add(text, "; did you mean '");
    text_add(text, word);
    text_add(text, "'?");
}

static void describe_bad_key(struct text *text, struct slice key) {
    struct nearest nearest = {0};
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        nearest_consider(&nearest, key, option_rules[option].text.key);
    }
    text_add(text, "unknown option ");
    add_quoted(text, key);
    if (key.length == 0 || memchr(key.bytes, ' ', key.length) ||
        memchr(key.bytes, ':', key.length)) {
        text_add(text, "; write KEY=VALUE");
        return;
    }
    add_suggestion(text, nearest.word);
}

static bool is_one_of(struct slice typed, const char (*words)[6], size_t count) {
    while (count != 0 && !spells(typed, words[count - 1])) {
        count--;
    }
    return count != 0;
}

// By meaning where that is plain, because "on" is spelled so much like "off".
static const char *nearest_value(const struct option_rule *rule, struct slice value) {
    static const char yes[][6] = {"on", "yes", "true", "1"};
    static const char no[][6] = {"off", "no", "false", "0"};
    bool means_yes = is_one_of(value, yes, COUNT_OF(yes));
    bool means_no = is_one_of(value, no, COUNT_OF(no));
    struct nearest nearest = {0};
    nearest_consider(&nearest, value, rule->text.initial);
    for (const struct option_word *word = rule->words; word->word != NULL; word++) {
        bool is_off = strcmp(word->word, "off") == 0 || strcmp(word->word, "none") == 0;
        if (is_off ? means_no : means_yes) {
            return word->word;
        }
        nearest_consider(&nearest, value, word->word);
    }
    if (rule == &option_rules[OPTION_REPORT] &&
        (memchr(value.bytes, '/', value.length) || memchr(value.bytes, '.', value.length))) {
        return "file:PATH";
    }
    return means_no && rule->highest != 0 && rule->lowest == 0 ? "0" : nearest.word;
}

static void describe_bad_value(struct text *text, const struct option_rule *rule,
                               struct slice value, const char *flaw) {
    if (value.length == 0) {
        text_add(text, "no value for ");
        text_add(text, rule->text.key);
        text_add(text, " (it takes ");
        text_add(text, rule->text.values);
        text_add(text, "); write KEY=VALUE");
        return;
    }
    text_add(text, "bad value ");
    add_quoted(text, value);
    text_add(text, " for ");
    text_add(text, rule->text.key);
    if (flaw[0] != '\0') {
        text_add(text, ": ");
        text_add(text, flaw);
        return;
    }
    text_add(text, " (it takes ");
    text_add(text, rule->text.values);
    text_add(text, ")");
    add_suggestion(text, nearest_value(rule, value));
}

// Gives each key that was not named its value in the chosen preset.
static void fill_from_preset(struct options *options) {
    struct options preset = {0};
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct option_rule *rule = &option_rules[option];
        struct slice initial = {rule->text.initial, strlen(rule->text.initial)};
        parse_value(rule, initial, &preset.value[option]);
    }
    const char *settings = preset_text_at(options->value[OPTION_PRESET])->settings;
    for (struct entry entry; next_entry(&settings, &entry);) {
        enum option option = find_option(entry.key);
        parse_value(&option_rules[option], entry.value, &preset.value[option]);
    }
    if (options->has_checked_code && preset.value[OPTION_QUARANTINE] == QUARANTINE_SHORT) {
        preset.value[OPTION_QUARANTINE] = QUARANTINE_SWEEP;
    }
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if ((options->named & 1U << option) == 0) {
            options->value[option] = preset.value[option];
        }
    }
}

struct options options_initial(void) {
    struct options options = {0};
    fill_from_preset(&options);
    return options;
}

static bool apply_entry(struct options *options, struct entry entry, struct text *problem) {
    enum option option = find_option(entry.key);
    if (option == OPTION_COUNT) {
        describe_bad_key(problem, entry.key);
        return false;
    }
    const char *flaw = parse_value(&option_rules[option], entry.value, &options->value[option]);
    if (flaw != NULL) {
        describe_bad_value(problem, &option_rules[option], entry.value, flaw);
        return false;
    }
    options->named |= 1U << option;
    return true;
}

bool options_apply(struct options *options, const char *text, option_complaint *complain,
                   void *context) {
    bool all_good = true;
    for (struct entry entry; next_entry(&text, &entry);) {
        char buffer[OPTION_PROBLEM_BYTES];
        struct text problem = text_in(buffer, sizeof buffer);
        if (!apply_entry(options, entry, &problem)) {
            complain(buffer, context);
            all_good = false;
        }
    }
    fill_from_preset(options);
    return all_good;
}

static void keep_first(const char *problem, void *context) {
    struct text *kept = context;
    if (kept->length == 0) {
        text_add(kept, problem);
    }
}

bool options_check(const char *text, char *problem, size_t capacity) {
    struct options options = options_initial();
    struct text kept = text_in(problem, capacity);
    return options_apply(&options, text, keep_first, &kept);
}
