// The config file: lines of options, and sections for single programs. See docs/config.md.
#pragma once

#include "options/options.h"

#define CONFIG_PATH "/etc/moat.conf"

struct config_reading {
    const char *path;
    bool must_exist;
    bool checks_every_section;  // not only those that apply
    const char *names[2];       // paths by which the program is known; either may be NULL
    option_complaint *complain; // is told the path and the line's number too
    void *context;
};

// Each applies what is good, and complains of the rest.

// Takes no lock and nothing from the heap, and keeps errno.
void config_apply_file(struct options *options, const struct config_reading *reading);
// Overwrites `text`, and the byte after it.
void config_apply_text(struct options *options, const struct config_reading *reading, char *text,
                       size_t length);

// For the moat command: "key=value" and a newline for each key that the file or `later` sets.
void config_list(const struct config_reading *reading, const char *later, char *list,
                 size_t capacity);
// Reports a problem with the file as a whole, if `line` is 0.
void config_complain(const struct config_reading *reading, size_t line, const char *problem);
