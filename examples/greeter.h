// The service that both example servers offer: "fr Ada" is answered with "Bonjour, Ada".
#pragma once

#include <stdio.h>

struct request {
    const char *language;
    const char *name;
    FILE *client;
};

// Writes one line to the client. Has two deliberate bugs.
void greet(const struct request *request);
