#include "options/show.h"

#include "options/pool.h"
#include "options/record.h"
#include "options/table.h"

static void add_kept(struct text *text, const char *prefix, size_t place) {
    text_add(text, prefix);
    for (const char *byte = pool_at(place); *byte != '\0'; byte++) {
        text_add(text, *byte == ',' ? "\\" : "");
        text_add_byte(text, *byte);
    }
}

void option_add_value(struct text *text, enum option option, size_t value) {
    static const char record_prefixes[][12] = {[RECORD_LEAKS] = "leaks:",
                                               [RECORD_BLOCKS] = "blocks:",
                                               [RECORD_CALLS] = "calls:",
                                               [RECORD_SAMPLES] = "samples:"};
    for (const struct option_word *word = option_rules[option].words; word->word != NULL; word++) {
        if (word->value == value) {
            text_add(text, word->word);
            return;
        }
    }
    size_t detail = (size_t)destination_descriptor(value); // or the place of a path
    if (option == OPTION_SUPPRESS) {
        add_kept(text, "", value);
    } else if (option == OPTION_RECORD) {
        add_kept(text, record_prefixes[record_kind(value)], detail);
    } else if (option == OPTION_REPORT && destination_kind(value) == REPORT_FILE) {
        add_kept(text, "file:", detail);
    } else if (option == OPTION_REPORT) {
        text_add(text, "fd:");
        text_add_number(text, detail);
    } else {
        text_add_number(text, value);
    }
}

void options_add_named(struct text *text, const struct options *options) {
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (options->named & 1U << option) {
            text_add(text, option_rules[option].text.key);
            text_add(text, "=");
            option_add_value(text, option, options->value[option]);
            text_add(text, "\n");
        }
    }
}
