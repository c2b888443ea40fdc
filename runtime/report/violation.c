#include "report/violation.h"

#include "options/options.h"
#include "os/modules.h"
#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Small, because a thread may have a stack of 16 KiB.
enum { REPORT_BYTES = 512, MODULE_NAME_BYTES = 240 };

static size_t policy = ON_ERROR_CONTAIN;

static const struct {
    const char *kind;
    bool is_damage;
    bool is_blocked;
} mistakes[] = {
    [FREED_TWICE] = {"double-free", .is_blocked = true},
    [FREED_INTERIOR] = {"invalid-free", .is_blocked = true},
    [FREED_UNUSED] = {"invalid-free", .is_blocked = true},
    [FREED_FOREIGN] = {"invalid-free", .is_blocked = true},
    [WRONG_SIZE] = {.kind = "size-mismatch"},
    [WRONG_FAMILY] = {.kind = "size-mismatch"},
    [BROKEN_CANARY] = {"corruption", .is_damage = true},
    [BROKEN_RECORDS] = {"corruption", .is_damage = true},
};

void violation_set_policy(size_t on_error) {
    POKE(policy, on_error);
}

static bool must_abort(const struct violation *violation) {
    size_t on_error = PEEK(policy);
    bool fatal_damage = mistakes[violation->mistake].is_damage && !violation->only_counting;
    return on_error == ON_ERROR_ABORT || (on_error == ON_ERROR_CONTAIN && fatal_damage);
}

static void add_block(struct text *text, const struct violation *violation) {
    text_add(text, "a block of ");
    text_add_number(text, violation->block_size);
    text_add(text, violation->block_size == 1 ? " byte" : " bytes");
}

static void add_explanation(struct text *text, const struct violation *violation) {
    text_add(text, mistakes[violation->mistake].is_damage ? "() found that " : "() was given ");
    text_add_address(text, (uintptr_t)violation->pointer);
    text_add(text, ", ");
    switch (violation->mistake) {
    case FREED_TWICE:
        text_add(text, "which is already free");
        break;
    case FREED_INTERIOR:
        text_add(text, "at offset ");
        text_add_number(text, violation->offset);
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

void violation_report(const struct violation *violation) {
    bool aborting = must_abort(violation);
    const char *action = mistakes[violation->mistake].is_blocked ? " blocked: " : " continued: ";
    char buffer[REPORT_BYTES];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, mistakes[violation->mistake].kind);
    text_add(&text, aborting ? " aborted: " : action);
    text_add(&text, violation->call.function);
    add_explanation(&text, violation);
    add_caller(&text, violation->call.return_address);
    print_message(buffer);
    if (aborting) {
        abort();
    }
}
