// A program that is linked to Moat, and calls no function of the allocator's, not even free.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char *text = strdup("twelve bytes");
    // Found by name, so that the linker sees no reference. glibc would answer 24.
    size_t (*usable_size)(void *) =
        __extension__(size_t (*)(void *)) dlsym(RTLD_DEFAULT, "malloc_usable_size");
    bool exact = text != NULL && usable_size != NULL && usable_size(text) == strlen(text) + 1;
    return exact ? EXIT_SUCCESS : EXIT_FAILURE;
}
