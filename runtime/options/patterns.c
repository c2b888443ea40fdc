#include "options/patterns.h"

#include "options/pool.h"

#include <string.h>

enum { LONGEST_LIST = 4000 };

// Steps `*list` past the next pattern that is not blank.
static bool next_pattern(const char **list, struct slice *pattern) {
    while (**list == ';' || is_blank(**list)) {
        ++*list;
    }
    const char *start = *list;
    *list = strchrnul(start, ';');
    *pattern = trimmed(start, *list);
    return pattern->length != 0;
}

const char *patterns_parse(struct slice typed, size_t *value) {
    char buffer[LONGEST_LIST + 2];
    struct text text = text_in(buffer, sizeof buffer);
    add_unescaped(&text, typed);
    if (text.length > LONGEST_LIST) {
        return "the list is longer than 4000 bytes";
    }
    size_t count = 0;
    const char *list = buffer;
    for (struct slice pattern; next_pattern(&list, &pattern); count++) {
        if ((!take_prefix(&pattern, "function:") && !take_prefix(&pattern, "module:")) ||
            pattern.length == 0) {
            return "each pattern is function:NAME or module:NAME, with ';' between them";
        }
    }
    return count != 0 ? pool_keep(&text, value) : "";
}

// On a mismatch only the latest star takes another byte, so the time is at most quadratic.
static bool matches(struct slice pattern, const char *name, char other_end, bool in_either_case) {
    const char *wanted = pattern.bytes;
    const char *end = pattern.bytes + pattern.length;
    const char *after_star = NULL;
    const char *starred_until = NULL;
    while (wanted != end || (*name != '\0' && *name != other_end)) {
        if (wanted != end && *wanted == '*') {
            after_star = ++wanted;
            starred_until = name;
        } else if (wanted != end && *name != '\0' &&
                   (*wanted == '?' || *wanted == *name ||
                    (in_either_case && is_same_letter(*wanted, *name)))) {
            wanted++;
            name++;
        } else if (after_star != NULL && *starred_until != '\0') {
            wanted = after_star;
            name = ++starred_until;
        } else {
            return false;
        }
    }
    return true;
}

static bool matches_file(struct slice pattern, const char *path, bool in_either_case) {
    bool is_whole = memchr(pattern.bytes, '/', pattern.length) != NULL;
    return matches(pattern, is_whole ? path : last_part_of(path), '\0', in_either_case);
}

bool pattern_names_file(struct slice pattern, const char *path) {
    return matches_file(pattern, path, true);
}

bool patterns_name_functions(size_t value) {
    const char *list = pool_at(value);
    for (struct slice pattern; next_pattern(&list, &pattern);) {
        if (take_prefix(&pattern, "function:")) {
            return true;
        }
    }
    return false;
}

bool patterns_match_function(size_t value, const char *function) {
    const char *list = pool_at(value);
    for (struct slice pattern; next_pattern(&list, &pattern);) {
        if (take_prefix(&pattern, "function:") && matches(pattern, function, '(', false)) {
            return true;
        }
    }
    return false;
}

bool patterns_match_module(size_t value, const char *path) {
    const char *list = pool_at(value);
    for (struct slice pattern; next_pattern(&list, &pattern);) {
        if (take_prefix(&pattern, "module:") && matches_file(pattern, path, false)) {
            return true;
        }
    }
    return false;
}

const char *last_part_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}
