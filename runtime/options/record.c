#include "options/record.h"

const char *record_parse(struct slice typed, size_t *value) {
    static const char prefixes[][12] = {"leaks:", "blocks:", "calls:", "samples:"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (take_prefix(&typed, prefixes[index])) {
            const char *flaw = destination_parse_path(typed, value);
            *value = flaw == NULL ? (*value & ~(size_t)UINT8_MAX) | (RECORD_LEAKS + index) : *value;
            return flaw;
        }
    }
    return "";
}
