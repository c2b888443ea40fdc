// A deliberately buggy string copy: it leaves no room for the terminator.
//
// glibc rounds the block up, so the stray byte goes unnoticed until a name of just the wrong length
// comes along. Moat knows the requested size, and finds its canary broken when the block is freed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *copy_of(const char *text) {
    size_t length = strlen(text);
    char *copy = malloc(length); // The bug: this should be length + 1.
    if (copy == NULL) {
        abort();
    }
    for (size_t index = 0; index <= length; index++) {
        copy[index] = text[index];
    }
    return copy;
}

int main(int argc, char **argv) {
    char *name = copy_of(argc > 1 ? argv[1] : "Ada Lovelace");
    free(name);
    puts("finished, and nobody noticed the overflow");
    return EXIT_SUCCESS;
}
