#include "os/program_name.h"

#include "os/text.h"

#include <errno.h>
#include <limits.h>

static char kept[NAME_MAX + 1];

void program_name_keep(const char *first_argument) {
    if (first_argument != NULL) {
        struct text name = text_in(kept, sizeof kept);
        for (const char *byte = first_argument; *byte != '\0'; byte++) {
            *byte == '/' ? text_cut(&name, 0) : text_add_byte(&name, *byte);
        }
    }
}

const char *program_name(void) {
    return kept[0] != '\0' ? kept : program_invocation_short_name;
}
