#include "fault/crash.h"

#include "fault/diagnosis.h"
#include "fault/machine.h"
#include "fault/memory.h"
#include "os/pages.h"

// The longest x86 instruction has 15 bytes. The dump shows this much on each side of the address.
enum { CODE_BYTES = 16, DUMP_REACH = 64, DUMP_ALIGNMENT = 16, EXPLANATION_BYTES = 320 };

bool crash_dumps_memory;

// The program may keep its own secrets out of core dumps too.
static bool may_be_shown(uintptr_t address) {
    struct region region;
    return !explain_is_concealed((void *)address) &&
           !(memory_find_region(address, true, &region) && region.is_concealed);
}

static bool can_be_dumped(uintptr_t address) {
    return page_is_readable((void *)address) && may_be_shown(address);
}

// The range lies in two pages at most, and either may have to be left out.
static struct excerpt dump_around(uintptr_t address, uint8_t *bytes) {
    uintptr_t start = excess_over(round_down(address, DUMP_ALIGNMENT), DUMP_REACH);
    uintptr_t end = start + 2 * DUMP_REACH;
    uintptr_t border = max_size(start, round_down(end - 1, page_size));
    start = can_be_dumped(start) ? start : border;
    end = can_be_dumped(border) ? end : border;
    return (struct excerpt){start, bytes, memory_read(bytes, start, excess_over(end, start))};
}

static enum severity severity_of(const struct crash *crash, enum access access) {
    if (!crash->can_be_absorbed) {
        return SEVERITY_FATAL;
    }
    return access == ACCESS_WRITE ? SEVERITY_BLOCKED : SEVERITY_GRAVE;
}

void crash_judge(void *argument) {
    struct crash *crash = argument;
    uintptr_t instruction = machine_instruction(crash->context);
    struct fault_register registers[MOST_REGISTERS];
    uint8_t code[CODE_BYTES];
    uint8_t memory[2 * DUMP_REACH];
    char explanation[EXPLANATION_BYTES];
    struct fault fault = {
        .signal = crash->signal,
        .context = crash->context,
        .explanation = explanation,
        .registers = registers,
        .register_count = machine_registers(crash->context, registers),
        .code = {instruction, code, memory_read(code, instruction, sizeof code)},
    };
    struct violation violation = {
        .mistake = OTHER_FAULT,
        .call = {NULL, (void *)instruction},
        .block = explain_block(NULL, 0),
        .fault = &fault,
    };
    diagnose(
        &(struct diagnosis){crash, &violation, &fault, text_in(explanation, sizeof explanation)});
    violation.severity = severity_of(crash, violation.access);
    // A jump into data makes that data the code.
    if ((uintptr_t)violation.pointer == instruction && !may_be_shown(instruction)) {
        fault.code.count = 0;
    }
    if (PEEK(crash_dumps_memory) && fault.mapping != NULL) {
        fault.memory = dump_around((uintptr_t)violation.pointer, memory);
    }
    crash->action = violation_judge(&violation);
}
