// The config file, and through its lines, the options.
#include <stdlib.h>
#include <string.h>

#include "options/config.h"
#include "options/show.h"

static void check_complaint(const char *problem, void *context) {
    (void)context;
    for (; *problem != '\0'; problem++) {
        if ((unsigned char)*problem < ' ') {
            abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static char list[3 * OPTION_VALUE_BYTES];
    char *text = memcpy(malloc(length + 1), bytes, length);
    struct options options = options_initial();
    struct config_reading reading = {"f", false, true, {"shop", "/opt/shop"}, check_complaint,
                                     NULL};
    text[length] = '\0';
    options_apply(&options, text, check_complaint, NULL);
    config_apply_text(&options, &reading, text, length);
    struct text shown = text_in(list, sizeof list);
    options_add_named(&shown, &options);
    free(text);
    return 0;
}
