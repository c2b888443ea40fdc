#include "stack/site.h"

#include "os/pages.h"
#include "stack/machine.h"

struct table sites;

// Defined where the archive is linked in. Otherwise Moat is a library of its own.
INTERNAL const char __start_moat_code[] __attribute__((weak));
INTERNAL const char __stop_moat_code[] __attribute__((weak));

static bool is_moat(uintptr_t address, const struct loaded_image *loaded) {
    if (__start_moat_code != NULL) {
        return address >= (uintptr_t)__start_moat_code && address < (uintptr_t)__stop_moat_code;
    }
    return loaded != NULL && loaded->name[0] != '\0' &&
           (uintptr_t)site_create - loaded->start < loaded->bytes;
}

static bool may_be_code(uintptr_t address, const struct loaded_image *loaded) {
    return loaded == NULL || loaded->segment_count == 0
               ? page_is_readable((const void *)address)
               : !image_segment(loaded, address, PF_X).failed;
}

// Known by its instructions, because on AArch64 it has no table.
static bool is_signal_return(const char *code) {
    size_t bytes = sizeof SIGNAL_RETURN_CODE - 1;
    if (!page_is_readable(code) || !page_is_readable(code + bytes - 1)) {
        return false;
    }
    size_t same = 0;
    while (same < bytes && code[same] == SIGNAL_RETURN_CODE[same]) {
        same++;
    }
    return same == bytes;
}

static struct rule find_rule(uintptr_t address, const struct loaded_image *loaded,
                             uintptr_t *function) {
    if (is_signal_return((const char *)(address + 1))) {
        return (struct rule){.kind = RULE_SIGNAL};
    }
    if (loaded != NULL) {
        struct unwind_tables tables = image_unwind_tables(loaded);
        struct description description;
        if (description_find(&description, &tables, address)) {
            *function = description.start;
            return rule_at(&description, address);
        }
        // No call returns to the start of a function: makecontext put that address there.
        if (description_find(&description, &tables, address + 1)) {
            return (struct rule){.kind = RULE_OUTERMOST};
        }
    }
    return (struct rule){.kind = RULE_UNKNOWN};
}

record_id site_create(uintptr_t address, struct loaded_image *loaded, bool must_be_code) {
    // The code that a signal handler returns to may be the first in its page.
    if (must_be_code && !may_be_code(address + 1, loaded) && !may_be_code(address, loaded)) {
        return 0;
    }
    record_id id = record_create(sizeof(struct site), RECORD_MEMORY);
    if (id == 0) {
        return 0;
    }
    uintptr_t function = 0;
    struct rule rule = find_rule(address, loaded, &function);
    *(struct site *)record_at(id) = (struct site){
        .address = address,
        .loaded = loaded,
        .function = function,
        .rule = rule,
        .is_moat = is_moat(address, loaded),
    };
    return site_intern(address, loaded, id);
}

struct frame site_frame(record_id id) {
    const struct site *site = record_at(id);
    if (site->loaded == NULL) {
        return (struct frame){NULL, site->address};
    }
    return (struct frame){image_with_path(site->loaded), site->address - site->loaded->base};
}
