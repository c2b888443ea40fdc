#include "fault/diagnosis.h"

#include "fault/machine.h"
#include "fault/memory.h"
#include "fault/operands.h"
#include "heap/tagging.h"
#include "os/modules.h"
#include "os/pages.h"

#include <stdlib.h>
#include <string.h>

// How far below the stack pointer a push or a probe reaches, and how large a frame is believed.
static const size_t PROBE_REACH = 64 * KIB;
static const size_t LARGEST_FRAME = 256 * MIB;

static void say(struct diagnosis *diagnosis, const char *words) {
    text_add(&diagnosis->text, words);
}

static void say_bytes(struct diagnosis *diagnosis, size_t count) {
    text_add_number(&diagnosis->text, count);
    say(diagnosis, count == 1 ? " byte" : " bytes");
}

static void conclude(struct diagnosis *diagnosis, enum mistake mistake, const char *mapping,
                     const char *words) {
    diagnosis->violation->mistake = mistake;
    diagnosis->fault->mapping = mapping;
    say(diagnosis, words);
}

static void say_access(struct diagnosis *diagnosis, uintptr_t address, bool is_jump) {
    enum access access = is_jump ? ACCESS_NONE : machine_access(diagnosis->crash->context);
    diagnosis->violation->pointer = (void *)address;
    diagnosis->violation->access = access;
    say(diagnosis, is_jump                  ? "execution of "
                   : access == ACCESS_WRITE ? "write to "
                   : access == ACCESS_READ  ? "read of "
                                            : "access to ");
    text_add_address(&diagnosis->text, address);
}

static void blame_poison(struct diagnosis *diagnosis) {
    conclude(diagnosis, FREED_MEMORY, "unmapped",
             ", a poisoned pointer: it was read from a freed block");
}

static void say_block(struct diagnosis *diagnosis, const struct subject *block,
                      const char *address) {
    bool has_size = block->size != SIZE_UNKNOWN;
    say(diagnosis, ", ");
    if (address < block->start) {
        say_bytes(diagnosis, (size_t)(block->start - address));
        say(diagnosis, " before");
    } else if (has_size && address >= block->start + block->size) {
        say_bytes(diagnosis, (size_t)(address - block->start) - block->size);
        say(diagnosis, " past the end of");
    } else {
        say_bytes(diagnosis, (size_t)(address - block->start));
        say(diagnosis, " into");
    }
    say(diagnosis, block->is_freed ? " a freed block" : " a block");
    if (has_size) {
        say(diagnosis, " of ");
        say_bytes(diagnosis, block->size);
    }
}

static void diagnose_heap(struct diagnosis *diagnosis, const char *address, enum place place) {
    struct subject *block = &diagnosis->violation->block;
    *block = explain_block(address, 1);
    if (block->start != NULL) {
        say_block(diagnosis, block, address);
    }
    bool is_inside = block->start != NULL && (size_t)(address - block->start) < block->size;
    // An overflow crosses free slots on its way to a slab's guard.
    enum mistake stray = place == PLACE_SAMPLED && block->is_freed ? FREED_MEMORY : OUTSIDE_BLOCK;
    if (place == PLACE_GUARD || (place == PLACE_SAMPLED && !(block->is_freed && is_inside))) {
        conclude(diagnosis, stray, "guard", ", in a guard page");
    } else if (place == PLACE_SAMPLED || place == PLACE_UNMAPPED) {
        conclude(diagnosis, FREED_MEMORY, "heap", ", in heap memory that is no longer accessible");
    } else if (place == PLACE_DESTROYED_HEAP) {
        conclude(diagnosis, FREED_MEMORY, "heap", ", in a heap that was destroyed");
    } else {
        conclude(diagnosis, OTHER_FAULT, "heap",
                 place == PLACE_READ_ONLY_HEAP      ? ", in a heap that is read-only"
                 : place == PLACE_INACCESSIBLE_HEAP ? ", in a heap that is inaccessible"
                                                    : ", in the heap");
    }
    if (block->heap[0] != '\0') {
        say(diagnosis, " (heap \"");
        text_add_foreign(&diagnosis->text, block->heap, strlen(block->heap), sizeof block->heap);
        say(diagnosis, "\")");
    }
}

// The kernel leaves the tag out of the address, so it is that of the register nearest to it.
static const void *with_tag_of_access(const struct fault *fault, uintptr_t address) {
    uintptr_t tag = address & tag_mask;
    size_t least = tag != 0 ? 0 : SIZE_MAX;
    for (size_t index = 0; index < fault->register_count; index++) {
        uintptr_t value = fault->registers[index].value;
        size_t distance = (size_t)labs((long)((value & ~tag_mask) - address));
        if ((value & tag_mask) != 0 && distance < least) {
            least = distance;
            tag = value & tag_mask;
        }
    }
    return (const void *)(address | tag);
}

