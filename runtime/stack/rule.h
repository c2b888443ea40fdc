// How to get from one frame to its caller, as the tables in .eh_frame tell it. The CFA is DWARF's
// name for the caller's stack pointer.
#pragma once

#include "stack/reader.h"

enum rule_kind {
    RULE_UNKNOWN,   // no table covers the address, or it says more than a rule can hold
    RULE_DIRECT,    // the CFA is cfa_register + cfa_offset
    RULE_INDIRECT,  // the CFA is the word there, plus cfa_addend
    RULE_SIGNAL,    // the code that a signal handler returns to
    RULE_OUTERMOST, // there is no caller
};

// Where the caller's value of a register is.
enum place_kind { PLACE_REGISTER, PLACE_FROM_CFA, PLACE_FROM_FP, PLACE_UNDEFINED, PLACE_UNKNOWN };

struct __attribute__((packed)) place {
    int32_t number; // a register, or an offset
    uint8_t kind;
};

struct rule {
    int32_t cfa_offset;
    uint8_t kind;
    uint8_t cfa_register;
    uint8_t cfa_addend;
    bool is_plain; // direct from the stack or frame pointer, with all that is saved near the CFA
    struct place fp;
    struct place return_address;
};

// One function's entry in .eh_frame, with what it takes from its common entry.
struct description {
    uintptr_t start;
    uint64_t code_factor;
    uint64_t data_factor;
    uint64_t return_column;
    struct reader common_program;
    struct reader program;
};

// Nothing outside `segment` is read, whatever it holds.
struct unwind_tables {
    struct reader segment;
    uintptr_t index;   // .eh_frame_hdr, or 0
    uintptr_t entries; // .eh_frame, which is needed only without an index
};

bool description_find(struct description *description, const struct unwind_tables *tables,
                      uintptr_t address);

// Searches a segment for an .eh_frame that describes `function`. 0 if there is none.
uintptr_t description_find_entries(struct reader segment, uintptr_t function);

struct rule rule_at(const struct description *description, uintptr_t address);
