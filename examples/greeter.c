// Ordinary C that knows nothing of Moat, with two deliberate bugs.
#include "greeter.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 32, REPLY_BYTES = 2000 };

static const struct language {
    const char *code;
    const char *greeting;
} languages[] = {{"en", "Hello"}, {"es", "Hola"}, {"fr", "Bonjour"}};

static const struct language *find_language(const char *code) {
    for (size_t index = 0; index < sizeof languages / sizeof *languages; index++) {
        if (strcmp(languages[index].code, code) == 0) {
            return &languages[index];
        }
    }
    return NULL;
}

void greet(const struct request *request) {
    char *name = malloc(NAME_BYTES);
    char *reply = calloc(1, REPLY_BYTES);
    if (name == NULL || reply == NULL) {
        abort();
    }
    // The first bug: a long name overflows its block.
    strcpy(name, request->name); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)

    // The second: an unknown language is a null pointer.
    const char *greeting = find_language(request->language)->greeting;

    snprintf(reply, REPLY_BYTES, "%s, %s\n", greeting, name);
    fputs(reply, request->client);
    free(reply);
    free(name);
}
