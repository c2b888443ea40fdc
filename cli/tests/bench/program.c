// Touches 48 MiB. With an argument, it frees a pointer that malloc never gave, on Moat alone.
#include <stdlib.h>
#include <string.h>

enum { SIZE = 48 << 20 };

int main(int count, char **arguments) {
    (void)arguments;
    // Taking the address is what gives a program that is not position independent its stub.
    void (*volatile release)(void *) = free;
    char *block = malloc(SIZE);
    if (block == NULL) {
        return 1;
    }
    memset(block, 1, SIZE);
    if (count > 1 && getenv("LD_PRELOAD") != NULL) {
        release(block + 1); // NOLINT(clang-analyzer-unix.Malloc)
    }
    release(block);
    return 0;
}