// A pointer has strayed from the block that has its tag. If no neighbour has, it is stale.
static void diagnose_tags(struct diagnosis *diagnosis, uintptr_t address) {
    const char *plain = untagged((const void *)address);
    const char *owner = tagging_find_owner(with_tag_of_access(diagnosis->fault, address));
    struct subject *block = &diagnosis->violation->block;
    *block = explain_block(owner ?: plain, 0);
    say_access(diagnosis, (uintptr_t)plain, false);
    if (block->start != NULL) {
        say_block(diagnosis, block, plain);
    }
    conclude(diagnosis, owner != NULL ? OUTSIDE_BLOCK : FREED_MEMORY, "heap",
             owner != NULL || block->is_freed
                 ? ", as its memory tag shows"
                 : ", with the memory tag of an earlier or distant one");
}

// Above the stack pointer, it is an overflow only if that has itself left the stack.
static bool is_stack_overflow(uintptr_t address, uintptr_t stack_pointer) {
    if (address < stack_pointer) {
        return stack_pointer - address <= PROBE_REACH && !page_is_readable((void *)address);
    }
    return address - stack_pointer < LARGEST_FRAME && !page_is_readable((void *)stack_pointer);
}

static void diagnose_region(struct diagnosis *diagnosis, uintptr_t address) {
    const struct crash *crash = diagnosis->crash;
    uintptr_t stack_pointer = machine_stack_pointer(crash->context);
    struct region region;
    bool is_unmapped = crash->signal == SIGSEGV && crash->details->si_code == SEGV_MAPERR;
    if (!memory_find_region(address, false, &region)) {
        conclude(diagnosis, OTHER_FAULT, is_unmapped ? "unmapped" : "unknown",
                 is_unmapped ? ", where nothing is mapped" : ", in a mapping of unknown kind");
    } else if (is_unmapped || (!region.is_readable && !region.is_executable)) {
        // A guard marker makes a hole in a mapping.
        conclude(diagnosis, OTHER_FAULT, "guard", ", in an inaccessible mapping");
    } else if (region.is_executable) {
        conclude(diagnosis, OTHER_FAULT, "code", ", in code");
    } else if (region.is_first_stack || stack_pointer - region.start < region.end - region.start) {
        conclude(diagnosis, OTHER_FAULT, "stack", ", in a stack");
    } else if (region.is_file && module_around((void *)address) == NULL) {
        conclude(diagnosis, OTHER_FAULT, "file",
                 crash->signal == SIGBUS && crash->details->si_code == BUS_ADRERR
                     ? ", in a mapped file, past its end or where it cannot be read or written"
                     : ", in a mapped file");
    } else {
        conclude(diagnosis, OTHER_FAULT, "data",
                 region.is_writable ? ", in data" : ", in read-only data");
    }
}

static void diagnose_address(struct diagnosis *diagnosis, uintptr_t address) {
    const ucontext_t *context = diagnosis->crash->context;
    bool is_jump =
        address == machine_instruction(context) && machine_access(context) == ACCESS_NONE;
    enum place place = explain_place((void *)address);
    say_access(diagnosis, address, is_jump);
    if (address < NULL_REACH) {
        conclude(diagnosis, NULL_POINTER, "unmapped", ", through a null pointer");
    } else if (is_poison(address)) {
        blame_poison(diagnosis);
    } else if (place != PLACE_FOREIGN) {
        diagnose_heap(diagnosis, (const char *)address, place);
    } else if (!is_jump && diagnosis->crash->signal == SIGSEGV &&
               is_stack_overflow(address, machine_stack_pointer(context))) {
        conclude(diagnosis, OTHER_FAULT, "stack", ", past the end of the stack: a stack overflow");
    } else {
        diagnose_region(diagnosis, address);
    }
}

// x86-64 names no address if it is one that cannot exist, so the instruction has to.
static void diagnose_protection_fault(struct diagnosis *diagnosis) {
    struct operands operands = operands_of(diagnosis->fault);
    for (size_t index = 0; index < operands.count; index++) {
        if (is_poison(operands.pointers[index])) {
            say_access(diagnosis, operands.pointers[index], operands.is_jump);
            blame_poison(diagnosis);
            return;
        }
    }
    say(diagnosis, "general protection fault: an impossible address, a misaligned vector or a "
                   "privileged instruction");
}

static const char *arithmetic_error(int code) {
    switch (code) {
    case FPE_INTDIV:
        return "integer division by zero, or with a result that is too large";
    case FPE_FLTDIV:
        return "floating-point division by zero";
    default:
        return "arithmetic exception";
    }
}

void diagnose(struct diagnosis *diagnosis) {
    const struct crash *crash = diagnosis->crash;
    say(diagnosis, crash->signal == SIGSEGV  ? "SIGSEGV: "
                   : crash->signal == SIGBUS ? "SIGBUS: "
                   : crash->signal == SIGILL ? "SIGILL: "
                                             : "SIGFPE: ");
    if (crash_is_of_tags(crash)) {
        diagnose_tags(diagnosis, (uintptr_t)crash->details->si_addr);
    } else if (crash_has_address(crash)) {
        diagnose_address(diagnosis, (uintptr_t)crash->details->si_addr);
    } else if (crash->signal == SIGILL) {
        say(diagnosis, "illegal instruction");
    } else if (crash->signal == SIGFPE) {
        say(diagnosis, arithmetic_error(crash->details->si_code));
    } else {
        diagnose_protection_fault(diagnosis);
    }
}
