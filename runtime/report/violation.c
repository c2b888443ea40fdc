#include "report/violation.h"

#include "options/options.h"
#include "os/modules.h"
#include "os/recovery.h"
#include "os/text.h"
#include "report/reporter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Small, because a thread may have a stack of 16 KiB.
enum { REPORT_BYTES = 512, MODULE_NAME_BYTES = 240 };

static THREAD_LOCAL volatile bool is_aborting;
static bool silent;
static moat_callback *callback;
static void *callback_context;

static const char *const kinds[] = {
    "double-free",   "invalid-free",   "invalid-free", "invalid-free", "invalid-free",
    "size-mismatch", "size-mismatch",  "corruption",   "corruption",   "corruption",
    "overflow",      "use-after-free", "null-pointer", "overflow",     "fault"};

void reporter_configure(const struct options *options) {
    silent = options->value[OPTION_REPORT] == REPORT_NONE;
}

void reporter_forget(void) {}

void violation_set_callback(moat_callback *function, void *context) {
    callback = function;
    callback_context = context;
}

static moat_action action_for(const struct violation *violation) {
    size_t on_error = violation->block.on_error;
    if (on_error == ON_ERROR_ABORT || violation->severity == SEVERITY_FATAL ||
        (on_error == ON_ERROR_CONTAIN && violation->severity == SEVERITY_GRAVE)) {
        return MOAT_ABORTED;
    }
    return violation->severity == SEVERITY_BLOCKED ? MOAT_BLOCKED : MOAT_CONTINUED;
}

static void add_block(struct text *text, const struct violation *violation) {
    text_add(text, "a block of ");
    text_add_number(text, violation->block.size);
    text_add(text, violation->block.size == 1 ? " byte" : " bytes");
}

static void add_explanation(struct text *text, const struct violation *violation) {
    text_add(text, violation->mistake >= BROKEN_CANARY ? "() found that " : "() was given ");
    text_add_address(text, (uintptr_t)violation->pointer);
    text_add(text, ", ");
    switch (violation->mistake) {
    case FREED_TWICE:
        text_add(text, "which is already free");
        break;
    case FREED_INTERIOR:
        text_add(text, "at offset ");
        text_add_number(text, (size_t)((const char *)violation->pointer - violation->block.start));
        text_add(text, " in ");
        add_block(text, violation);
        break;
    case FREED_UNUSED:
        text_add(text, "which is in the heap but in no live block");
        break;
    case FREED_FOREIGN:
        text_add(text, "which is not in the heap");
        break;
    case WRONG_SIZE:
        add_block(text, violation);
        text_add(text, ", with a size of ");
        text_add_number(text, violation->claimed_size);
        break;
    case WRONG_FAMILY:
        add_block(text, violation);
        text_add(text, " that came from ");
        text_add(text, violation->made_by);
        break;
    case BROKEN_CANARY:
        add_block(text, violation);
        text_add(text, ", was written past its end (its canary is broken)");
        break;
    case BROKEN_RECORDS:
        text_add(text, "a slab, has records that disagree");
        break;
    default:
        break;
    }
}

// The program's own name is as it was typed, which addr2line cannot open if PATH found it.
static void add_program_path(struct text *text) {
    char path[MODULE_NAME_BYTES];
    int saved_errno = errno;
    long length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path);
    errno = saved_errno;
    const char *name = program_invocation_name;
    bool use_path = length > 0 && length < (long)sizeof path && strchr(name, '/') == NULL;
    text_add_foreign(text, use_path ? path : name, use_path ? (size_t)length : strlen(name),
                     MODULE_NAME_BYTES);
}

static void add_caller(struct text *text, const void *return_address) {
    // One byte back is inside the call instruction, so addr2line names the caller's line.
    const char *address = (const char *)return_address - 1;
    const struct link_map *module = module_around(address);
    text_add(text, "\n  at ");
    if (module == NULL) {
        text_add_address(text, (uintptr_t)address);
        return;
    }
    if (module->l_name[0] == '\0') {
        add_program_path(text);
    }
    text_add_foreign(text, module->l_name, strlen(module->l_name), MODULE_NAME_BYTES);
    text_add(text, "+");
    text_add_address(text, (uintptr_t)address - module->l_addr);
}

moat_action violation_judge(const struct violation *violation) {
    moat_violation shown = {
        .kind = kinds[violation->mistake],
        .function = violation->call.function,
        .access = (const char *[]){NULL, "read", "write"}[violation->access],
        .address = violation->pointer,
        .accessed = violation->accessed,
        .block = violation->block.start,
        .block_size = violation->block.size != SIZE_UNKNOWN ? violation->block.size : 0,
        .caller = violation->call.return_address,
        .signal = violation->fault != NULL ? violation->fault->signal : 0,
        .action = action_for(violation),
    };
    int saved_errno = errno;
    moat_action action = callback != NULL ? callback(&shown, callback_context) : shown.action;
    errno = saved_errno;
    action = violation->severity == SEVERITY_FATAL ? MOAT_ABORTED : action;
    char buffer[REPORT_BYTES];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, shown.kind);
    text_add(&text, (const char *[]){" blocked: ", " aborted: ", " continued: "}[action]);
    text_add(&text, violation->fault != NULL ? violation->fault->explanation : shown.function);
    if (violation->fault == NULL) {
        add_explanation(&text, violation);
    }
    add_caller(&text, violation->call.return_address);
    if (!silent) {
        print_message(buffer);
    }
    return action;
}

void violation_report(const struct violation *violation) {
    if (violation_judge(violation) == MOAT_ABORTED) {
        recovery_escape(SIGABRT);
        is_aborting = true;
        abort();
    }
}

bool violation_is_aborting(void) {
    return is_aborting;
}
