// A record of each instruction that a stack has held, with the rule that leads to its caller. It
// belongs to one image, so another library at the same address gets sites of its own.
#pragma once

#include "stack/image.h"
#include "stack/rule.h"

struct site {
    struct record record;
    uintptr_t address;
    struct loaded_image *loaded; // NULL in code that belongs to none
    uintptr_t function;          // its start; 0 if no table tells it
    struct rule rule;
    bool is_moat;
};

INTERNAL struct table sites;

// 0 if memory is short, or if `must_be_code` and the address cannot be that of an instruction.
record_id site_create(uintptr_t address, struct loaded_image *loaded, bool must_be_code);

struct frame site_frame(record_id id);

FAST_PATH bool is_same_site(const void *record, const void *key) {
    const struct site *site = record;
    const struct site *wanted = key;
    return site->address == wanted->address && site->loaded == wanted->loaded;
}

FAST_PATH record_id site_intern(uintptr_t address, struct loaded_image *loaded, record_id fresh) {
    struct site key = {.address = address, .loaded = loaded};
    return table_intern(&sites, hash_with(address, (uintptr_t)loaded), is_same_site, &key, fresh);
}
