// Every option and preset is declared here and nowhere else.
#include "options/table.h"

#include "options/destination.h"
#include "options/patterns.h"
#include "options/record.h"

const struct option_rule option_rules[OPTION_COUNT] = {
    [OPTION_PRESET] =
        {
            .text = {"preset", "default, fast, strict, debug", "default",
                     "A set of defaults. A key that is given explicitly wins over it."},
            .words = {{"default", PRESET_DEFAULT},
                      {"fast", PRESET_FAST},
                      {"strict", PRESET_STRICT},
                      {"debug", PRESET_DEBUG}},
        },
    [OPTION_ON_ERROR] =
        {
            .text = {"on_error", "contain, abort, continue", "contain",
                     "What follows a violation. contain blocks it and goes on, but aborts where "
                     "going on would need data that is gone or damaged; abort always aborts; "
                     "continue never does."},
            .words = {{"contain", ON_ERROR_CONTAIN},
                      {"abort", ON_ERROR_ABORT},
                      {"continue", ON_ERROR_CONTINUE}},
        },
    [OPTION_CANARY] =
        {
            .text = {"canary", "on, off", "on",
                     "Put a secret after each block, and check it in free and realloc."},
            .words = {{"on", true}, {"off", false}},
        },
    [OPTION_POISON] =
        {
            .text = {"poison", "a byte count, all", "256",
                     "How much of a freed block is filled with 0xE5, rounded up to 64 bytes."},
            .words = {{"all", POISON_ALL}},
            .highest = PTRDIFF_MAX,
        },
    [OPTION_ZERO] =
        {
            .text = {"zero", "off, alloc, free, both", "off",
                     "Fill whole blocks with zeros when they are allocated, when they are freed "
                     "(in place of poison), or both."},
            .words = {{"off", 0},
                      {"alloc", ZERO_ALLOC},
                      {"free", ZERO_FREE},
                      {"both", ZERO_ALLOC | ZERO_FREE}},
        },
    [OPTION_QUARANTINE] =
        {
            .text = {"quarantine", "short, off, sweep", "short",
                     "Hold a freed block back until the thread has freed others of its size; not "
                     "at all; or until a scan has found no pointer to it. Code from moat cc "
                     "makes sweep the default."},
            .words = {{"short", QUARANTINE_SHORT},
                      {"off", QUARANTINE_OFF},
                      {"sweep", QUARANTINE_SWEEP}},
        },
    [OPTION_RANDOM] =
        {
            .text = {"random", "start, order, off", "start",
                     "start places the heap, each slab and its first block at random; order also "
                     "hands blocks out in random order; off gives a single-threaded program the "
                     "same addresses in every run."},
            .words = {{"start", RANDOM_START}, {"order", RANDOM_ORDER}, {"off", RANDOM_OFF}},
        },
    [OPTION_GUARD_PAGES] =
        {
            .text = {"guard_pages", "auto, off, a page count from 1 to 1000000", "auto",
                     "About how many pages lie between inaccessible ones. auto is one in about "
                     "90, or one between huge pages; a count turns huge pages off."},
            .words = {{"auto", GUARD_PAGES_AUTO}, {"off", 0}},
            .lowest = 1,
            .highest = 1000000,
        },
    [OPTION_SAMPLE] =
        {
            .text = {"sample", "off, auto, N from 1 to 1000000000", "off",
                     "Put one block in N alone between guard pages, and make it inaccessible when "
                     "it is freed. auto samples about 100 blocks a second."},
            .words = {{"off", 0}, {"auto", SAMPLE_AUTO}},
            .lowest = 1,
            .highest = 1000000000,
        },
    [OPTION_SAMPLE_EDGE] =
        {
            .text = {"sample_edge", "either, end, start", "either",
                     "Which edge of a sampled block touches its guard. either chooses at random, "
                     "and the end three times in four."},
            .words = {{"either", EDGE_EITHER}, {"end", EDGE_END}, {"start", EDGE_START}},
        },
    [OPTION_TRACE] =
        {
            .text = {"trace", "off, on, alloc, sampled", "off",
                     "Keep the stack that allocates and frees each block; only the one that "
                     "allocates it; or only that of a sample of blocks, chosen by their bytes."},
            .words = {{"off", TRACE_OFF},
                      {"on", TRACE_ON},
                      {"alloc", TRACE_ALLOC},
                      {"sampled", TRACE_SAMPLED}},
        },
    [OPTION_TRACE_DEPTH] =
        {
            .text = {"trace_depth", "1 to 32", "32", "The most frames that such a stack has."},
            .lowest = 1,
            .highest = 32,
        },
    [OPTION_TRIM] =
        {
            .text = {"trim", "auto, eager, off", "auto",
                     "When free memory goes back to the system: beyond a reserve that follows the "
                     "program's needs, at once, or only in malloc_trim."},
            .words = {{"auto", TRIM_AUTO}, {"eager", TRIM_EAGER}, {"off", TRIM_OFF}},
        },
    [OPTION_HUGE_PAGES] =
        {
            .text =
                {"huge_pages", "auto, on, off", "auto",
                 "Ask for transparent huge pages: for memory that is likely to be used densely, "
                 "wherever they fit, or never."},
            .words = {{"auto", HUGE_PAGES_AUTO}, {"on", HUGE_PAGES_ON}, {"off", HUGE_PAGES_OFF}},
        },
    [OPTION_PREFAULT] =
        {
            .text = {"prefault", "off, on", "off",
                     "Make memory resident when it is allocated, so that first use takes no page "
                     "fault."},
            .words = {{"off", false}, {"on", true}},
        },
    [OPTION_CHECK_LIBC] =
        {
            .text = {"check_libc", "on, off", "on",
                     "Hold libc's memory, string, stream and system calls to each block's size."},
            .words = {{"on", true}, {"off", false}},
        },
    [OPTION_REPORT] =
        {
            .text = {"report", "stderr, fd:N, syslog, none, file:PATH", "stderr",
                     "Where reports go. In PATH, %p is the process id."},
            .words = {{"stderr", REPORT_STDERR}, {"syslog", REPORT_SYSLOG}, {"none", REPORT_NONE}},
            .parse = destination_parse,
        },
    [OPTION_REPORT_FORMAT] =
        {
            .text = {"report_format", "text, json", "text",
                     "The form of a report. json is one object on one line."},
            .words = {{"text", FORMAT_TEXT}, {"json", FORMAT_JSON}},
        },
    [OPTION_ERROR_EXITCODE] =
        {
            .text = {"error_exitcode", "0 to 255", "0",
                     "The exit status of a process that had a violation. 0 leaves the status "
                     "alone."},
            .highest = 255,
        },
    [OPTION_SUPPRESS] =
        {
            .text = {"suppress", "none, or function:NAME;module:NAME;...", "none",
                     "Still block, but keep quiet about, a violation with one of these functions "
                     "or modules in its stack. In NAME, * and ? are wildcards."},
            .words = {{"none", NO_PATTERNS}},
            .parse = patterns_parse,
        },
    [OPTION_FAULT_HANDLER] =
        {
            .text = {"fault_handler", "on, off", "on",
                     "Explain a crash before the program dies of it."},
            .words = {{"on", true}, {"off", false}},
        },
    [OPTION_DUMP_MEMORY] =
        {
            .text = {"dump_memory", "off, on", "off",
                     "Put the memory around a faulting address in the report. It may hold "
                     "secrets."},
            .words = {{"off", false}, {"on", true}},
        },
    [OPTION_LOCK_METADATA] =
        {
            .text = {"lock_metadata", "off, on", "off",
                     "Keep the heap's own records out of swap. They count against ulimit -l."},
            .words = {{"off", false}, {"on", true}},
        },
    [OPTION_CONTROL] =
        {
            .text = {"control", "off, on", "off",
                     "Start a thread that answers moat ctl, for the program's own user and root."},
            .words = {{"off", false}, {"on", true}},
        },
    [OPTION_RECORD] =
        {
            .text = {"record", "off, leaks:DIR, blocks:DIR, calls:DIR, samples:DIR", "off",
                     "Each process writes a recording into DIR: its leaks or all its blocks at "
                     "exit, every call, or the calls that trace=sampled chooses."},
            .words = {{"off", RECORD_OFF}},
            .parse = record_parse,
        },
    [OPTION_TRIMMER] =
        {
            .text = {"trimmer", "off, on, milliseconds from 10 to 3600000", "off",
                     "Start a thread that this often gives idle memory back, and looks whether "
                     "memory is short. It also runs the expiry of caches. on is 1000."},
            .words = {{"off", 0}, {"on", 1000}},
            .lowest = 10,
            .highest = 3600000,
        },
    [OPTION_ENABLED] =
        {
            .text = {"enabled", "on, off", "on",
                     "off leaves the program to the allocator that it would have without Moat, "
                     "and checks nothing. Only at start."},
            .words = {{"on", true}, {"off", false}},
        },
    [OPTION_MEMORY_TAGS] =
        {
            .text = {"memory_tags", "off, on, auto", "off",
                     "Have an AArch64 processor with MTE check each access to a small block. "
                     "Where that cannot be done, on says so and auto does not. Only at start."},
            .words = {{"off", MEMORY_TAGS_OFF}, {"on", MEMORY_TAGS_ON}, {"auto", MEMORY_TAGS_AUTO}},
        },
};

static const struct preset_text presets[PRESET_COUNT] = {
    [PRESET_DEFAULT] = {"default", "", "The defences that cost little."},
    [PRESET_FAST] =
        {"fast", "canary=off,poison=0,quarantine=off,guard_pages=off",
         "Only the libc guard, and the check of each pointer given to free and realloc."},
    [PRESET_STRICT] =
        {"strict", "poison=all,zero=alloc,quarantine=sweep,random=order,sample=auto",
         "Every defence. Also catches a write to a freed block when that is reused, two threads "
         "that free one block at the same instant, a wrong size in a sized free, and a mix of "
         "malloc, new and new[]."},
    [PRESET_DEBUG] =
        {"debug", "poison=all,random=off,trace=on",
         "Stacks for every block and repeatable addresses, with the extra checks of strict."},
};

const struct option_text *option_text_at(size_t index) {
    return index < OPTION_COUNT ? &option_rules[index].text : NULL;
}

const struct preset_text *preset_text_at(size_t index) {
    return index < PRESET_COUNT ? &presets[index] : NULL;
}
