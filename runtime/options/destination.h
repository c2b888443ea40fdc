// The value of the option `report`: a kind, and above it a descriptor or the place of a path.
#pragma once

#include "options/slice.h"
#include "os/text.h"

enum destination_kind { REPORT_STDERR, REPORT_NONE, REPORT_SYSLOG, REPORT_DESCRIPTOR, REPORT_FILE };

// Small, because a path may have to be expanded on a thread's own stack.
enum { REPORT_PATH_BYTES = 1024 };

// An option_parser. A relative path is made absolute here, so that chdir does not move it. The
// value differs each time, which tells a destination that is named again from one that stays.
const char *destination_parse(struct slice typed, size_t *value);
// The same for what follows "file:".
const char *destination_parse_path(struct slice typed, size_t *value);

enum destination_kind destination_kind(size_t value);
int destination_descriptor(size_t value);
// Adds the path, with `pid` in place of "%p".
void destination_add_path(struct text *text, size_t value, size_t pid);
