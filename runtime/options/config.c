#include "options/config.h"

#include "options/patterns.h"
#include "options/slice.h"
#include "os/text.h"

#include <string.h>

enum { FORMAT_VERSION = 1, MOST_COMPLAINTS = 10, SHOWN_PATH_BYTES = 120 };

struct reader {
    const struct config_reading *reading;
    size_t line;
    size_t complaints;
    bool applies; // whether the current section is the program's
};

void config_complain(const struct config_reading *reading, size_t line, const char *problem) {
    char buffer[SHOWN_PATH_BYTES + 32 + OPTION_PROBLEM_BYTES];
    struct text message = text_in(buffer, sizeof buffer);
    text_add_name(&message, reading->path, SHOWN_PATH_BYTES);
    if (line != 0) {
        text_add(&message, ", line ");
        text_add_number(&message, line);
    }
    text_add(&message, ": ");
    text_add(&message, problem);
    reading->complain(buffer, reading->context);
}

// Every program that starts would repeat the whole list.
static void complain(const char *problem, void *context) {
    struct reader *reader = context;
    if (reader->complaints < MOST_COMPLAINTS || reader->reading->checks_every_section) {
        config_complain(reader->reading, reader->line, problem);
    } else if (reader->complaints == MOST_COMPLAINTS) {
        config_complain(reader->reading, 0, "more lines are bad; moat config lists them all");
    }
    reader->complaints++;
}

// A comment starts a line or follows a blank. In a list of patterns, ';' is a separator.
static struct slice without_comment(struct slice line) {
    const char *end = line.bytes + line.length;
    bool has_patterns = false;
    char quote = '\0';
    char last = '\0'; // that was not blank
    for (const char *at = line.bytes; at < end; at++) {
        bool is_mark = *at == '#' || (*at == ';' && !has_patterns);
        if (quote == '\0' && is_mark && (at == line.bytes || is_blank(at[-1]) || last == ']')) {
            return trimmed(line.bytes, at);
        }
        if (is_blank(*at)) {
            continue;
        }
        if (quote == *at) {
            quote = '\0';
        } else if (quote == '\0' && last == '=' && is_quote(*at)) {
            quote = *at;
        }
        if (last == '\0' || last == ',') { // a key
            has_patterns = take_prefix(&(struct slice){at, (size_t)(end - at)}, "suppress");
        }
        last = *at;
    }
    return line;
}

static bool is_known_as(const struct config_reading *reading, struct slice pattern) {
    for (size_t index = 0; index < COUNT_OF(reading->names); index++) {
        if (reading->names[index] != NULL && pattern_names_file(pattern, reading->names[index])) {
            return true;
        }
    }
    return false;
}

// `line` starts with '['. The lines under a bad heading are nobody's.
static void begin_section(struct reader *reader, struct slice line) {
    const char *end = line.bytes + line.length - 1;
    bool is_good = *end == ']';
    bool applies = false;
    for (const char *start = line.bytes + 1; is_good && start <= end;) {
        const char *comma = memchr(start, ',', (size_t)(end - start)) ?: end;
        struct slice name = unquoted(trimmed(start, comma));
        is_good = name.length != 0;
        applies |= is_good && is_known_as(reader->reading, name);
        start = comma + 1;
    }
    reader->applies = is_good && applies;
    if (!is_good) {
        complain("a section starts with [NAME] or [NAME, NAME]; this one is left out", reader);
    }
}

static bool take_version(struct reader *reader, struct slice line) {
    const char *equals = memchr(line.bytes, '=', line.length);
    if (equals == NULL || !spells(trimmed(line.bytes, equals), "version")) {
        return false;
    }
    size_t version = 0;
    if (!parse_number(unquoted(trimmed(equals + 1, line.bytes + line.length)), &version) ||
        version != FORMAT_VERSION) {
        complain("this Moat knows only version = 1, and reads the file as that", reader);
    }
    return true;
}

static void read_line(struct options *options, struct reader *reader, char *start, char *end) {
    struct slice line = trimmed(start, end);
    // Also where two files have been joined.
    line = take_prefix(&line, "\xEF\xBB\xBF") ? trimmed(line.bytes, end) : line;
    line = without_comment(line);
    if (line.length == 0 || take_version(reader, line)) {
        return;
    }
    if (line.bytes[0] == '[') {
        begin_section(reader, line);
    } else if (memchr(line.bytes, '\0', line.length) != NULL) {
        complain("it has a zero byte, so it is not text", reader);
    } else if (reader->applies || reader->reading->checks_every_section) {
        struct options unused = *options;
        start[line.bytes + line.length - start] = '\0';
        options_apply(reader->applies ? options : &unused, line.bytes, complain, reader);
    }
}

void config_apply_text(struct options *options, const struct config_reading *reading, char *text,
                       size_t length) {
    struct slice whole = {text, length};
    if (take_prefix(&whole, "\xFF\xFE") || take_prefix(&whole, "\xFE\xFF")) {
        config_complain(reading, 0, "it is in UTF-16, and is left out; save it as UTF-8");
        return;
    }
    struct reader reader = {reading, .applies = true};
    for (char *start = text, *end = text + length; start < end;) {
        char *stop = start;
        while (stop < end && *stop != '\n' && *stop != '\r') {
            stop++;
        }
        char *next = stop + 1 + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n');
        reader.line++;
        read_line(options, &reader, start, stop);
        start = next;
    }
}
