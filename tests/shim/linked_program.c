// A C program that is linked to Moat and names nothing of it, nor even malloc, so that nothing but
// the linker's ordinary rules brings the allocator in.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char *volatile text = strdup("allocated inside libc");
    if (text == NULL) {
        return EXIT_FAILURE;
    }
    free(text);
    fputs("expected next: moat: double-free blocked:\n", stderr);
    free(text); // glibc would abort
    return EXIT_SUCCESS;
}
