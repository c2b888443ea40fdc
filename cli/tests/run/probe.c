// Prints one fact about the process that it runs in.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

// With one bit for each closed standard descriptor, because there may be nowhere to print.
static int closed_descriptors(void) {
    int closed = 0;
    for (int descriptor = 0; descriptor < 3; descriptor++) {
        closed |= (fcntl(descriptor, F_GETFD) < 0) << descriptor;
    }
    return 64 + closed;
}

static const char *owner_of_malloc(void) {
    Dl_info found;
    return dladdr(dlsym(RTLD_DEFAULT, "malloc"), &found) != 0 ? found.dli_fname : "built in";
}

int main(int argc, char **argv) {
    const char *question = argc > 1 ? argv[1] : "";
    if (strcmp(question, "closed") == 0) {
        return closed_descriptors();
    }
    if (strcmp(question, "arguments") == 0) {
        for (int index = 0; index < argc; index++) {
            printf("[%s]", argv[index]);
        }
    } else if (strcmp(question, "secure") == 0) {
        printf("%lu", getauxval(AT_SECURE));
    } else if (strcmp(question, "preload") == 0) {
        const char *preload = getenv("LD_PRELOAD");
        printf("%s", preload != NULL ? preload : "unset");
    } else {
        printf("%s", owner_of_malloc());
    }
    return 0;
}
