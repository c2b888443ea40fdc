// The options, the presets and their parser. The moat command compiles this folder in too.
#pragma once

#include "os/base.h"

enum option {
    OPTION_PRESET,
    OPTION_ON_ERROR,
    OPTION_CANARY,
    OPTION_POISON,
    OPTION_ZERO,
    OPTION_QUARANTINE,
    OPTION_RANDOM,
    OPTION_GUARD_PAGES,
    OPTION_SAMPLE,
    OPTION_SAMPLE_EDGE,
    OPTION_TRACE,
    OPTION_TRACE_DEPTH,
    OPTION_TRIM,
    OPTION_HUGE_PAGES,
    OPTION_PREFAULT,
    // The rest are the whole process's, and a private heap cannot have its own.
    OPTION_CHECK_LIBC,
    FIRST_PROCESS_OPTION = OPTION_CHECK_LIBC,
    OPTION_REPORT,
    OPTION_REPORT_FORMAT,
    OPTION_ERROR_EXITCODE,
    OPTION_SUPPRESS,
    OPTION_FAULT_HANDLER,
    OPTION_DUMP_MEMORY,
    OPTION_LOCK_METADATA,
    OPTION_CONTROL,
    OPTION_RECORD,
    OPTION_TRIMMER,
    // The rest are fixed when the process starts.
    OPTION_ENABLED,
    FIRST_FIXED_OPTION = OPTION_ENABLED,
    OPTION_MEMORY_TAGS,
    OPTION_COUNT
};

// Values. An option that is only on or off is 1 or 0.
enum { PRESET_DEFAULT, PRESET_FAST, PRESET_STRICT, PRESET_DEBUG, PRESET_COUNT };
enum { ON_ERROR_CONTAIN, ON_ERROR_ABORT, ON_ERROR_CONTINUE };
enum { ZERO_ALLOC = 1, ZERO_FREE = 2 };
enum { QUARANTINE_OFF, QUARANTINE_SHORT, QUARANTINE_SWEEP };
enum { TRACE_OFF, TRACE_ON, TRACE_ALLOC, TRACE_SAMPLED };
enum { RANDOM_OFF, RANDOM_START, RANDOM_ORDER };
enum { TRIM_OFF, TRIM_AUTO, TRIM_EAGER };
enum { HUGE_PAGES_OFF, HUGE_PAGES_AUTO, HUGE_PAGES_ON };
enum { EDGE_EITHER, EDGE_END, EDGE_START };
enum { MEMORY_TAGS_OFF, MEMORY_TAGS_ON, MEMORY_TAGS_AUTO };
enum { FORMAT_TEXT, FORMAT_JSON };
// For the values of report, suppress and record, see destination.h, patterns.h and record.h.
#define SAMPLE_AUTO SIZE_MAX
#define POISON_ALL SIZE_MAX
#define GUARD_PAGES_AUTO SIZE_MAX

struct options {
    size_t value[OPTION_COUNT];
    uint32_t named; // a bit for each key that was given explicitly, and so wins over any preset
    bool has_checked_code; // from moat cc, which turns a preset's short quarantine into a sweep
};

enum { OPTION_PROBLEM_BYTES = 200 };

// Receives one line about an entry that could not be applied.
typedef void option_complaint(const char *problem, void *context);

struct options options_initial(void);

// Applies every good entry of "key=value,key=value", complains of each bad one, and returns
// whether all were good. `text` may have any length.
bool options_apply(struct options *options, const char *text, option_complaint *complain,
                   void *context);

// Whether `text` is good. If not, `problem` describes its first bad entry.
bool options_check(const char *text, char *problem, size_t capacity);

struct option_text {
    const char *key;
    const char *values;
    const char *initial;
    const char *help;
};

struct preset_text {
    const char *name;
    const char *settings;
    const char *help;
};

// For help and reference pages. NULL past the end.
const struct option_text *option_text_at(size_t index);
const struct preset_text *preset_text_at(size_t index);
